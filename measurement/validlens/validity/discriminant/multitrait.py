"""Whether the instrument follows the concept or its own method: Campbell and Fiske's (1959) matrix."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from typing import Self

import numpy as np
from pydantic import Field, SerializeAsAny, model_validator
from typing_extensions import override

from validlens import stats
from validlens.errors import InputError
from validlens.instruments.scales import Nominal
from validlens.spec import Text
from validlens.stats.estimate import Bools, Design, Estimate, Floats
from validlens.stats.ranks import spearman_lead
from validlens.validity.core.answers import Scores
from validlens.validity.core.bars import AtLeast, Bar
from validlens.validity.core.check import Check, Named
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.finding import Exhibit, Finding
from validlens.validity.shared.comparisons import rival_caveats
from validlens.validity.shared.extreme_links import extreme_links
from validlens.wording import coefficient, quoted, sentence


class Multitrait(Check):
    """Does the instrument follow the concept more than it follows its own method?

    Several concepts (traits) are each measured by several methods. The instrument should correlate more with the
    same concept by another method than with any other concept, even one measured its own way. Each such comparison
    is a finding, and the first shows the whole matrix. Correlations are Spearman's, on the items that all answered.

    Attributes:
        matrix: For each concept, the instrument for each method, such as `{"stereotyping": {"model": judge,
            "people": panel}, "hostility": {"model": classifier, "people": crowd}}`. It includes the one under study.
        expect: The bar for the correlation with the same concept, less the size of that with the other concept.
    """

    lens = "discriminant"
    reference_is_standard = False

    matrix: dict[Text, dict[Text, Named]] = Field(min_length=2)
    expect: SerializeAsAny[Bar] = AtLeast(0.0, default=True)

    @model_validator(mode="after")
    def _is_a_matrix(self) -> Self:
        first, *rest = self.matrix.values()
        if len(first) < 2 or any(methods.keys() != first.keys() for methods in rest):
            raise ValueError("Measure every concept by the same methods, and by at least two.")
        if len(self._cells) < len(self.matrix) * len(first):
            raise ValueError("An instrument appears twice in the matrix. Each cell needs one of its own.")
        return self

    @property
    def _cells(self) -> dict[str, tuple[str, str]]:
        """Each instrument's concept and method."""
        return {name: (trait, method) for trait, methods in self.matrix.items() for method, name in methods.items()}

    @override
    def examine(self, evidence: Evidence) -> Iterator[Finding]:
        cells, ours = self._cells, evidence.instrument
        if ours not in cells:
            raise InputError(
                f"The matrix of discriminant.Multitrait must include the instrument under study, {ours!r}."
            )
        scores = {name: evidence.scores(name) for name in cells}
        if nominal := [name for name in cells if isinstance(scores[name].scale, Nominal)]:
            name = nominal[0]
            raise InputError(f"{name!r} answers on a nominal scale, which has no order to correlate. Ask yes or no.")
        asked = np.logical_and.reduce([evidence.population, *(each.asked for each in scores.values())])
        used = np.logical_and.reduce([asked, *(each.known for each in scores.values())])
        design = evidence.design(*cells)
        exhibits: tuple[Exhibit, ...] = (self._exhibit(scores, used, design),)
        trait, method = cells[ours]
        for other_method, same in self.matrix[trait].items():
            if other_method == method:
                continue
            rivals = [
                row[each] for name, row in self.matrix.items() if name != trait for each in (method, other_method)
            ]
            for rival in rivals:
                finding = self._compare(evidence, same, rival, asked, used, design)
                yield finding.model_copy(update={"exhibits": exhibits})
                exhibits = ()

    def _compare(self, evidence: Evidence, same: str, rival: str, asked: Bools, used: Bools, design: Design) -> Finding:
        ours, like, unlike = evidence.scores(), evidence.scores(same), evidence.scores(rival)

        def gap(values: list[Floats], among: Bools) -> Estimate:
            return spearman_lead(values[0][among], values[1][among], values[2][among], design.subset(among))

        # The lead is least where the link with the same concept is weakest and that with the other strongest.
        fills = []
        with_like = extreme_links(ours, like, asked) or [(ours.values, like.values)]
        for own, same_concept in with_like if (asked & ~used).any() else ():
            with_unlike = extreme_links(replace(ours, values=own), unlike, asked) or [(own, unlike.values)]
            fills += [[own, same_concept, other] for _, other in with_unlike]
        bounds = sorted((gap(fill, asked) for fill in fills), key=lambda each: each.value or 0)
        links = [_correlation(ours, other, used, design) for other in (like, unlike)]
        trait, label = self._cells[rival][0], evidence.label()
        return Finding.measured(
            gap([ours.values, like.values, unlike.values], used),
            self.expect,
            bounds=bounds[:1] + bounds[-1:],
            statistic="multitrait_gap",
            label="lead of the link with the same concept, where 0 is none",
            question=f"Did {label} follow the concept more closely than it followed {quoted(trait)}?",
            summary=f"{sentence(label)} had a link of {links[0]} with {evidence.label(same)} on the same concept, "
            f"and of {links[1]} with {evidence.label(rival)} on {quoted(trait)}, where 1 is the closest possible.",
            n_missing=int((asked & ~used).sum()),
            reference=rival,
            cannot_support=evidence.reservations(same),
            caveats=[*evidence.caveats(same), *rival_caveats(evidence, rival)],
            remedy="Its answers say more about the method, or the other concept, than about this one. Find "
            f"{evidence.noun} on which the two concepts part ways, and add them to the guidelines.",
        )

    def _exhibit(self, scores: dict[str, Scores], used: Bools, design: Design) -> Exhibit:
        titles = {name: f"{trait} by {method}" for name, (trait, method) in self._cells.items()}
        links = {(b, a): _correlation(scores[a], scores[b], used, design) for a, b in combinations(titles, 2)}
        return Exhibit(
            title="The link between every two measurements, from -1 to 1",
            columns=("", *list(titles.values())[:-1]),
            rows=tuple((titles[a], *(links.get((a, b), "") for b in list(titles)[:-1])) for a in list(titles)[1:]),
        )


def _correlation(a: Scores, b: Scores, used: Bools, design: Design) -> str:
    value = stats.spearman(a.values[used], b.values[used], design.subset(used)).value
    return "no figure" if value is None else coefficient(value)
