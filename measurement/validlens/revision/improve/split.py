"""Finds the development labels and the sealed ones, or divides a reference's labels into the two and records that."""

import json
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path
from typing import Any

import numpy as np

from validlens.errors import InputError, suggest
from validlens.files import check_replaceable, written_whole
from validlens.instruments.base import Instrument
from validlens.instruments.ratings import Ratings
from validlens.instruments.sample import FORMAT, RECORD, Part, Sample, population_digest
from validlens.stats.estimate import Bools, Floats, Ints
from validlens.study.rounds.strata import bands, ids_by_band
from validlens.study.saved.as_study import as_ratings
from validlens.study.sealed_looks import LEDGER
from validlens.study.study import Study
from validlens.validity.convergent import Agreement
from validlens.validity.core import references
from validlens.validity.core.evidence import Evidence

FEWEST = 10
"""The fewest labelled clusters that either part may have."""


@dataclass(frozen=True)
class Split:
    """Which labels may be used to choose, and which are kept for confirming.

    Attributes:
        reference: The reference whose labels on `members` are for development.
        members: The development items.
        sealed: The reference that has the sealed labels in `study`. None if they are not in yet.
        study: The study, with the two parts as references of their own.
        folder: Where looks at the sealed items are counted. None if that is not known.
        is_late: Whether the labels were divided after they were given.
    """

    reference: str
    members: Bools
    sealed: str | None
    study: Study
    folder: Path | None
    is_late: bool


def labelling_reference(study: Study, evidence: Evidence, name: str | None) -> str:
    """Return the reference to agree with: the one named, or else the most trustworthy with the most labels."""
    raters = references.raters_among(evidence.profiles)
    if name is not None:
        if name not in raters:
            raise InputError(f"No reference called {name!r} rates the concept. {suggest(name, raters)}")
        return name
    compared = [check.reference for check in study.checks if isinstance(check, Agreement) and check.instrument is None]
    usable = [at for at, each in raters.items() if each.qualified or each.provenance.kind == "human" or at in compared]
    if not usable:
        raise InputError(
            "There are no labels to improve the instrument on. Collect some with `validlens label`. They are kept in "
            "a run's folder and not in its study file, so improve that folder."
        )
    return min(usable, key=lambda at: (references.drawbacks(raters[at]), at not in compared, -len(evidence.rows(at))))


def drawn_parts(evidence: Evidence, reference: str) -> dict[Part, str]:
    """Return the references that hold each part of a reference's draw, if a development part is among them."""
    own = evidence.profile(reference).provenance.sample
    if own is None or own.part is None or (own.planned is not None and not own.left_out):
        return {}
    parts: dict[Part, str] = {own.part: reference}
    for name, profile in evidence.profiles.items():
        other = profile.provenance.sample
        if other is None or other.part is None or profile.role != "reference" or other.population != own.population:
            continue
        if (other.probabilities or {}).keys().isdisjoint(own.probabilities or {}):
            parts.setdefault(other.part, name)
    return parts if "development" in parts else {}


def as_drawn(study: Study, evidence: Evidence, parts: dict[Part, str], folder: Path | None) -> Split:
    """Return the split that a study already has. `folder` is that of its draw, for a run that does not know it."""
    sealed = parts.get("sealed")
    sample = evidence.profile(sealed).provenance.sample if sealed else None
    if sample is not None and sample.folder is None and folder is not None:
        if (found := Sample.load(folder)).probabilities != sample.probabilities:
            raise InputError(f"The sample in {folder} is not the one that {sealed!r} labelled. Give that one's folder.")
        sample = found
        drawn = {name: Sample.load(folder, part) for part, name in parts.items()}
        swapped = [each.replace(sample=drawn[each.name]) if each.name in drawn else each for each in study.references]
        study = study.replace(references=swapped)
    members = evidence.scores(parts["development"]).asked & evidence.population
    _refuse_few(evidence, members, "development")
    sample = sample or Sample()
    return Split(parts["development"], members, sealed, study, sample.folder, bool(sample.left_out))


def divided(study: Study, evidence: Evidence, reference: str, folder: Path, share: float, *, record: bool) -> Split:
    """Deal a reference's labelled clusters into the two parts, by the study's seed and without reading a label.

    A cluster that the folder's record has dealt stays where it is. With `record` False, nothing is written.
    """
    if not 0 < share < 1:
        raise InputError(f"The development share is {share:g}. Give one between 0 and 1, such as 0.5.")
    labelled, clusters = evidence.scores(reference).asked & evidence.population, _clusters(evidence)
    earlier = _recorded(folder)
    in_development = _dealt(evidence, labelled, earlier, share)
    parts: dict[Part, Bools] = {"sealed": labelled & ~in_development, "development": labelled & in_development}
    for part, members in parts.items():
        _refuse_few(evidence, members, part)
    aside = len(np.unique(clusters[parts["development"]])) / len(np.unique(clusters[labelled]))

    def samples_of(name: str, kept_in: Path) -> dict[Part, Sample]:
        samples = _samples(evidence, name, in_development, aside)
        if record:
            _write(kept_in, evidence.seed, samples)
        return {part: each.replace(folder=kept_in.absolute()) for part, each in samples.items()}

    own, samples = _table(study, evidence, reference), samples_of(reference, folder)
    held: list[Instrument] = [
        own.replace(sample=samples["sealed"]),
        own.replace(
            name=_unused(f"{reference}_development", evidence),
            label=f"{evidence.label(reference)}, on the development {evidence.noun}",
            sample=samples["development"],
        ),
    ]
    compared = {check.reference for check in study.checks if isinstance(check, Agreement)}
    for other in study.references:
        if other.name == reference:
            continue
        # Other people's labels of the development items would flatter the instrument just as these do.
        is_standard = other.qualified or (other.name in compared and other.provenance().kind == "human")
        asked = evidence.scores(other.name).asked & evidence.population
        if (
            is_standard
            and other.scale is None
            and not evidence.was_tuned_on(other.name)
            and (asked & in_development).any()
        ):
            other = _table(study, evidence, other.name)
            if (asked & ~in_development).any():
                other = other.replace(sample=samples_of(other.name, folder / f"for-{other.name}")["sealed"])
            else:
                other = other.replace(used_for_tuning=True)
        held.append(other)
    return Split(reference, parts["development"], reference, study.replace(references=held), folder.absolute(), True)


def _table(study: Study, evidence: Evidence, name: str) -> Ratings:
    declared = next(each for each in study.references if each.name == name)
    table = declared if isinstance(declared, Ratings) else as_ratings(evidence, name)
    return table.replace(used_for_tuning=evidence.was_tuned_on(name))


def _unused(name: str, evidence: Evidence) -> str:
    return next(each for each in chain([name], (f"{name}_{n}" for n in count(2))) if each not in evidence.profiles)


def _clusters(evidence: Evidence) -> Ints:
    """Return a code for each item's cluster that does not depend on the order of the rows."""
    rank = np.argsort(np.argsort(evidence.items.ids, kind="stable"))
    if (clusters := evidence.items.clusters) is None:
        return rank
    first = np.full(clusters.max() + 1, len(rank))
    np.minimum.at(first, clusters, rank)
    return first[clusters]


def _dealt(evidence: Evidence, labelled: Bools, earlier: dict[str, Any], share: float) -> Bools:
    """Return the items, labelled or not, of the clusters that go to development."""
    clusters = _clusters(evidence)

    def recorded(part: Part) -> Ints:
        positions = evidence.items.positions(list(earlier.get(part, ())))
        return clusters[positions[positions >= 0]]

    undealt = np.setdiff1d(clusters[labelled], np.concatenate([recorded("sealed"), recorded("development")]))
    # The seed is not used bare, as the labelled items may have been drawn with it.
    drawn = np.random.default_rng([evidence.seed, 1]).permutation(undealt)[: round(share * len(undealt))]
    return np.isin(clusters, np.concatenate([recorded("development"), drawn]))


def _samples(evidence: Evidence, reference: str, in_development: Bools, aside: float) -> dict[Part, Sample]:
    ids, population = evidence.items.ids, evidence.population
    labelled, own = evidence.scores(reference).asked & population, evidence.profile(reference).provenance.sample
    weights, strata = evidence.design(reference).weights, own.strata if own else None
    chances: Floats = np.full(len(ids), labelled.sum() / population.sum()) if weights is None else 1 / weights
    if own and own.planned is not None and strata is None:  # Rounds are drawn by the instrument's present answers.
        strata = tuple(map(tuple, ids_by_band(ids[population], bands(evidence.scores())[0][population])))

    def sample(part: Part, members: Bools, share: float) -> Sample:
        return Sample(
            probabilities=dict(
                zip(ids[labelled & members], (share * chances[labelled & members]).tolist(), strict=True)
            ),
            part=part,
            population=population_digest(ids[population]),
            planned=own.planned if own else None,
            raters=own.raters if own else (),
            strata=strata,
            left_out=(*(own.left_out if own else ()), *ids[labelled & ~members]),
            at_random=not (evidence.sampling_flaw(reference) or evidence.imbalance(reference)),
        )

    return {
        "sealed": sample("sealed", ~in_development, 1 - aside),
        "development": sample("development", in_development, aside),
    }


def _recorded(folder: Path) -> dict[str, Any]:
    if folder.is_file():
        raise InputError(f"{folder} is a file. Give a folder for the record of the split.")
    check_replaceable(folder / RECORD, lambda path: "left_out" in json.loads(path.read_bytes()))
    if not (folder / RECORD).exists():
        return {}
    return {part: Sample.load(folder, part).probabilities for part in ("sealed", "development")}


def _write(folder: Path, seed: int, samples: dict[Part, Sample]) -> None:
    sealed = samples["sealed"]
    record = {
        "format": FORMAT,
        "seed": seed,
        "population": sealed.population,
        "at_random": sealed.at_random,
        "planned": sealed.planned,
        "raters": sealed.raters,
        "parts": {part: each.probabilities for part, each in samples.items()},
        "left_out": {part: each.left_out for part, each in samples.items()},
        "drawn_by": sealed.strata,
    }
    is_new = not (folder / RECORD).exists()
    with written_whole(folder / RECORD) as draft:
        draft.write_text(json.dumps(record, indent=1) + "\n", encoding="utf-8")
        if is_new:  # A ledger that has gone missing must not be started afresh.
            (folder / LEDGER).touch()


def _refuse_few(evidence: Evidence, members: Bools, part: Part) -> None:
    if (held := len(np.unique(_clusters(evidence)[members]))) < FEWEST:
        what = evidence.noun if evidence.items.clusters is None else f"clusters of {evidence.noun}"
        raise InputError(
            f"The {part} part has only {held} labelled {what}, and needs at least {FEWEST}. "
            "Collect more with `validlens label`."
        )
