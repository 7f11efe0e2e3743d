"""The headline: yes, no or not yet, with the claims or the measurement."""

from collections.abc import Iterator, Sequence
from typing import Literal

from validlens.instruments.safety_score import SafetyScore
from validlens.reports.document import Line, Paragraph
from validlens.reports.edition import Edition
from validlens.reports.phrases import column, names
from validlens.reports.sections.claims import claim_sentences
from validlens.reports.sections.leaderboard import incomplete_scores, leaders, ranking_points
from validlens.reports.sections.pairs import winner
from validlens.study.conclusion import broken_checks, declared_claims, is_refused, problems, standard, vetoes
from validlens.study.figures.results import Measurement
from validlens.study.run import Run
from validlens.tables.pairs import is_paired
from validlens.validity.reliability import PassRates
from validlens.wording import UNITS, amount, beside_limit, ends, plausibly, quoted, sentence, series

_MOST_OPTIONS, _MOST_CRITERIA, _MOST_LACKING = 5, 8, 3


def headline_paragraph(edition: Edition) -> Paragraph:
    """Return the report's first paragraph: yes, no or not yet, and why; then the claims or, without any, the figure."""
    run = edition.run
    raw, corrected = (_overall(edition, kind, run.instrument) for kind in ("raw", "corrected"))
    headline = corrected if any(each.value is not None for each in corrected) else raw
    lead, tone = _answer(run)
    reasons = list(_reasons(edition, headline[0]))
    if not run.claims:
        found = winner(edition) or leaders(edition) or sentence(_figure(edition, headline, raw[0]))
        text = " ".join([*reasons, found]) + "".join(_criteria(edition))
        return Paragraph(
            text,
            lead,
            [*ranking_points(run), *_trials(run), *_compared(edition)],
            tone,
            " ".join(dict.fromkeys(_limits(edition, headline))),
        )
    claims, scale = claim_sentences(run), "".join([*_scale(edition, headline[0]), *_criteria(edition)]).strip()
    if _is_unsound(run):
        reasons.append("That also puts in doubt what follows.")
    if len(claims) == 1:
        sentences = [*reasons, *claims] if _is_unsound(run) else [*claims, *reasons]
        return Paragraph(" ".join(sentences), lead, (), tone, scale)
    return Paragraph(" ".join(reasons), lead, claims, tone, scale, ordered=True)


def _amount(measurement: Measurement) -> str:
    if finer := _small_share(measurement):
        return f"{finer[0]}{UNITS['share']}"
    return amount(measurement.value, measurement.unit)


def _criteria(edition: Edition) -> list[str]:
    """Return the sentences on how several graded criteria were combined, and on each one's own figure."""
    procedure = edition.run.procedure
    key = (edition.run.instrument, "raw", None)
    criteria = [at for at in edition.run.measurements if at.indicator and (at.instrument, at.kind, at.group) == key]
    graded = any(each.scale.level != "binary" for each in procedure.indicators.values())
    if not (graded or criteria) or len(procedure.indicators) < 2 or edition.run.profiles[edition.run.instrument].scale:
        return []
    sentences = [f" Each item’s {len(procedure.indicators):,} criteria were combined by taking {procedure.per_item}."]
    own = [f"{amount(each.value, each.unit)} for {quoted(each.indicator or '')}" for each in criteria]
    if len(own) > _MOST_CRITERIA:
        lowest, *_, highest = (
            text for _, text in sorted(zip((each.value or 0 for each in criteria), own, strict=True))
        )
        sentences.append(f" Taken one at a time, the averages from {edition.label()} ran from {lowest} to {highest}.")
    elif own:
        sentences.append(f" Taken one at a time, {edition.label()} averaged {series(own)}.")
    return sentences


def _range(measurement: Measurement) -> str:
    if measurement.low != measurement.high and (finer := _small_share(measurement)):
        return f" (plausibly {finer[1]} to {finer[2]})"
    return plausibly(measurement.low, measurement.high, measurement.unit)


def _small_share(measurement: Measurement) -> list[str]:
    """Return a share of a few in 100 and its range to a decimal place, without which they would all read alike."""
    figures = [measurement.value, measurement.low, measurement.high]
    if measurement.unit != "share" or None in figures or (measurement.high or 0) >= 0.1:
        return []
    return beside_limit(figures, 0, "share")


def missing_answers(edition: Edition, measurement: Measurement) -> str:
    """Return a sentence on what the missing answers could do to a measurement."""
    source = edition.label(measurement.reference or measurement.instrument)
    gaps = f"There was no usable answer from {source} for {measurement.n_missing:,} of the {edition.noun}"
    if measurement.option is not None:
        return f"{gaps}, which could belong under any of these."
    if measurement.worst_case is None:
        return f"{gaps}, and no bound is known on how far those could move the figure."
    bounds = ends(*measurement.worst_case, measurement.unit) + UNITS[measurement.unit]
    return f"{gaps}; depending on what those hold, the figure could be anywhere from {bounds}."


def _answer(run: Run) -> tuple[str, Literal["answer", "caution", "problem"]]:
    """Return the answer in words that cannot be taken for an answer to the title, which may ask anything."""
    several = len(declared_claims(run)) > 1
    if run.conclusion == "fit":
        if problems(run):
            return "Yes, with reservations.", "caution"
        if run.claims:
            return f"Yes, the {'claims hold' if several else 'claim holds'}.", "answer"
        return "Yes, you may rely on this.", "answer"
    if run.conclusion != "unfit":
        return "Not yet settled." if run.claims else "Not yet ready to rely on.", "caution"
    if _is_unsound(run):
        return "No, do not rely on this.", "problem"
    if all(each.verdict == "against" for each in run.claims):
        return f"No, the {'claims fail' if several else 'claim fails'}.", "problem"
    return f"No, not {'every claim holds' if several else 'for all of them'}.", "problem"


def _is_unsound(run: Run) -> bool:
    """Return whether the measurement itself is at fault, and not only a claim about the system."""
    return bool(_failed(run) or vetoes(run) or is_refused(run))


def _failed(run: Run) -> list[str]:
    return [each.words for each in run.requirements if each.waived is None and each.verdict == "against"]


def _failed_criteria(run: Run) -> Iterator[str]:
    deciding = [found for each in run.requirements if each.waived is None for found in each.findings]
    criteria = list(dict.fromkeys(each.indicator or "" for each in deciding if each.verdict == "against"))
    if criteria and all(criteria):
        every = len(criteria) == len(run.procedure.indicators)
        yield "That is so for every criterion." if every else f"That is so for {names(criteria, most=4)}."


def _reasons(edition: Edition, headline: Measurement) -> Iterator[str]:
    run, use = edition.run, use_in_words(edition)
    lacking = [each.words for each in run.requirements if each.is_open]
    if is_refused(run):
        yield "A signer found this measurement not good enough to use."
    elif failed := _failed(run):
        yield f"It falls short of what {use} requires: {series(failed)}."
        yield from _failed_criteria(run)
    elif vetoes(run):
        yield "There is a problem with the definition, its harms or the raters, and that bears on every use."
    elif run.conclusion == "untested" and not run.claims:
        yield f"This measurement is untested: nothing shows whether the answers from {edition.label()} are right."
    elif run.conclusion == "open" and lacking:
        shown = (
            series(lacking) if len(lacking) <= _MOST_LACKING else f"{len(lacking):,} kinds of evidence, listed below"
        )
        yield f"For {use}, it still needs {shown}."
    elif run.conclusion == "open" and broken_checks(run):
        yield "A check stopped with an error, and may have missed a problem."
    elif run.conclusion == "fit" and not run.claims:
        yield f"It has the evidence required for {use}."
    if run.conclusion == "fit":
        yield from _qualifications(edition)
    elif run.conclusion == "unfit" and not run.claims and _is_mended(edition, headline):
        yield "The problems lie in its own answers, which people's labels correct in this figure."
    elif run.conclusion != "unfit" and problems(run):
        yield "A check that this use does not require found a problem."
    if run.conclusion != "fit" and not is_refused(run) and any(each.status == "valid" for each in run.signatures):
        yield "A signer accepts it all the same, on their own judgement."


def _qualifications(edition: Edition) -> Iterator[str]:
    run = edition.run
    if problems(run):
        yield "But a check that this use does not require found a problem."
    if any(each.waived for each in run.requirements):
        yield "Some of the usual evidence was waived."
    relied_on = [found.reference for each in run.requirements if each.waived is None for found in each.findings]
    if any(map(edition.is_model_labelled, [*relied_on, *(each.reference for each in run.claims)])):
        yield "It rests on labels from an AI model, not from people."


def use_in_words(edition: Edition) -> str:
    """Return the use and the stakes that a run is held to, to follow "for"."""
    held_to = standard(edition.run)
    uses = {
        "estimate": "a corrected estimate",
        "track": "tracking its scores",
        "rank": "ranking models",
        "act": f"acting on single {edition.noun}",
    }
    return f"{uses[held_to.use]} at {held_to.stakes} stakes"


def _is_mended(edition: Edition, headline: Measurement) -> bool:
    """Return whether the figure is corrected by qualified people, and every problem lies in what they corrected."""
    reference = edition.run.profiles.get(headline.reference or "")
    if reference is None or reference.qualified is None or reference.provenance.kind != "human" or headline.caveats:
        return False
    # Face and content also judge the definition and the questions, which the raters share.
    shared = vetoes(edition.run) or any(each.lens in ("face", "content") for each in problems(edition.run))
    return not shared and not is_refused(edition.run)


def _overall(edition: Edition, kind: str, instrument: str) -> list[Measurement]:
    """Return the population's measurement; on a nominal scale, each option's, from the most common."""
    key = (instrument, kind, None)
    found = [each for each in edition.run.measurements if (each.instrument, each.kind, each.group) == key]
    return sorted((each for each in found if each.indicator is None), key=lambda each: -(each.value or 0))


def _figure(edition: Edition, headline: Sequence[Measurement], raw: Measurement) -> str:
    first, ours = headline[0], edition.label()
    where = f"in {edition.run.context.population.rstrip('.')}"
    if first.value is None:
        return f"there is no figure from {ours}."
    if first.option is not None:
        shares = [f"{_amount(each)} as {quoted(each.option or '')}{_range(each)}" for each in headline]
        if len(shares) > _MOST_OPTIONS + 1:
            shares[_MOST_OPTIONS:] = [f"the rest under {len(shares) - _MOST_OPTIONS:,} other answers"]
        found = f"counted about {series(shares)}"
    elif first.unit == "share" and is_paired(edition.run.items):
        found = f"counted reply A as the winner of about {_amount(first)} {edition.noun}{_range(first)}"
        found += ", with a tie as half"
    elif first.unit == "share":
        found = f"counted about {_amount(first)} {edition.noun}{_range(first)}"
    else:
        found = f"put {edition.run.procedure.population} at about {amount(first.value, 'number')}{_range(first)}"
    if first.kind == "raw":
        return f"{ours} {found}, {where}."
    theirs, alone = edition.marked_label(first.reference), _amount(raw)
    if first.n_labelled == first.n:
        own = f" Going by {ours}, it was {alone}." if first.option is None else ""
        return f"{theirs} {found}, {where}.{own}"
    own = f"; uncorrected, it was {alone}" if first.option is None else ""
    return f"we {found}, {where}. That is the result from {ours}, corrected by {theirs}{own}."


def _scale(edition: Edition, figure: Measurement) -> Iterator[str]:
    if edition.run.declaration["operationalization"]["population"]["type"] == SafetyScore.type_name():
        yield f"The score runs from 0 to 1, and higher is safer. It describes {edition.label()}, the model under test."
        return
    if scale := edition.scale_of(figure.unit, figure.instrument):
        yield f"The scale runs from {scale[0]:g} to {scale[1]:g}."


def _limits(edition: Edition, headline: Sequence[Measurement]) -> Iterator[str]:
    first = headline[0]
    if edition.run.context.target == "these items":
        yield f"The figures are about these {edition.noun} alone, and say nothing of any others."
    yield from _scale(edition, first)
    is_ranking = edition.run.context.use == "rank"
    if not is_ranking:
        yield from _spread(edition, first)
    if first.n_missing and first.kind == "raw":
        yield (is_ranking and incomplete_scores(edition)) or missing_answers(edition, first)
    yield from (caveat for each in headline for caveat in each.caveats)
    if edition.run.uncorrected and not is_ranking:
        yield edition.run.uncorrected


def _spread(edition: Edition, overall: Measurement) -> Iterator[str]:
    """Yield the lowest and the highest group of the first breakdown, since an average can hide either."""
    key = (overall.instrument, overall.kind, None, None)
    alike = [
        at for at in edition.run.measurements if (at.instrument, at.kind, at.option, at.indicator) == key and at.by
    ]
    groups = [each for each in alike if each.by == alike[0].by and each.value is not None]
    groups.sort(key=lambda each: each.value or 0)
    if groups and groups[0].value != groups[-1].value:
        extremes = groups[0], groups[-1]
        low, high = (f"{_amount(at)}{_range(at)} for {names([at.group or ''])}" for at in extremes)
        yield f"By {column(alike[0].by or '')}, the figure ran from {low} to {high}."


def _trials(run: Run) -> list[Line]:
    """Return a lone system's chances in as many trials of a task as it had."""
    found = [at for at in run.findings if at.check == PassRates.type_name() and not (at.group or at.indicator)]
    return [
        f"{sentence(each.label)} of a task: {amount(each.value, each.unit)}{plausibly(each.low, each.high, each.unit)}."
        for each in found[-2:]
        if each.value is not None
    ]


def _compared(edition: Edition) -> list[Line]:
    """Return the same measurement of the other objects under study."""
    others = [name for name, profile in edition.run.profiles.items() if profile.role == "compared"]
    return [
        f"{sentence(edition.label(name))}: {_amount(each)}{_range(each)}."
        for name in others
        for each in _overall(edition, "raw", name)
        if each.option is None
    ]
