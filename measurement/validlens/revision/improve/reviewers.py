"""Turns the labels that came from rounds and reviews into a table, which can be divided like any other."""

from validlens.study.blind_ratings import REVIEWERS, checks_for
from validlens.study.rounds.figures import on_the_rounds
from validlens.study.rounds.record import Rounds
from validlens.study.saved.as_study import as_ratings
from validlens.study.study import Study
from validlens.validity.convergent import Agreement, BlindRatings
from validlens.validity.core.check import Check
from validlens.validity.core.evidence import Evidence

_RATERS = "raters"
"""The name of reviewers' ratings once they are a table."""


def with_reviewers_as_table(study: Study, evidence: Evidence, rounds: Rounds | None) -> Study:
    """Return a study in which the reviewers' ratings are a reference like any other, with their checks."""
    reviews = [review.replace(ratings=()) for review in study.reviews if review.points]
    if REVIEWERS not in evidence.profiles or REVIEWERS in [each.name for each in study.references]:
        return study
    is_sample_of_rounds = evidence.profile(REVIEWERS).provenance.sample and rounds
    name = (rounds.extends if rounds and is_sample_of_rounds else None) or _RATERS
    declared = list(on_the_rounds(evidence, study.checks, rounds)) if rounds else list(study.checks)
    added = [each for each in checks_for(evidence, declared) if getattr(each, "reference", None) == REVIEWERS]
    checks: list[Check] = []
    for check in (*declared, *(each for each in added if each.indicator is None)):
        if isinstance(check, BlindRatings):
            check = Agreement(**dict(check))
        if getattr(check, "reference", None) == REVIEWERS:
            check = check.replace(reference=name)
        if check not in checks:
            checks.append(check)
    table = as_ratings(evidence, REVIEWERS).replace(name=name)
    if rounds and table.sample:
        table = table.replace(sample=table.sample.replace(raters=_still_rating(evidence, rounds)))
    references = [each for each in study.references if each.name != name]
    return study.replace(references=[table, *references], checks=checks, reviews=reviews)


def _still_rating(evidence: Evidence, rounds: Rounds) -> list[str]:
    """Return those who had the last round by their present names, less any of whom no label counts."""
    counted = {name.casefold(): name for name in evidence.ratings(REVIEWERS).raters}
    names = (rounds.renamed.get(name.casefold(), name.casefold()) for name in rounds.last_raters)
    return [counted[name] for name in dict.fromkeys(names) if name in counted]
