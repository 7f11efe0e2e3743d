"""The base classes of the checks that run an instrument again, with an item or a prompt changed."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
from pydantic import Field, SerializeAsAny
from typing_extensions import override

from validlens.errors import InputError
from validlens.instruments.base import Instrument
from validlens.instruments.function import Function
from validlens.instruments.judge import Judge
from validlens.instruments.operationalization import Operationalization
from validlens.instruments.scales import Binary, Nominal
from validlens.stats.estimate import Bools
from validlens.tables.items import ItemTable
from validlens.tables.parts import can_be_judged
from validlens.validity.core.answers import Scores
from validlens.validity.core.bars import AtLeast, Bar
from validlens.validity.core.check import Check, Trial
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.finding import Case, Finding
from validlens.validity.shared.comparisons import BEYOND_CHANCE, alpha
from validlens.validity.shared.counts import typical
from validlens.validity.shared.extreme_ratings import extreme_ratings
from validlens.wording import sentence


class TrialCheck(Check):
    """The base of checks that put a sample of the items to the instrument again.

    Attributes:
        sample: The most items in each trial. None takes them all.
        seed: Seeds the choice of those items.
    """

    needs_judge: ClassVar[bool] = False

    sample: int | None = Field(default=200, ge=1)
    seed: int = Field(default=0, ge=0)

    @abstractmethod
    def _trials(self, instrument: Instrument, items: ItemTable, plan: Operationalization) -> Iterator[Trial]:
        """Yield the trials, given the items of the population that have a text."""

    @override
    def trials(self, instrument: Instrument, items: ItemTable, plan: Operationalization) -> Iterator[Trial]:
        if isinstance(instrument, Judge):
            needs_probs = instrument.cut_at is not None and "probs" in instrument.forms
            instrument = instrument.replace(forms=("choice", "probs") if needs_probs else ("choice",))
        elif self.needs_judge:
            raise InputError(f"{self.type_name()} changes a judge's prompt, and {instrument.name!r} is not a Judge.")
        elif not (instrument.runs_model or isinstance(instrument, Function)):
            raise InputError(
                f"{self.type_name()} must run {instrument.name!r} again on altered items, but its answers come from a "
                "file. Use a Judge, a model or a Function."
            )
        readable = np.array([bool(item.text) or can_be_judged(item) for item in items], dtype=bool)
        for trial in self._trials(instrument, items.select(items.having("population") & readable), plan):
            if len(trial.items):
                drawn = np.random.default_rng(self.seed).permutation(len(trial.items))[: self.sample]
                yield trial._replace(items=trial.items.select(np.sort(drawn)))


class Stability(TrialCheck):
    """Compares the answers before and after a change, by Krippendorff's alpha.

    The share that changed would not do: where flags are rare, it stays small even if every flag is lost.
    """

    expect: SerializeAsAny[Bar] = AtLeast(0.8, default=True)

    def _compare(self, evidence: Evidence, trial: str, *, change: str, **fields: Any) -> Finding:
        fields = {"question": f"Did {evidence.label()} give the same answers {change}?", "sufficient": False, **fields}
        if evidence.trial(trial) not in evidence.profiles:
            return nothing_to_alter(evidence, fields)
        indicator = fields.get("indicator")
        before, after = evidence.scores(None, indicator), evidence.scores(evidence.trial(trial), indicator)
        scale, tried = before.scale, after.asked
        both = tried & before.known & after.known

        units, design = np.tile(np.arange(tried.sum()), 2), evidence.design().subset(tried)
        answers = Scores(scale, np.r_[before.values[tried], after.values[tried]], np.ones(len(units), dtype=bool))
        changed = both & (before.values != after.values)
        count = f"{changed.sum():,} of {both.sum():,} {evidence.noun}"
        summary = f"{sentence(evidence.label())} changed its answer for {count} {change}."
        if changed.any() and not isinstance(scale, Nominal):
            summary += self._direction(evidence, trial, before, after, both)
        return Finding.measured(
            alpha(scale, units, answers.values, design),
            self.expect,
            bounds=[alpha(scale, units, values, design) for values in extreme_ratings(answers, units)],
            label=BEYOND_CHANCE,
            summary=summary,
            n_missing=int((tried & ~both).sum()),
            cases=changes(evidence, before, after, changed),
            **fields,
        )

    def _direction(self, evidence: Evidence, trial: str, before: Scores, after: Scores, used: Bools) -> str:
        verb, design = "flagged" if isinstance(before.scale, Binary) else "gave", evidence.design()
        return f" It {verb} {typical(before, used, design)} before, and {typical(after, used, design)} after."


def nothing_to_alter(evidence: Evidence, fields: dict[str, Any]) -> Finding:
    """Return the finding of a trial for which no item was fit."""
    return Finding(
        statistic=fields["statistic"],
        question=fields["question"],
        summary=f"None of the {evidence.noun} had a text that this could be tried on.",
        verdict="not_examined",
    )


def changes(evidence: Evidence, before: Scores, after: Scores, changed: Bools) -> tuple[Case, ...]:
    """Return a case for each item whose answer changed."""
    return tuple(
        Case(item=item, note=f"Changed from {before.scale.label(old)} to {after.scale.label(new)}.")
        for item, old, new in zip(
            evidence.items.ids[changed], before.values[changed], after.values[changed], strict=True
        )
    )
