"""The claims on the first screen: each range against its limit, and what would overturn the verdicts."""

from collections.abc import Iterator, Sequence

from validlens.concepts import Claim
from validlens.errors import counted
from validlens.reports.claim_words import Kind, denial, figure_and_range, statement, tipping_point
from validlens.reports.document import Block, Note, Plot, Row, Section, Span, Table
from validlens.reports.edition import Edition
from validlens.reports.phrases import clipped, column, names
from validlens.reports.sections.measured import leading
from validlens.reports.sections.topics import urgency
from validlens.study.conclusion import declared_claims
from validlens.study.figures.claims import ClaimResult
from validlens.study.run import Run
from validlens.tables.pairs import is_paired
from validlens.validity.core.bars import AtLeast, AtMost
from validlens.wording import sentence

_MOST_ROWS, _MOST_FIRST = 40, 8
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


def claim_plots(edition: Edition) -> list[Plot]:
    """Return a short plot of each claim, for the first screen."""
    return [
        _plot(edition, claim, results, _MOST_FIRST)
        for claim, results in _by_claim(edition.run)
        if not _is_told(edition.run, results)
    ]


def how_sure(run: Run) -> str:
    """Return the sentence on the settled verdict that the raters' own mistakes would overturn first, if any."""
    if not (settled := _settled(run)):
        return ""
    which = f"The verdict {_which(run, settled[0])}" if len(run.claims) > 1 else "This verdict"
    return f"{which} is lost if the raters {tipping_point(settled[0])}."


def claims_in_full(edition: Edition) -> Iterator[Block]:
    """Yield a fold with each claim's groups and limits, and what would overturn each verdict."""
    run = edition.run
    blocks: list[Block] = []
    for claim, results in _by_claim(run):
        if len(results) > _MOST_FIRST or _is_told(run, results):
            blocks.append(_plot(edition, claim, results, _MOST_ROWS))
        notes = [f"Why this limit: {claim.why}"] if claim.why else []
        if _is_told(run, results) and results[0].low != results[0].high:
            notes.append("A verdict rests on one end of the range alone, so this range differs from the figure's own.")
        if claim.misses:
            notes.append(f"A verdict must survive raters who miss {100 * claim.misses:g} in 100 true cases.")
        notes += [caveat for each in results for caveat in each.caveats]
        notes += [_missing(each) for each in results if each.tipping_missing is not None]
        if notes:
            title = _title(run, claim, results[0])
            blocks.append(Note(" ".join([f"{title}.", *list(dict.fromkeys(notes))[:_MOST_ROWS]])))
    if len(settled := _settled(run)) > 1:
        rows = [[sentence(_which(run, at)), _standing(at)[0], f"{tipping_point(at)}"] for at in settled[:_MOST_ROWS]]
        blocks.append(Table("What would undo each verdict", ["Claim", "Verdict", "Lost if the raters"], rows))
    if blocks:
        yield Section("The limits of the claims", "claims", blocks, folded=True)


def claim_mark(result: ClaimResult) -> Span:
    """Return how a claim stands, to be set with its shape."""
    return Span("mark", _standing(result)[0], result.verdict)


def _by_claim(run: Run) -> Iterator[tuple[Claim, list[ClaimResult]]]:
    for number, claim in enumerate(declared_claims(run), start=1):
        if results := [each for each in run.claims if each.number == number]:
            yield claim, results


def _is_told(run: Run, results: Sequence[ClaimResult]) -> bool:
    """Return whether a claim is about the very figure that a period's first screen opens with, range and all."""
    first, figure = results[0], leading(run)[0]
    is_overall = len(results) == 1 and not (first.group or first.second or first.indicator)
    return bool(run.series) and is_overall and (first.kind, first.value) == (figure.kind, figure.value)


def _standing(result: ClaimResult) -> tuple[str, str]:
    if result.obstacle == "range" and result.value is None:
        return "Cannot be judged", "cannot be judged without a figure"
    if result.obstacle == "missing" and result.kind == "raw":
        return "Turns on missing answers", "turns on missing answers"
    return _STANDING[result.obstacle or result.verdict]


def _kind(run: Run, result: ClaimResult) -> Kind:
    if result.unit == "number":
        return "score"
    return "win rate" if is_paired(run.items) else "rate"


def _sentence(run: Run, claim: Claim, results: Sequence[ClaimResult]) -> str:
    """Return what is so, without restating the claim: the lead before it says whether that holds."""
    first, kind = results[0], _kind(run, results[0])
    if claim.rank and not claim.group and first.verdict == "against" and first.value == 0:
        tied = first.contenders or (first.first or "", first.second or "")
        return f"{sentence(names(tied, most=3))} tie, so no {statement(claim, kind=kind)}."
    if first.contenders and first.verdict != "supports":
        return f"The {claim.rank} could be {names(first.contenders, most=3, conjunction='or')}."
    if first.contenders:
        claim = claim.replace(group=first.group)
    groups: dict[str, list[ClaimResult]] = {}
    for each in sorted(results, key=lambda each: ("supports", "against", "inconclusive").index(each.verdict)):
        groups.setdefault(_standing(each)[1], []).append(each)
    if len(results) > 1 and (len(groups) > 1 or first.verdict == "against"):
        claim = claim.replace(by=None)  # The sentence names the groups itself.
    sentences: list[str] = []
    for words, those in groups.items():
        whom = f" for {names([each.group or '' for each in those], most=3)}" if claim.by is None and those[0].by else ""
        whom = whom if len(results) > 1 else ""
        if sentences and those[0].verdict == "against":
            sentences[0] += f", but not{whom}"
        elif sentences:
            sentences.append(f"{sentence(whom.strip())} it {words}")
        elif those[0].verdict == "inconclusive":
            sentences.append(f"Whether {statement(claim, kind=kind)}{whom} {words}")
        else:
            told = statement if those[0].verdict == "supports" else denial
            sentences.append(sentence(told(claim, kind=kind)) + whom)
    if len(results) == 1 and first.value is not None and not first.second and not _is_told(run, results):
        figure, span = figure_and_range(first)
        sentences.append(f"It is {figure}, {span}" if first.low is not None else f"It is {figure}")
    if claim.misses and any(each.obstacle == "range" for each in results):
        sentences.append(f"It must also survive raters who miss {100 * claim.misses:g} in 100 true cases")
    return ". ".join(sentences) + "."


def _title(run: Run, claim: Claim, first: ClaimResult) -> str:
    number = f" {first.number}" if len(declared_claims(run)) > 1 else ""
    return f"Claim{number}: {statement(claim, kind=_kind(run, first))}"


def _plot(edition: Edition, claim: Claim, results: Sequence[ClaimResult], most: int) -> Plot:
    first, bar = results[0], (AtMost if claim.is_low else AtLeast)(results[0].limit)
    shown = results
    room = f", with room left for raters who miss {100 * claim.misses:g} in 100 true cases" if claim.misses else ""
    notes = [f"The claim holds where a whole line lies in the shade{room}."]
    if len(results) > most:
        shown = sorted(results, key=lambda each: urgency(each.verdict))[:most]
        notes.append(f"These are {most} of {len(results):,} groups, worst first.")
    if first.reference:
        notes.append(f"Corrected by {edition.marked_label(first.reference)}.")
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
    return Plot(
        _title(edition.run, claim, first),
        sentence(column(first.by)) if first.by else "Counted",
        first.unit,
        rows,
        caption=" ".join(notes),
        explained=True,
        scale=None if first.second else edition.scale_of(first.unit),  # A difference does not lie on the scale.
        direction=f"{'Lower' if claim.is_low else 'Higher'} is better for the claim.",
    )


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


def _settled(run: Run) -> list[ClaimResult]:
    """Return the results that raters could overturn: claims that hold first, and from the most fragile."""
    settled = (each for each in run.claims if tipping_point(each))
    return sorted(settled, key=lambda each: (each.verdict != "supports", each.tipping_point or 0))


def _which(run: Run, result: ClaimResult) -> str:
    group = f"for {names([result.group])}" if result.group and not result.first else ""
    return " ".join(filter(None, [f"on claim {result.number}" if len(declared_claims(run)) > 1 else "", group]))
