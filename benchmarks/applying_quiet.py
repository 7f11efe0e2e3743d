"""Twelve periods with nothing changed, for `applying.py`, fast enough to count a rate of a few in a hundred.

Each series has a first period of its own. The answers and labels go as arrays to `changes_since`, `examine_mix` and
`examine_judge`, which decide every alarm of `apply`. No run is built or saved.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

import validlens as vl
from validlens.applying.application import Application
from validlens.stats.sequential import Aim, deviation, plan_looks, top_up
from validlens.study.periods.changes import changes_since, levels_of
from validlens.study.periods.mix import examine_mix, mix_of
from validlens.study.periods.same_judge import differ, draw_fixed_set, examine_judge
from validlens.study.saved.rebuild import evidence_of
from validlens.tables.items import ItemTable
from validlens.validity.core.answers import Scores
from validlens.validity.core.evidence import Evidence

PERIODS, LABELLED = 12, 2


@dataclass(frozen=True, kw_only=True, eq=False)
class Arrays(Evidence):
    """Evidence whose answers are given, by instrument, in place of being read from observations."""

    given: dict

    def scores(self, name=None, indicator=None):
        values = self.given[name or self.instrument]
        return Scores(vl.Binary(), values, ~np.isnan(values))

    def _given(self, name):
        return self.scores(name).asked


class Table(ItemTable):
    """Items whose one column of groups is split once, however many looks read it."""

    @cached_property
    def systems(self):
        return {name: self.cells("system") == name for name in "ab"}

    def groups(self, name):
        return self.systems


class QuietWorld:
    """Simulates series like that of one validated run.

    Args:
        first: The run, which lends its declarations and the layout of its items.
        period: Returns a period's items, and their true labels.
        answers: Returns the judge's answers about some items.
    """

    def __init__(self, first, period, answers):
        self.base, self.period, self.answers = evidence_of(first), period, answers
        self.series = Application.of(first, period()[0]).series
        self.columns = {name: cells.to_numpy() for name, cells in first.items.frame.items()}
        self.is_labelled = self.base.scores("people").asked

    def evidence(self):
        """Return a fresh period with the judge's answers, and its true labels."""
        (frame, truth), base = self.period(), self.base
        columns = self.columns | {name: cells.to_numpy() for name, cells in frame.items()}
        frame = pd.DataFrame(
            np.column_stack([*(columns | {"@text": columns["text"]}).values()]), None, [*columns], object
        )
        items = Table(frame, system_column="system")
        declared = {name: getattr(base, name) for name in ("plan", "context", "observations", "instrument")}
        given = {"judge": self.answers(items).astype(float)}
        return Arrays(**declared, items=items, profiles={"judge": base.profile()}, given=given), truth

    def begun(self):
        """Return a series from a fresh first period."""
        first, truth = self.evidence()
        first = with_labels(first, self.base.profile("people"), np.where(self.is_labelled, truth, np.nan))
        fixed = draw_fixed_set(first, distinct=False)
        return self.series.model_copy(update={"levels": levels_of(first, 0), "mix": mix_of(first), "fixed_set": fixed})

    def raised(self, rng):
        """Return the alarms of one series."""
        series, labelled, alarms = self.begun(), rng.choice(PERIODS, LABELLED, replace=False), set()
        old, then = ItemTable(pd.DataFrame(series.fixed_set.cells, dtype=object)), np.array(series.fixed_set.answers)
        for number in range(PERIODS):
            evidence, truth = self.evidence()
            once, twice = self.answers(old).astype(float), self.answers(old)
            again = once, np.where(differ(then, once, vl.Binary()), twice, np.nan)
            fixed = series.fixed_set.model_copy(update={"again": again})
            now = series.model_copy(update={"fixed_set": fixed, "earlier": series.earlier * (number + 1)})
            for alarm, examine in {"mix": examine_mix, "judge": examine_judge}.items():
                if examine(evidence, now).verdict == "against":
                    alarms.add(alarm)
            looks = rounds(evidence, self.base.profile("people"), truth, rng) if number in labelled else [evidence]
            for look in looks:
                changes = changes_since(look, now)
                assert sum(each.low is not None for each in changes) == 3 * len(look.given)
                alarms |= {each.kind for each in changes if each.has_moved}
        return alarms


def with_labels(evidence, people, labels):
    profiles, given = evidence.profiles | {"people": people}, evidence.given | {"people": labels}
    return replace(evidence, profiles=profiles, given=given, _memo={})


def rounds(evidence, people, truth, rng):
    """Yield the evidence at every planned look, with labels aimed at the rate in strata of answer and system."""
    ids, looks = evidence.items.ids, plan_looks(len(truth))
    stratum = (2 * evidence.given["judge"] + (evidence.items.cells("system") == "a")).astype(int)
    queues = [rng.permutation(np.flatnonzero(stratum == each)) for each in range(4)]
    sizes, have, aims = np.bincount(stratum), np.zeros(4, dtype=int), []
    for look in looks:
        have = top_up(sizes, have, aims, look)
        drawn = np.concatenate([queue[:count] for queue, count in zip(queues, have, strict=True)])
        labels = np.full(len(ids), np.nan)
        labels[drawn] = truth[drawn]
        found = np.bincount(stratum[drawn], truth[drawn])
        aims = [Aim(sizes / sizes.sum() * deviation(have, found, found))]
        sample = vl.Sample(
            probabilities=dict(zip(ids[drawn], (have / sizes)[stratum[drawn]].tolist(), strict=True)),
            planned=(looks,),
        )
        yield with_labels(evidence, people.replace(provenance=people.provenance.replace(sample=sample)), labels)
