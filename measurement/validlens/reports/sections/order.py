"""The order of the systems, or of the instruments compared, and the differences between them."""

from collections.abc import Iterable, Iterator
from math import comb

from validlens.reports.document import Block, Fold, Note, Paragraph, Plot, Row, Table
from validlens.reports.edition import Edition
from validlens.reports.phrases import clipped, names
from validlens.study.figures.results import Among, Difference, Measurement
from validlens.tables.pairs import is_paired
from validlens.wording import UNITS, amount, ends

_MOST_ROWS = 40
_BASES = {"raw": "uncorrected", "corrected": "corrected"}


def order_of(edition: Edition, among: Among) -> list[Block]:
    """Return the ranking and the differences."""
    return [*_ranks(edition, among), *_differences(edition, among)]


def shared_caveats(labelled: Iterable[tuple[str, Measurement | Difference]]) -> list[str]:
    """Return each caveat once, with what it applies to."""
    found: dict[str, dict[str, None]] = {}
    for label, each in labelled:
        for caveat in each.caveats:
            found.setdefault(caveat, {})[label] = None
    return [f"For {names(list(labels), most=4)}: {caveat}" for caveat, labels in found.items()][:_MOST_ROWS]


def _system(edition: Edition, among: Among, name: str) -> str:
    return edition.label(name) if among == "instruments" else name


def _ranked_by(edition: Edition, among: Among) -> str:
    return "strength" if among == "systems" and is_paired(edition.run.items) else "figure"


def _ranks(edition: Edition, among: Among) -> Iterator[Block]:
    if not (ranks := [each for each in edition.run.ranks if each.among == among]):
        return
    ranked = _ranked_by(edition, among)
    yield Paragraph(
        f"The order is that of the {_BASES[ranks[0].kind]} {ranked}s, with the highest first; highest need not mean "
        "best. The plausible places hold for all of them at once, whatever any missing answers were. Where they "
        "overlap, the evidence does not settle the order.",
        "Ranking.",
    )
    places = [
        [
            _system(edition, among, each.system),
            str(each.rank),
            f"{each.best} to {each.worst}" if each.best < each.worst else str(each.worst),
        ]
        for each in ranks
    ]
    yield Table(f"From the highest {ranked} to the lowest", ["Name", "Place", "Plausible places"], places, "figures")


def _leaders_first(edition: Edition, among: Among) -> list[Difference]:
    """Return the differences from the top of the ranking down, each as the higher-placed one less the lower."""
    run = edition.run
    place = {each.system: each.rank for each in run.ranks if each.among == among}
    found = [each for each in run.differences if each.among == among]
    turned = [_turned(at) if place.get(at.first, 0) > place.get(at.second, 0) else at for at in found]
    return sorted(turned, key=lambda each: (place.get(each.first, 0), place.get(each.second, 0)))


def _turned(each: Difference) -> Difference:
    value, low, high = (None if number is None else -number for number in (each.value, each.high, each.low))
    worst_case = each.worst_case and (-each.worst_case[1], -each.worst_case[0])
    return each.replace(first=each.second, second=each.first, value=value, low=low, high=high, worst_case=worst_case)


def _row(each: Difference, label: str) -> Row:
    figure, detail = amount(each.value, each.unit), ends(each.low, each.high, each.unit)
    return Row(clipped(label, 120), each.value, each.low, each.high, figure, detail, int(each.kind == "corrected"))


def _differences(edition: Edition, among: Among) -> Iterator[Block]:
    pairs: dict[str, list[Difference]] = {}
    for each in _leaders_first(edition, among):
        first, second = (_system(edition, among, name) for name in (each.first, each.second))
        pairs.setdefault(f"{first} minus {second}", []).append(each)
    if not pairs:
        return
    text = (
        f"Each is the first {_ranked_by(edition, among)} minus the second. A range that takes in zero means that we "
        "cannot tell which is higher. It does not mean that the two are the same."
    )
    count = len({name for each in edition.run.differences if each.among == among for name in (each.first, each.second)})
    if len(pairs) < comb(count, 2):
        text += (
            f" With {count:,} to compare, each is set only against the next below it. Neighbours are close because "
            "they were picked for it, so go by the plausible places to see how far apart any two are."
        )
    yield Paragraph(text, "Differences.")
    shown = [(label, each) for label in list(pairs)[:_MOST_ROWS] for each in pairs[label]]
    reference = shown[-1][1].reference
    caption = f"These are the {_MOST_ROWS} pairs nearest the top; the JSON report has them all."
    plot = Plot(
        title="The difference within each pair",
        heading="Pair",
        unit=shown[0][1].unit,
        rows=[_row(each, label) for label, each in shown],
        series=["Uncorrected", f"Corrected by {edition.marked_label(reference)}"] if reference else (),
        caption=caption if len(pairs) > _MOST_ROWS else "",
    )
    yield plot if len(shown) <= 12 else Fold(f"The {len(pairs):,} pairs", [plot])
    notes = [
        f"Missing answers could put {label} ({_BASES[each.kind]}) anywhere from "
        f"{ends(*each.worst_case, each.unit)}{UNITS[each.unit]}."
        for label, each in shown
        if each.worst_case
    ]
    if notes := notes + shared_caveats(shown):
        yield Fold("Limits of these differences", [Note(note) for note in notes])
