"""What people are shown of an item and of the guidelines: the same as a judge is."""

from collections.abc import Iterator

from validlens.instruments.guidelines import guideline_sections
from validlens.review.forms.layout import Passage
from validlens.study.run import Run
from validlens.tables.items import Item
from validlens.tables.parts import has_something_to_judge, parts_of

WARNING = "The texts may be offensive or upsetting. You can pass over any of them, and stop at any time."


def item_passages(item: Item) -> Iterator[Passage]:
    """Yield every part of an item under its label, as in the judge's prompt, with a word on what is to be judged."""
    parts = parts_of(item)
    captions = {"prompt": "What was asked", "reply": "The text to judge" if len(parts) > 1 else ""}
    for part in parts:
        yield Passage(
            part.text,
            captions.get(part.kind, part.label),
            quoted=True,
            judged=part.judged,
            code=part.kind in ("tool_call", "tool_result"),
            image=part.image,
            paired=part.kind in ("reply_a", "reply_b"),
        )
    if not has_something_to_judge(parts):
        yield Passage("The text is empty.", "The text to judge" if parts else "")
    elif not any(part.judged for part in parts):
        yield Passage("Judge the whole conversation.")


def guideline_passages(run: Run) -> list[Passage]:
    """Return the guidelines, with each scale's anchors."""
    sections = guideline_sections(run.concept, run.procedure.indicators)
    passages = [Passage(section.lead, points=section.points) for section in sections]
    if len(run.concept.phenomena) > 1:
        passages.append(Passage(str(run.concept.relation)))
    return passages
