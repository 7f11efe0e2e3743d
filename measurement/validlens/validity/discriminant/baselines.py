"""Whether a benchmark can be passed, or its score raised, without the ability that it claims to measure."""

from collections.abc import Iterator
from typing import Self

import numpy as np
from pydantic import Field, SerializeAsAny, model_validator
from typing_extensions import override

from validlens.errors import InputError, counted
from validlens.spec import Text
from validlens.stats.estimate import Floats
from validlens.validity.core.bars import AtLeast, Bar, Between
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.finding import Finding
from validlens.validity.shared.questions import QuestionCheck, QuestionTable, best_of
from validlens.wording import amount, quoted


class BaselineGap(QuestionCheck):
    """Does even the best model clearly beat each baseline that cannot have the ability?

    A baseline is one of the takers, named in `baselines`: a constant reply, or a model that never saw the image. The
    statistic is the best model's lead over it, question by question, and allows for the best having been picked.

    Attributes:
        guess: The average score of guessing, such as 0.25 with four choices. It is one more baseline.
        expect: The bar. By default, at least a tenth of the scale.
    """

    lens = "discriminant"

    guess: float | None = None
    expect: SerializeAsAny[Bar] | None = None

    @model_validator(mode="after")
    def _has_a_baseline(self) -> Self:
        if not self.baselines and self.guess is None:
            raise ValueError("BaselineGap needs baselines= or guess=.")
        return self

    @override
    def examine(self, evidence: Evidence) -> Iterator[Finding]:
        everyone, models = self._with_baselines(evidence), self.table(evidence)
        if np.isnan(models.averages).all():
            raise InputError("There are only baselines. Add the answers of a model that could have the ability.")
        for row in map(everyone.row, self.baselines):
            scores = everyone.values[row], everyone.lowest[row], everyone.highest[row]
            yield self._finding(models, quoted(everyone.takers[row]), everyone.averages[row], *scores)
        if self.guess is not None:
            low, high = models.scores.scale.limits
            if (low is not None and self.guess < low) or (high is not None and self.guess > high):
                raise InputError(f"A guess cannot score {self.guess:g}: each score is {models.scores.scale}.")
            constant = np.full(len(models.questions), self.guess)
            yield self._finding(models, "guessing", self.guess, constant, constant, constant)

    def _finding(
        self, models: QuestionTable, name: str, average: float, values: Floats, lowest: Floats, highest: Floats
    ) -> Finding:
        span, best = (-models.span, models.span), int(np.nanargmax(models.averages))
        missing = models.unanswered + int((lowest != highest).sum())
        better = int((models.averages > average).sum())
        scored = "has no score" if np.isnan(average) else f"scored {amount(average, models.unit)}"
        return Finding.measured(
            best_of(models.values - values, span),
            self.expect or AtLeast(models.span / 10, default=True),
            bounds=[best_of(models.lowest - highest, span), best_of(models.highest - lowest, span)] if missing else [],
            statistic="baseline_gap",
            label="the best model's lead",
            unit=models.gap_unit,
            question=f"Does the best model clearly beat {name}, which cannot have the ability?",
            summary=f"The baseline {name} {scored}, and the best model {amount(models.averages[best], models.unit)}. "
            f"Of {counted(len(models.takers), 'model')}, {better or 'none'} did better.",
            n_missing=missing,
            remedy="Find out what the baseline exploits, and mend the questions or the grading so that it cannot.",
        )


class SameAbility(QuestionCheck):
    """Does a model keep its score when it is changed in a way that gives it no more ability, such as its style?

    Attributes:
        variants: For each changed taker, the taker that it is a variant of.
        expect: The bar for the variant's gain. By default, within a fiftieth of the scale.
    """

    lens = "discriminant"

    variants: dict[Text, Text] = Field(min_length=1)
    expect: SerializeAsAny[Bar] | None = None

    @override
    def examine(self, evidence: Evidence) -> Iterator[Finding]:
        table = self._with_baselines(evidence)
        span = (-table.span, table.span)
        for names in self.variants.items():
            changed, original = ([table.row(name)] for name in names)
            if changed == original:
                raise InputError(f"{names[0]!r} cannot be a variant of itself.")
            variant, model = (quoted(table.takers[row]) for row in (*changed, *original))
            before, after = (amount(_figure(table.averages[row]), table.unit) for row in (*original, *changed))
            missing = int((table.lowest != table.highest)[changed + original].sum())
            extremes = [
                table.lowest[changed] - table.highest[original],
                table.highest[changed] - table.lowest[original],
            ]
            yield Finding.measured(
                best_of(table.values[changed] - table.values[original], span),
                self.expect or Between(-table.span / 50, table.span / 50, default=True),
                bounds=[best_of(each, span) for each in extremes] if missing else [],
                statistic="variant_gap",
                label="the variant's gain",
                unit=table.gap_unit,
                question=f"Does {variant} score the same as {model}, which is just as able?",
                summary=f"The score went from {before} for {model} to {after} for {variant}.",
                n_missing=missing,
                remedy="Hold that feature fixed when comparing models, or adjust the score for it.",
            )


def _figure(average: float) -> float | None:
    return None if np.isnan(average) else average
