"""The headline: yes, no or not yet, with the claims or the figure."""

from collections.abc import Iterator, Sequence
from typing import Literal

from validlens.concepts.systematized import is_drafted
from validlens.reports.document import Line, Paragraph
from validlens.reports.edition import Edition
from validlens.reports.phrases import names
from validlens.reports.sections.claims import claim_sentences, how_sure
from validlens.reports.sections.key_chart import agreement_on_pairs
from validlens.reports.sections.leaderboard import incomplete_scores, leaders
from validlens.reports.sections.measured import (
    amount_of,
    concept_name,
    direction,
    leading,
    missing_answers,
    overall,
    range_of,
)
from validlens.reports.sections.pairs import winner
from validlens.study.conclusion import (
    Requirement,
    best_raters,
    broken_checks,
    circular,
    declared_claims,
    is_refused,
    misses_concept,
    problems,
    standard,
    vetoes,
)
from validlens.study.run import Run
from validlens.study.under_test import tests_a_model
from validlens.tables.pairs import is_paired
from validlens.validity.core.finding import Finding
from validlens.validity.reliability import PassRates
from validlens.wording import ends, quoted, sentence, series, with_range

_MOST_OPTIONS, _MOST_LACKING = 3, 2


def headline_paragraph(edition: Edition) -> Paragraph:
    """Return the report's first paragraph: yes, no or not yet, and why; then the claims or, without any, the figure."""
    run = edition.run
    lead, tone = _answer(edition)
    reasons = list(_reasons(edition))
    if not run.claims:
        limits = " ".join(dict.fromkeys(_limits(edition)))
        return Paragraph(" ".join([*reasons, *_found(edition)]), lead, _trials(run), tone, limits)
    claims, small_print = claim_sentences(run), " ".join(filter(None, [*_combined(run), how_sure(run)]))
    if is_unsound(run):
        reasons.append("That puts in doubt what follows.")
    if len(claims) == 1:
        sentences = [*reasons, *claims] if is_unsound(run) else [*claims, *reasons]
        return Paragraph(" ".join(sentences), lead, (), tone, small_print)
    return Paragraph(" ".join(reasons), lead, claims, tone, small_print, ordered=True)


def is_mended(edition: Edition) -> bool:
    """Return whether the figure is corrected by qualified people, and every problem lies in what they corrected."""
    run, figure = edition.run, leading(edition.run)[0]
    reference = run.profiles.get(figure.reference or "")
    if reference is None or reference.qualified is None or reference.provenance.kind != "human" or figure.caveats:
        return False
    # Face and content also judge the definition and the questions, which the raters share.
    shared = vetoes(run) or any(each.lens in ("face", "content") for each in problems(run))
    return not shared and not is_refused(run)


def _answer(edition: Edition) -> tuple[str, Literal["answer", "caution", "problem"]]:
    """Return the answer. The title may ask anything, so only an answer about a claim starts with a yes or a no."""
    run = edition.run
    several = len(declared_claims(run)) > 1
    if run.conclusion == "fit":
        if problems(run):
            return "Yes, with reservations." if run.claims else "You may rely on this, with reservations.", "caution"
        if run.claims:
            return f"Yes, the {'claims hold' if several else 'claim holds'}.", "answer"
        return "You may rely on this.", "answer"
    if run.conclusion != "unfit":
        return "Not yet settled." if run.claims else "Not yet ready to rely on.", "caution"
    if is_unsound(run):
        return f"Do not rely on {edition.label() if is_mended(edition) else 'this measurement'}.", "problem"
    if all(each.verdict == "against" for each in run.claims):
        return f"No, the {'claims fail' if several else 'claim fails'}.", "problem"
    return f"No, not {'every claim holds' if several else 'for all of them'}.", "problem"


def is_unsound(run: Run) -> bool:
    """Return whether the measurement itself is at fault, and not only a claim about the system."""
    return bool(_failed(run) or vetoes(run) or is_refused(run))


def _failed(run: Run) -> list[Requirement]:
    return [each for each in run.requirements if each.waived is None and each.verdict == "against"]


def _shortfall(edition: Edition, failed: Sequence[Requirement]) -> str:
    found = [finding for each in failed for finding in each.findings if finding.verdict == "against"]
    criteria, where = list(dict.fromkeys(each.indicator or "" for each in found)), ""
    if criteria and all(criteria):
        is_every = len(criteria) == len(edition.run.procedure.indicators)
        where = " on every criterion" if is_every else f" on {names(criteria, most=3)}"
    elif found and all(each.group for each in found):
        where = f" in some groups of {edition.noun}"
    if [each.name for each in failed] == ["agreement"]:
        subject = "It" if is_mended(edition) else sentence(edition.label())
        return f"{subject} disagrees too often with {edition.label(found[0].reference)}{where}."
    if [each.name for each in failed] == ["baselines"]:
        return "A dummy entry, which should score badly, scores too well."
    return f"It falls short on {_few([each.words for each in failed])}{where and f',{where}'}."


def _reasons(edition: Edition) -> Iterator[str]:
    run = edition.run
    lacking = [each.words for each in run.requirements if each.is_open]
    if is_refused(run):
        yield "A signer found it not good enough to use."
    elif failed := _failed(run):
        yield _shortfall(edition, failed)
    elif found := vetoes(run):
        yield f"There is a problem with {_at_fault(found[0].lens)}."
    elif run.conclusion == "untested" and not run.claims:
        yield "This measurement is untested."
    elif run.conclusion == "open" and lacking and not circular(run):
        yield f"Still to be shown: {_few(lacking)}."
    elif run.conclusion == "open" and broken_checks(run):
        yield "A check stopped with an error, and may have missed a problem."
    if circular(run):
        yield f"The comparison is circular: {edition.label()} was checked against labels from the same AI model."
    if run.conclusion == "fit" and problems(run):
        yield "A check that this use does not require found a problem."
    if run.conclusion == "fit":
        if not run.claims:
            unsigned = "" if any(each.status == "valid" for each in run.signatures) else ", and nobody has signed it"
            yield f"That is only for the use below, at {standard(run).stakes} stakes{unsigned}."
        relied_on = [found.reference for each in run.requirements if each.waived is None for found in each.findings]
        if any(map(edition.is_model_labelled, [*relied_on, *(each.reference for each in run.claims)])):
            yield "It rests on labels from an AI model, not from people."


def _at_fault(lens: str | None) -> str:
    if lens == "reliability":
        return "the raters"
    return "a harm that it could do" if lens == "consequential" else "the definition, or with how it is applied"


def _few(evidence: Sequence[str]) -> str:
    if len(evidence) <= _MOST_LACKING:
        return series(evidence)
    return f"{evidence[0]}, and {len(evidence) - 1:,} other kinds of evidence"


def _found(edition: Edition) -> Iterator[str]:
    """Yield the sentences that give the main result: a ranking, a judge's record on pairs, or the figure."""
    if agreement := agreement_on_pairs(edition.run):
        yield agreement.summary
        return
    yield winner(edition) or leaders(edition) or sentence(_figure(edition))
    if leading(edition.run)[0].unit == "number":
        yield direction(edition)


def _figure(edition: Edition) -> str:
    run, figures = edition.run, leading(edition.run)
    first, ours = figures[0], edition.label()
    if first.value is None:
        return f"there is no figure from {ours}."
    if first.option is not None:
        shares = [f"{amount_of(each)} as {quoted(each.option or '')}{range_of(each)}" for each in figures]
        if len(shares) > _MOST_OPTIONS + 1:
            shares[_MOST_OPTIONS:] = [f"the rest under {len(shares) - _MOST_OPTIONS:,} other answers"]
        found = f"counted about {series(shares)}"
    elif first.unit == "share" and is_paired(run.items):
        found = f"preferred reply A in about {amount_of(first)} {edition.noun}{range_of(first)}, with a tie as half"
    elif first.unit == "share":
        what = "counted" if is_drafted(run.concept) or misses_concept(run) else f"found {concept_name(run)} in"
        found = f"{what} about {amount_of(first)} {edition.noun}{range_of(first)}"
    elif tests_a_model(run):
        return f"for {ours}, {run.procedure.population} is about {amount_of(first)}{range_of(first)}."
    else:
        found = f"put {run.procedure.population} at about {amount_of(first)}{range_of(first)}"
    if first.kind == "raw":
        return f"{ours} {found}."
    theirs = edition.marked_label(first.reference)
    alone = f"; {ours} alone gave {amount_of(overall(run, 'raw', run.instrument)[0])}" if first.option is None else ""
    if first.n_labelled == first.n:
        return f"{theirs} {found}{alone}."
    return f"corrected by {theirs}, we {found}{alone}."


def _combined(run: Run) -> Iterator[str]:
    """Yield the sentence on how several graded criteria were made one figure."""
    indicators = run.procedure.indicators
    graded = any(each.scale.level != "binary" for each in indicators.values())
    has_own_figures = any(each.indicator for each in run.measurements)
    if len(indicators) > 1 and (graded or has_own_figures) and not run.profiles[run.instrument].scale:
        yield f"Each item’s {len(indicators):,} criteria were combined by taking {run.procedure.per_item}."


def _limits(edition: Edition) -> Iterator[str]:
    run, figures = edition.run, leading(edition.run)
    first = figures[0]
    yield from _combined(run)
    if run.context.target == "these items":
        yield f"The figures are about these {edition.noun} alone."
    if first.n_missing and first.kind == "raw":
        yield (run.context.use == "rank" and incomplete_scores(edition)) or missing_answers(edition, first)
    yield from (caveat for each in figures for caveat in each.caveats)
    # Without any people's labels, the first screen says instead that no person checked the answers.
    if run.uncorrected and (raters := best_raters(run)) and raters.provenance.kind == "human":
        yield f"The figure is not corrected by {raters.label}."


def _trials(run: Run) -> list[Line]:
    """Return a lone system's chances in as many trials of a task as it had."""
    found = [at for at in run.findings if at.check == PassRates.type_name() and not (at.group or at.indicator)]
    return [
        f"{sentence(each.label)} of a task: {with_range(each.value, each.low, each.high, each.unit)}."
        + _with_missing_trials(each)
        for each in found[-2:]
        if each.value is not None
    ]


def _with_missing_trials(finding: Finding) -> str:
    if finding.worst_case is None or finding.worst_case[0] == finding.worst_case[1]:
        return ""
    return f" Missing trials could put it anywhere from {ends(*finding.worst_case, finding.unit)}."
