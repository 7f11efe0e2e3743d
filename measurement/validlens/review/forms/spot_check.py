"""The form on which people judge items beside the instrument's answers."""

from collections.abc import Sequence

from validlens.review.form_answers import YES_NO_UNSURE
from validlens.review.form_file import FormHeader
from validlens.review.forms.concept_review import ABOUT_YOU
from validlens.review.forms.layout import Card, Form, Part, Passage, Question
from validlens.review.forms.passages import WARNING, guideline_passages, item_passages
from validlens.study.run import Run
from validlens.tables.items import Item
from validlens.validity.reviews import item_digest
from validlens.wording import sentence


def spot_check(header: FormHeader, run: Run, shown: Sequence[tuple[Item, str]]) -> Form:
    """Return the form, given each item with the instrument's answer."""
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
        passages = [*item_passages(item), Passage(words.get(answer, answer), f"The answer from {label}")]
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
        warning=WARNING,
        parts=[
            Part("The guidelines", [], [Card("", guideline_passages(run))], link="Guidelines"),
            Part("The texts", [], cards),
            ABOUT_YOU,
        ],
    )
