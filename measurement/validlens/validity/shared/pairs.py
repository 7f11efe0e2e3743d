"""Answers about pairs, read from one side's point of view."""

import numpy as np

from validlens.errors import InputError
from validlens.stats.estimate import Bools
from validlens.tables.items import ItemTable
from validlens.tables.pairs import is_paired, wrote_b
from validlens.validity.core.answers import Scores
from validlens.validity.core.check import Check


def for_side(scores: Scores, is_b: Bools) -> Scores:
    """Return each pair's result for one side: reply B where `is_b`, and reply A elsewhere. A win is 1."""
    return Scores(scores.scale, np.where(is_b, 1 - scores.values, scores.values), scores.asked)


def for_system(scores: Scores, items: ItemTable, system: str) -> Scores:
    """Return each pair's result for a system. It means nothing for the pairs that the system is not in."""
    return for_side(scores, wrote_b(items, system))


def require_pairs(check: Check, items: ItemTable) -> None:
    """Refuse a check of pairs in a study of anything else."""
    if not is_paired(items):
        raise InputError(f"{check.type_name()} is for pairs of replies. Name their columns with Items(pair=).")
