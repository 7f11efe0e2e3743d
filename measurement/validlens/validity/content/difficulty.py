"""Whether a benchmark's questions are pitched at the level of its takers."""

from collections.abc import Iterator

import numpy as np
from typing_extensions import override

from validlens import stats
from validlens.errors import counted
from validlens.stats.estimate import Floats
from validlens.stats.intervals import normal_quantile
from validlens.stats.rasch import Rasch, rasch
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.finding import Chart, Exhibit, Finding, Series
from validlens.validity.shared.questions import MOST_LISTED, QuestionCheck, QuestionTable
from validlens.wording import amount, ends, how_many

_QUESTION = "Are the questions pitched at the level of the models?"
_ENOUGH_TAKERS = 200


class Difficulty(QuestionCheck):
    """How hard is each question, beside how able each model is? Both are on one scale, from the Rasch model.

    The statistic is the share of questions that are no easier than the weakest model's level and no harder than the
    strongest's. It needs right and wrong answers, and is for information.
    """

    lens = "content"

    @override
    def examine(self, evidence: Evidence) -> Iterator[Finding]:
        table = self.table(evidence)
        fit = fitted(table)
        if fit is None or np.isnan(fit.ability).all():
            because = "it takes one right or wrong answer from each model to each question, and some of both"
            yield Finding.unexamined(because, statistic="questions_in_range", question=_QUESTION, required=False)
            return
        weakest, strongest = np.nanmin(fit.ability), np.nanmax(fit.ability)
        # A question that has no estimate was missed by all, or solved by all, of the takers that have one.
        beyond = np.where(np.nan_to_num(table.ease) < 0.5, np.inf, -np.inf)
        difficulty = np.where(np.isnan(fit.difficulty), beyond, fit.difficulty)[~np.isnan(table.ease)]
        easier, harder = difficulty < weakest, difficulty > strongest
        caveats = ["Related models answer alike, so they count for less than their number."]
        if len(table.takers) < _ENOUGH_TAKERS:
            caveats.append(
                f"With {counted(len(table.takers), 'model')}, one question's difficulty is uncertain by about "
                f"{amount(normal_quantile(0.95) * np.nanmedian(fit.difficulty_error), 'number')} on this scale."
            )
        yield Finding.described(
            stats.proportion(~easier & ~harder),
            statistic="questions_in_range",
            label="share of questions within the models' range",
            unit="share",
            question=_QUESTION,
            summary=f"Of {counted(len(difficulty), 'question')}, {how_many(int(easier.sum()))} fell below the weakest "
            f"model's level and {how_many(int(harder.sum()))} above the strongest's.",
            n_missing=table.unanswered,
            caveats=caveats,
            charts=(_chart(fit),),
            exhibits=(_abilities(table, fit),),
        )


def fitted(table: QuestionTable) -> Rasch | None:
    """Return the Rasch estimates of a table, or None unless its scores are zeros and ones."""
    is_binary = (table.values == 0) | (table.values == 1) | np.isnan(table.values)
    return rasch(table.values) if is_binary.all() else None


def _chart(fit: Rasch) -> Chart:
    sides = {"Models, by ability": fit.ability, "Questions, by difficulty": fit.difficulty}
    everything = np.r_[fit.ability, fit.difficulty]
    edges = np.arange(np.floor(np.nanmin(everything)) - 0.5, np.ceil(np.nanmax(everything)) + 1)

    def shares(values: Floats) -> tuple[float, ...]:
        counts = np.histogram(values[~np.isnan(values)], edges)[0]
        return tuple((100 * counts / counts.sum()).tolist())

    centres = tuple((edges[:-1] + 0.5).tolist())
    return Chart(
        kind="lines",
        title="Questions beside models",
        description="How the models' abilities and the questions' difficulties are spread over one scale. A model has "
        "an even chance on a question at its own level. Unsolved and trivial questions are off the scale.",
        x_label="Level, in logits",
        y_label="In 100",
        series=tuple(Series(name=name, x=centres, y=shares(values)) for name, values in sides.items()),
    )


def _abilities(table: QuestionTable, fit: Rasch) -> Exhibit:
    rows = []
    for row in np.argsort(-table.averages, kind="stable")[:MOST_LISTED]:
        ability, margin = fit.ability[row], normal_quantile(0.95) * fit.ability_error[row]
        if np.isnan(ability):
            rows.append((table.takers[row], "off the scale", ""))
        else:
            rows.append(
                (table.takers[row], amount(ability, "number"), ends(ability - margin, ability + margin, "number"))
            )
    columns = ("Model", "Ability, in logits", "95% range")
    return Exhibit(title="The strongest models' abilities", columns=columns, rows=tuple(rows))
