"""Corrects an instrument's measurements with the labels of a reference."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from validlens.instruments.aggregation import Mean
from validlens.instruments.sample import answers_digest
from validlens.instruments.scales import bounds_of
from validlens.stats.corrected import difference_of, fit_mean
from validlens.stats.estimate import Bools, Design, Estimate, Floats, Ints
from validlens.stats.labelled import Labelled
from validlens.study.blind_ratings import REVIEWERS
from validlens.validity.core import references
from validlens.validity.core.answers import Scores
from validlens.validity.core.evidence import Evidence


def correcting_reference(evidence: Evidence) -> str | None:
    """Return the reference whose labels correct the instrument: the best placed of those that are a random sample."""
    if evidence.profile().scale is not None or not isinstance(evidence.plan.population, Mean):
        return None
    samples = filter(evidence.is_probability_sample, _candidates(evidence))
    return min(samples, key=lambda name: references.drawbacks(evidence.profile(name)), default=None)


def why_uncorrected(evidence: Evidence) -> str | None:
    """Return a sentence on why there is no corrected measurement. None if there is one, or none could be meant."""
    if evidence.profile().scale is not None or correcting_reference(evidence):
        return None
    if not (candidates := _candidates(evidence)):
        reason = f"no people, and no other checked source, rated the same thing in any of the {evidence.noun}"
        if REVIEWERS in evidence.profiles:
            reason = "the only labels come from reviewers whom nobody checked against the definition"
    elif not isinstance(evidence.plan.population, Mean):
        reason = f"only an average can be corrected, and this measurement is {evidence.plan.population}"
    else:
        flaw = evidence.sampling_flaw(candidates[0]) or ""
        reason = flaw[:1].lower() + flaw[1:]
    return f"The figure is not corrected for mistakes made by {evidence.label()}, because {reason}."


def untouched_development(evidence: Evidence, reference: str) -> str | None:
    """Return the reference that labelled the development part of a sealed one's draw, if that may correct too.

    It may if it is as trustworthy, and the instrument still gives the answers that it gave at the draw.
    """
    sealed = evidence.profile(reference)
    origin = sealed.provenance.sample.origin if sealed.provenance.sample else None
    if origin is None or evidence.was_tuned_on(reference):
        return None
    for name in _candidates(evidence):
        other = evidence.profile(name)
        source, sample = other.provenance, other.provenance.sample
        if sample is None or sample.part != "development" or sample.origin is None or sample.origin.draw != origin.draw:
            continue
        alike = source.kind == sealed.provenance.kind and (other.qualified is not None or sealed.qualified is None)
        if alike and not (source.used_for_tuning or source.saw_answers):
            now = answers_digest(evidence.items.ids[evidence.population], evidence.scores().values[evidence.population])
            return name if now == origin.answers else None
    return None


def correcting_labels(evidence: Evidence, reference: str) -> Scores:
    """Return a reference's labels, with those of its draw's development part if they may correct too."""
    sealed = evidence.scores(reference)
    if (name := untouched_development(evidence, reference)) is None:
        return sealed
    other = evidence.scores(name)
    splits = [each.ties for each in (sealed, other) if each.ties is not None]
    ties = np.sum(splits, axis=0) if splits else None
    # The scales differ only if one part has lone raters, and the other an average of several.
    scale = other.scale if sealed.scale == evidence.plan.item_scale else sealed.scale
    return Scores(scale, np.where(sealed.asked, sealed.values, other.values), sealed.asked | other.asked, ties)


class _Side(NamedTuple):
    """Some items' corrected mean, each of their clusters' share of its error, and its range over missing labels."""

    estimate: Estimate
    clusters: Ints
    errors: Floats
    extremes: tuple[float | None, float | None]


@dataclass(frozen=True)
class Correction:
    """An instrument's values beside the labels that correct them, both on one option if the scale is nominal.

    Each set of items is fitted once, however many differences it takes part in.

    Attributes:
        labels: From `correcting_labels`.
    """

    evidence: Evidence
    reference: str
    scores: Scores
    labels: Scores
    _sides: dict[bytes, _Side] = field(default_factory=dict, init=False, repr=False, compare=False)

    def mean(self, members: Bools) -> tuple[Estimate, dict[str, Any]]:
        """Return the members' corrected mean, and the fields that describe its basis."""
        side = self._side(members)
        return self._described(side.estimate, members, side.extremes)

    def difference(self, first: Bools, second: Bools) -> tuple[Estimate, dict[str, Any]]:
        """Return the corrected mean of some items less that of others, and the fields that describe its basis."""
        one, other = self._side(first), self._side(second)
        _, here, there = np.intersect1d(one.clusters, other.clusters, assume_unique=True, return_indices=True)
        estimate = difference_of(one.estimate, other.estimate, covariance=float(one.errors[here] @ other.errors[there]))
        low, high = (
            None if a is None or b is None else a - b for a, b in zip(one.extremes, other.extremes[::-1], strict=True)
        )
        return self._described(estimate, first | second, (low, high))

    def errors(self, members: Bools) -> tuple[Ints, Floats]:
        """Return the members' clusters, or positions if each stands alone, and each one's share of the mean's error."""
        side = self._side(members)
        return side.clusters, side.errors

    def sample(self, members: Bools) -> Labelled:
        """Return the members in the strata that their corrected mean is worked out from."""
        return Labelled(self.scores.values[members], self.labels.values[members], self._design.subset(members))

    @cached_property
    def _design(self) -> Design:
        evidence, design = self.evidence, self.evidence.design(self.reference)
        name = untouched_development(evidence, self.reference)
        sample = evidence.profile(self.reference).provenance.sample
        if name is None or sample is None or sample.origin is None or design.weights is None:
            return design
        # An item's chance of being drawn is that of being in its part, over the part's share of the draw.
        share = sample.origin.share
        development = np.asarray(evidence.design(name).weights) * (1 - share)
        return replace(design, weights=np.where(np.isnan(design.weights), development, design.weights * share))

    def _side(self, members: Bools) -> _Side:
        key = np.packbits(members).tobytes()
        if key not in self._sides:
            self._sides[key] = self._fit(np.flatnonzero(members))
        return self._sides[key]

    def _fit(self, items: Ints) -> _Side:
        """Estimate from the labels, and again with the missing ones at each end of the scale."""
        judge, design, scale = self.scores.values[items], self._design.subset(items), self.labels.scale
        labels, fixed = Scores(scale, self.labels.values[items], self.labels.asked[items]), self.evidence.is_fixed_set
        fit = fit_mean(judge, labels.values, design, bounds_of(scale), fixed=fixed)
        low = high = fit.estimate.value
        if labels.missing.any():
            low, high = (
                None if None in scale.limits else fit_mean(judge, values, design, bounds_of(scale)).estimate.value
                for values in (labels.filled(False), labels.filled(True))
            )
        clusters, cluster = np.unique(items if design.clusters is None else design.clusters, return_inverse=True)
        return _Side(fit.estimate, clusters, np.bincount(cluster, fit.influence).astype(float), (low, high))

    def _described(
        self, estimate: Estimate, members: Bools, extremes: tuple[float | None, float | None]
    ) -> tuple[Estimate, dict[str, Any]]:
        missing, caveats = int((members & self.labels.missing).sum()), self._caveats()
        if missing:
            caveats.append(
                f"{missing:,} of the {self.evidence.noun} chosen for labelling got no label, and are taken to be like "
                "the rest."
            )
        return replace(estimate, warning=" ".join(filter(None, [estimate.warning, *caveats])) or None), {
            "kind": "corrected",
            "reference": self.reference,
            "n": int(members.sum()),
            "n_missing": missing,
            "n_labelled": int((members & self.labels.known).sum()),
            "worst_case": extremes if missing and None not in extremes else None,
        }

    def _caveats(self) -> list[str]:
        evidence, name = self.evidence, self.reference
        return references.correction_caveats(
            evidence.profile(name), evidence.profile(), evidence.noun, evidence.imbalance(name)
        )


def _candidates(evidence: Evidence) -> list[str]:
    """Return the references that rate the concept itself, and are people or were checked against it.

    Anyone with a form can be a reviewer, so their ratings count only once they have been checked.
    """
    return [
        name
        for name, profile in evidence.profiles.items()
        if profile.role == "reference"
        and profile.scale is None
        and (profile.qualified is not None or (profile.provenance.kind == "human" and name != REVIEWERS))
        and evidence.scores(name).known[evidence.population].any()
    ]
