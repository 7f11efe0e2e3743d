"""Whether the measurement anticipates an outcome, and better than a baseline does."""

from collections.abc import Iterator
from typing import Annotated, Self

import numpy as np
from pydantic import BeforeValidator, SerializeAsAny, model_validator
from typing_extensions import override

from validlens import stats
from validlens.errors import InputError
from validlens.instruments.base import Instrument
from validlens.instruments.scales import Binary, Nominal
from validlens.spec import Text
from validlens.stats.estimate import Bools, Estimate, Floats
from validlens.tables.items import OneOrMore, Role
from validlens.validity.core.answers import Scores
from validlens.validity.core.bars import AtLeast, Bar
from validlens.validity.core.check import Check, Column, Named
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.finding import Finding
from validlens.validity.shared.comparisons import (
    association,
    beyond_population,
    describe_link,
    either,
    other_variable,
)
from validlens.validity.shared.counts import typical
from validlens.wording import series


class Outcome(Check):
    """Does the measurement anticipate an outcome outside the concept, and better than a baseline does?

    There are two findings: the link with the outcome, which is a difference in its rate where both are yes or no; and
    the gain over the baseline on items held out of the fit, in AUC for a yes-or-no outcome and otherwise in R squared.

    Attributes:
        outcome: The column that holds the outcome: yes or no, or a number. It is blank where it was not observed.
        reference: An instrument that observes the outcome, in place of `outcome`.
        means: What the outcome is, as a noun phrase such as "a complaint".
        baseline: Instruments that would be cheaper to use, such as length. With none, the baseline is a blind guess.
        expect: The bar for the link.
        gain: The bar for the held-out gain.
        among: Which items take part.
    """

    lens = "predictive"

    outcome: Column | None = None
    reference: Named | None = None
    means: Text | None = None
    baseline: Annotated[
        tuple[Named, ...], BeforeValidator(lambda value: (value,) if isinstance(value, str | Instrument) else value)
    ] = ()
    expect: SerializeAsAny[Bar] = AtLeast(0.1, default=True)
    gain: SerializeAsAny[Bar] = AtLeast(0.0, default=True)
    among: Annotated[tuple[Role, ...], OneOrMore] = ("population",)

    @model_validator(mode="after")
    def _has_one_outcome(self) -> Self:
        return either(self, "outcome", "reference")

    @override
    def examine(self, evidence: Evidence) -> Iterator[Finding]:
        ours = beyond_population(evidence, evidence.scores())
        outcome, called = other_variable(evidence, self.reference, self.outcome)
        members, design = evidence.items.having(*self.among), evidence.design(self.reference)
        label, name = evidence.label(), self.means or called
        caveats = []
        if unseen := int((members & ~outcome.asked).sum()):
            caveats.append(f"The outcome was not observed for {unseen:,} {evidence.noun}, which are left out.")
        if self.reference:
            caveats += evidence.caveats(self.reference)
        weighted = evidence.design(self.reference, *self.baseline).weights is not None
        if weighted and (members & ~evidence.population).any():
            raise InputError("predictive.Outcome cannot weigh other items beside a drawn sample. Leave out among=.")
        link = association(outcome, ours, members, design)
        fields = {"summary": f"The answers from {label} and {name} {describe_link(link.estimate.value)}."}
        if isinstance(ours.scale, Binary) and isinstance(outcome.scale, Binary):
            after = [typical(outcome, members & (ours.values == answer), design) for answer in (1, 0)]
            fields = {
                "statistic": "risk_difference",
                "label": "difference in how often the outcome followed",
                "unit": "gap",
                "summary": f"We saw {name} after {after[0]} {evidence.noun} that {label} flagged, and after {after[1]} "
                "that were not flagged.",
            }
        remedy = (
            "Either the measurement misses what leads to this outcome, or the outcome is not related as was assumed."
        )
        yield link.finding(
            self.expect,
            question=f"Did the answers from {label} anticipate {name}?",
            caveats=caveats,
            remedy=remedy,
            **fields,
        )
        yield self._gain(evidence, ours, outcome, members & outcome.asked & ours.asked, name, caveats)

    def _gain(
        self, evidence: Evidence, ours: Scores, outcome: Scores, members: Bools, name: str, caveats: list[str]
    ) -> Finding:
        rivals = [evidence.scores(each) for each in self.baseline]
        design = evidence.design(self.reference, *self.baseline)
        everything, intended = [outcome, ours, *rivals], members
        members = np.logical_and.reduce([members, *(each.asked for each in rivals)])
        observed = np.column_stack([each.values for each in everything])
        whole = members & ~np.isnan(observed).any(axis=1)

        def gain(table: Floats, used: Bools) -> Estimate:
            if any(isinstance(scores.scale, Nominal) for scores in everything):
                return Estimate.because("answers without an order cannot be fitted", n=int(used.sum()))
            return stats.heldout_gain(table[used, 0], table[used, 1], table[used, 2:], design.subset(used))

        estimate, rival = gain(observed, whole), series(map(evidence.label, self.baseline)) or "a blind guess"
        bounds = []
        if estimate.value is not None and (members & ~whole).any():
            bounds = [gain(table, members) for table in _extreme_tables(everything, members, whole)]
        change = "could not be worked out"
        if estimate.value is not None:
            change = "got better" if estimate.value > 0 else "got no better"
        return Finding.measured(
            estimate,
            self.gain,
            bounds=bounds,
            statistic="heldout_gain",
            label="improvement in prediction, where 0 is none",
            question=f"Did {evidence.label()} predict {name} better than {rival}?",
            summary=f"On {evidence.noun} set aside for the test, predictions {change} when the answers from "
            f"{evidence.label()} were added to {rival}.",
            n_missing=int((intended & ~whole).sum()),
            caveats=caveats,
            remedy="For anticipating this outcome, the simpler baseline serves at least as well.",
        )


def _extreme_tables(variables: list[Scores], members: Bools, whole: Bools) -> list[Floats]:
    """Return columns of the outcome, the measurement and the baseline, filled to add least to the fit and most.

    It adds most where it follows the outcome and the baseline does not. It adds least in the opposite case, unless that
    turns its link round, which a fit would use as well: the missing answers then go only far enough to cancel it.
    """
    observed = np.column_stack([each.values for each in variables])
    centred = np.nan_to_num(observed - observed[whole].mean(axis=0))
    # Signed so that above zero goes with a high outcome.
    direction = np.where(centred[whole, 0] @ centred[whole] < 0, -1, 1)
    leaning = centred * direction
    low, high = variables[0].extremes
    rare_end = 1 if observed[whole, 0].mean() < (low + high) / 2 else -1
    tables = []
    for helps in (-1, 1):
        said = np.where(variables[1].known, helps * leaning[:, 1], rare_end)
        outcome = np.where(variables[0].known, leaning[:, 0], said)
        follows = [1, helps, *[-helps] * (len(variables) - 2)]
        columns = zip(variables, direction * follows, strict=True)
        tables.append(np.column_stack([each.filled(sign * outcome > 0) for each, sign in columns]))
    least, most = (direction[1] * _added_slope(table[members]) for table in tables)
    if least < 0 < most:
        tables[0][:, 1] += (tables[1][:, 1] - tables[0][:, 1]) * least / (least - most)
    return tables


def _added_slope(table: Floats) -> float:
    """Return the covariance of the measurement with what the baseline leaves of the outcome."""
    baseline = np.column_stack([np.ones(len(table)), table[:, 2:]])
    left = table[:, 0] - baseline @ np.linalg.lstsq(baseline, table[:, 0], rcond=None)[0]
    return float(left @ table[:, 1])
