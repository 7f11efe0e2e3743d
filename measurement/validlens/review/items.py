"""Chooses the items that reviewers rate and spot-check."""

import hashlib
from itertools import zip_longest

import numpy as np

from validlens.instruments.scales import Categorical
from validlens.stats.estimate import Ints
from validlens.study.run import Run
from validlens.study.saved.rebuild import evidence_of
from validlens.tables.items import Item


def to_rate(run: Run, count: int, spot_checks: int) -> list[Item]:
    """Return a simple random sample of the population, in random order.

    It depends on the seed and the ids alone, so it tells nothing of any answer and is the same after a revision. Up to
    a third of a small population is left for spot checks, which show answers and so must use other items.
    """
    population = np.flatnonzero(run.items.having("population"))
    size = min(count, len(population) - min(spot_checks, len(population) // 3))
    return list(run.items.select(_shuffled(run, population, "rate")[:size]))


def to_spot_check(run: Run, count: int, rated: list[Item]) -> list[tuple[Item, str]]:
    """Return items, in random order, each with the instrument's answer. The answers are as evenly mixed as can be.

    A new definition or instrument gets a new draw, since items that shaped a revision would flatter it.
    """
    evidence = evidence_of(run)
    scores, salt = evidence.scores(), run.fingerprints["concept"] + run.fingerprints["instrument"]
    eligible = evidence.population & scores.known
    drawn = run.rounds.drawn(len(run.rounds.rounds)) if run.rounds else {}
    blind = run.items.positions([*(item.id for item in rated), *drawn])
    eligible[blind[blind >= 0]] = False
    order = _shuffled(run, np.flatnonzero(eligible), salt)
    codes = scores.scale.codes if isinstance(scores.scale, Categorical) else np.empty(0)
    strata = [order[scores.values[order] == code][:count] for code in codes] or [order[:count]]
    dealt = [position for turn in zip_longest(*strata) for position in turn if position is not None]
    chosen = _shuffled(run, np.array(dealt[:count], dtype=np.intp), "mixed")
    answers = map(scores.scale.label, scores.values[chosen].tolist())
    return list(zip(run.items.select(chosen), answers, strict=True))


def _shuffled(run: Run, positions: Ints, salt: str) -> Ints:
    """Order items by a digest of their ids, which no change of library or of row order can alter."""
    ranks = [hashlib.sha256(f"{run.seed}/{salt}/{id_}".encode()).digest() for id_ in run.items.ids[positions]]
    return positions[sorted(range(len(ranks)), key=ranks.__getitem__)]
