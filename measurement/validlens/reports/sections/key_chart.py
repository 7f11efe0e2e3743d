"""The one chart of a first screen that has no claim: the comparison that the study's kind turns on."""

from validlens.reports.document import Plot
from validlens.reports.edition import Edition
from validlens.reports.phrases import column
from validlens.reports.sections.measured import direction, figure_name, leading, overall
from validlens.reports.sections.plots import Labelled, finding_row, measurement_plot, measurement_row, source_of
from validlens.study.run import Run
from validlens.tables.pairs import is_paired, system_column_of
from validlens.validity.core.finding import Finding
from validlens.wording import sentence

_MOST_ROWS, _MOST_PAIRED = 8, 5


def key_chart(edition: Edition) -> Plot | None:
    """Return the chart of a judge's record on pairs, or of the figure. None if there is no figure."""
    run, figures = edition.run, leading(edition.run)
    if agreement := agreement_on_pairs(run):
        return _agreement(edition, agreement)
    if figures[0].value is None:
        return None
    own, name = [each for each in run.measurements if each.instrument == run.instrument], figure_name(edition)
    if figures[0].option is not None:
        return _plot(edition, name, "answer", [(at.option or "", at) for at in own if not (at.group or at.indicator)])
    criteria = [(sentence(each.indicator), each) for each in own if each.indicator and each.group is None]
    if len({each.unit for _, each in criteria}) == 1:
        return _plot(edition, name, "criterion", criteria)
    by = system_column_of(run.items)
    if by is None and not _compared(run):
        by = next((each.by for each in own if each.by), None)
    groups = [(each.group, each) for each in own if each.group and each.by == by and not each.indicator]
    if len({label for label, _ in groups}) > 1:
        return _plot(edition, name, column(by or ""), groups)
    return _sources(edition)


def agreement_on_pairs(run: Run) -> Finding | None:
    """Return how far the judge agreed with the raters on pairs that name no system, where who is A means nothing."""
    if not is_paired(run.items) or system_column_of(run.items):
        return None
    deciding = [found for each in run.requirements if each.name == "agreement" for found in each.findings]
    return next((each for each in deciding if each.group is None and each.value is not None), None)


def _agreement(edition: Edition, own: Finding) -> Plot:
    key = (own.statistic, own.reference, own.indicator, None)
    alike = [at for at in edition.run.findings if (at.statistic, at.reference, at.indicator, at.group) == key]
    judges = [own, *(each for each in alike if each.instrument != own.instrument)][:_MOST_ROWS]
    rows = [finding_row(each, sentence(edition.label(each.instrument))) for each in judges]
    title = f"Agreement with {edition.marked_label(own.reference)}"
    return Plot(title, "Judge", own.unit, rows, scale=(0, 1), direction="Higher is better: 0 is chance, 1 is perfect.")


def _compared(run: Run) -> list[str]:
    return [name for name, profile in run.profiles.items() if profile.role == "compared"]


def _sources(edition: Edition) -> Plot:
    """Return the overall figure, uncorrected and corrected, beside that of anything compared with it."""
    run = edition.run
    figures = [*overall(run, "raw", run.instrument), *overall(run, "corrected", run.instrument)]
    figures += [each for name in _compared(run) for each in overall(run, "raw", name)]
    rows = [measurement_row(each, sentence(source_of(edition, each)), counts=False) for each in figures[:_MOST_ROWS]]
    unit = figures[0].unit
    return Plot(figure_name(edition), "Source", unit, rows, scale=edition.scale_of(unit), direction=direction(edition))


def _plot(edition: Edition, name: str, by: str, labelled: Labelled) -> Plot:
    """Return a few labels with both the uncorrected and the corrected figure, or more of them with the better one."""
    kinds = {each.kind for _, each in labelled if each.value is not None}
    if len(kinds) == 1 or len({label for label, _ in labelled}) > _MOST_PAIRED:
        best = "corrected" if "corrected" in kinds else "raw"
        labelled = [(label, each) for label, each in labelled if each.kind == best]
    return measurement_plot(edition, f"{name}, by {by}", sentence(by), labelled, _MOST_ROWS, counts=False)
