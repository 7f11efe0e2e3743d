"""Whether the instrument still answers a fixed set of old items as it did.

The set is drawn without regard to the answers. So if nothing has changed, an item's old and new answers could as well
have come in the other order, however noisy the instrument is, and both tests here are exact.
"""

from collections.abc import Iterator
from math import ceil
from typing import Any

import numpy as np
import pandas as pd

from validlens.instruments.scales import Categorical, Nominal, Scale
from validlens.stats.estimate import Bools, Floats
from validlens.stats.monitoring import most_in_excess, sign_test, spent
from validlens.study.periods.record import FixedSet, Series
from validlens.tables.parts import contents_of
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.finding import Finding
from validlens.wording import how_many, sentence

SAME_JUDGE = "changed_answers"

_FEWEST, _MOST, _TELLING = 200, 1000, 100
"""The set has enough items that shuffling their answers would change 100 of them, within these limits."""
_MOST_LASTING, _MOST_CHANGED = 0.15, 0.5
"""The most answers that may change for good, and at all, as shares of those that shuffling would change."""
_SAME_SCORE = 0.05
"""Two scores are the same answer if they are no more than this share of their range apart."""


def draw_fixed_set(evidence: Evidence, *, distinct: bool) -> FixedSet:
    """Return a random sample of the items that the instrument answered: more of them where one answer is rare.

    With `distinct`, no two hold the same, as a model would be asked only once about both.
    """
    scores = evidence.scores()
    answered = np.flatnonzero(evidence.population & scores.known)
    drawn = np.random.default_rng([evidence.seed, len(answered)]).permutation(answered)[:_MOST]
    if distinct:
        drawn = drawn[~pd.Index([repr(contents_of(item)) for item in evidence.items.select(drawn)]).duplicated()]
    by_chance = _by_chance(scores.values[drawn], scores.scale)
    drawn = np.sort(drawn[: max(ceil(_TELLING / max(by_chance, 1 / _MOST)), _FEWEST)])
    frame = evidence.items.select(drawn).frame
    cells = {str(name): column.where(column.notna(), None).tolist() for name, column in frame.items()}
    return FixedSet(cells=cells, answers=scores.values[drawn].tolist())


def differ(old: Floats, new: Floats, scale: Scale) -> Bools:
    """Return which answers differ. One that is missing on either side does not."""
    return np.asarray(_distance(old, new, scale) > _tolerance(np.concatenate([old, new]), scale))


def examine_judge(evidence: Evidence, record: Series) -> Finding:
    """Return whether the instrument's answers about the fixed set changed by more than its own noise explains."""
    fixed, judge, noun, scale = record.fixed_set, evidence.label(), evidence.noun, evidence.scores().scale
    fields: dict[str, Any] = {
        "statistic": SAME_JUDGE,
        "question": f"Does {judge} still answer old {noun} as it did?",
        "instrument": evidence.instrument,
    }
    if not fixed.answers:
        return Finding.unexamined(f"{judge} gave no answer in the first period", **fields)
    if not fixed.again:
        return Finding(
            verdict="not_examined",
            summary=f"{sentence(judge)} was not asked again.",
            **fields,
        )
    old, new, *others = (np.array(each, dtype=float) for each in (fixed.answers, *fixed.again))
    changed, missing = differ(old, new, scale), int(np.isnan(new).sum())
    count, asked = int(changed.sum()), len(old) - missing
    source = "In the fresh answers supplied for" if record.is_column else "Asked afresh about"
    summary = f"{source} {asked:,} old {noun}, it changed {how_many(count)}."
    kept = back = 0
    if others and count:
        nearer = _distance(old, others[0], scale) - _distance(new, others[0], scale)
        kept, back = int((changed & (nearer > 0)).sum()), int((changed & (nearer < 0)).sum())
        summary += f" Asked once more, it kept {kept:,} of those and went back on {back:,}."
    fields |= {"unit": "share", "value": count / asked if asked else None, "n": asked, "n_missing": missing}
    fields["method"] = "exact sign tests"
    directions = list(_directions(old[changed], new[changed], scale))
    one_way = min((sign_test(*each) for each in directions), default=1.0) * max(len(directions), 1)
    if 2 * min(one_way, sign_test(kept, back)) <= spent("judge", record.number):
        return Finding(verdict="against", summary=f"{summary} Its own noise cannot explain that.", **fields)
    by_chance = _by_chance(old, scale) * len(old)
    # A change that was not asked about again, and an answer that is missing, may each be a change for good.
    lasting = most_in_excess(count - back + missing, back)
    if lasting <= _MOST_LASTING * by_chance and count + missing <= _MOST_CHANGED * by_chance:
        return Finding(verdict="supports", summary=summary, **fields)
    gaps = f" It gave no answer about {missing:,} more." if missing else ""
    return Finding(
        verdict="inconclusive",
        summary=f"{summary}{gaps} That neither shows a change nor rules one out.",
        **fields,
    )


def _distance(one: Floats, other: Floats, scale: Scale) -> Floats:
    apart = np.abs(one - other)
    return np.asarray(np.sign(apart) if isinstance(scale, Nominal) else apart)


def _tolerance(values: Floats, scale: Scale) -> float:
    known = values[~np.isnan(values)]
    return 0.0 if isinstance(scale, Categorical) or not len(known) else _SAME_SCORE * float(np.ptp(known))


def _by_chance(values: Floats, scale: Scale) -> float:
    """Return the share of answers that would differ if they were shuffled among the items."""
    if not len(values):
        return 0.0
    return float((_distance(values[:, None], values[None, :], scale) > _tolerance(values, scale)).mean())


def _directions(old: Floats, new: Floats, scale: Scale) -> Iterator[tuple[int, int]]:
    """Yield, for each way in which answers can move, how many moved that way and how many the other."""
    if isinstance(scale, Nominal):
        moves = [(int((new == code).sum()), int((old == code).sum())) for code in scale.codes]
    else:
        moves = [(int((new > old).sum()), int((new < old).sum()))]
    for one, other in moves:
        yield from ((one, other), (other, one))
