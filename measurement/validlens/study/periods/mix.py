"""Whether a period's items are like those on which the instrument was validated."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from math import sqrt
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from validlens.stats.estimate import Ints
from validlens.stats.monitoring import shares_differ, spent
from validlens.study.periods.record import Counts, Series
from validlens.tables.cells import fold_name
from validlens.tables.items import ItemTable
from validlens.tables.pairs import system_and_group_columns
from validlens.tables.part_cells import PAIR_SYSTEMS, PART
from validlens.tables.parts import parts_of
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.finding import Exhibit, Finding
from validlens.wording import figure, in_100, quoted, sentence, series

MIX = "mix_shift"

_MOST_ITEMS, _MOST_WORDS, _MOST_READ, _MOST_SHOWN = 10_000, 2_000, 4_000, 10
_LEAST_SHIFT = 0.02
"""A share must move by this much to raise an alarm. Among enough items, any two periods differ a little."""
_COARSEST = 0.25
"""Where a shift of this size could pass unseen, there are too few items to call two periods alike."""
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\d_]{2,30}")
"""A run of letters, or one character of the scripts that put no spaces between words."""


class _Shift(NamedTuple):
    of: Counts
    value: str
    before: float
    now: float

    @property
    def size(self) -> float:
        return abs(self.now - self.before)

    @property
    def is_private(self) -> bool:
        """Whether its value is one of the items' words, or a group that this run does not have and so cannot mask."""
        return self.of.aspect == "words" or (self.of.aspect == "column" and not self.now)


def mix_of(evidence: Evidence) -> tuple[Counts, ...]:
    """Count what a period's items are like, in a random sample that has at most one item from any cluster."""
    sample, items = _independent_sample(evidence), evidence.items
    n, found = len(sample), []
    for column in system_and_group_columns(items):
        counts = {fold_name(group): int(members[sample].sum()) for group, members in items.groups(column).items()}
        found.append(Counts(aspect="column", column=column, n=n, counts=counts))
    texts = Counter(_texts(items.select(sample)))
    if any(texts):
        lengths, words = Counter[str](), Counter[str]()
        for text, count in texts.items():
            lengths[_length(text)] += count
            words.update([*set(_WORD.findall(text[:_MOST_READ].casefold()))] * count)
        found.append(Counts(aspect="length", n=n, counts=lengths))
        found.append(Counts(aspect="words", n=n, counts=dict(sorted(words.items(), key=lambda at: (-at[1], at[0])))))
    failures = int(evidence.scores().missing[sample].sum())
    return (*found, Counts(aspect="failures", n=n, counts={"no answer": failures}))


def abridged(mix: Sequence[Counts]) -> tuple[Counts, ...]:
    """Return a mix with only its commonest words, for a series to keep."""

    def commonest(words: Counts) -> Counts:
        listed = list(words.counts.items())
        return words.replace(counts=dict(listed[:_MOST_WORDS]), floor=listed[_MOST_WORDS][1])

    return tuple(commonest(at) if at.aspect == "words" and len(at.counts) > _MOST_WORDS else at for at in mix)


def examine_mix(evidence: Evidence, record: Series) -> Finding:
    """Return whether any group, length, word or failure is more or less common than when the series began."""
    earlier = {_key(each): each for each in record.mix}
    pairs = [(earlier[_key(each)], each) for each in mix_of(evidence) if _key(each) in earlier]
    error, noun = spent("mix", record.number) / len(pairs), evidence.noun
    found = (_as_spelled(each, evidence.items) for pair in pairs for each in _shifts(*pair, error))
    shifts = sorted(found, key=lambda each: -each.size)
    before, now = pairs[0]
    fields: dict[str, Any] = {
        "statistic": MIX,
        "question": f"Are the {noun} like those of the first period?",
        "instrument": evidence.instrument,
        "n": now.n,
    }
    if shifts:
        aspects = series(dict.fromkeys(_aspect(each.of) for each in shifts))
        most = next((each for each in shifts if not each.is_private), shifts[0])
        return Finding(
            verdict="against",
            summary=f"They differ in {aspects}. {sentence(_subject(most, noun))} went from {in_100(most.before)} to "
            f"{figure(most.now, 'share')}.",
            unit="gap",
            value=shifts[0].size,
            method="Fisher's exact test of each share, Bonferroni",
            exhibits=tuple(_exhibits(shifts)),
            **fields,
        )
    compared = [_aspect(each) for _, each in pairs if each.aspect != "failures"]
    if not compared:
        return Finding.unexamined(f"the {noun} have no text, group or system to compare them by", **fields)
    unseen = max(float(-special.ndtri(error / 2)) * sqrt(0.25 / before.n + 0.25 / now.n), _LEAST_SHIFT)
    if unseen > _COARSEST:
        summary = f"No difference shows, but {min(before.n, now.n):,} independent {noun} are too few to tell."
        return Finding(verdict="inconclusive", summary=summary, **fields)
    return Finding(
        verdict="supports",
        summary=f"No difference shows in {series(compared, 'or')}.",
        caveats=(f"A shift of about {figure(unseen, 'gap')} in a large share could pass unseen.",),
        **fields,
    )


def _independent_sample(evidence: Evidence) -> Ints:
    members = np.flatnonzero(evidence.population)
    members = np.random.default_rng(evidence.seed).permutation(members)
    if (clusters := evidence.items.clusters) is not None:
        members = members[np.sort(np.unique(clusters[members], return_index=True)[1])]
    return members[:_MOST_ITEMS]


def _texts(items: ItemTable) -> list[str]:
    """Return all that each item says, with what is judged first."""
    if any(items.cells("@conversation")) or any(name.startswith(PART) for name in items.frame.columns):
        return [" ".join(part.text for part in reversed(parts_of(item)) if part.text) for item in items]
    return [" ".join(filter(None, both)) for both in zip(items.texts, items.cells("@prompt"), strict=True)]


def _length(text: str) -> str:
    """Return a text's band of length. The bands double, and are the same for any items."""
    power = len(text).bit_length()
    return f"{2**power // 2:,} to {2**power - 1:,} characters"


def _key(counts: Counts) -> tuple[str, str]:
    return counts.aspect, fold_name(counts.column or "")


def _shifts(earlier: Counts, present: Counts, error: float) -> Iterator[_Shift]:
    values = list(earlier.counts | present.counts)
    now = np.array([present.counts.get(value, 0) for value in values], dtype=np.intp)
    before = np.array([earlier.counts.get(value, -1) for value in values], dtype=np.intp)
    # A value that was too rare to be listed is given the count that would make its shift the smallest.
    before = np.where(before < 0, np.minimum(earlier.floor, now * earlier.n // present.n), before)
    large = np.flatnonzero(np.abs(now / present.n - before / earlier.n) >= _LEAST_SHIFT)
    if not len(large):
        return
    for at in large[shares_differ(before[large], earlier.n, now[large], present.n, error / len(values))]:
        yield _Shift(present, values[at], before[at] / earlier.n, now[at] / present.n)


def _as_spelled(shift: _Shift, items: ItemTable) -> _Shift:
    """Return a shift with its group named as the items name it. Periods are matched by the folded names."""
    groups = items.groups(shift.of.column) if shift.of.column else ()
    return shift._replace(value=next((name for name in groups if fold_name(name) == shift.value), shift.value))


def _aspect(counts: Counts) -> str:
    if counts.aspect == "column":
        return "their systems" if counts.column == PAIR_SYSTEMS else quoted(counts.column or "")
    return {"length": "length", "words": "vocabulary", "failures": "how many got no answer"}[counts.aspect]


def _subject(shift: _Shift, noun: str) -> str:
    if shift.of.aspect == "column":
        return "the share of one group" if shift.is_private else f"the share of {quoted(shift.value)}"
    if shift.of.aspect == "words":
        return f"the share of {noun} with one word"
    return f"the share with {shift.value}"


def _exhibits(shifts: Sequence[_Shift]) -> Iterator[Exhibit]:
    for title, private in (("Shares that moved", False), ("Words that moved, and groups that are gone", True)):
        rows = [
            (f"{sentence(_aspect(each.of))}: {each.value}", in_100(each.before), in_100(each.now))
            for each in shifts
            if each.is_private == private
        ]
        if rows:
            columns = ("What", "In 100 at first", "In 100 now")
            yield Exhibit(title=title, columns=columns, rows=rows[:_MOST_SHOWN], private=private)
