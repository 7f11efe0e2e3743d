"""Assesses one candidate on validity, simplicity, predictability, portability and resources."""

from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np

from validlens import stats
from validlens.errors import InputError, counted
from validlens.instruments.columns import count_thresholds
from validlens.instruments.scales import Binary, Nominal
from validlens.revision.minimums import Minimums
from validlens.stats.estimate import Floats
from validlens.study.run import Run
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.finding import LEVEL
from validlens.validity.reviews import Review
from validlens.validity.shared.spot_checks import rerun
from validlens.wording import figure, quoted, series, why_undefined, with_range

Criterion = Literal["validity", "simplicity", "predictability", "portability", "resources"]
Status = Literal["met", "missed", "unassessed"]
Observed = Iterator[tuple[Status | None, str]]
"""Sentences on a candidate, each with how it stands against its minimum, or None where none was declared."""

_MOST_LEVELS = 50


class Candidate(NamedTuple):
    """A run, with what the comparison knows beside it: its declared cost, and the reviews of every candidate."""

    run: Run
    evidence: Evidence
    cost: float | None
    reviews: Sequence[Review]


def _validity(candidate: Candidate, minimums: Minimums) -> Observed:
    words = {
        "against": "A problem was found in",
        "inconclusive": "There was too little evidence to tell in",
        "not_examined": "Nothing was checked in",
        "supports": "The evidence supported",
    }
    lenses = candidate.run.lenses
    asked = dict.fromkeys([*minimums.supported, *minimums.no_problem_in])
    for verdict, lead in words.items():
        for required in (True, False):
            named = [lens for lens in lenses if lenses[lens] == verdict and (lens in asked) == required]
            listed = f"{lead} the {series(named)} {'lenses' if len(named) > 1 else 'lens'}"
            if named and required:
                doubted = verdict == "not_examined" or (verdict != "supports" and set(named) & set(minimums.supported))
                yield "missed" if verdict == "against" else "unassessed" if doubted else "met", f"{listed}."
            elif named and verdict == "against":
                yield None, f"{listed}, for which no minimum was set."
    reruns = rerun(candidate.reviews, candidate.evidence.items, candidate.evidence.scores())
    # An item without an answer is not what the reviewer wanted either.
    outcomes = [bool(each.wanted) for each in reruns if each.check.should_count in ("yes", "no")]
    if outcomes:
        told = f"{sum(outcomes)} of {len(outcomes)} saved spot checks came out as the reviewer wanted."
        if any(each.review.kind == "model" for each in reruns):
            told += " Some or all of them are model-made."
        status = _within(minimums.spot_checks, lambda least: sum(outcomes) / len(outcomes) >= least)
        yield status, told
    elif minimums.spot_checks is not None:
        yield "unassessed", "No saved spot check applies to its items."


def _simplicity(candidate: Candidate, minimums: Minimums) -> Observed:
    plan, thresholds = candidate.evidence.plan, count_thresholds(candidate.run.declaration["instrument"])
    if getattr(plan.per_item, "threshold", None) is not None:
        thresholds += 1
    parts = {
        "question": len(plan.indicators),
        "defined term": len(plan.concept.constituents),
        "exclusion": len(plan.concept.sets_aside),
        "weight": len(getattr(plan.per_item, "weights", ())),
        "threshold": thresholds,
    }
    total, listed = sum(parts.values()), series(counted(count, noun) for noun, count in parts.items() if count)
    yield _within(minimums.most_parts, lambda most: total <= most), f"It has {counted(total, 'part')}: {listed}."


def _predictability(candidate: Candidate, minimums: Minimums) -> Observed:
    if minimums.least_gain is None:
        return
    evidence, scores = candidate.evidence, candidate.evidence.scores()
    if isinstance(scores.scale, Nominal):
        yield "unassessed", "Its answers are categories without an order, for which no gain is computed."
        return
    try:
        inputs = np.column_stack([_input(evidence, name) for name in minimums.predicted_from])
    except InputError as error:
        yield "unassessed", str(error)
        return
    used = evidence.population & scores.known & ~np.isnan(inputs).any(axis=1)
    baseline = np.empty((int(used.sum()), 0))
    gain = stats.heldout_gain(scores.values[used], inputs[used], baseline, evidence.design().subset(used))
    if gain.value is None or (interval := gain.interval(LEVEL)) is None:
        yield "unassessed", why_undefined(gain.value, str(gain.undefined))
        return
    unit = "AUC" if isinstance(scores.scale, Binary) else "R squared"
    (low, high), left_out = interval, int((evidence.population & ~used).sum())
    added = with_range(gain.value, low, high, "number")
    told = f"On {gain.n:,} held-out {evidence.noun}, the inputs added {added} in {unit} to guessing the base rate."
    if left_out:
        told += f" Another {left_out:,} lacked an input or an answer."
    if low >= minimums.least_gain:
        yield "met", told
    elif high < minimums.least_gain:
        yield "missed", told
    else:
        yield "unassessed", told


def _input(evidence: Evidence, name: str) -> Floats:
    """Return an input as columns of numbers: one for a number, and one for each value of a category."""
    if name in evidence.profiles:
        scores = evidence.scores(name)
        if not isinstance(scores.scale, Nominal):
            return scores.values[:, None]
        return np.where(scores.known[:, None], scores.values[:, None] == scores.scale.codes, np.nan)
    column = evidence.items.column(name)
    try:
        return evidence.items.numbers(column)[:, None]
    except InputError:
        if len(groups := evidence.items.groups(column)) > _MOST_LEVELS:
            raise
    members = np.column_stack(list(groups.values()))
    return np.where(members.any(axis=1, keepdims=True), members, np.nan)


def _portability(candidate: Candidate, minimums: Minimums) -> Observed:
    if minimums.portable_across is None:
        return
    evidence, known = candidate.evidence, candidate.evidence.scores().known
    try:
        column = evidence.items.column(minimums.portable_across)
    except InputError as error:
        yield "unassessed", str(error)
        return
    places = {name: members & evidence.population for name, members in evidence.items.groups(column).items()}
    answered = {name: float(known[members].mean()) for name, members in places.items() if members.any()}
    if len(answered) < 2:
        yield "unassessed", f"Its {evidence.noun} come from fewer than two values of {quoted(column)}."
        return
    worst = min(answered, key=answered.__getitem__)
    coverage = f"In {quoted(worst)}, the worst case, {figure(answered[worst], 'share')} {evidence.noun} got an answer."
    everywhere = f"Every item got an answer, in all {len(answered)} values of {quoted(column)}."
    yield (
        "met" if answered[worst] >= minimums.least_answered else "missed",
        everywhere if answered[worst] == 1 else coverage,
    )
    made = [each for each in candidate.run.findings if each.required and each.by and each.group in answered]
    made = [each for each in made if str(each.by).casefold() == column.casefold()]
    failed = {each.group or "" for each in made if each.verdict == "against"}
    doubted = {each.group or "" for each in made if each.verdict != "supports"} - failed
    if failed:
        yield "missed", f"A check found a problem in {series(map(quoted, sorted(failed)))}."
    if doubted:
        yield "unassessed", f"There was too little evidence to tell in {series(map(quoted, sorted(doubted)))}."
    if not made:
        yield "unassessed", f"No check was made separately for each {quoted(column)}. Declare one with by=."
    elif not failed and not doubted:
        yield "met", "Every check made for them separately gave support."


def _resources(candidate: Candidate, minimums: Minimums) -> Observed:
    evidence = candidate.evidence
    rows = evidence.rows()
    asked = rows[evidence.population[evidence.items.positions(rows["item"].to_numpy())]]
    answers = len(asked.drop_duplicates(["item", "indicator", "rater", "repeat"])) / evidence.population.sum()
    maker = {"human": "a person", "model": "an AI model"}.get(evidence.profile().provenance.kind)
    told = f"Each item took {answers:.3g} {'answer' if answers == 1 else 'answers'} from {maker}."
    yield (
        _within(minimums.most_answers, lambda most: maker is None or answers <= most),
        told if maker else "It needs no answer from an AI model or a person.",
    )
    if (cost := candidate.cost) is not None:
        yield _within(minimums.most_cost, lambda most: cost <= most), f"Its declared cost is {cost:,g}."
    elif minimums.most_cost is not None:
        yield "unassessed", "No cost was declared for it."


def _within(limit: float | None, holds: Callable[[float], bool]) -> Status | None:
    return None if limit is None else "met" if holds(limit) else "missed"


CRITERIA: dict[Criterion, Callable[[Candidate, Minimums], Observed]] = {
    "validity": _validity,
    "simplicity": _simplicity,
    "predictability": _predictability,
    "portability": _portability,
    "resources": _resources,
}
