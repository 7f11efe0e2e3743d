"""Twelve periods with nothing changed, for `applying.py`, fast enough to count a rate of a few in a hundred.

The first period is a whole study, and `apply` begins the series from it. Each later period's answers and labels go as
arrays to `changes_since`, `examine_mix` and `examine_judge`, which decide every alarm. No run is built or saved.
"""

from dataclasses import dataclass, replace

import numpy as np

import validlens as vl
from validlens.applying.application import Application
from validlens.stats.sequential import Aim, deviation, plan_looks, top_up
from validlens.study.periods.changes import changes_since
from validlens.study.periods.mix import examine_mix
from validlens.study.periods.same_judge import differ, examine_judge
from validlens.study.saved.rebuild import evidence_of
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


def raised(first, period, answers, rng):
    """Return the alarms of one series.

    Args:
        first: The validated run.
        period: Returns a period's items, and their true labels.
        answers: Returns the judge's answers about some items.
    """
    begun = Application.of(first, period()[0], name=None, study=None, recheck=(), random_labels=False, restart=False)
    series, base, old = begun.series, evidence_of(first), begun.recheck.items
    labelled, alarms = rng.choice(PERIODS, LABELLED, replace=False), set()
    for number in range(PERIODS):
        frame, truth = period()
        items = replace(base.items, frame=base.items.frame.assign(**frame, **{"@text": frame["text"]}))
        evidence = Arrays(
            **{name: getattr(base, name) for name in ("plan", "context", "observations", "instrument", "seed")},
            items=items,
            profiles={"judge": base.profile()},
            given={"judge": answers(items).astype(float)},
        )
        once, twice = answers(old).astype(float), answers(old).astype(float)
        twice = np.where(differ(np.array(series.fixed_set.answers), once, vl.Binary()), twice, None)
        now = series.replace(fixed_set=series.fixed_set.replace(again=[once.tolist(), twice.tolist()]))
        for alarm, examine in {"mix": examine_mix, "judge": examine_judge}.items():
            if examine(evidence, now).verdict == "against":
                alarms.add(alarm)
        looks = rounds(evidence, base.profile("people"), truth, rng) if number in labelled else [evidence]
        for look in looks:
            changes = changes_since(look, now)
            assert sum(each.low is not None for each in changes) == 3 * len(look.given)
            alarms |= {each.kind for each in changes if each.has_moved}
        series = series.replace(earlier=(*series.earlier, series.earlier[0]))
    return alarms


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
        profile = people.replace(provenance=people.provenance.replace(sample=sample))
        yield replace(
            evidence,
            profiles=evidence.profiles | {"people": profile},
            given=evidence.given | {"people": labels},
            _memo={},
        )
