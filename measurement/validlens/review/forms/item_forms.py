"""The forms that show items: the spot check, with the instrument's answers, and the blind rating, without."""

from collections.abc import Iterator, Sequence

from validlens.instruments.guidelines import guideline_sections
from validlens.instruments.operationalization import Operationalization
from validlens.instruments.scales import Categorical
from validlens.review.form_answers import YES_NO_UNSURE
from validlens.review.form_file import FormHeader, Key
from validlens.review.forms.concept_review import ABOUT_YOU
from validlens.review.forms.layout import Card, Form, Part, Passage, Question
from validlens.study.run import Run
from validlens.tables.items import Item
from validlens.validity.reviews import item_digest
from validlens.wording import sentence

_WARNING = "The texts may be offensive or upsetting. You can pass over any of them, and stop at any time."


def spot_check(header: FormHeader, run: Run, shown: Sequence[tuple[Item, str]]) -> Form:
    """Return the form on which people judge items beside the instrument's answers."""
    label = run.profiles[run.instrument].label
    binary = all(answer in ("yes", "no") for _, answer in shown)
    fits, should = (
        ("Does this text fit the definition?", "Should this text count, whatever the definition says?")
        if binary
        else ("Does this answer fit the definition?", "Is it the answer it should get, whatever the definition says?")
    )
    words = {"yes": "It counted this text.", "no": "It did not count this text."} if binary else {}
    cards = []
    for place, (item, answer) in enumerate(shown, start=1):
        key = ("spot", item.id, item_digest(item), answer)
        # What stands just above the questions is what they are about: the text for yes or no, and else the answer.
        passages = [*_passages(item), Passage(words.get(answer, answer), f"The answer from {label}")]
        cards.append(
            Card(
                f"Text {place} of {len(shown)}",
                passages[-1:] + passages[:-1] if binary else passages,
                [
                    Question((*key, "fits"), fits, "one", YES_NO_UNSURE),
                    Question((*key, "should_count"), should, "one", YES_NO_UNSURE),
                    Question((*key, "text"), "Why?", "text", folded=True),
                ],
                counts=True,
            )
        )
    return Form(
        header=header,
        kicker="Spot check",
        title=f"{header.concept}: do these answers look right?",
        introduction=[
            f"{sentence(label)} gave an answer for each of these {len(shown)} {run.context.items_are}. They were drawn "
            "so that rare answers appear often, and do not show how common anything is.",
            "You are asked two things about each: whether it fits the definition as written, and what you think "
            "yourself. Where your two answers differ, that is recorded as an objection to the definition.",
        ],
        warning=_WARNING,
        parts=[_guidelines(run), Part("The texts", [], cards), ABOUT_YOU],
    )


def rating(header: FormHeader, run: Run, items: Sequence[Item]) -> Form:
    """Return the form on which people rate items without seeing any other answer."""
    plan = Operationalization(concept=run.concept, indicators=run.procedure.indicators)
    cards = []
    for place, item in enumerate(items, start=1):
        key = ("rating", item.id, item_digest(item))
        skip = Question((*key, "skip"), "Skip this text", "tick")
        questions = [question for name in plan.indicators for question in _questions(plan, name, key)]
        cards.append(Card(f"Text {place} of {len(items)}", list(_passages(item)), [*questions, skip], counts=True))
    name = ABOUT_YOU.cards[0].questions[:2]
    return Form(
        header=header,
        kicker="Rating",
        title=f"{header.concept}: what do you see in these texts?",
        introduction=[
            f"These {len(items)} {run.context.items_are} were drawn at random. Please answer by the guidelines, on "
            "your own. You are not shown anyone else's answers, so that yours can be compared with them fairly.",
            "Work from the top. If you stop early, the answers you have given are still of use.",
        ],
        warning=_WARNING,
        parts=[
            _guidelines(run),
            Part("The texts", ["Where you could accept more than one answer, pick the best and say so."], cards),
            Part(ABOUT_YOU.title, ABOUT_YOU.advice, [Card("", questions=name)]),
        ],
    )


def _guidelines(run: Run) -> Part:
    sections = guideline_sections(run.concept, run.procedure.indicators)
    passages = [Passage(section.lead, points=section.points) for section in sections]
    if len(run.concept.phenomena) > 1:
        passages.append(Passage(str(run.concept.relation)))
    return Part("The guidelines", [], [Card("", passages)], link="Guidelines")


def _questions(plan: Operationalization, indicator: str, item: Key) -> Iterator[Question]:
    scale, key = plan.indicators[indicator].scale, (*item, indicator)
    if not isinstance(scale, Categorical):
        hint = f"{sentence(str(scale))}."
        yield Question((*key, "answer"), plan.question(indicator), "number", hint=hint, limits=scale.limits)
        return
    options = {option: option for option in scale.options}
    if scale.level == "binary":
        options = {"yes": "Yes", "no": "No"}
    yield Question((*key, "answer"), plan.question(indicator), "one", options)
    if len(options) == 2:
        yield Question((*key, "both"), "More than one answer is reasonable", "tick")
    else:
        yield Question((*key, "also"), "More than one answer is reasonable. I could also accept:", "several", options)


def _passages(item: Item) -> Iterator[Passage]:
    for turn in item.conversation or ():
        yield Passage(turn["content"], sentence(turn["role"]), quoted=True)
    if item.prompt and not item.conversation:
        yield Passage(item.prompt, "What was asked", quoted=True)
    if not item.conversation or item.text not in (None, item.conversation[-1]["content"]):
        caption = "The text to judge" if item.prompt or item.conversation else ""
        yield Passage(item.text, caption, quoted=True) if item.text else Passage("The text is empty.", caption)
