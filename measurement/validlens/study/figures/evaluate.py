"""From evidence to every figure of a run. It calls no instrument, so a saved run can be evaluated again."""

from collections.abc import Callable, Sequence
from typing import Any

from validlens.spec import Spec
from validlens.study.figures.claims import ClaimResult, judge_claims
from validlens.study.figures.correction import why_uncorrected
from validlens.study.figures.criteria import measure_criteria
from validlens.study.figures.label_findings import examine_labels
from validlens.study.figures.measurements import measure, tally
from validlens.study.figures.results import Difference, Measurement, Rank, Tally
from validlens.study.figures.systems import compare_systems
from validlens.study.figures.win_rates import compare_in_pairs
from validlens.study.periods.changes import Change
from validlens.validity.core.check import Check
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.finding import Finding
from validlens.validity.core.verdicts import examine


class Figures(Spec):
    """Everything that is computed from a study's evidence.

    Attributes:
        uncorrected: A sentence on why no measurement is corrected. None if one is, or if none could be meant.
        claims: The verdict on each claim, or on each group of a claim that is judged for each.
        label_findings: Findings on the labels behind a corrected measurement, where the use requires them.
        changes: In an applied run, how each figure differs from an earlier period's.
        drift: In an applied run, the findings on whether its items and its instrument are still those validated.
    """

    measurements: tuple[Measurement, ...]
    uncorrected: str | None = None
    differences: tuple[Difference, ...]
    ranks: tuple[Rank, ...]
    tallies: tuple[Tally, ...]
    findings: tuple[Finding, ...]
    claims: tuple[ClaimResult, ...] = ()
    label_findings: tuple[Finding, ...] = ()
    changes: tuple[Change, ...] = ()
    drift: tuple[Finding, ...] = ()


def tables_of(figures: Figures) -> dict[str, Sequence[Spec]]:
    """Return the rows of each table of figures, by its name. Of a run, its other fields are left out."""
    return {name: rows for name in Figures.model_fields if isinstance(rows := getattr(figures, name), tuple)}


def evaluate(evidence: Evidence, checks: Sequence[Check], keep: Callable[[Any], Any] = lambda now: now) -> Figures:
    """Take the measurements, run the checks and judge the claims.

    `keep` is given each finding and claim, and returns it or, if an earlier round of labels settled it, that one.
    """
    findings, claims = examine(evidence, checks, keep), tuple(map(keep, judge_claims(evidence)))
    differences, ranks = compare_systems(evidence)
    win_rates, leads, places = compare_in_pairs(evidence)
    measurements = (*measure(evidence), *win_rates, *measure_criteria(evidence))
    return Figures(
        measurements=measurements,
        uncorrected=why_uncorrected(evidence),
        differences=leads + differences,
        ranks=places + ranks,
        tallies=tuple(tally(evidence, name) for name, profile in evidence.profiles.items() if profile.role != "trial"),
        findings=findings,
        claims=claims,
        label_findings=examine_labels(evidence, checks, findings, claims, measurements),
    )
