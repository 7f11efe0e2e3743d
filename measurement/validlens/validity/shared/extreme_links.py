"""The missing values that would make two measurements go together most and least."""

import numpy as np

from validlens.instruments.scales import Categorical, Nominal
from validlens.stats.estimate import Bools, Floats
from validlens.stats.ranks import mass_below
from validlens.validity.core.answers import Scores


def extreme_links(a: Scores, b: Scores, members: Bools) -> list[tuple[Floats, Floats]]:
    """Return readings of two measurements whose links span those that the members' missing values could give.

    A link is weakened most by values at the wrong end of the scale. It is strengthened most by values at the right end,
    or by those that match the other measurement's rank, so both are tried in each direction.
    """
    if not (members & (a.missing | b.missing)).any():
        return []
    if isinstance(a.scale, Nominal) or isinstance(b.scale, Nominal):
        return [_categories(a, b, members, sign) for sign in (-1, 1)]
    rank_a, rank_b = centred_ranks(a, members), centred_ranks(b, members)
    readings = []
    for sign in (-1, 1):
        # Where both are missing, the first goes to its rarer end, where an item weighs most.
        for_a = np.where(b.known, sign * rank_b, _rarer_end(a, members))
        for_b = sign * np.where(a.known, rank_a, for_a)
        readings += [(a.filled(for_a > 0), b.filled(for_b > 0)), (_at(a, for_a, members), _at(b, for_b, members))]
    return readings


def centred_ranks(scores: Scores, members: Bools) -> Floats:
    """Return each member's rank from -½ to ½, and zero where there is no value."""
    ranks, used = np.zeros(len(members)), members & scores.known
    if used.any():
        ranks[used] = mass_below(scores.values[used], np.ones(used.sum())) / used.sum() - 0.5
    return ranks


def _rarer_end(scores: Scores, members: Bools) -> float:
    seen = scores.values[members & scores.known]
    return 0.5 if not len(seen) or seen.mean() < sum(scores.extremes) / 2 else -0.5


def _at(scores: Scores, ranks: Floats, members: Bools) -> Floats:
    """Return the values with each missing one at a centred rank among those seen."""
    seen = scores.values[members & scores.known]
    if not len(seen):
        return scores.filled(ranks > 0)
    places = np.rint((ranks + 0.5) * (len(seen) - 1)).astype(np.intp)
    return np.where(scores.missing, np.sort(seen)[places], scores.values)


def _categories(a: Scores, b: Scores, members: Bools, sign: int) -> tuple[Floats, Floats]:
    """Put each item that lacks a category in the cell that is furthest above its chance count, or furthest below."""
    options = [
        np.union1d(each.values[each.known], each.scale.codes if isinstance(each.scale, Categorical) else each.extremes)
        for each in (a, b)
    ]
    places = np.column_stack(
        [np.where(each.known, np.searchsorted(own, each.values), -1) for each, own in zip((a, b), options, strict=True)]
    )
    table = np.zeros((len(options[0]), len(options[1])))
    np.add.at(table, tuple(places[members & a.known & b.known].T), 1)
    gaps = np.flatnonzero(members & ~(a.known & b.known))
    # The search follows the order of the options, so nominal ones are put in one that owes nothing to their names.
    for side, each in enumerate((a, b)):
        if isinstance(each.scale, Nominal):
            cells, place = table.swapaxes(0, side), places[:, side]
            order = np.lexsort([(cells**2).sum(axis=1), np.bincount(place[members & each.known], minlength=len(cells))])
            table, options[side] = table.take(order, axis=side), options[side][order]
            places[:, side] = np.where(place < 0, -1, np.argsort(order)[place])
    for item in gaps[np.lexsort(-places[gaps].T)]:
        row, column = places[item]
        excess = sign * (table + 0.5) / np.outer(table.sum(axis=1) + 1, table.sum(axis=0) + 1)
        if row >= 0:
            column = excess[row].argmax()
        elif column >= 0:
            row = excess[:, column].argmax()
        else:
            row, column = np.unravel_index(excess.argmax(), excess.shape)
        places[item] = row, column
        table[row, column] += 1
    return options[0][places[:, 0]], options[1][places[:, 1]]
