"""An improvement in sentences, for the terminal and the page alike."""

from collections.abc import Iterator

from validlens.errors import counted
from validlens.instruments.cuts import CutPoints
from validlens.revision.improve.result import Improvement, MistakeCount
from validlens.revision.ranges import value_of, with_range
from validlens.wording import UNEVEN, coefficient, quoted, sentence, series

HEADINGS = {
    "confirmed": "Confirmed.",
    "unconfirmed": "Not confirmed.",
    "looked before": "Not a confirmation.",
    "chosen": "Chosen, not yet confirmed.",
    "unchanged": "No better candidate.",
    "waiting": "Waiting.",
}


def answer(found: Improvement) -> str:
    """Return what follows the outcome's heading."""
    if found.outcome == "waiting":
        return "Some calls to a model are still to be made."
    if found.winner is None:
        tried = "None did clearly better" if len(found.tried) > 1 else "There was nothing to fit or to try"
        return f"{tried} on the development {found.noun}, so the sealed ones were not opened."
    chosen = f"The best on the development {found.noun} was {found.winner}."
    if (sealed := found.confirmation) is None:
        return f"{chosen} The sealed ones were not opened."
    figures = (
        f"On {sealed.labelled:,} sealed {found.noun}, {found.tried[0].statistic} went from "
        f"{value_of(sealed.before)} to {value_of(sealed.after)}, a change of {with_range(sealed.gain)}."
    )
    if found.outcome == "looked before":
        used = f"This is look {sealed.looks} at them" if sealed.looks > 1 else "They were used to adjust it before"
        return f"{chosen} {figures} {used}, so that proves nothing. Confirm it on fresh labels."
    if found.outcome == "confirmed":
        return f"{chosen} {figures}"
    if sealed.gain.high is not None and sealed.gain.high < 0:
        return f"{chosen} {figures} It is worse, so keep the earlier version."
    return f"{chosen} {figures} That may be chance."


def agreement(value: float | None) -> str:
    """Return a candidate's agreement on the development items."""
    return "no figure" if value is None else coefficient(value)


def cut_in_words(cut_at: CutPoints) -> str:
    """Return cut points as they are written in a study."""
    if isinstance(cut_at, dict):
        return f"cut_at={ {name: _plain(points) for name, points in cut_at.items()} }"
    return f"cut_at={_plain(cut_at)}"


def mistakes_in_words(found: Improvement) -> Iterator[str]:
    """Yield a sentence on all the mistakes, and one on the phenomena and on the groups that have the most."""
    whole, *parts = found.counts
    kinds = [] if whole.too_high is None else [f"{whole.too_high:,} too high", f"{whole.too_low:,} too low"]
    detail = f" ({', '.join(kinds)})" if kinds and whole.wrong else ""
    failed = f", and gave no answer for {whole.failed:,}" if whole.failed else ""
    split = f" On {whole.took_a_side:,} more they were split, and it sided with some." if whole.took_a_side else ""
    yield (
        f"{sentence(found.tried[0].name)} differed from {found.raters} on {whole.wrong:,} of {whole.labelled:,} "
        f"development {found.noun}{detail}{failed}.{split}{_unweighted(found)}"
    )
    for by in dict.fromkeys(each.by for each in parts):
        worst = [each for each in worst_first([each for each in parts if each.by == by]) if each.wrong + each.failed]
        if worst:
            listed = [f"{quoted(name_of(at))} ({at.wrong + at.failed:,} of {at.labelled:,})" for at in worst[:3]]
            yield f"By {quoted(by) if by else 'phenomenon'}, most often on {series(listed)}."


def changes_in_words(found: Improvement) -> Iterator[str]:
    """Yield what the winner changed on the sealed items."""
    if sealed := found.confirmation:
        moved = f"It put {sealed.put_right:,} of the sealed {found.noun} right, and {sealed.gone_wrong:,} went wrong."
        yield moved + _unweighted(found)
        if any(sealed.failed):
            before, after = (counted(each, "failure") for each in sealed.failed)
            yield f"The earlier version had {before} and the new one {after}, each counted as the worst answer."


def worst_first(counts: list[MistakeCount]) -> list[MistakeCount]:
    """Return counts by their share of mistakes. Two are added to each total, so that one of one does not lead."""
    return sorted(counts, key=lambda each: -(each.wrong + each.failed) / (each.labelled + 2))


def name_of(count: MistakeCount) -> str:
    """Return the phenomenon or the group that a count is about."""
    return count.phenomenon or count.group or "all"


def _unweighted(found: Improvement) -> str:
    return f" {UNEVEN}: {found.tried[0].statistic} allows for that, and counts do not." if found.weighted else ""


def _plain(points: tuple[float, ...]) -> float | list[float]:
    return points[0] if len(points) == 1 else list(points)
