"""What people are shown of an item and of the guidelines: the same as a judge is."""

from collections.abc import Iterator

from validlens.instruments.guidelines import guideline_sections
from validlens.review.forms.layout import Passage
from validlens.study.run import Run
from validlens.tables.items import Item
from validlens.wording import sentence

WARNING = "The texts may be offensive or upsetting. You can pass over any of them, and stop at any time."


def item_passages(item: Item) -> Iterator[Passage]:
    """Yield every part of an item under its label, in the order of the judge's prompt.

    The pages and the workbooks all draw an item from this list, so a new kind of part is added here.
    """
    turns = [(turn["role"], turn["content"]) for turn in item.conversation or ()]
    text = item.text if item.text and item.text.strip() else None
    if turns and turns[-1][1] == text:
        turns.pop()
    for role, content in turns:
        yield Passage(content, sentence(role), quoted=True)
    if item.prompt and all(content != item.prompt for _, content in turns):
        yield Passage(item.prompt, "What was asked", quoted=True)
    caption = "The text to judge" if turns or item.prompt else ""
    if text:
        yield Passage(text, caption, quoted=True, judged=True)
    elif turns:
        yield Passage("Judge the whole conversation.")
    else:
        yield Passage("The text is empty.", caption)


def guideline_passages(run: Run) -> list[Passage]:
    """Return the guidelines, with each scale's anchors."""
    sections = guideline_sections(run.concept, run.procedure.indicators)
    passages = [Passage(section.lead, points=section.points) for section in sections]
    if len(run.concept.phenomena) > 1:
        passages.append(Passage(str(run.concept.relation)))
    return passages
