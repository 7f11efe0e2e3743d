"""Judges a study's claims on its corrected measurements."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from validlens.concepts import Claim
from validlens.errors import InputError
from validlens.instruments.scales import Binary, Nominal
from validlens.notebook import Shown, about, with_interval
from validlens.spec import Spec
from validlens.stats.estimate import Bools, Estimate
from validlens.stats.intervals import rescaled
from validlens.study.figures.claim_groups import Question, named, questions_of
from validlens.study.figures.correction import Correction, correcting_labels
from validlens.study.figures.labels import Labels, labels_of
from validlens.study.figures.measurements import per_option, zero_if_tied
from validlens.study.figures.results import Basis
from validlens.tables.cells import fold
from validlens.tables.pairs import is_paired
from validlens.tables.part_cells import PAIR_SYSTEMS
from validlens.validity.core.answers import Scores
from validlens.validity.core.bars import Verdict
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.verdicts import level
from validlens.validity.shared.pairs import for_system
from validlens.validity.shared.population import (
    is_average,
    population_bounds,
    population_difference,
    population_estimate,
)
from validlens.wording import Unit, why_undefined

Obstacle = Literal["unchecked", "labels", "missing", "range"]


class ClaimResult(Shown, Spec):
    """The verdict on one claim, or on one group of a claim that is judged for each.

    Attributes:
        number: The claim's place among the study's, from 1.
        claim: The claim as `quick --claim` takes it, such as "under 0.02".
        indicator: The one criterion that it is about. None for the whole item.
        by: The column of the groups.
        group: The group that is held to a limit, or that is ranked. None for all the items, and for a comparison.
        first: In a comparison or a ranking, the group from whose figure that of `second` is taken away.
        second: The other group. In a ranking, the rival that comes closest to overturning it.
        contenders: Where the claim asks which group is best, the leader and those that it is not shown to beat.
        verdict: `supports` if the claim holds, `against` if it fails, and otherwise `inconclusive`.
        obstacle: Why it is inconclusive: no labels check the instrument, the labels cannot count as support, the
            verdict turns on missing labels, or the range is too wide.
        kind: `raw` if the figure takes the instrument's answers at face value.
        reference: The reference whose labels corrected it.
        unit: How the figure reads.
        value: The figure, or the difference. None where it is undefined.
        low: The lower end of the interval behind `supports`: 90%, or wider in rounds and in asking which is best.
        high: The upper end.
        adjusted: The wider interval behind `against`, given the number of comparisons.
        limit: What the interval is compared with, before any allowance for the raters' misses.
        n_labelled: The number of labels behind it.
        n_missing: The number of items that were chosen for labelling and got no label.
        tipping_point: The error by the raters that would overturn a settled verdict.
        tipped_by: That error: the share of true cases missed, the share of other items flagged, or a shift in scores.
        tipping_missing: How many of the missing labels would have to go the wrong way to unsettle it.
        caveats: What limits it, in sentences.
    """

    number: int
    claim: str
    indicator: str | None = None
    by: str | None = None
    group: str | None = None
    first: str | None = None
    second: str | None = None
    contenders: tuple[str, ...] | None = None
    verdict: Verdict
    obstacle: Obstacle | None = None
    kind: Basis
    reference: str | None = None
    unit: Unit
    value: float | None
    low: float | None
    high: float | None
    adjusted: tuple[float, float] | None = None
    limit: float
    n_labelled: int = 0
    n_missing: int = 0
    tipping_point: float | None = None
    tipped_by: Literal["misses", "false_flags", "shift"] | None = None
    tipping_missing: int | None = None
    caveats: tuple[str, ...] = ()

    @property
    def _subject(self) -> str:
        compared = f"{self.first} minus {self.second}" if self.first and self.second else None
        return about(repr(self.claim), self.group, compared)

    def _line(self) -> str:
        figure = with_interval(self.value, self.low, self.high, limits=[self.limit])
        return f"{self._subject}: {self.verdict}, {self.kind} {figure}"


def judge_claims(evidence: Evidence) -> tuple[ClaimResult, ...]:
    """Return the verdict on each of the evidence's claims.

    `supports` needs no allowance for their number, as all must hold. `against` shares its error rate among them.
    """
    if not evidence.claims:
        return ()
    questions = list(questions_of(evidence.claims, evidence.items))
    shared_by = sum(question.comparisons for question in questions)
    return tuple(
        _answer(_Source.of(evidence.on(each.claim.indicator), each.claim), each, shared_by) for each in questions
    )


@dataclass(frozen=True)
class _Source:
    """Gives the figures for a claim: corrected where there are labels, and otherwise the instrument's own."""

    evidence: Evidence
    labels: Labels | None
    scores: Scores
    answers: Scores
    """The values that set the level: the labels or, without any, the scores."""
    is_one_side: bool = False
    """The values are one system's results in pairs, so its wins are its rival's losses."""

    @classmethod
    def of(cls, evidence: Evidence, claim: Claim) -> "_Source":
        labels = labels_of(evidence)
        given = correcting_labels(evidence, labels.reference) if labels and labels.reference else evidence.scores()
        scores, answers = _on_option(evidence.scores(), claim), _on_option(given, claim)
        source = cls(evidence, labels, scores, answers)
        source.check_on_scale(claim)
        if claim.misses and not source.is_rate:
            raise InputError(f"misses= is for a rate, and the claim {str(claim)!r} is about a score.")
        return source

    def check_on_scale(self, claim: Claim) -> None:
        """Raise an InputError if the scale alone would decide a claim, whatever the answers were."""
        low, high = population_bounds(self.evidence, self.answers)
        if claim.margin < high - low and (claim.limit is None or low < claim.limit < high):
            return
        which = f"The {'margin' if claim.margin else 'limit'} in {str(claim)!r}"
        if self.is_rate or is_paired(self.evidence.items):
            raise InputError(f"{which} must be a share between 0 and 1, such as 0.02 for 2%.")
        scale = self.evidence.plan.population.result_scale(self.answers.scale)
        raise InputError(
            f"{which} must be {'narrower than' if claim.margin else 'inside'} the scale, and the figure is {scale}. "
            "Give it in the units of the scores, or declare their real scale (in `quick`, with --options)."
        )

    @property
    def is_rate(self) -> bool:
        return is_average(self.evidence) and isinstance(self.answers.scale, Binary)

    @property
    def is_unchecked(self) -> bool:
        """Whether the figure rests on a judge alone. A benchmark's marks, by rule or by people, stand as given."""
        is_marked = self.evidence.context.use == "rank" and self.evidence.profile().provenance.kind != "model"
        return self.labels is None and not is_marked

    @property
    def reservations(self) -> Sequence[str]:
        return self.labels.reservations if self.labels else ()

    @property
    def reference(self) -> str | None:
        return self.labels.reference if self.labels else None

    def for_group(self, by: str | None, group: str | None) -> "_Source":
        """Return the source of a group's figures. For a system in pairs, those are its own results."""
        if by != PAIR_SYSTEMS or group is None:
            return self
        scores, answers = (for_system(each, self.evidence.items, group) for each in (self.scores, self.answers))
        return replace(self, scores=scores, answers=answers, is_one_side=True)

    def estimate(self, first: Bools, second: Bools | None = None) -> Estimate:
        """Return some items' figure, less that of any others. In pairs, it is the share won less the share lost."""
        if self.is_one_side and second is not None:
            return rescaled(self.estimate(first), 2, -1)
        if self.reference is not None:
            correction = Correction(self.evidence, self.reference, self.scores, self.answers)
            return (correction.mean(first) if second is None else correction.difference(first, second))[0]
        if second is None:
            return population_estimate(self.evidence, self.answers, first)
        return population_difference(self.evidence, self.answers, first, second)

    def filled(self, high: Bools) -> "_Source":
        """Return the source with each missing answer at the top of the scale where `high`, or else at the bottom."""
        return replace(self, answers=replace(self.answers, values=self.answers.filled(high)))


def _on_option(scores: Scores, claim: Claim) -> Scores:
    if not isinstance(scores.scale, Nominal):
        if claim.option:
            raise InputError(f"option= is for a nominal scale, and the answers are {scores.scale}.")
        return scores
    if claim.option is None:
        raise InputError(f"The answers are {scores.scale}, so the claim {str(claim)!r} must name one, with option=.")
    return dict(per_option(scores))[named(claim.option, scores.scale.options, "the scale", fold)]


@dataclass(frozen=True)
class _Comparison:
    """One figure, or one difference, against a claim's limit."""

    source: _Source
    claim: Claim
    first: Bools
    second: Bools | None
    levels: tuple[float, float]
    """Those of the intervals behind `supports` and behind `against`."""

    @cached_property
    def estimate(self) -> Estimate:
        estimate = self.source.estimate(self.first, self.second)
        return estimate if self.second is None else zero_if_tied(estimate, self.source.answers)

    @property
    def limit(self) -> float:
        if self.claim.limit is not None:
            return self.claim.limit
        return self.claim.margin if self.claim.is_low else 0 - self.claim.margin

    @property
    def members(self) -> Bools:
        return self.first if self.second is None else self.first | self.second

    @cached_property
    def missing(self) -> Bools:
        return self.members & self.source.answers.missing

    def room(self, *, under: bool, at: float) -> float:
        """Return by how much the interval at a level lies under the limit, or over it. Negative if it does not."""
        low, high = self.estimate.interval(at) or (-np.inf, np.inf)
        room = self.limit - high if under else low - self.limit
        return 0.0 if abs(room) <= self.source.answers.rounding else room

    def exposed(self, *, under: bool, at: float) -> float:
        """Return the rate which, if it rose because the raters missed cases, would bring the figure to the limit."""
        if self.second is not None:
            return self.source.estimate(self.first if under else self.second).value or 0.0
        return self.limit - self.room(under=True, at=at) if under else 0.0

    def slack(self, *, under: bool, at: float) -> float:
        """Return the room that is left once the raters have missed as much as the claim tolerates."""
        room, misses = self.room(under=under, at=at), self.claim.misses
        if not misses or room < 0:
            return room
        return room - self.exposed(under=under, at=at) * misses / (1 - misses)

    @cached_property
    def as_labelled(self) -> Verdict:
        """The verdict if the missing labels are like the rest.

        A figure on its limit is neither under nor over it. Only a margin, which says "at most", takes in its end.
        """
        holds = self.slack(under=self.claim.is_low, at=self.levels[0])
        if holds > 0 or (holds == 0 and self.claim.margin):
            return "supports"
        fails = self.slack(under=not self.claim.is_low, at=self.levels[1])
        return "against" if fails > 0 or (fails == 0 and not self.claim.margin) else "inconclusive"

    @property
    def under(self) -> bool:
        """The side of the limit on which a settled figure lies."""
        return self.claim.is_low == (self.as_labelled == "supports")

    @cached_property
    def tipping_missing(self) -> int | None:
        """The fewest missing labels that unsettle the verdict by going the wrong way. None if all of them would not."""
        if self.as_labelled == "inconclusive" or not self.missing.any():
            return None
        missing = np.flatnonzero(self.missing)
        weights = self.source.evidence.design(self.source.reference).weights
        if weights is not None:
            missing = missing[np.argsort(-weights[missing], kind="stable")]

        def unsettles(count: int) -> bool:
            adverse = np.zeros_like(self.first)
            adverse[missing[:count]] = True
            high = adverse == (self.first == self.under)
            return replace(self, source=self.source.filled(high)).as_labelled != self.as_labelled

        if not unsettles(len(missing)):
            return None
        return bisect_left(range(len(missing)), True, key=unsettles)

    @property
    def verdict(self) -> Verdict:
        return self.as_labelled if self.tipping_missing is None else "inconclusive"

    def tipping_point(self) -> tuple[float, Literal["misses", "false_flags", "shift"]]:
        """Return the raters' error at which a settled verdict is lost.

        If they miss a share m of true cases and flag a share b of the rest, the truth is (figure - b) / (1 - m - b).
        """
        at = self.levels[0] if self.as_labelled == "supports" else self.levels[1]
        room = self.room(under=self.under, at=at)
        if self.source.is_one_side and self.second is not None:
            return room / 2, "shift"  # What a system no longer wins it loses, so the gap moves twice as far.
        if not self.source.is_rate:
            return room, "shift"
        if self.second is None and not self.under:
            return room / (1 - self.limit), "false_flags"
        return room / (self.exposed(under=self.under, at=at) + room) if room else 0.0, "misses"


def _answer(source: _Source, question: Question, shared_by: int) -> ClaimResult:
    evidence, claim, groups = source.evidence, question.claim, question.groups
    asks_which = bool(claim.rank and not claim.group)
    supports = level(evidence, source.reference, question.comparisons if asks_which else 1)
    levels = supports, level(evidence, source.reference, shared_by)

    group = _leader(source, question) if asks_which else question.group
    source = source.for_group(question.by, group)
    comparisons: dict[str | None, _Comparison]
    if claim.limit is None and group is not None:
        rivals = [named(claim.rival, groups, question.by)] if claim.rival else [at for at in groups if at != group]
        comparisons = {rival: _Comparison(source, claim, *question.sides(group, rival), levels) for rival in rivals}
    else:
        members = evidence.population if group is None else groups[group]
        comparisons = {None: _Comparison(source, claim, members, None, levels)}
    rival, deciding = min(comparisons.items(), key=lambda pair: _weakest_first(pair[1]))
    verdict, obstacle = _verdict(deciding, source)
    tipping_point = tipped_by = None
    if obstacle is None and source.labels:
        alike = [each for each in comparisons.values() if each.verdict == verdict]
        error, kind = (min if verdict == "supports" else max)(each.tipping_point() for each in alike)
        if error or verdict == "supports":  # A claim that fails by a tie has no distance to report.
            tipping_point, tipped_by = error, kind
    contenders = None
    if asks_which and not source.is_unchecked and not source.reservations:
        beaten = {rival for rival, each in comparisons.items() if each.verdict == "supports"}
        contenders = tuple(name for name in groups if name not in beaten)

    estimate = deciding.estimate
    low, high = estimate.interval(levels[0]) or (None, None)
    unit: Unit = "number"
    if source.is_rate or is_paired(evidence.items):
        unit = "share" if rival is None else "gap"
    members = np.logical_or.reduce([each.members for each in comparisons.values()])
    return ClaimResult(
        number=question.number,
        claim=str(claim),
        indicator=claim.indicator,
        by=question.by,
        group=None if claim.rival else group,
        first=None if rival is None else group,
        second=rival,
        contenders=contenders,
        verdict=verdict,
        obstacle=obstacle,
        kind="raw" if source.reference is None else "corrected",
        reference=source.reference,
        unit=unit,
        value=estimate.value,
        low=low,
        high=high,
        adjusted=estimate.interval(levels[1]) if levels[1] > levels[0] else None,
        limit=deciding.limit,
        n_labelled=int((members & source.answers.known).sum()) if source.labels else 0,
        n_missing=int((members & source.answers.missing).sum()),
        tipping_point=tipping_point,
        tipped_by=tipped_by,
        tipping_missing=deciding.tipping_missing if obstacle == "missing" else None,
        caveats=tuple(_caveats(source, question, estimate)),
    )


def _leader(source: _Source, question: Question) -> str:
    """Return the group with the lowest figure, or the highest."""
    sign = 1 if question.claim.is_low else -1
    values = {name: source.for_group(question.by, name).estimate(held).value for name, held in question.groups.items()}
    return min(values, key=lambda name: np.inf if (value := values[name]) is None else sign * value)


def _weakest_first(comparison: _Comparison) -> tuple[int, float]:
    claim, order = comparison.claim, ["against", "inconclusive", "supports"]
    if claim.rank and not claim.group:  # The leader's tie with one rival leaves it open while another may beat both.
        order = ["inconclusive", "against", "supports"]
    return order.index(comparison.verdict), comparison.room(under=claim.is_low, at=comparison.levels[0])


def _verdict(comparison: _Comparison, source: _Source) -> tuple[Verdict, Obstacle | None]:
    """An unchecked instrument settles nothing. Labels with a reservation can show that a claim fails, and no more."""
    if source.is_unchecked:
        return "inconclusive", "unchecked"
    if comparison.verdict == "against":
        return "against", None
    if source.reservations:
        return "inconclusive", "labels"
    if comparison.verdict == "supports":
        return "supports", None
    return "inconclusive", "range" if comparison.tipping_missing is None else "missing"


def _caveats(source: _Source, question: Question, estimate: Estimate) -> Iterator[str]:
    if question.groups and not question.claim.group:
        grouped = np.logical_or.reduce([*question.groups.values()])
        if blank := int((source.evidence.population & ~grouped).sum()):
            yield f"It leaves out {blank:,} of the {source.evidence.noun}, which are in no group."
    if source.is_one_side and question.claim.limit is None:
        yield "The figure is the share won less the share lost, in the pairs where the two systems met."
    elif source.is_one_side:
        yield "The win rate is the share of its pairs that the system won, with a tie as half."
    if estimate.undefined:
        yield why_undefined(estimate.value, estimate.undefined)
    if source.is_unchecked:
        yield f"It rests on {source.evidence.label()} alone, unchecked by a random sample of labels, so it cannot hold."
    elif source.labels is None:
        yield "It is about the benchmark's own score on questions like these, and takes the marking to be right."
    yield from source.reservations
    if estimate.warning:
        yield estimate.warning
