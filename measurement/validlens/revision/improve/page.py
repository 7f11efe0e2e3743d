"""The page of an improvement: the answer, the candidates, and where the earlier version went wrong."""

from collections.abc import Iterator
from dataclasses import replace

from validlens.concepts.background import UNNAMED
from validlens.notebook import as_html
from validlens.reports.document import (
    Block,
    Document,
    Fold,
    Line,
    Note,
    Paragraph,
    Plot,
    Quote,
    Section,
    Span,
    Table,
)
from validlens.reports.writers.html import to_fragment
from validlens.revision.improve import words
from validlens.revision.improve.choice import LEAST_GAIN
from validlens.revision.improve.development import FOLDS
from validlens.revision.improve.result import Improvement, Mistake, MistakeCount
from validlens.revision.ranges import range_row
from validlens.wording import quoted, sentence

_MOST_SHOWN = 200
_LONGEST = 3000


def document(found: Improvement) -> Document:
    """Return the page. It quotes development items, and no sealed one."""
    named = "" if found.concept == UNNAMED else f"{sentence(found.concept).rstrip('.')}. "
    return Document(
        title=f"Can {found.tried[0].name} be improved?",
        status="Improving a judge",
        byline=f"{named}The labels are from {found.raters}.",
        sections=[
            Section("The answer", "answer", list(_answer(found))),
            Section("What was tried", "tried", list(_tried(found))),
            Section("Where the earlier version goes wrong", "mistakes", list(_mistakes(found))),
        ],
    )


@as_html.register
def notebook_summary(found: Improvement) -> str | None:
    """Return the answer and the candidates' figures, as HTML for a notebook's cell."""
    if not found.tried:
        return None
    blocks = [*_answer(found), Paragraph(" ".join(words.mistakes_in_words(found))), *_tried(found)]
    return to_fragment(replace(document(found), sections=[Section("The answer", "answer", blocks)]))


def _answer(found: Improvement) -> Iterator[Block]:
    lead = words.HEADINGS[found.outcome]
    yield Paragraph(words.answer(found), lead=lead, tone="answer" if found.outcome == "confirmed" else "caution")
    if found.cut_at is not None:
        yield Paragraph(["In a study, the fitted setting is ", Span("code", words.cut_in_words(found.cut_at)), "."])
    if (sealed := found.confirmation) is None:
        return
    yield Plot(
        title=f"Agreement with {found.raters} on the sealed {found.noun}",
        heading="Version",
        unit="number",
        rows=[
            range_row("Before", sealed.before),
            range_row("After", sealed.after),
            range_row("The change", sealed.gain),
        ],
        caption=f"The figure is {found.tried[0].statistic}: 1 is full agreement, and 0 is no more than chance gives. "
        "The lines are 95% intervals. The change is confirmed if all of its interval is above 0.",
    )
    yield Paragraph(" ".join(words.changes_in_words(found)))
    yield from (Paragraph(caveat, tone="caution") for caveat in sealed.caveats)
    yield Paragraph("Better is not the same as good enough. The winner's report says whether it is fit for use.")


def _tried(found: Improvement) -> Iterator[Block]:
    rows: list[list[Line]] = [
        [
            [Span("strong", each.name), " ", Span("tag", "Chosen")] if each.name == found.winner else each.name,
            words.agreement(each.agreement),
            *(f"{count:,}" for count in (each.put_right, each.gone_wrong, each.failed)),
        ]
        for each in found.tried
    ]
    columns = ["Candidate", sentence(found.tried[0].statistic), "Put right", "Gone wrong", "No answer"]
    yield Table(f"On the {found.counts[0].labelled:,} development {found.noun}", columns, rows, "figures")
    yield Note(
        f"The {found.noun} were dealt into {FOLDS} folds, a whole cluster at a time. Each fold was scored with cut "
        "points and examples taken from the others. A missing answer counts as the worst one. A candidate must lead "
        f"the first row by {LEAST_GAIN:g} to be chosen. The best of several figures is partly luck, which is why only "
        f"the sealed {found.noun} can confirm it."
    )


def _mistakes(found: Improvement) -> Iterator[Block]:
    first, *rest = words.mistakes_in_words(found)
    yield Paragraph(first, points=rest)
    parts = found.counts[1:]
    for by in dict.fromkeys(each.by for each in parts):
        yield _counts(by, words.worst_first([each for each in parts if each.by == by]))
    shown = found.mistakes[:_MOST_SHOWN]
    for answer, label in dict.fromkeys((each.answer, each.label) for each in shown):
        alike = [each for each in shown if (each.answer, each.label) == (answer, label)]
        said = "No answer" if answer is None else f"Answered {quoted(answer)}"
        blocks = [block for each in alike for block in _quotes(each, found.tried[0].name)]
        yield Fold(f"{said}, labelled {quoted(label)}: {len(alike):,}", blocks, sensitive=True)
    if len(shown) < len(found.mistakes):
        yield Note(f"These are the first {len(shown):,}. All {len(found.mistakes):,} are in improvement.json.")


def _counts(by: str | None, counts: list[MistakeCount]) -> Table:
    is_ordered = counts[0].too_high is not None

    def figures(each: MistakeCount) -> list[int | None]:
        return [each.labelled, *([each.too_high, each.too_low] if is_ordered else [each.wrong]), each.failed]

    return Table(
        f"Mistakes by {quoted(by) if by else 'phenomenon'}",
        [
            "Group" if by else "Phenomenon",
            "Labelled",
            *(["Too high", "Too low"] if is_ordered else ["Wrong"]),
            "No answer",
        ],
        [[words.name_of(each), *(f"{count:,}" for count in figures(each))] for each in counts],
        "figures",
    )


def _quotes(mistake: Mistake, judge: str) -> Iterator[Block]:
    item = f"Item {mistake.item}"
    parts = [
        (f"{item}: the prompt", mistake.prompt),
        (item, mistake.text),
        (f"{item}: what {judge} wrote", mistake.reasons),
    ]
    if not any(text for _, text in parts):
        yield Note(f"{item} has no text.")
    for source, text in parts:
        if text:
            yield Quote(source, f"{text[:_LONGEST]}…" if len(text) > _LONGEST else text)
