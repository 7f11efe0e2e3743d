"""Agreement on one scale: between two instruments, and among any number of raters.

Each coefficient is one minus observed disagreement over the disagreement expected by chance. The second is an
average over all pairs of ratings. In resampling it is replaced by its first-order (Hajek) projection, the mean
distance from each rating to all the others, which turns every coefficient into a function of three or four sums.
"""

from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from validlens.errors import ArrayError, listing
from validlens.stats.arrays import CODES, NUMBERS, check_design, checked
from validlens.stats.estimate import SIMPLE, Design, Estimate, Floats, Ints
from validlens.stats.intervals import CORRELATION, NO_ITEMS, Span, cluster_totals, intraclass, is_constant, weights_of
from validlens.stats.labelled import Labelled
from validlens.stats.ranks import mass_below
from validlens.stats.resampling import coefficient_from_sums, from_dirichlet
from validlens.stats.table_agreement import ONE_CLASS, table_kappa

Level = Literal["nominal", "ordinal", "interval", "ratio"]

NO_PAIRS = "no item has two ratings"
RATIO_GRID = 1500
"""Beyond this many distinct ratio values, chance disagreement is interpolated on a logarithmic grid."""


@checked(a=CODES, b=CODES)
def confusion(a: ArrayLike, b: ArrayLike, categories: int, weights: Floats | None = None) -> Floats:
    """Return the table of counts, or of weights, with `a` in rows and `b` in columns."""
    check_design(Design(weights=weights), np.size(a), weighed=False if weights is None else np.asarray(weights) != 0)
    cells = np.asarray(a, dtype=np.intp) * categories + np.asarray(b, dtype=np.intp)
    return np.bincount(cells, weights, categories**2).reshape(categories, categories).astype(float)


@checked(a=CODES, b=CODES)
def cohen_kappa(
    a: ArrayLike,
    b: ArrayLike,
    design: Design = SIMPLE,
    *,
    weighting: Literal["linear", "quadratic"] | None = None,
    categories: int | None = None,
) -> Estimate:
    """Return Cohen's (1960, 1968) kappa between two sets of category positions.

    Args:
        a: Positions from zero.
        b: Positions on the same scale.
        design: How the items were sampled.
        weighting: How a disagreement grows with the distance between ordered categories.
        categories: The number of categories on the scale. By default, as many as the positions need.

    Example:
        These raters agree on 3 items in 4, where chance would give 2:

        >>> from validlens import stats
        >>> stats.cohen_kappa([1, 1, 0, 0], [1, 0, 0, 0]).value
        0.5
    """
    if weighting not in (None, "linear", "quadratic"):
        raise ArrayError(f"weighting must be None, 'linear' or 'quadratic', not {weighting!r}.")
    a, b = np.asarray(a, dtype=np.intp), np.asarray(b, dtype=np.intp)
    n = len(a)
    if n == 0:
        return Estimate.because(NO_ITEMS, n=0)
    size = categories or int(max(a.max(), b.max())) + 1
    sample, _ = Labelled.of_pairs(a.astype(float), b.astype(float), design)
    ours, theirs = (np.eye(size)[side.astype(np.intp)] for side in (sample.judge, sample.labels))
    return table_kappa(sample, ours, theirs, weighting, yes_or_no=size == 2)


@checked(a=NUMBERS, b=NUMBERS)
def concordance(a: ArrayLike, b: ArrayLike, design: Design = SIMPLE) -> Estimate:
    """Return Lin's (1989) concordance correlation, which falls with bias as well as with noise."""
    both = np.array([a, b], dtype=float)
    n = both.shape[1]
    if n == 0 or is_constant(both):
        return Estimate.because(ONE_CLASS if n else NO_ITEMS, n=n)
    x, y = (both - both.mean()) / both.std()

    def statistic(count: Floats, sum_x: Floats, sum_y: Floats, squares: Floats, gaps: Floats) -> Floats:
        return 1 - gaps / _positive(squares - 2 * sum_x * sum_y / count)

    columns = [np.ones(n), x, y, x * x + y * y, (x - y) ** 2]
    return coefficient_from_sums(columns, statistic, design, bounds=CORRELATION, reach=_reach(both.ravel()))


@checked(units=CODES, values=NUMBERS)
def krippendorff_alpha(
    units: ArrayLike, values: ArrayLike, design: Design = SIMPLE, *, level: Level = "nominal"
) -> Estimate:
    """Return Krippendorff's alpha, for any number of raters and any pattern of missing ratings.

    Args:
        units: The code of each rating's unit. Units with one rating are left out.
        values: Each rating. Nominal and ordinal ratings are category positions.
        design: One entry for each unit code.
        level: The level of measurement, which sets the distance between two values.
    """
    if level not in get_args(Level):
        raise ArrayError(f"level must be one of {listing(get_args(Level))}, not {level!r}.")
    return _among_raters(_Ratings(units, values, design), level, per_unit=False)


@checked(units=CODES, values=NUMBERS)
def fleiss_kappa(units: ArrayLike, values: ArrayLike, design: Design = SIMPLE) -> Estimate:
    """Return Fleiss's (1971) kappa. Each unit with two or more ratings counts equally, however many it has."""
    return _among_raters(_Ratings(units, values, design), "nominal", per_unit=True)


@checked(units=CODES, raters=CODES, values=NUMBERS)
def icc(units: ArrayLike, raters: ArrayLike, values: ArrayLike, design: Design = SIMPLE) -> Estimate:
    """Return the absolute-agreement intraclass correlation of a single rating, ICC(2,1) of Shrout and Fleiss (1979).

    It compares squared differences between two raters on one unit with those between two raters on two units.
    That is the analysis-of-variance estimate for a full table, and extends it to missing ratings. The interval
    allows for the sampling of units, not of raters.
    """
    units, raters = np.asarray(units, dtype=np.intp), np.asarray(raters, dtype=np.intp)
    width = int(raters.max(initial=0)) + 1
    cells, cell_of = np.unique(units * width + raters, return_inverse=True)
    # A rater's repeats are averaged, so that each pair within a unit is a pair of raters.
    averages = np.bincount(cell_of, np.asarray(values, dtype=float)) / np.bincount(cell_of)
    ratings = _Ratings(cells // width, averages, design)
    if reason := ratings.defect:
        return Estimate.because(reason, n=ratings.n)
    if ratings.n < 2:
        return Estimate.because("only one item has two ratings", n=1)
    y = (ratings.values - ratings.values.mean()) / ratings.values.std()
    weights = ratings.weights
    gaps, pairs = np.zeros(len(y)), weights.copy()
    for sign, group in ((1, np.zeros(len(y), np.intp)), (-1, ratings.units), (-1, (cells % width)[ratings.kept])):
        count, total, squares = (np.bincount(group, weights * y**power)[group] for power in range(3))
        gaps += sign * (count * y * y - 2 * total * y + squares)
        pairs += sign * count
    chance = float(weights @ gaps / (weights @ pairs))
    if chance < 1e-12:
        return Estimate.because("different raters gave different items the same rating", n=ratings.n)
    return coefficient_from_sums(
        [ratings.sizes, _squared_within(ratings, y), ratings.total(gaps), ratings.total(pairs)],
        lambda count, within, between, partners: 1 - within / count / _positive(2 * between / partners - chance),
        ratings.design,
        bounds=_AT_MOST_ONE,
        reach=_reach(ratings.values),
    )


_AT_MOST_ONE: Span = (-np.inf, 1.0)


class _Ratings:
    """The ratings of units that have at least two, with the units numbered afresh."""

    def __init__(self, units: ArrayLike, values: ArrayLike, design: Design) -> None:
        units = np.asarray(units, dtype=np.intp)
        sizes = np.bincount(units)
        paired = np.flatnonzero(sizes >= 2)
        self.kept = sizes[units] >= 2
        self.units: Ints = (np.cumsum(sizes >= 2) - 1)[units[self.kept]]
        self.values: Floats = np.asarray(values, dtype=float)[self.kept]
        self.sizes: Floats = sizes[paired].astype(float)
        self.design, self.n = design.subset(paired), len(paired)
        self.defect = NO_PAIRS if self.n == 0 else ONE_CLASS if is_constant(self.values) else None

    @property
    def weights(self) -> Floats:
        """Each rating's design weight."""
        return weights_of(self.design, self.n)[self.units]

    @property
    def design_effect(self) -> float:
        """How many units one unseen disagreement may be, if disagreements cluster as the ratings do."""
        alike = intraclass(self.total(self.values) / self.sizes, self.design) or 0.0
        sizes = cluster_totals(np.ones(self.n), self.design)
        return 1 + alike * (float(sizes @ sizes) / self.n - 1)

    def total(self, values: Floats) -> Floats:
        return np.bincount(self.units, values, self.n).astype(float, copy=False)


def _among_raters(ratings: _Ratings, level: Level, *, per_unit: bool) -> Estimate:
    if ratings.defect:
        return Estimate.because(ratings.defect, n=ratings.n)
    if level == "ratio" and ratings.values.min() < 0:
        return Estimate.because("a ratio scale has no negative values", n=ratings.n)
    share = 1 / ratings.sizes if per_unit else np.ones(ratings.n)
    distinct, codes = np.unique(ratings.values, return_inverse=True)
    mass = np.bincount(codes, ratings.weights * share[ratings.units]).astype(float, copy=False)
    mass /= mass.sum()
    if level == "nominal" or len(distinct) == 2:
        within, to_all = _nominal_within(ratings, codes, len(distinct)), 1 - mass
    elif level == "ratio":
        within, to_all = _ratio_within(ratings), _ratio_to_all(distinct, mass)
    else:
        points = mass_below(distinct, mass) if level == "ordinal" else distinct
        points = (points - mass @ points) / np.ptp(points)
        within, to_all = _squared_within(ratings, points[codes]), points**2 + mass @ points**2
    chance = float(mass @ to_all)
    small_sample = 1.0 if per_unit else 1 - 1 / len(codes)
    if len(distinct) == 2:
        pair = (0.5 if per_unit else 1.0) * ratings.design_effect
        return from_dirichlet(
            [ratings.sizes * share, within * share, ratings.total(codes.astype(float)) * share],
            lambda count, observed, ones: 1 - small_sample * observed / (2 * ones * (1 - ones / count)),
            ratings.design,
            prior=pair * np.array([[2.0, 0, 0], [2, 2, 1], [2, 2, 1], [2, 0, 2]]),
            bounds=CORRELATION,
        )
    return coefficient_from_sums(
        [ratings.sizes * share, within * share, ratings.total(to_all[codes]) * share],
        lambda count, observed, projected: 1 - small_sample * observed / _positive(2 * projected - chance * count),
        ratings.design,
        bounds=CORRELATION,
        reach=1 / float(1 - mass @ mass),
    )


# Each `_within` sums the distances over a unit's ordered pairs of ratings, and divides by its ratings less one.


def _nominal_within(ratings: _Ratings, codes: Ints, categories: int) -> Floats:
    cells, counts = np.unique(ratings.units * categories + codes, return_counts=True)
    matches = np.bincount(cells // categories, counts.astype(float) ** 2, ratings.n)
    return (ratings.sizes**2 - matches) / (ratings.sizes - 1)


def _squared_within(ratings: _Ratings, points: Floats) -> Floats:
    deviations = points - (ratings.total(points) / ratings.sizes)[ratings.units]
    return 2 * ratings.sizes * ratings.total(deviations**2) / (ratings.sizes - 1)


def _ratio_within(ratings: _Ratings) -> Floats:
    order = np.argsort(ratings.units, kind="stable")
    units, values = ratings.units[order], ratings.values[order]
    total, left = np.zeros(ratings.n), np.arange(len(units))
    for lag in range(1, int(ratings.sizes.max())):
        left = left[left + lag < len(units)]
        left = left[units[left + lag] == units[left]]
        total += np.bincount(units[left], _ratio_distance(values[left], values[left + lag]), ratings.n)
    return 2 * total / (ratings.sizes - 1)


def _ratio_to_all(distinct: Floats, mass: Floats) -> Floats:
    if len(distinct) <= RATIO_GRID:
        return _ratio_distance(distinct[:, None], distinct) @ mass
    grid = np.concatenate([[0], np.geomspace(distinct[distinct > 0][0], distinct[-1], RATIO_GRID - 1)])
    position = np.interp(distinct, grid, np.arange(RATIO_GRID))
    below = np.minimum(position.astype(np.intp), RATIO_GRID - 2)
    above = mass * (position - below)
    on_grid = np.bincount(below, mass - above, RATIO_GRID) + np.bincount(below + 1, above, RATIO_GRID)
    return np.asarray(np.interp(distinct, grid, _ratio_distance(grid[:, None], grid) @ on_grid))


def _ratio_distance(a: Floats, b: Floats) -> Floats:
    total = a + b
    return ((a - b) / np.where(total > 0, total, 1)) ** 2


def _positive(chance: Floats) -> Floats:
    """Mark as undefined the resamples in which no disagreement is expected."""
    return np.where(chance > 1e-12, chance, np.nan)


def _reach(values: Floats) -> float:
    """Return one over the chance that two values differ: how far a coefficient falls if every unit disagrees."""
    shares = np.unique(values, return_counts=True)[1] / len(values)
    return 1 / float(1 - shares @ shares)
