"""Whether a rubric's criteria are told apart, or all follow one overall impression."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np
from pydantic import SerializeAsAny
from typing_extensions import override

from validlens.errors import InputError
from validlens.stats.estimate import Bools, Design, Estimate, Floats
from validlens.stats.ranks import mean_spearman, spearman
from validlens.validity.core.answers import Scores
from validlens.validity.core.bars import AtMost, Bar
from validlens.validity.core.check import Check, Named
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.finding import Exhibit, Finding
from validlens.wording import coefficient, quoted, sentence, series


class Halo(Check):
    """Does the instrument tell the criteria apart, or does one impression of an item colour them all?

    The figure is Spearman's correlation between two criteria, averaged over every pair. Criteria may truly go together,
    so with a reference the statistic is `halo_excess`: the instrument's figure less the reference's, on the same items.
    Without one it is `criteria_overlap`, the instrument's own, which can only show that the criteria are near copies.

    Attributes:
        reference: People who rated the same criteria.
        expect: The bar for the excess.
        overlap: The bar for the instrument's own figure, where there is no reference.

    Examples:
        >>> from validlens import AtMost, validity as v
        >>> v.discriminant.Halo(reference="experts", expect=AtMost(0.1)).expect.high
        0.1
    """

    lens = "discriminant"

    reference: Named | None = None
    expect: SerializeAsAny[Bar] = AtMost(0.15, default=True)
    overlap: SerializeAsAny[Bar] = AtMost(0.85, default=True)

    @override
    def examine(self, evidence: Evidence) -> Iterator[Finding]:
        if len(evidence.plan.indicators) < 2:
            raise InputError("discriminant.Halo compares indicators with each other, so it needs at least two.")
        sources = [evidence.instrument, *filter(None, [self.reference])]
        scores = {name: [evidence.on(name).scores(source) for source in sources] for name in evidence.plan.indicators}
        asked = np.logical_and.reduce([evidence.population, *(each.asked for row in scores.values() for each in row)])
        used = np.logical_and.reduce([asked, *(each.known for row in scores.values() for each in row)])
        varied = [name for name, row in scores.items() if all(len(np.unique(each.values[used])) > 1 for each in row)]
        fields: dict[str, Any] = {
            "statistic": "halo_excess" if self.reference else "criteria_overlap",
            "question": f"Did {evidence.label()} tell the criteria apart?",
            "reference": self.reference,
        }
        if len(varied) < 2:
            because = f"too few {evidence.noun} have an answer for every criterion, or the answers do not vary"
            yield Finding.unexamined(because, **fields)
            return

        design, by_source = evidence.design(self.reference), list(zip(*(scores[name] for name in varied), strict=True))
        tables = [np.column_stack([each.values for each in row]) for row in by_source]

        def excess(values: list[Floats], among: Bools) -> Estimate:
            return mean_spearman(values[0][among], design.subset(among), values[1][among] if self.reference else None)

        bounds = []
        if n_missing := int((asked & ~used).sum()):
            for most in (False, True):
                filled = [_filled(row, alike=most == (place == 0)) for place, row in enumerate(by_source)]
                bounds.append(excess(filled, asked))
        own, *theirs = (coefficient(mean_spearman(table[used], design.subset(used)).value or 0) for table in tables)
        summary = f"By {evidence.label()}, two criteria had a link of {own} on average, where 1 is a single impression."
        if self.reference:
            summary += f" By {evidence.label(self.reference)} it was {theirs[0]}."
        constant = [quoted(name) for name in scores if name not in varied]
        yield Finding.measured(
            excess(tables, used),
            self.expect if self.reference else self.overlap,
            bounds=bounds,
            label="extra link between the criteria, where 0 is none" if self.reference else "link between the criteria",
            summary=summary,
            n_missing=n_missing,
            sufficient=self.reference is not None,
            caveats=[f"It leaves out {series(constant)}, where the answers do not vary."] if constant else [],
            exhibits=(_links(evidence, varied, sources, [table[used] for table in tables], design.subset(used)),),
            remedy="Ask about each criterion in a call of its own, and give examples that are good on one and poor on "
            "another. Until then, read the criteria as one score.",
            **fields,
        )


def _filled(criteria: tuple[Scores, ...], *, alike: bool) -> Floats:
    """Return the answers with each missing one as like the item's others as can be, or as unlike."""
    low, high = np.array([each.extremes for each in criteria]).T
    values = (np.column_stack([each.values for each in criteria]) - low) / (high - low)
    count = (~np.isnan(values)).sum(axis=1, keepdims=True)
    others = np.nansum(values, axis=1, keepdims=True) / np.maximum(count, 1)
    unlike = np.where(count > 0, others < 0.5, np.arange(len(criteria)) % 2)
    return np.where(np.isnan(values), others if alike else unlike, values)


def _links(evidence: Evidence, names: list[str], sources: list[str], tables: list[Floats], design: Design) -> Exhibit:
    links = {
        f"{names[i]} and {names[j]}": [spearman(table[:, i], table[:, j], design).value or 0 for table in tables]
        for i, j in combinations(range(len(names)), 2)
    }
    return Exhibit(
        title="The link between every two criteria, from -1 to 1",
        columns=("Criteria", *(sentence(evidence.label(source)) for source in sources)),
        rows=tuple((pair, *map(coefficient, links[pair])) for pair in sorted(links, key=lambda pair: -links[pair][0])),
    )
