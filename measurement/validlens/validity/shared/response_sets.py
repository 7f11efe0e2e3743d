"""Response sets: all the answers that raters and a judge find reasonable (Guerdan et al., arXiv 2503.05965)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
from pydantic import Field

from validlens.errors import InputError
from validlens.spec import Text
from validlens.stats.estimate import Bools, Floats, Ints
from validlens.stats.indeterminacy import Translation
from validlens.stats.selection import Answers as AnswerShares
from validlens.tables.observations import OVERALL
from validlens.validity.shared.panel import Names, Panel, PanelCheck, per_row
from validlens.wording import quoted, series

Basis = Literal["both", "sets", "pairs", "choices"]

FEWEST_PAIRS = 20
ADVISED_PAIRS = 100
SWEEP = np.linspace(0, 0.6, 13)
"""The values of beta that the paper tries."""

METRIC_NAMES = {
    "mse_multilabel": "Multi-label squared error",
    "coverage": "Coverage",
    "coverage_soft": "Soft coverage",
    "js_distance": "Jensen-Shannon distance",
    "js_divergence": "Jensen-Shannon divergence",
    "kl_human_judge": "KL(raters, judge)",
    "kl_judge_human": "KL(judge, raters)",
    "ce_human_judge": "Cross-entropy(raters, judge)",
    "ce_judge_human": "Cross-entropy(judge, raters)",
    "mse_soft": "Soft squared error",
    "hit_rate": "Hit rate",
    "cohen_kappa": "Cohen's kappa",
    "fleiss_kappa": "Fleiss's kappa",
    "krippendorff_alpha": "Krippendorff's alpha",
    "mse_hard": "Hard squared error",
    "consistency": "Decision consistency",
    "bias": "Estimation bias",
    "abs_bias": "Absolute bias",
    "squared_bias": "Squared bias",
}


def _read_sets(panel: Panel, name: str | None) -> tuple[Ints, list[str], Ints, Bools]:
    """Return the item, rater, repeat and members of each response set that an instrument gave, in that order."""
    evidence, rows = panel.evidence, panel.evidence.rows(name)
    plan = evidence.plan
    only = next(iter(plan.indicators)) if len(plan.indicators) == 1 else OVERALL
    rows = rows[(rows["form"] == "set") & (rows["missing"] == "") & (rows["indicator"] == (panel.indicator or only))]
    rows = rows[evidence.population[evidence.items.positions(rows["item"].to_numpy())]]
    rows = rows.sort_values(["item", "rater", "repeat"])
    first = ~rows.duplicated(["item", "rater", "repeat"]).to_numpy()
    sets = np.zeros((first.sum(), len(panel.scale.options)), dtype=bool)
    sets[first.cumsum() - 1, pd.Index(panel.scale.options).get_indexer(pd.Index(rows["option"]))] = True
    heads = rows[first]
    return evidence.items.positions(heads["item"].to_numpy()), list(heads["rater"]), heads["repeat"].to_numpy(), sets


@dataclass(frozen=True)
class Reasonable:
    """The share of a panel, and of a judge's answers, who find each option reasonable.

    Attributes:
        panel: The ratings.
        positive: The positions of the options that flag an item.
        both: The position of an option that says that both others are reasonable.
    """

    panel: Panel
    positive: Sequence[int]
    both: int | None

    @cached_property
    def _given(self) -> tuple[Ints, Bools, Ints]:
        """Each rater's first set for an item: the item, the set, and the position of their forced choice or -1."""
        ratings = self.panel.ratings
        items, raters, _, sets = _read_sets(self.panel, self.panel.reference)
        keys = pd.MultiIndex.from_arrays([items, raters])
        rated = pd.MultiIndex.from_arrays([ratings.item, np.array(ratings.raters, dtype=object)[ratings.rater]])
        first = ~keys.duplicated()
        rows = rated.get_indexer(keys[first]) if len(items) else items
        return items[first], sets[first], np.append(self.panel.labels, -1)[rows]

    @cached_property
    def _unpaired(self) -> Ints:
        """How many raters chose each option of each item without giving a set."""
        items, _, choices = self._given
        counts = self.panel.counts.copy()
        np.subtract.at(counts, (items[choices >= 0], choices[choices >= 0]), 1)
        return counts

    @cached_property
    def _paired(self) -> tuple[Translation, Ints, Ints]:
        """The unweighted translation, and each paired rating's item and cell in its table."""
        paired = self._given[2] >= 0
        items, sets, choices = self._given[0][paired], self._given[1][paired], self._given[2][paired]
        plain = Translation.from_pairs(choices, sets)
        return plain, items, choices * len(plain.sets) + (sets[:, None] == plain.sets).all(axis=2).argmax(axis=1)

    @cached_property
    def pairs(self) -> int:
        """The number of ratings that hold both a forced choice and a set."""
        return int((self._given[2] >= 0).sum())

    @cached_property
    def basis(self) -> Basis:
        """The best of the paper's four kinds of evidence that the ratings allow."""
        sets = len(self._given[0])
        if self.both is not None:
            return "both"
        if sets and not self._unpaired.any():
            return "sets"
        if self.pairs >= FEWEST_PAIRS:
            return "pairs"
        return "sets" if sets >= FEWEST_PAIRS else "choices"

    @property
    def metric(self) -> str:
        """The metric that the paper recommends on that basis."""
        return "js_distance" if self.basis == "choices" else "mse_multilabel"

    def translation(self, times: Floats | None = None) -> Translation:
        """Return the translation that the paired ratings give, with each item counted so many times."""
        plain, items, cells = self._paired
        if times is None:
            return plain
        counts = np.bincount(cells, times[items], plain.counts.size).astype(float)
        return Translation(plain.sets, counts.reshape(plain.counts.shape))

    def people(self, times: Floats | None = None, among: Ints | slice = slice(None)) -> AnswerShares:
        """Return the panel's answers. A rater's own set is used wherever there is one.

        Args:
            times: How often each item counts towards a translation. By default, its weight.
            among: The items to answer for.
        """
        choices = per_row(self.panel.counts[among], self.panel.size[among])
        if self.basis in ("both", "choices"):
            return self._from_choices(choices)
        totals, raters = self._set_totals[0][among], self._set_totals[1][among]
        if self.basis == "pairs":
            translation = self.translation(self.panel.design.weights if times is None else times)
            translated = translation.set_shares(self._unpaired[among].astype(float))
            totals = np.add(totals, translated @ self._columns(translation.sets))
            raters = raters + self._unpaired[among].sum(axis=1)
        return self._answers(choices, per_row(totals, raters))

    def judge(self, name: str | None = None) -> AnswerShares:
        """Return a judge's answers. Where it gave no set, it is taken to find only its choice reasonable."""
        choices = self.panel.shares(name)
        if not self.gave_sets(name):
            return self._from_choices(choices)
        items, _, _, sets = _read_sets(self.panel, name)
        return self._answers(choices, per_row(*self._sum_by_item(items, sets)))

    def gave_sets(self, name: str | None = None) -> bool:
        """Return whether a judge was asked for sets, and they can be compared with the panel's."""
        return self.basis in ("sets", "pairs") and len(_read_sets(self.panel, name)[0]) > 0

    def explanation(self) -> str:
        """Return the sentence that says which evidence was used."""
        return {
            "both": "Raters could say that both answers were reasonable, so nothing had to be assumed.",
            "sets": "Raters listed every answer that they found reasonable, and those lists were used.",
            "pairs": f"On {self.pairs:,} ratings, raters also listed every answer that they found reasonable. That "
            "pattern was applied to their other choices.",
            "choices": "Raters had to pick one answer, so how many found another reasonable too is not known.",
        }[self.basis]

    def advice(self) -> str | None:
        """Return the paper's recommendation for a task like this one."""
        if self.basis == "both":
            return None
        if len(self.panel.scale.options) == 2:
            return "Give raters a third option, “both are reasonable”, so that nothing has to be assumed."
        if self.basis == "choices":
            return f"On about {ADVISED_PAIRS} ratings, also ask the rater for every answer that they find reasonable."
        return "Ask for every reasonable answer on all ratings." if self.basis == "pairs" else None

    def caveats(self, judges: Sequence[str | None] = (None,)) -> list[str]:
        """Return what limits the rates, in sentences."""
        evidence, notes = self.panel.evidence, []
        if self.basis == "choices" and len(self._given[0]):
            notes.append(f"The lists of reasonable answers were too few to use: at least {FEWEST_PAIRS} are needed.")
        if self.basis in ("sets", "pairs"):
            if without := [evidence.label(name) for name in judges if not self.gave_sets(name)]:
                notes.append(f"There were no such lists from {series(without)}, so only the chosen answer counted.")
            if violations := self.translation().violations:
                notes.append(f"In {violations:,.0f} of the ratings, the choice was missing from the rater's own list.")
        if self.basis == "pairs":
            notes.append(f"The pattern is assumed to be the same for all {evidence.noun}.")
            if self.pairs < ADVISED_PAIRS:
                notes.append(f"It rests on fewer than the {ADVISED_PAIRS} ratings that the method's authors advise.")
            unseen = self.translation().unseen & self._unpaired.any(axis=0)
            if names := [quoted(option) for option in np.array(self.panel.scale.options)[unseen]]:
                notes.append(f"Nobody who chose {series(names, 'or')} gave a list, so that choice was taken alone.")
        return notes + evidence.caveats(self.panel.reference)

    @cached_property
    def _set_totals(self) -> tuple[Floats, Ints]:
        return self._sum_by_item(*self._given[:2])

    def _sum_by_item(self, items: Ints, sets: Bools) -> tuple[Floats, Ints]:
        n = len(self.panel.size)
        totals = np.column_stack([np.bincount(items, column, n) for column in self._columns(sets).T])
        return totals.astype(float), np.bincount(items, minlength=n)

    def _columns(self, sets: Bools) -> Floats:
        """Add to each set whether it holds any positive option."""
        return np.column_stack([sets, sets[:, list(self.positive)].any(axis=1)]).astype(float)

    def _from_choices(self, choices: Floats) -> AnswerShares:
        meanings = np.eye(choices.shape[1], dtype=bool)
        if self.both is None:
            return self._answers(choices, choices @ self._columns(meanings))
        meanings[self.both] = True
        return self._answers(choices, np.delete(choices @ self._columns(meanings), self.both, axis=1))

    def _answers(self, choices: Floats, rates: Floats) -> AnswerShares:
        if self.basis == "sets":
            # Someone who gave only a set is taken to pick among its members evenly.
            spread = per_row(rates[:, :-1], rates[:, :-1].sum(axis=1))
            choices = np.where(np.isnan(choices), spread, choices)
        return AnswerShares(
            choices=choices,
            multilabel=None if self.basis == "choices" else rates[:, :-1],
            positive=rates[:, -1] if self.positive else None,
        )


class ReasonableCheck(PanelCheck):
    """A check that allows for more than one answer being reasonable.

    Attributes:
        positive: The options that flag an item. On a binary scale it is yes.
        both: On a scale of three options, the one that means that both of the others are reasonable.
        threshold: An item is flagged if more than this share of raters find a positive option reasonable.
        beta: With forced choices alone: the largest share of those who did not flag an item who are assumed to find
            flagging it reasonable too.
        smoothing: The weight of a uniform distribution mixed in for KL and cross-entropy.
    """

    positive: Names = ()
    both: Text | None = None
    threshold: float = Field(default=0.5, ge=0, lt=1)
    beta: float = Field(default=0.3, ge=0, le=1)
    smoothing: float = Field(default=0, ge=0, lt=1)

    def _reasonable(self, panel: Panel) -> Reasonable:
        options = panel.scale.options
        by_default = ("yes",) if panel.scale.level == "binary" else ()
        positive = panel.options(self.positive or by_default)
        both = panel.options([self.both])[0] if self.both else None
        if both is not None and (len(options) != 3 or both in positive):
            raise InputError(f"both={self.both!r} needs a scale of three options, and cannot be a positive one itself.")
        answers = len(options) if both is None else len(options) - 1
        if len(positive) >= answers:
            raise InputError("positive= names every option, so every item would be flagged. Leave one out.")
        return Reasonable(panel, positive, both)


def known(answers: AnswerShares) -> Bools:
    """Return which items have every kind of answer that any has."""
    parts = (each for each in (answers.choices, answers.multilabel) if each is not None)
    return ~np.isnan(sum(part[:, 0] for part in parts))


def flag_or_not(answers: AnswerShares) -> Floats:
    """Return the shares who flag each item and who do not, as a task of two options."""
    assert answers.positive is not None
    return np.column_stack([answers.positive, 1 - answers.positive])
