"""One rater's share of the items, to be rated without seeing any other answer."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from validlens.instruments.operationalization import Operationalization
from validlens.instruments.scales import Categorical, Preference, Scale
from validlens.review.form_file import FormHeader, Key
from validlens.review.forms.concept_review import ABOUT_YOU
from validlens.review.forms.layout import Card, Form, Part, Passage, Question
from validlens.review.forms.passages import WARNING, guideline_passages, item_passages
from validlens.study.run import Run
from validlens.tables.items import Item
from validlens.tables.pairs import as_raters_see
from validlens.validity.reviews import item_digest
from validlens.wording import sentence

_NAME = "The report may print it. Use the same one every time."
KEYED = "keyed"
KEYED_ADVICE = "The team has agreed answers for this text. Yours show whether you read the guidelines as they do."


@dataclass(frozen=True)
class Share:
    """What a rater is given, which the page, the workbook and the CSV file each set in their own way.

    Attributes:
        questions: What is asked about every item, by indicator.
        items: Each item as it is shown, under the start of the keys of its answers.
    """

    header: FormHeader
    title: str
    introduction: Sequence[str]
    guidelines: Sequence[Passage]
    questions: Mapping[str, str]
    items: Mapping[Key, Item]


def share_of(header: FormHeader, run: Run, items: Iterable[Item], keyed: Iterable[Item]) -> Share:
    """Return a share of a run's items, after any that qualify the rater."""
    plan = Operationalization(concept=run.concept, indicators=run.procedure.indicators)
    return Share(
        header=header,
        title=f"{header.concept}: what do you see in these texts?",
        introduction=[
            "Please answer by the guidelines, on your own. You are not shown anyone else's answers, so that yours can "
            "be compared with them fairly.",
            "Work in the order given. If you stop early, the answers you have given are still of use.",
        ],
        guidelines=guideline_passages(run),
        questions={name: plan.question(name) for name in plan.indicators},
        items={
            (topic, item.id, item_digest(item)): as_raters_see(item)
            for topic, listed in ((KEYED, keyed), ("rating", items))
            for item in listed
        },
    )


def rating_form(share: Share) -> Form:
    """Return a share with all its items one below the other, as its workbook has them."""
    cards = []
    for place, (key, item) in enumerate(share.items.items(), start=1):
        questions = [
            question
            for name, scale in share.header.scales.items()
            for question in _questions((*key, name), share.questions[name], scale)
        ]
        questions.append(Question((*key, "skip"), "Skip this text", "tick"))
        questions.append(Question((*key, "note"), "A note for the audit team", "line"))
        advice = [Passage(KEYED_ADVICE)] if key[0] == KEYED else []
        cards.append(Card(f"Text {place} of {len(share.items)}", [*advice, *item_passages(item)], questions))
    name, *about = ABOUT_YOU.cards[0].questions
    return Form(
        header=share.header,
        kicker="Rating",
        title=share.title,
        introduction=share.introduction,
        warning=WARNING,
        parts=[
            Part("About you", [], [Card("", questions=[replace(name, hint=_NAME, filled=share.header.rater), *about])]),
            Part("The guidelines", [], [Card("", share.guidelines)]),
            Part("The texts", ["Where you could accept more than one answer, pick the best and say so."], cards),
        ],
    )


def options_of(scale: Categorical) -> dict[str, str]:
    """Return what a form calls each option, in the order in which it offers them."""
    if scale.level == "binary":
        return {"yes": "Yes", "no": "No"}
    if isinstance(scale, Preference):  # Their keys are then 1 and 2, as in a sheet.
        return {"A": "A", "B": "B", "tie": "tie"}
    return {option: option for option in scale.options}


def _questions(key: Key, asked: str, scale: Scale) -> Iterator[Question]:
    if not isinstance(scale, Categorical):
        yield Question((*key, "answer"), asked, "number", hint=f"{sentence(str(scale))}.")
        return
    options = options_of(scale)
    yield Question((*key, "answer"), asked, "one", options)
    if len(options) == 2:
        yield Question((*key, "both"), "More than one answer is reasonable", "tick")
    else:
        yield Question((*key, "also"), "More than one answer is reasonable. I could also accept:", "several", options)
