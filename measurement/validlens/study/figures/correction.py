"""Corrects an instrument's measurements with the labels of a reference."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from validlens import stats
from validlens.instruments.aggregation import Mean
from validlens.instruments.scales import bounds_of
from validlens.stats.estimate import Bools, Design, Estimate, Floats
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
        reason = f"no people, and no other checked source, answered the same question about any of the {evidence.noun}"
        if REVIEWERS in evidence.profiles:
            reason = "the only labels come from reviewers whom nobody checked against the definition"
    elif not isinstance(evidence.plan.population, Mean):
        reason = f"only an average can be corrected, and this measurement is {evidence.plan.population}"
    else:
        flaw = evidence.sampling_flaw(candidates[0]) or ""
        reason = flaw[:1].lower() + flaw[1:]
    return f"The figure is not corrected for mistakes made by {evidence.label()}, because {reason}."


@dataclass(frozen=True)
class Correction:
    """An instrument's values beside the labels that correct them, both on one option if the scale is nominal."""

    evidence: Evidence
    reference: str
    scores: Scores
    labels: Scores

    def mean(self, members: Bools) -> tuple[Estimate, dict[str, Any]]:
        """Return the members' corrected mean, and the fields that describe its basis."""
        judge, design = self.scores.values[members], self._design(members)
        return self._estimate(
            lambda labels: stats.corrected_mean(judge, labels[members], design, bounds=self._bounds), members, members
        )

    def difference(self, first: Bools, second: Bools) -> tuple[Estimate, dict[str, Any]]:
        """Return the corrected mean of some items less that of others, and the fields that describe its basis."""
        members = first | second
        judge, design = self.scores.values[members], self._design(members)

        def estimate(labels: Floats) -> Estimate:
            return stats.corrected_difference(judge, labels[members], first[members], design, bounds=self._bounds)

        return self._estimate(estimate, members, first)

    @property
    def _bounds(self) -> tuple[float, float]:
        return bounds_of(self.labels.scale)

    def _design(self, members: Bools) -> Design:
        return self.evidence.design(self.reference).subset(members)

    def _estimate(
        self, of: Callable[[Floats], Estimate], members: Bools, raising: Bools
    ) -> tuple[Estimate, dict[str, Any]]:
        """Estimate from the labels, and again with the missing ones at the extremes that lower and raise it."""
        estimate, missing = of(self.labels.values), int((members & self.labels.missing).sum())
        worst_case, caveats = None, self._caveats()
        if missing:
            caveats.append(
                f"{missing:,} of the {self.evidence.noun} chosen for labelling got no label, or a tied one, and are "
                "taken to be like the rest."
            )
            if None not in self.labels.scale.limits:
                ends = [of(self.labels.filled(high)).value for high in (~raising, raising)]
                worst_case = None if None in ends else tuple(ends)
        return replace(estimate, warning=" ".join(filter(None, [estimate.warning, *caveats])) or None), {
            "kind": "corrected",
            "reference": self.reference,
            "n": int(members.sum()),
            "n_missing": missing,
            "n_labelled": int((members & self.labels.known).sum()),
            "worst_case": worst_case,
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
