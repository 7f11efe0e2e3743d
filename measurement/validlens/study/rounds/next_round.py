"""Locks the looks, draws the next round, and shares it among the raters."""

from collections.abc import Sequence
from itertools import cycle
from math import ceil

import numpy as np

from validlens.errors import InputError
from validlens.instruments.sample import population_digest
from validlens.stats.allocation import places_in_strata
from validlens.stats.estimate import Bools, Ints
from validlens.stats.sequential import BUDGET, Aim, plan_looks, top_up
from validlens.study.blind_ratings import REVIEWERS
from validlens.study.rounds.aims import Aiming
from validlens.study.rounds.figures import Judged, answers_about, is_revised, name_of
from validlens.study.rounds.progress import extendable, held_back, open_questions
from validlens.study.rounds.record import Round, Rounds, Share
from validlens.study.rounds.returns import Returns
from validlens.study.rounds.strata import bands, in_order_of_id, rivals, stratify
from validlens.study.run import Run
from validlens.study.saved.rebuild import Rebuilt, rebuild
from validlens.validity.core.evidence import Evidence

RATER = "rater"
FEWEST = 10
_OVERLAP, _OVERLAP_TO_AGREE = 0.2, 0.6
"""The share of a round that two raters get, and that share while the use requires their agreement and it is open."""


def next_round(run: Run, raters: Sequence[str] = (), budget: int | None = None) -> Run:
    """Return the run with what to label next in its record: a new round, or the rest of one that is still out.

    If there is nothing to label, `labelling.next` is zero.
    """
    if budget is not None and budget < FEWEST:
        raise InputError(f"A budget of {budget:,} labels can settle nothing. Give at least {FEWEST}.")
    rebuilt, before = rebuild(run), run.rounds
    raters = raters or _last_raters(run) or [RATER]
    if before is None or not _returns(run, before).is_begun:
        run = run.replace(rounds=None)
        if not run.labelling.next:
            return run
        record = _with_a_round(run, rebuilt, _locked(run, rebuilt, budget or (before.budget if before else BUDGET)))
        if before and _is_as_good(before, record, rebuilt.evidence):
            record = before
        record = record.replace(basis=record.basis_in(run.concept, run.items))
    else:
        run = run.replace(rounds=(record := _with_budget(before, budget)))
        if run.labelling.state == "open":
            record = _with_a_round(run, rebuilt, record)
        elif run.labelling.state != "waiting":
            return run
    return run.replace(rounds=_handed_out(run, record, raters))


def shares_out(run: Run) -> list[Share]:
    """Return what each rater has still to label of the last round."""
    if run.rounds is None or run.labelling.state != "waiting":
        return []
    seen_by = _returns(run, run.rounds).seen_by
    left = (
        share.replace(items=[item for item in share.items if share.rater.casefold() not in seen_by.get(item, ())])
        for share in run.rounds.rounds[-1].handed[-1]
    )
    return [share for share in left if share.items]


def _last_raters(run: Run) -> Sequence[str]:
    """Return who had the last round: one of this run, or of the run from which `improve` made it."""
    if run.rounds:
        return run.rounds.last_raters
    samples = (profile.provenance.sample for profile in run.profiles.values())
    return next((each.raters for each in samples if each and each.raters), ())


def _returns(run: Run, record: Rounds) -> Returns:
    return Returns.of(record, run.reviews, run.items, run.concept)


def _is_as_good(old: Rounds, new: Rounds, evidence: Evidence) -> bool:
    """Return whether a first round that may be with the raters can stand, where it has been drawn again."""
    plan = {"population", "looks", "budget", "extends", "at_random", "by_choice"}
    same = old.model_dump(include=plan) == new.model_dump(include=plan)
    return same and len(old.rounds) == 1 and not is_revised(evidence, old)


def _locked(run: Run, rebuilt: Rebuilt, budget: int) -> Rounds:
    """Return the plan of a run's rounds, which takes in the labels that it has."""
    evidence, base = rebuilt.evidence, extendable(run)
    members = in_order_of_id(evidence)
    ids, names = evidence.items.ids[members], [name for name in (base and base.name, REVIEWERS) if name in run.profiles]
    earlier = {name: evidence.scores(name).asked[members] for name in names}
    labelled = np.logical_or.reduce([np.zeros(len(ids), dtype=bool), *earlier.values()])
    fitted_to = np.isin(members, evidence.items.positions(held_back(run))) & ~labelled
    if (labelled | fitted_to).all():
        raise InputError(f"Every one of the {evidence.noun} has been labelled already.")
    looks = plan_looks(min(budget, int((~labelled & ~fitted_to).sum())))
    stratum = stratify(evidence, rebuilt.checks, members, looks[0])
    by_choice = np.zeros_like(labelled)
    for name, held in earlier.items():
        if not _is_even(evidence, name, members[held], stratum[held]):
            by_choice |= held
    stratum = np.unique(stratum + by_choice * (stratum.max() + 1), return_inverse=True)[1]
    band = np.zeros(stratum.max() + 1, dtype=np.intp)
    band[stratum] = 2 * bands(evidence.scores())[0][members] + by_choice

    def strata_of(held: Bools) -> dict[str, int]:
        return dict(zip(ids[held], stratum[held].tolist(), strict=True))

    return Rounds(
        population=population_digest(ids),
        strata=" ".join(map(str, stratum.tolist())),
        bands=band.tolist(),
        # A revised instrument gets a fresh draw, as the items that shaped it would flatter it.
        salt=int(answers_about(evidence, ids.tolist())[:8], 16),
        looks=(looks,),
        budget=budget,
        extends=base.name if base else None,
        at_random=strata_of(labelled & ~by_choice),
        by_choice=strata_of(by_choice),
        held_back=int(fitted_to.sum()),
    )


def _is_even(evidence: Evidence, reference: str, held: Ints, stratum: Ints) -> bool:
    """Return whether a reference labelled a random sample in which the items of a stratum had the same chance."""
    if evidence.sampling_flaw(reference) or evidence.imbalance(reference):
        return False
    weights = evidence.design(reference).weights
    return weights is None or len(set(zip(stratum, weights[held].round(9), strict=True))) == len(set(stratum))


def _with_budget(record: Rounds, budget: int | None) -> Rounds:
    """Return the record with another budget. Looks are added only once those that were planned are used up."""
    record = record.replace(budget=budget or record.budget)
    most = min(record.budget, record.available)
    if record.next_look or most <= record.spent:
        return record
    return record.replace(looks=(*record.looks, plan_looks(most, after=record.spent)))


def _with_a_round(run: Run, rebuilt: Rebuilt, record: Rounds) -> Rounds:
    evidence, stratum = rebuilt.evidence, record.stratum_of
    members, sizes = in_order_of_id(evidence), np.bincount(stratum)
    ids = evidence.items.ids[members]
    drawn = np.isin(members, evidence.items.positions(list(record.drawn(len(record.rounds)))))
    have = np.bincount(stratum[drawn], minlength=len(sizes))
    aims: list[Aim] = []
    if source := (REVIEWERS if record.rounds else record.at_random and record.extends):
        shown = list(rivals(evidence, rebuilt.checks))
        for each in open_questions(run):
            about = evidence.on(each.indicator)
            aims += Aiming(about, members, stratum, about.scores(source), shown).aims(each)
    wanted = top_up(sizes, have, aims, int(have.sum()) + record.next_look - record.spent)

    # Each stratum is shuffled once, after any items that had labels, and is labelled in that order.
    free = np.flatnonzero(~np.isin(members, evidence.items.positions(list(record.drawn(0)))))
    rng, clusters = np.random.default_rng([run.seed, record.salt]), evidence.items.clusters
    place = places_in_strata(stratum[free], rng, None if clusters is None else clusters[members[free]])
    is_last = np.isin(members[free], evidence.items.positions(held_back(run)))
    queue = free[np.lexsort((place, is_last, stratum[free]))]
    queue = queue[~drawn[queue]]
    turn = np.arange(len(queue)) - np.searchsorted(stratum[queue], stratum[queue])
    chosen = queue[turn < (wanted - have)[stratum[queue]]]
    chosen = np.random.default_rng([run.seed, record.salt, len(record.rounds)]).permutation(chosen)
    judged: list[Judged] = [*run.findings, *run.claims]
    settled = [each for each in judged if each.verdict in ("supports", "against")]
    new = Round(
        items=dict(zip(ids[chosen], stratum[chosen].tolist(), strict=True)),
        answers=answers_about(evidence, ids[chosen].tolist()),
        settled={name_of(each): each.verdict for each in settled if each.reference == REVIEWERS and record.rounds},
    )
    return record.replace(rounds=(*record.rounds, new))


def _handed_out(run: Run, record: Rounds, raters: Sequence[str]) -> Rounds:
    """Deal what is owed among some raters, unless the last round is with these very raters already."""
    *earlier, last = record.rounds
    returns, latest = _returns(run, record), last.handed[-1] if last.handed else ()
    # An item that had a label when the round was dealt is in no share, and may have lost that label since.
    is_dealt = {item for share in latest for item in share.items}.issuperset(returns.awaited)
    if is_dealt and {each.rater.casefold() for each in latest} == {name.casefold() for name in raters}:
        return record
    owed = [item for item in returns.owed(raters) if item not in last.items or item not in returns.seen_by]
    to_agree = any(part.name == "rater_agreement" and part.is_open for part in run.requirements)
    twice = ceil((_OVERLAP_TO_AGREE if to_agree else _OVERLAP) * len(owed)) if len(raters) > 1 else 0
    shares: dict[str, list[str]] = {name: [] for name in raters}
    turns = cycle(raters)
    # The items are in random order, so any of them are as good as others for a second rater.
    for number, item in enumerate(reversed(owed)):
        seen_by = returns.seen_by.get(item, set())
        for _ in range(2 if number < twice and not seen_by else 1):
            shares[next(name for name in turns if name.casefold() not in seen_by)].append(item)
    rng = np.random.default_rng([run.seed, record.salt, len(record.rounds), len(last.handed)])
    handed = [Share(rater=name, items=rng.permutation(np.array(ids, object)).tolist()) for name, ids in shares.items()]
    return record.replace(rounds=(*earlier, last.replace(handed=(*last.handed, handed))))
