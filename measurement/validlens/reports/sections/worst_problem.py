"""The worst problem or, where none was found, the biggest gap in the evidence."""

from validlens.errors import counted
from validlens.reports.document import Paragraph, Span, spaced
from validlens.reports.edition import Edition
from validlens.reports.phrases import LENS_WORDS, clipped
from validlens.reports.sections.headline import is_mended
from validlens.reports.sections.key_chart import agreement_on_pairs
from validlens.reports.sections.topics import Topic, gather, margin, provenance_tags, tags, worst_first
from validlens.study.conclusion import Requirement, best_raters, circular, vetoes
from validlens.study.run import Run
from validlens.validity.core.finding import Finding
from validlens.wording import UNITS, ends, quoted, region, sentence

_COUNTS = (
    *("sensitivity", "precision", "kappa", "concordance", "miss_gap", "false_flag_gap", "near_miss_flags"),
    *("baseline_gap", "alpha", "variant_alpha", "rewording_alpha", "placebo"),
)
"""The statistics whose sentence counts mistakes, and so needs no question before it. The most telling come first."""
_FIGURES = {
    "kappa": "Agreement beyond chance",
    "sensitivity": "The share that it catches",
    "precision": "The share of its flags that are right",
}


def worst_problem(edition: Edition) -> Paragraph:
    """Return the paragraph that tells the worst problem by one count."""
    run = edition.run
    if not (found := problems_in_order(run)):
        return _biggest_gap(edition)
    worst = found[0]
    if circular(run) and run.conclusion != "unfit":  # The problems decide nothing, and this does.
        link = Span("link", counted(len(found), "other problem"), worst.anchor)
        twice = "A model that agrees with itself may be wrong twice, so the agreement shows little. "
        return Paragraph([twice, link, "."], "Worst problem:")
    text: list[str | Span] = [_told(worst.telling), *spaced(tags(edition, worst)), " "]
    if run.claims and worst.first.lens == "convergent" and is_mended(edition):
        text.append("The figures are corrected for that. ")
    more = f"{counted(len(found) - 1, 'other problem')}" if len(found) > 1 else "Details"
    return Paragraph([*text, Span("link", more, worst.anchor), "."], "Worst problem:")


def problems_in_order(run: Run) -> list[Topic]:
    """Return the problems of the instrument under study, those that decide the conclusion first."""
    topics = [topic for lens in LENS_WORDS for topic in gather(run.findings, lens)]
    found = [each for each in topics if each.verdict == "against" and each.first.instrument == run.instrument]
    deciding = {id(each) for each in vetoes(run)}
    deciding |= {id(finding) for each in run.requirements if each.waived is None for finding in each.findings}

    def order(topic: Topic) -> tuple[bool, bool, int, int, float]:
        first, decides = topic.first, any(id(each) in deciding for each in topic.findings)
        lens = list(LENS_WORDS).index(first.lens or "face")
        if first.statistic not in _COUNTS:
            return not decides, not first.required, lens, len(_COUNTS), 0
        return not decides, not first.required, lens, _COUNTS.index(first.statistic), margin(topic.telling)

    return sorted(found, key=order)


def _told(finding: Finding) -> str:
    summary = clipped(finding.summary, 300)
    if finding.statistic not in _COUNTS:
        return f"The check {quoted(clipped(finding.question, 200))} failed. {summary}"
    return f"{sentence(finding.indicator)}: {summary}" if finding.indicator else summary


def _unsettled(edition: Edition, finding: Finding) -> str:
    if finding.statistic in _COUNTS:
        return _told(finding)
    question = quoted(clipped(finding.question, 200))
    if _is_too_wide(finding) and edition.run.context.use == "rank":  # These checks count models or questions.
        return f"There is too little evidence to answer {question}"
    if _is_too_wide(finding):
        return f"With {finding.n:,} {edition.noun}, there is too little evidence to answer {question}"
    return f"The check {question} is not settled. {clipped(finding.summary, 300)}"


def _is_too_wide(finding: Finding) -> bool:
    """Return whether a finding's range lies across its bar."""
    bar, low, high = finding.bar, finding.low, finding.high
    return bar is not None and low is not None and high is not None and not bar.contains(low, high)


def _biggest_gap(edition: Edition) -> Paragraph:
    run = edition.run
    if lacking := [each for each in run.requirements if each.is_open]:
        told = provenance_tags(edition, lacking[0].findings)
        return Paragraph([_gap(edition, lacking[0]), *spaced(told)], "Biggest gap:")
    if run.conclusion == "untested":
        return Paragraph(f"Nothing shows whether the answers from {edition.label()} are right.", "Biggest gap:")
    if unsettled := [each for each in run.claims if each.obstacle == "range" and each.kind == "corrected"]:
        labels = counted(unsettled[0].n_labelled, "label")
        return Paragraph(f"With {labels} behind it, a claim's range is not yet clear of its limit.", "Biggest gap:")
    return Paragraph("with the measuring, in the checks that were made.", "No problem was found")


def _gap(edition: Edition, lacking: Requirement) -> str:
    run, raters = edition.run, best_raters(edition.run)
    if lacking.work == "labels" and raters is None:
        return f"Nothing shows whether the answers from {edition.label()} are right."
    unsettled = [each for each in worst_first(lacking.findings) if each.verdict != "supports"]
    if not unsettled:
        return f"Nobody has checked for {lacking.words}."
    finding = unsettled[0]
    if finding.lens is None or finding.verdict == "not_examined":
        return finding.summary
    # The answer has already told how a judge did on pairs.
    told = [] if finding is agreement_on_pairs(run) else [_unsettled(edition, finding)]
    if (same := circular(run)) and same.name == finding.reference:
        told.append("A model that agrees with itself may be wrong twice.")
    elif raters and raters.name == finding.reference and raters.qualified is None:
        told.append(f"But nobody has checked {raters.label} against the definition.")
    elif finding.bar is None or finding.low is None or finding.high is None:
        told += finding.caveats[:1]
    elif finding.bar.contains(finding.low, finding.high):
        told += finding.caveats[:1] or ["Missing answers could overturn that."]
    elif finding.statistic in _COUNTS or not told:
        bar, unit = finding.bar, finding.unit
        span = ends(finding.low, finding.high, unit) + UNITS[unit]
        name = _FIGURES.get(finding.statistic, "The check's figure")
        told.append(f"{name} could be {span}, and it needs to be {region(bar.low, bar.high, unit)}.")
    return " ".join(told)
