"""How far a reference can be trusted: the rules, and the sentences that tell a reader about them."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from scipy import special

from validlens.instruments.sample import Sample
from validlens.stats.estimate import Bools, Design, Floats
from validlens.stats.intervals import FEW_CLUSTERS
from validlens.stats.ranks import cliffs_delta
from validlens.stats.sequential import Looks
from validlens.validity.core.profile import Profile

_PLAINLY = 0.9999
"""How sure it must be that a sample is not the simple random one that it is said to be."""


def raters_among(profiles: Mapping[str, Profile]) -> dict[str, Profile]:
    """Return the references that answer on the concept's scale, and not on one of their own."""
    return {name: each for name, each in profiles.items() if each.role == "reference" and each.scale is None}


def was_tuned_on(reference: Profile) -> bool:
    """Return whether a reference's answers may have been used to choose or adjust the instrument."""
    sample = reference.provenance.sample or Sample()
    return reference.provenance.used_for_tuning or sample.part == "development" or sample.versions > 1


def planned_looks(reference: Profile | None) -> Looks:
    """Return the looks that an interval must allow for if a reference labelled in rounds, and otherwise none."""
    return (reference and reference.provenance.sample and reference.provenance.sample.planned) or ()


def drawbacks(reference: Profile) -> tuple[bool, ...]:
    """Return a key that sorts the most trustworthy reference first: checked, then not tuned on, then human.

    Among equals, labels in rounds come first, as they take in those that were there before.
    """
    sample, is_human = reference.provenance.sample, reference.provenance.kind == "human"
    return reference.qualified is None, was_tuned_on(reference), not is_human, not sample or sample.planned is None


def sampling_flaw(reference: Profile, noun: str, population_digest: Callable[[], str]) -> str | None:
    """Return why the items that a reference labelled cannot stand for the rest, as a sentence without its full stop.

    Args:
        reference: A reference that labelled only some of the population.
        noun: The plural noun for the items.
        population_digest: Gives the digest of the population as it is now.
    """
    sample, given = reference.provenance.sample, f"the {noun} given to {reference.label}"
    if sample is None or not sample.at_random:
        return f"There is no record that {given} were chosen at random"
    if sample.population is not None and sample.population != population_digest():
        return f"The {noun} have changed since {given} were drawn"
    return None


def imbalance(
    reference: Profile, instrument: Profile, noun: str, values: Floats, sampled: Bools, design: Design
) -> str | None:
    """Return a sentence, without its full stop, if a sample that is said to be simple random plainly is not.

    Args:
        reference: The reference that labelled the sample.
        instrument: The instrument under examination, which should answer alike inside and outside the sample.
        noun: The plural noun for the items.
        values: The instrument's answers about the population.
        sampled: Which of those items are in the sample.
        design: Their clusters.
    """
    low, high = cliffs_delta(values, sampled, design).interval(_PLAINLY) or (0, 0)
    if min(sampled.sum(), (~sampled).sum()) < FEW_CLUSTERS or not (low > 0 or high < 0):
        return None
    return (
        f"The {noun} given to {reference.label} are said to be a simple random sample, but {instrument.label} "
        "answered them very differently from the rest"
    )


def lopsided(reference: Profile, noun: str, groups: Sequence[Bools], sampled: Bools) -> str | None:
    """Return a sentence, without its full stop, if a sample that is said to be simple random shuns or favours a group.

    Args:
        reference: The reference that labelled the sample.
        noun: The plural noun for the items.
        groups: Each group's members, among independent items.
        sampled: Which of those items are in the sample.
    """
    if not groups or not sampled.any():
        return None
    shares = np.array([members.mean() for members in groups])
    counts, labels = np.array([(members & sampled).sum() for members in groups]), int(sampled.sum())
    tails = np.minimum(special.bdtr(counts, labels, shares), special.bdtr(labels - counts, labels, 1 - shares))
    if 2 * len(groups) * tails.min() > 1 - _PLAINLY:
        return None
    return (
        f"The {noun} given to {reference.label} are said to be a simple random sample, but some group has far fewer "
        "or more of them than its size would give"
    )


def caveats(reference: Profile, noun: str) -> list[str]:
    """Return what a reader must be told wherever a reference is used."""
    sample, notes = reference.provenance.sample or Sample(), []
    if reference.provenance.kind == "model":
        notes.append(f"The answers from {reference.label} are model-labelled: no person gave them.")
    if sample.planned:
        notes.append("The labels were given in rounds, so the range is widened to allow for stopping early.")
    if sample.looks > 1 and sample.versions == 1:
        notes.append(
            f"The sealed {noun} have been looked at {sample.looks} times, with labels added or changed in between. "
            "Stopping at a good result would make support too likely."
        )
    return notes


def reservations(reference: Profile, instrument: Profile, noun: str, flaw: str | None) -> list[str]:
    """Return every reason why agreeing with a reference cannot count as support. `flaw` is that of its sample."""
    ours, theirs, sample = instrument.label, reference.label, reference.provenance.sample or Sample()
    reasons = []
    if reference.qualified is None:
        reasons.append(f"Nobody checked {theirs} against the definition")
    if share_a_model(reference, instrument):
        reasons.append(f"The same AI model is behind {ours} and {theirs}")
    if sample.versions > 1:
        reasons.append(f"{sample.versions} versions of {ours} have been tried on these sealed {noun}")
    elif was_tuned_on(reference):
        reasons.append(f"The answers from {theirs} were used to choose or adjust {ours}")
    if reference.provenance.saw_answers:
        reasons.append(_saw_answers(reference, instrument))
    if flaw is not None:
        reasons.append(flaw)
    return [bars_support(reason) for reason in reasons]


def wanted_instead(reference: Profile, instrument: Profile) -> str | None:
    """Return, as a phrase, the labels that could support where those of checked raters cannot. None if theirs can."""
    if reference.qualified is None:
        return None
    if share_a_model(reference, instrument):
        return f"labels that are independent of {instrument.label}"
    if was_tuned_on(reference):
        return f"fresh labels that played no part in revising {instrument.label}"
    if reference.provenance.saw_answers:
        return f"labels given without seeing the answers from {instrument.label}"
    return None


def correction_caveats(reference: Profile, instrument: Profile, noun: str, imbalance: str | None) -> list[str]:
    """Return what limits a measurement that a reference's labels corrected. `imbalance` is that of its sample."""
    notes = caveats(reference, noun)
    if imbalance is not None:
        notes.append(f"{imbalance}, so the correction may be wrong.")
    if reference.qualified is None:
        notes.append(f"It rests on the answers from {reference.label}, which nobody checked against the definition.")
    if (reference.provenance.sample or Sample()).versions > 1:
        notes.append(
            f"The answers from {instrument.label} about the labelled {noun} have changed. If the labels were used to "
            "adjust it, the correction may be too small."
        )
    elif was_tuned_on(reference):
        notes.append(f"The same labels were used to adjust {instrument.label}, so the correction may be too small.")
    if reference.provenance.saw_answers:
        notes.append(f"{_saw_answers(reference, instrument)}, so the correction may be too small.")
    return notes


def bars_support(reason: str) -> str:
    """Return a reason, given without its full stop, as the sentence that says why a finding cannot support."""
    return f"{reason}, so this cannot count as support."


def _saw_answers(reference: Profile, instrument: Profile) -> str:
    return f"The answers from {instrument.label} were visible to {reference.label}"


def share_a_model(one: Profile, other: Profile) -> bool:
    """Return whether the same AI model is behind two instruments."""
    return bool(_models(one) & _models(other))


def _models(profile: Profile) -> set[str]:
    """Return the models' names without their publishers, since one model is often served under both spellings."""
    return {name.rpartition("/")[2].casefold() for name in profile.provenance.models}
