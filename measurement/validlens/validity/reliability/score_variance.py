"""What moves a benchmark's score: the questions, the prompt's wording, the grader, or chance."""

from collections.abc import Iterator, Mapping
from math import prod, sqrt

import numpy as np
import pandas as pd
from typing_extensions import override

from validlens.errors import InputError
from validlens.stats.estimate import Estimate
from validlens.stats.variance_components import REPEAT, Source, variance_components
from validlens.validity.core.check import Column
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.finding import Exhibit, Finding
from validlens.validity.shared.questions import QuestionCheck
from validlens.wording import Unit, amount, in_100, quoted, series

_QUESTION = "What moves a model's score, besides the model?"


class ScoreVariance(QuestionCheck):
    """How much of the variance in scores comes from models, questions and each facet, and what would more of each buy?

    This is a generalizability study. Its statistic, dependability, is the share of the variance in a model's total
    that is the model's own. The finding is for information.

    Attributes:
        repeat: The one of `facets` that only numbers repeated runs. The others must be crossed: every model meets every
            wording and grader.
    """

    lens = "reliability"

    repeat: Column | None = None

    @override
    def examine(self, evidence: Evidence) -> Iterator[Finding]:
        if self.repeat and self.repeat not in self.facets:
            raise InputError(f"reliability.ScoreVariance: name the repeats' column {self.repeat!r} in facets= too.")
        table, scores, items = self.table(evidence), evidence.scores(), evidence.items
        taker = self._taker_column(evidence)
        used = evidence.population & scores.known & pd.Index(items.cells(taker)).isin(table.takers)
        columns = [taker, self.question, *(name for name in self.facets if name != self.repeat)]
        codes = {name: pd.factorize(items.cells(name)[used], use_na_sentinel=False)[0] for name in columns}
        factors = {name: levels for name, levels in codes.items() if levels.any()}
        components = None
        if {taker, self.question} <= factors.keys():
            components = variance_components(scores.values[used], factors)
        if components is None or not any(variance > 0 for variance in components.values()):
            because = "it takes several models that met the same questions, wordings and graders, and scores that vary"
            yield Finding.unexamined(because, statistic="dependability", question=_QUESTION, required=False)
            return

        components = {source: max(variance, 0) for source, variance in components.items()}
        sizes = {name: levels.max() + 1.0 for name, levels in factors.items() if name != taker}
        if any(REPEAT in source for source in components):
            sizes[REPEAT] = used.sum() / len(pd.DataFrame(factors).drop_duplicates())
        own = components[frozenset([taker])]
        errors = {source: variance for source, variance in components.items() if source != {taker}}
        largest = max(errors, key=lambda source: _error({source: errors[source]}, sizes))
        caveats = ["A facet with only a few levels gives only a rough share."] if len(factors) > 2 else []
        if table.unanswered:
            caveats.append(f"It leaves out the missing answers in {table.unanswered:,} cells of the table.")
        yield Finding.described(
            Estimate(value=own / (own + _error(errors, sizes)), method="variance components", n=int(used.sum())),
            statistic="dependability",
            label="share of the variance in a total that is the model's own",
            question=_QUESTION,
            summary=f"On questions like these, a model's score would typically move by "
            f"{amount(sqrt(_error(errors, sizes)), table.gap_unit)}. The largest cause is {_called(largest, columns)}.",
            n_missing=table.unanswered,
            caveats=caveats,
            exhibits=(_sources(components, columns), _more_of_each(errors, sizes, self.question, table.gap_unit)),
        )


def _error(errors: Mapping[Source, float], sizes: Mapping[str, float]) -> float:
    """Return the variance of a model's average: each source's, over the number of its levels that are averaged."""
    return sum(variance / prod(sizes.get(name, 1) for name in source) for source, variance in errors.items())


def _called(source: Source, order: list[str]) -> str:
    if REPEAT in source:
        return "chance, from one run to the next"
    names = [quoted(name) for name in order if name in source]
    return names[0] if len(names) == 1 else f"{series(names)} together"


def _sources(components: Mapping[Source, float], order: list[str]) -> Exhibit:
    total = sum(components.values())
    rows = [
        (_called(source, order), f"{components[source]:.4g}", in_100(components[source] / total))
        for source in sorted(components, key=lambda source: -components[source])
    ]
    return Exhibit(
        title="Where the variance in single scores comes from",
        columns=("Source", "Variance", "Parts in 100"),
        rows=tuple(rows),
    )


def _more_of_each(errors: Mapping[Source, float], sizes: Mapping[str, float], question: str, unit: Unit) -> Exhibit:
    # With the questions fixed, what varies only with them and with the model is part of the score, and no error.
    fixed = {source: variance for source, variance in errors.items() if (source - {question}) & sizes.keys()}
    plans = {"As it is": sizes}
    for name, size in sizes.items():
        words = "runs" if name == REPEAT else f"of {quoted(name)}"
        plans[f"Twice as many {words} ({2 * size:,.0f})"] = {**sizes, name: 2 * size}
    rows = [
        (
            words,
            amount(np.sqrt(_error(fixed, plan)), unit) if fixed else "not measured",
            amount(np.sqrt(_error(errors, plan)), unit),
        )
        for words, plan in plans.items()
    ]
    return Exhibit(
        title="The standard error of a model's score, and what more of each would buy",
        columns=("Design", "On these questions", "On questions like these"),
        rows=tuple(rows),
    )
