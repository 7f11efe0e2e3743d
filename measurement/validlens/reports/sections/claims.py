"""The claims on the first screen: each range against its limit, and what would overturn the verdicts."""

from collections.abc import Iterator, Sequence

from validlens.concepts import Claim
from validlens.errors import counted
from validlens.reports.claim_words import figure_and_range, statement, tipping_point
from validlens.reports.document import Block, Fold, Paragraph, Plot, Row, Table
from validlens.reports.edition import Edition
from validlens.reports.phrases import clipped, column, names
from validlens.reports.sections.topics import urgency
from validlens.study.conclusion import declared_claims
from validlens.study.figures.claims import ClaimResult
from validlens.study.run import Run
from validlens.tables.pairs import is_paired
from validlens.validity.core.bars import AtLeast, AtMost
from validlens.wording import sentence, series

_MOST_ROWS, _MOST_TIPPING_POINTS = 40, 3
_STANDING = {
    "supports": ("Holds", "holds"),
    "against": ("Fails", "fails"),
    "range": ("Too close to tell", "is too close to tell"),
    "missing": ("Turns on missing labels", "turns on missing labels"),
    "labels": ("Labels cannot settle it", "cannot be settled by these labels"),
    "unchecked": ("Unchecked", "cannot be judged until people check the answers"),
}
"""How a claim stands, by its verdict or its obstacle: beside its figure, and in a sentence."""


def claim_sentences(run: Run) -> list[str]:
    """Return a sentence on how each claim stands."""
    return [_sentence(run, claim, results) for claim, results in _by_claim(run)]


def claim_blocks(edition: Edition) -> Iterator[Block]:
    """Yield a plot of each claim, and then the tipping points."""
    for claim, results in _by_claim(edition.run):
        yield _plot(edition, claim, results)
    yield from _tipping_points(edition.run)


def _by_claim(run: Run) -> Iterator[tuple[Claim, list[ClaimResult]]]:
    for number, claim in enumerate(declared_claims(run), start=1):
        if results := [each for each in run.claims if each.number == number]:
            yield claim, results


def _standing(result: ClaimResult) -> tuple[str, str]:
    if result.obstacle == "range" and result.value is None:
        return "Cannot be judged", "cannot be judged without a figure"
    if result.obstacle == "missing" and result.kind == "raw":
        return "Turns on missing answers", "turns on missing answers"
    return _STANDING[result.obstacle or result.verdict]


def _statement(run: Run, claim: Claim, result: ClaimResult) -> str:
    if result.unit == "number":
        return statement(claim, kind="score")
    return statement(claim, kind="win rate" if is_paired(run.items) else "rate")


def _sentence(run: Run, claim: Claim, results: Sequence[ClaimResult]) -> str:
    first = results[0]
    if first.contenders and first.verdict == "supports":
        claim = claim.replace(group=first.group)
    if run.conclusion == "fit":
        return f"{sentence(_statement(run, claim, first))}."
    if first.contenders and first.verdict != "supports":
        return f"It is not settled which is {claim.rank}: it could be {names(first.contenders, conjunction='or')}."
    groups: dict[str, list[str]] = {}
    for each in sorted(results, key=lambda each: -urgency(each.verdict)):
        groups.setdefault(_standing(each)[1], []).append(each.group or "")
    stands = [f"{words} for {names(those, most=3)}" for words, those in groups.items()]
    return f"The claim that {_statement(run, claim, first)} {series(stands if len(groups) > 1 else groups)}."


def _plot(edition: Edition, claim: Claim, results: Sequence[ClaimResult]) -> Plot:
    first, bar = results[0], (AtMost if claim.is_low else AtLeast)(results[0].limit)
    shown = results
    notes = ["The dashed line is the limit, and the claim holds in the shaded part."]
    if len(results) > _MOST_ROWS:
        shown = sorted(results, key=lambda each: urgency(each.verdict))[:_MOST_ROWS]
        notes.append(f"These are {_MOST_ROWS} of {len(results):,} groups, worst first.")
    if first.reference:
        notes.append(f"The figures are corrected by {edition.marked_label(first.reference)}.")
    if claim.misses:
        notes.append(f"A verdict must survive raters who miss {100 * claim.misses:g} in 100 true cases.")
    if claim.why:
        notes.append(f"Why this limit: {claim.why}")
    notes += [caveat for each in results for caveat in each.caveats]
    notes += [_missing(each) for each in results if each.tipping_missing is not None]
    rows = [
        Row(
            _label(edition.noun, each),
            each.value,
            each.low,
            each.high,
            *figure_and_range(each),
            verdict=each.verdict,
            says=_standing(each)[0],
            bar=bar,
        )
        for each in shown
    ]
    heading = sentence(column(first.by)) if first.by else "Counted"
    number = f" {first.number}" if len(declared_claims(edition.run)) > 1 else ""
    title = f"Claim{number}: {_statement(edition.run, claim, first)}"
    caption = " ".join(list(dict.fromkeys(notes))[:8])
    scale = None if first.second else edition.scale_of(first.unit)  # A difference does not lie on the scale.
    return Plot(title, heading, first.unit, rows, caption=caption, explained=True, scale=scale)


def _label(noun: str, result: ClaimResult) -> str:
    if result.first and result.second:
        return f"{clipped(result.first, 60)} minus {clipped(result.second, 60)}"
    return clipped(result.group, 80) if result.group else f"All {noun}"


def _missing(result: ClaimResult) -> str:
    where = f" for {names([result.group])}" if result.group else ""
    missing = counted(result.n_missing, "answer" if result.kind == "raw" else "label")
    return (
        f"With {missing} missing{where}, it is unsettled if "
        f"{result.tipping_missing or 'even none'} of them would go the other way."
    )


def _tipping_points(run: Run) -> Iterator[Block]:
    settled = sorted((each for each in run.claims if each.tipping_point is not None), key=_fragility)
    if not settled:
        return
    lead, claims = "How sure:", declared_claims(run)
    if len(run.claims) == 1:
        yield Paragraph(f"this verdict is lost if the raters {tipping_point(settled[0])}.", lead)
        return

    def which(result: ClaimResult) -> str:
        group = f"for {names([result.group])}" if result.group and not result.first else ""
        return " ".join(filter(None, [f"on claim {result.number}" if len(claims) > 1 else "", group]))

    if len(settled) == 1:
        yield Paragraph(f"the verdict {which(settled[0])} is lost if the raters {tipping_point(settled[0])}.", lead)
        return
    few = len(settled) <= _MOST_TIPPING_POINTS
    points = [f"{sentence(which(each))}, if they {tipping_point(each)}." for each in (settled if few else settled[:1])]
    yield Paragraph(
        "a verdict is only as good as the raters. " + ("Each is lost:" if few else "The weakest is lost:"), lead, points
    )
    if not few:
        rows = [[sentence(which(each)), _standing(each)[0], f"{tipping_point(each)}"] for each in settled[:_MOST_ROWS]]
        table = Table("What would undo each verdict", ["Claim", "Verdict", "Lost if the raters"], rows)
        yield Fold("The other verdicts", [table])


def _fragility(result: ClaimResult) -> tuple[bool, float]:
    return result.verdict != "supports", result.tipping_point or 0
