"""A run's figures once reviewers have rated: their labels as a recorded sample, and the verdicts that are kept."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache

import numpy as np
from pydantic import ValidationError

from validlens.instruments.base import Attestation
from validlens.instruments.sample import Sample, answers_digest, population_digest
from validlens.spec import fingerprint
from validlens.study.blind_ratings import REVIEWERS, checks_for, with_ratings
from validlens.study.figures.claims import ClaimResult
from validlens.study.figures.evaluate import Figures, evaluate
from validlens.study.periods.figures import period_figures
from validlens.study.periods.record import Series
from validlens.study.rounds.record import Rounds
from validlens.study.rounds.returns import Returns
from validlens.study.rounds.strata import ids_by_band, in_order_of_id
from validlens.tables.observations import KEY, Observations
from validlens.validity.consequential import ErrorGaps
from validlens.validity.convergent import Agreement, Equivalence, SystemRanking
from validlens.validity.core import references
from validlens.validity.core.check import Check, InstrumentName
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.finding import Finding
from validlens.validity.discriminant import FalseFlagGap, Halo, LengthPreference, SelfPreference
from validlens.validity.reliability import Raters
from validlens.wording import amount_within

Judged = Finding | ClaimResult
ON_LABELS = (
    Agreement,
    Equivalence,
    ErrorGaps,
    FalseFlagGap,
    Raters,
    SystemRanking,
    Halo,
    LengthPreference,
    SelfPreference,
)
"""The checks that further labels can settle."""


def with_labels(evidence: Evidence, record: Rounds | None, rounds: int | None = None) -> Evidence:
    """Return the evidence with the reference `reviewers`, as the sample that some rounds drew.

    By default these are all the rounds that count. Ratings of any other item wait until such a round has drawn it.
    """
    if record is None:
        return with_ratings(evidence)
    rounds = _rounds_in(evidence, record) if rounds is None else rounds
    drawn = record.drawn(rounds)
    later = record.drawn(len(record.rounds)).keys() - drawn.keys()
    reviews = tuple(
        review.model_copy(
            update={
                "ratings": tuple(
                    each for each in review.ratings if (each.item in drawn if rounds else each.item not in later)
                )
            }
        )
        for review in evidence.reviews
    )
    rated = replace(with_ratings(replace(evidence, reviews=reviews, _memo={})), reviews=evidence.reviews, _memo={})
    if not rounds or REVIEWERS not in rated.profiles:
        return rated
    if record.extends and record.extends in rated.profiles:
        rated = _with_earlier(rated, record.extends, list(record.drawn(0)))
    profile = rated.profiles[REVIEWERS]
    provenance = profile.provenance.replace(sample=_sample(evidence, record, rounds))
    return replace(rated, profiles={**rated.profiles, REVIEWERS: profile.replace(provenance=provenance)}, _memo={})


def figures_of(
    evidence: Evidence, declared: Sequence[Check], record: Rounds | None, series: Series | None = None
) -> Figures:
    """Return every figure of some evidence that has its labels. What an earlier round settled keeps its verdict."""
    declared = [*declared, *(each for each in _of_the_series(evidence, series) if each not in declared)]
    return _kept_figures(evidence, declared, record).model_copy(update=period_figures(evidence, series))


def _kept_figures(evidence: Evidence, declared: Sequence[Check], record: Rounds | None) -> Figures:
    if record is None or not (rounds := _rounds_in(evidence, record)):
        return evaluate(evidence, checks_for(evidence, declared))

    def figures(at: Evidence) -> tuple[Evidence, list[Check]]:
        return at, checks_for(at, list(on_the_rounds(at, declared, record)))

    @cache
    def after(rounds: int) -> dict[str, Finding | ClaimResult]:
        then = evaluate(*figures(with_labels(evidence, record, rounds)))
        judged: list[Judged] = [*then.findings, *then.claims]
        names = list(map(name_of, judged))
        return {name: each for name, each in zip(names, judged, strict=True) if names.count(name) == 1}

    def keep(now: Judged) -> Judged:
        # The record only says where to look. The verdict itself is worked out again from that round's labels.
        if now.verdict == "against" or now.reference != REVIEWERS:
            return now
        name = name_of(now)
        first = next((number for number, each in enumerate(record.rounds[:rounds]) if name in each.settled), None)
        if first is None or (verdict := record.rounds[first].settled[name]) == now.verdict:
            return now
        if (then := after(first).get(name)) is None or then.verdict != verdict:
            return now
        figure = amount_within(now.value, now.low, now.high, now.unit)
        note = (
            f"It was settled by the first {len(record.drawn(first)):,} labels, and keeps that verdict and figure. "
            f"With all {len(record.drawn(rounds)):,} the figure is {figure}."
        )
        return then.model_copy(update={"caveats": (*then.caveats, note)})

    return evaluate(*figures(evidence), keep=keep)


def name_of(judged: Finding | ClaimResult) -> str:
    """Return a digest that names a finding or a claim from round to round."""
    if isinstance(judged, ClaimResult):
        return fingerprint(judged.number, judged.claim, judged.group)[:12]
    about = judged.model_dump(include={"check", "statistic", "instrument", "indicator", "by", "group", "required"})
    return fingerprint(about, judged.bar and [judged.bar.low, judged.bar.high])[:12]


def answers_about(evidence: Evidence, ids: Sequence[str]) -> str:
    """Return a digest of the instrument's answers about some items."""
    return answers_digest(ids, np.append(evidence.scores().values, np.nan)[evidence.items.positions(ids)].tolist())[:20]


def is_revised(evidence: Evidence, record: Rounds) -> bool:
    """Return whether the instrument now answers any drawn item differently than when it was drawn."""
    return any(answers_about(evidence, list(each.items)) != each.answers for each in record.rounds)


def _rounds_in(evidence: Evidence, record: Rounds) -> int:
    return Returns.of(record, evidence.reviews, evidence.items, evidence.plan.concept).rounds_in


def _sample(evidence: Evidence, record: Rounds, rounds: int) -> Sample:
    drawn, sizes = record.drawn(rounds), np.bincount(record.stratum_of)
    chances = (np.bincount(list(drawn.values()), minlength=len(sizes)) / sizes).tolist()
    revised, strata = is_revised(evidence, record), None
    if revised or record.by_choice:  # Otherwise the instrument's answers are the bands, and need no record.
        ids = evidence.items.ids[in_order_of_id(evidence)]
        if population_digest(ids) == record.population:
            strata = ids_by_band(ids, np.array(record.bands)[record.stratum_of])
    return Sample(
        probabilities={item: chances[stratum] for item, stratum in drawn.items()},
        part="sealed",
        population=record.population,
        versions=2 if revised else 1,
        strata=strata,
        planned=record.planned(rounds),
    )


def _with_earlier(evidence: Evidence, name: str, ids: list[str]) -> Evidence:
    """Add the labels that another reference gave before the rounds to the reviewers', with any limit that they have."""
    others = [evidence.observations.only(each) for each in evidence.profiles if each != REVIEWERS]
    earlier = evidence.observations.only(name).renamed(REVIEWERS)
    earlier = replace(earlier, frame=earlier.frame[earlier.frame["item"].isin(ids)])
    pooled = Observations.joined([earlier, evidence.observations.only(REVIEWERS)])
    pooled = replace(pooled, frame=pooled.frame.drop_duplicates(KEY, keep="last"))
    ours, theirs = evidence.profiles[REVIEWERS], evidence.profiles[name]
    qualified = None
    if ours.qualified and theirs.qualified:
        both = theirs.qualified, ours.qualified
        by, basis = ("; ".join(dict.fromkeys(getattr(each, said) for each in both)) for said in ("by", "basis"))
        qualified = Attestation(by=by, basis=basis)
    provenance = ours.provenance.replace(
        kind=ours.provenance.kind if theirs.provenance.kind == "human" else theirs.provenance.kind,
        models=(*theirs.provenance.models, *ours.provenance.models),
        used_for_tuning=evidence.was_tuned_on(name),
        saw_answers=ours.provenance.saw_answers or theirs.provenance.saw_answers,
    )
    return replace(
        evidence,
        observations=Observations.joined([*others, pooled]),
        profiles={**evidence.profiles, REVIEWERS: ours.replace(qualified=qualified, provenance=provenance)},
        _memo={},
    )


def _of_the_series(evidence: Evidence, series: Series | None) -> Iterator[Check]:
    """Yield the validated run's checks against raters, turned to an applied run's reviewers, with their bars."""
    if series is None or REVIEWERS not in evidence.profiles:
        return
    absent = {at["name"] for at in series.declaration["references"] if not at["scale"]} - evidence.profiles.keys()
    turned: list[Check] = []
    for declared in series.declaration["checks"]:
        with suppress(ValidationError):  # A check of the user's own is not among these.
            check = Check.model_validate(declared)
            if isinstance(check, ON_LABELS) and not isinstance(check, Raters) and check.reference in absent:
                check = check.replace(reference=REVIEWERS)
                if set(check.names(InstrumentName)) <= evidence.profiles.keys() and check not in turned:
                    turned.append(check)
    yield from turned


def on_the_rounds(evidence: Evidence, declared: Sequence[Check], record: Rounds) -> Iterator[Check]:
    """Yield the declared checks, with those that compare the instrument with people turned to the rounds' labels.

    They keep their bars and groups. People whose labels the rounds did not take in keep their own checks as well.
    """
    people = [
        name
        for name, each in references.raters_among(evidence.profiles).items()
        if each.provenance.kind == "human" and name != REVIEWERS
    ]
    turned: list[Check] = []
    for check in declared:
        if not isinstance(check, ON_LABELS) or check.reference not in people or REVIEWERS not in evidence.profiles:
            yield check
            continue
        if check.reference != record.extends:
            yield check
        if (ours := check.replace(reference=REVIEWERS)) not in turned:
            turned.append(ours)
            yield ours
