"""Reviewers' blind ratings as a reference, and the checks that a study's reviews call for."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import pandas as pd

from validlens.errors import InputError, counted
from validlens.instruments.base import Attestation, Provenance
from validlens.instruments.sample import Sample, population_digest
from validlens.instruments.scales import Categorical, Scale
from validlens.study.criterion_checks import for_each_criterion
from validlens.study.lapsed_ratings import DEFINITION, Held
from validlens.study.required_checks import checks_for_use, checks_of_kind, shown_by_system
from validlens.study.uses import standard_of
from validlens.tables.observations import Observation, Observations
from validlens.tables.pairs import is_paired
from validlens.validity import face
from validlens.validity.consequential import Harms
from validlens.validity.content import ClauseReview
from validlens.validity.convergent import Agreement, BlindRatings
from validlens.validity.core.check import Check
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.profile import Profile
from validlens.validity.discriminant.preferences import LengthPreference, SelfPreference, systems_called
from validlens.validity.reliability import Raters
from validlens.validity.reviews import Rating, Review, latest_reviews

REVIEWERS = "reviewers"
_METHOD = "reviewers who rated without being shown any other answer"
"""Saved runs mark the reviewers' reference by these exact words, so they are an identifier and must not change."""


def with_ratings(evidence: Evidence) -> Evidence:
    """Return the evidence with the reference `reviewers`, made of the ratings that hold for its concept and items."""
    evidence = _without_ratings(evidence)
    held = Held.of(evidence.reviews, evidence.items, evidence.plan.concept, evidence.plan.indicators)
    usable, scales = held.usable, {name: indicator.scale for name, indicator in evidence.plan.indicators.items()}
    if not usable:
        return evidence
    if REVIEWERS in evidence.profiles:
        raise InputError(f"The name {REVIEWERS!r} is needed for the reviewers' ratings. Rename that instrument.")

    rows = [row for (name, _, _), (_, each) in usable.items() for row in _rows(each, scales[each.indicator], name)]
    kinds = {name: review.kind for (name, _, _), (review, _) in usable.items()}
    ratings = Observations.of(
        REVIEWERS,
        rows,
        raters=pd.DataFrame({"rater": list(kinds), "kind": list(kinds.values())}, dtype=object),
        details={"notes": list(_left_out(evidence))},
    )
    whole = all(reason == DEFINITION for reason, _ in held.lapsed.values())
    return replace(
        evidence,
        observations=Observations.joined([evidence.observations, ratings]),
        profiles={**evidence.profiles, REVIEWERS: _profile(evidence, list(usable.values()), whole=whole)},
        _memo={},
    )


def checks_for(evidence: Evidence, declared: Sequence[Check]) -> list[Check]:
    """Return the declared checks, and those that the use requires or that keep a review from going unexamined."""
    reviews = latest_reviews(evidence.reviews)
    called_for: list[Check] = []
    if any(review.comments or review.spot_checks for review in reviews):
        called_for += [face.Definition(), face.SpotChecks()]
    if any(comment.clause != "definition" for review in reviews for comment in review.comments):
        called_for.append(ClauseReview())
    if any(review.harms or review.use for review in reviews):
        called_for.append(Harms())
    if any(review.ratings for review in reviews):
        # Where the study chose its own evidence of agreement beforehand, ratings that arrive later are exploratory.
        own = (None, evidence.instrument)
        decided = {check.lens for check in declared if check.required and check.instrument in own}
        held_to = standard_of(evidence.context, evidence.plan.concept, evidence.claims)
        if not any(isinstance(check, Agreement) and check.reference == REVIEWERS for check in declared):
            column = evidence.items.system_column if held_to.declared else None
            by = shown_by_system(column, len(evidence.items.groups(column))) if column else ()
            called_for.append(BlindRatings(required="convergent" not in decided, by=by))
        if REVIEWERS in evidence.profiles:
            called_for += checks_of_kind(evidence, held_to, REVIEWERS)
        if REVIEWERS in evidence.profiles and len(evidence.ratings(REVIEWERS).raters) > 1:
            called_for.append(Raters(reference=REVIEWERS, required=held_to.requires("rater_agreement")))
    if REVIEWERS in evidence.profiles and is_paired(evidence.items):
        called_for.append(LengthPreference(reference=REVIEWERS))
        if systems_called(evidence.items, *evidence.profile().provenance.models):
            called_for.append(SelfPreference(reference=REVIEWERS))
    called_for += checks_for_use(evidence, declared, REVIEWERS)
    present = {(type(check), getattr(check, "reference", None)) for check in declared if check.instrument is None}
    added = [each for each in called_for if (type(each), getattr(each, "reference", None)) not in present]
    return list(for_each_criterion(evidence, [*declared, *added]))


def _without_ratings(evidence: Evidence) -> Evidence:
    """Remove the reference that an earlier call added, as a saved run's evidence has it."""
    if REVIEWERS not in evidence.profiles or evidence.profiles[REVIEWERS].provenance.method != _METHOD:
        return evidence
    profiles = {name: profile for name, profile in evidence.profiles.items() if name != REVIEWERS}
    observations = Observations.joined([evidence.observations.only(name) for name in profiles])
    return replace(evidence, observations=observations, profiles=profiles, _memo={})


def _left_out(evidence: Evidence) -> Iterator[str]:
    keyed = [each for each in latest_reviews(evidence.reviews) if each.keyed and each.is_of(evidence.plan.concept)]
    if failed := sum(not (review.ratings or review.qualified) for review in keyed):
        yield f"No rating is used from {counted(failed, 'rater')} who did not pass the answer key."


def _rows(rating: Rating, scale: Scale, rater: str) -> Iterator[Observation]:
    if rating.answer is None:
        yield Observation(rating.item, rating.indicator, scale.form, missing="abstained", rater=rater)
        return
    yield scale.record(rating.answer, item=rating.item, indicator=rating.indicator, rater=rater)
    if isinstance(scale, Categorical):
        codes = {code for each in (rating.answer, *rating.also_reasonable) if (code := scale.parse(each)) is not None}
        for code in sorted(codes):
            yield Observation(rating.item, rating.indicator, "set", 1.0, scale.label(code), rater=rater)


def _profile(evidence: Evidence, usable: list[tuple[Review, Rating]], *, whole: bool) -> Profile:
    reviews = list({id(review): review for review, _ in usable}.values())
    models = tuple(sorted({review.source for review in reviews if review.kind == "model"}))
    population = population_digest(evidence.items.ids[evidence.population])
    random = whole and all(review.drawn_at_random and review.population in (None, population) for review in reviews)
    shown = {(review.source, check.item) for review in evidence.reviews if review.by for check in review.spot_checks}
    vouched = [review.qualified for review in reviews if review.qualified]
    qualified = None
    if len(vouched) == len(reviews):
        qualified = Attestation(
            by="; ".join(dict.fromkeys(each.by for each in vouched)),
            basis="; ".join(dict.fromkeys(each.basis for each in vouched)),
        )
    return Profile(
        name=REVIEWERS,
        label="the reviewers",
        role="reference",
        qualified=qualified,
        provenance=Provenance(
            kind="model" if models else "human",
            method=_METHOD,
            models=models,
            sample=Sample() if random else None,
            saw_answers=any((review.source, rating.item) in shown for review, rating in usable),
        ),
    )
