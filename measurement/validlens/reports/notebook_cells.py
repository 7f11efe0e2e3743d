"""What a notebook shows: a run's first screen, each of its charts, and single results."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from validlens.notebook import Shown, as_html, based_on, with_interval
from validlens.reports.document import Block, Fold, Note, Paragraph, Plot, Section, Span, spaced
from validlens.reports.edition import Edition
from validlens.reports.phrases import column, mark
from validlens.reports.sections.claims import claim_mark
from validlens.reports.sections.outline import first_screen, outline
from validlens.reports.sections.plots import finding_row
from validlens.reports.sections.topics import shown_verdict
from validlens.reports.writers.html import to_cell, to_fragment
from validlens.stats.estimate import Estimate
from validlens.study.figures.claims import ClaimResult
from validlens.study.figures.results import Difference, Measurement
from validlens.study.run import Run
from validlens.validity.core.finding import Chart, Finding
from validlens.wording import sentence


@dataclass(frozen=True, repr=False)
class ReportChart(Shown):
    """One of a report's charts, which a notebook draws.

    Attributes:
        title: Its title.
        section: The heading that it stands under in the report.
        html: The chart, with styles that reach nothing else on a page.
    """

    title: str
    section: str
    html: str = field(repr=False)

    def _line(self) -> str:
        return f"{self.title!r}, under {self.section!r}"

    def _repr_html_(self) -> str:
        return self.html


def charts(run: Run) -> list[ReportChart]:
    """Return the charts of a run's report, in its order. In a notebook, each one draws itself.

    Example:
        >>> import validlens as vl
        >>> vl.charts(run)[0].section
        'The answer'
    """
    found = _charts_in(outline(Edition(run)).sections, "")
    return [ReportChart(chart.title, section, to_cell([chart])) for section, chart in found]


def _charts_in(blocks: Sequence[Block], section: str) -> Iterator[tuple[str, Plot | Chart]]:
    for block in blocks:
        if isinstance(block, Plot | Chart):
            yield section, block
        elif isinstance(block, Section):
            yield from _charts_in(block.blocks, block.title)
        elif isinstance(block, Fold):
            yield from _charts_in(block.blocks, section)


@as_html.register
def notebook_summary(run: Run) -> str:
    """Return the first screen of a run's report, as HTML for a notebook's cell."""
    return to_fragment(first_screen(Edition(run)))


@as_html.register
def _finding(finding: Finding) -> str:
    tags = [] if finding.required else [Span("tag", "Exploratory")]
    blocks: list[Block] = [
        Paragraph([mark(shown_verdict(finding)), *spaced(tags)], finding.question),
        Paragraph(finding.summary),
    ]
    if finding.value is not None:
        title = sentence(finding.label or column(finding.statistic))
        blocks.append(Plot(title, sentence(column(finding.by or "group")), finding.unit, [finding_row(finding)]))
    if finding.next_step:
        blocks.append(Paragraph(finding.next_step, "Next:"))
    return to_cell([*blocks, *map(Note, finding.caveats)])


@as_html.register
def _claim(claim: ClaimResult) -> str:
    figure = with_interval(claim.value, claim.low, claim.high, limits=[claim.limit])
    basis = f"corrected by {claim.n_labelled:,} labels" if claim.kind == "corrected" else "at face value"
    told = Paragraph([claim_mark(claim), f": {figure}, {basis}."], f"Claim {claim._subject}.")
    return to_cell([told, *map(Note, claim.caveats)])


@as_html.register
def _figure(figure: Measurement | Difference) -> str:
    told = Paragraph(with_interval(figure.value, figure.low, figure.high, level="95%"), f"{figure._subject}:")
    basis = f"{based_on(figure.n, figure.n_missing, figure.n_labelled)}; {figure.method}"
    return to_cell([told, *map(Note, [basis, *figure.caveats])])


@as_html.register
def _estimate(estimate: Estimate) -> str:
    figure = with_interval(estimate.value, *(estimate.interval() or (None, None)), level="95%")
    notes = [f"{based_on(estimate.n)}; {estimate.undefined or estimate.method}", estimate.warning]
    return to_cell([Paragraph(figure), *map(Note, filter(None, notes))])
