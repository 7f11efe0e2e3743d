"""Gathers findings, so that a hundred groups read as one question with one answer."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from validlens.reports.document import ShownVerdict, Span
from validlens.reports.edition import Edition
from validlens.reports.phrases import EXPLORATORY, MODEL_LABELLED, MODEL_MADE
from validlens.validity.core.finding import Finding, Lens
from validlens.wording import VERDICTS


@dataclass(frozen=True)
class Breakdown:
    """The findings about the groups of one column, worst first."""

    by: str
    findings: Sequence[Finding]

    def groups(self, *verdicts: ShownVerdict) -> list[str]:
        """Return the names of the groups that have one of the verdicts."""
        return [finding.group or "" for finding in self.findings if shown_verdict(finding) in verdicts]


@dataclass(frozen=True)
class Topic:
    """One question that a check asked: its finding about all the items, if any, and those about groups."""

    anchor: str
    findings: Sequence[Finding]

    @property
    def first(self) -> Finding:
        """The finding that stands for the rest in all that they share."""
        return self.findings[0]

    @property
    def overall(self) -> Finding | None:
        """The finding about all the items."""
        return self.first if self.first.group is None else None

    @property
    def breakdowns(self) -> list[Breakdown]:
        """The findings about groups, by column."""
        columns: dict[str, list[Finding]] = {}
        for finding in self.findings:
            if finding.group is not None:
                columns.setdefault(finding.by or "group", []).append(finding)
        return [Breakdown(by, worst_first(findings)) for by, findings in columns.items()]

    @property
    def telling(self) -> Finding:
        """The finding to tell it by: the overall one if that is as bad as any, or else a column's worst group."""
        candidates = [*filter(None, [self.overall]), *(each.findings[0] for each in self.breakdowns)]
        return min(candidates, key=lambda each: urgency(shown_verdict(each)))

    @property
    def verdict(self) -> ShownVerdict:
        """The worst of its verdicts. Groups that pass beside groups that were not checked settle nothing."""
        found = set(map(shown_verdict, self.findings))
        worst = min(found, key=urgency)
        return "inconclusive" if worst == "not_examined" and "supports" in found else worst


def gather(findings: Iterable[Finding], lens: Lens) -> list[Topic]:
    """Return a lens's topics: those that decide it first, and problems first among them."""
    gathered: list[dict[tuple[str | None, str | None], Finding]] = []
    latest: dict[tuple[object, ...], int] = {}
    for each in (finding for finding in findings if finding.lens == lens):
        key = (each.check, each.statistic, each.question, each.instrument, each.reference, each.required)
        # A group that comes up again belongs to a second check of the same kind.
        if each.group is None or key not in latest or (each.by, each.group) in gathered[latest[key]]:
            latest[key] = len(gathered)
            gathered.append({})
        gathered[latest[key]][each.by, each.group] = each
    topics = [Topic(f"{lens}-{place}", list(found.values())) for place, found in enumerate(gathered, start=1)]
    return sorted(topics, key=lambda topic: (not topic.first.required, urgency(topic.verdict)))


def shown_verdict(finding: Finding) -> ShownVerdict:
    """Return a finding's verdict, or `information` if it has no bar and decides nothing."""
    describes = not finding.required and finding.bar is None and finding.verdict == "inconclusive"
    return "information" if describes else finding.verdict


def urgency(verdict: ShownVerdict) -> int:
    """Return a verdict's place in the order of reading."""
    return list(VERDICTS).index(verdict)


def worst_first(findings: Iterable[Finding]) -> list[Finding]:
    """Return findings by verdict, and then by how far their figure is on the wrong side of the bar."""
    return sorted(findings, key=lambda finding: (urgency(shown_verdict(finding)), margin(finding)))


def margin(finding: Finding) -> float:
    """Return how far a figure lies within its bar. Outside it, that is negative."""
    value, bar = finding.value, finding.bar
    if value is None or bar is None:
        return float("inf")
    return min(sign * (value - end) for sign, end in ((1, bar.low), (-1, bar.high)) if end is not None)


def provenance_tags(edition: Edition, findings: Sequence[Finding]) -> list[Span]:
    """Return the tags that say where a model stood in for people."""
    found = []
    if any(edition.is_model_labelled(finding.reference) for finding in findings):
        found.append(MODEL_LABELLED)
    if any(judgement.kind == "model" for finding in findings for judgement in finding.judgements):
        found.append(MODEL_MADE)
    return found


def tags(edition: Edition, topic: Topic) -> list[Span]:
    """Return the warnings that go wherever a topic is mentioned."""
    found = provenance_tags(edition, topic.findings)
    if not topic.first.required and topic.verdict != "information":
        return [EXPLORATORY, *found]
    return found
