"""How a systematized concept is turned into a number: its indicators and their aggregation."""

from typing import Any, Self

from pydantic import Field, SerializeAsAny, model_validator

from validlens.concepts import AllOf, Revision, Rubric, SystematizedConcept, Weighted
from validlens.errors import InputError, listing, suggest
from validlens.instruments.aggregation import Aggregation, Majority, Max, Mean, Min, WeightedSum, consensus
from validlens.instruments.scales import Binary, Interval, Nominal, Preference, Scale
from validlens.spec import Spec, Text
from validlens.tables.observations import OVERALL


class Indicator(Spec):
    """A variable that stands for one observable phenomenon.

    Attributes:
        reflects: The phenomenon's name in the concept.
        scale: The values that it can take.
        question: What a rater or a judge is asked. By default it is made from the phenomenon's definition.
    """

    reflects: Text
    scale: SerializeAsAny[Scale] = Binary()
    question: Text | None = None


def _shared_scale(indicators: dict[str, Indicator]) -> Scale:
    first, *rest = (indicator.scale for indicator in indicators.values())
    if all((scale.level, scale.limits) == (first.level, first.limits) for scale in rest):
        return first
    return Interval()


def _from_relation(fields: dict[str, Any]) -> Aggregation:
    relation = fields["concept"].relation
    if isinstance(relation, Weighted):
        weights = {name: relation.weights.get(each.reflects, 1.0) for name, each in fields["indicators"].items()}
        return WeightedSum(weights=weights, threshold=relation.threshold)
    if isinstance(relation, Rubric) and len(fields["indicators"]) > 1:
        return Mean()
    return Min() if isinstance(relation, AllOf) else Max()


def _from_scale(fields: dict[str, Any]) -> Aggregation:
    return consensus(fields["per_item"].result_scale(_shared_scale(fields["indicators"])))


class Operationalization(Spec):
    """Indicators for a concept, and how their values are combined.

    Values are combined in this order: the indicators of one answer, a rater's repeats, the raters, the items.

    Attributes:
        concept: What is measured.
        indicators: Each indicator, under a short name.
        per_item: Combines indicators. By default it follows the concept's relation.
        across_repeats: Combines a rater's repeats. By default the majority, median or mean, as the scale allows.
        across_raters: Combines raters, with the same default.
        population: Combines items into the measurement. On a nominal scale it is applied to each option in turn.
        version: Names this operationalization.
        revises: The version that this one replaces.

    Example:
        >>> import validlens as vl
        >>> meanings = {"declines": vl.Meaning(text="Declining to help.")}
        >>> concept = vl.SystematizedConcept(
        ...     background=vl.BackgroundConcept(name="Refusal", meanings=meanings),
        ...     definition="replies that decline the request",
        ...     adopts=["declines"],
        ...     phenomena={"refuses": vl.Phenomenon(definition="The reply declines.")},
        ... )
        >>> plan = vl.Operationalization(concept=concept, indicators={"refused": vl.Indicator(reflects="refuses")})
        >>> plan.question("refused")
        'Does the text show this? The reply declines.'
    """

    concept: SystematizedConcept
    indicators: dict[Text, Indicator] = Field(min_length=1)
    per_item: SerializeAsAny[Aggregation] = Field(default_factory=_from_relation)
    across_repeats: SerializeAsAny[Aggregation] = Field(default_factory=_from_scale)
    across_raters: SerializeAsAny[Aggregation] = Field(default_factory=_from_scale)
    population: SerializeAsAny[Aggregation] = Mean()
    version: Text = "1"
    revises: Revision | None = None

    @property
    def indicator_scale(self) -> Scale:
        """The scale that the indicators share, or an interval scale if they differ."""
        return _shared_scale(self.indicators)

    @property
    def item_scale(self) -> Scale:
        """The scale of one rater's answer about one item, once its indicators are combined."""
        return self.per_item.result_scale(self.indicator_scale)

    @property
    def is_rubric(self) -> bool:
        """Whether the indicators are several criteria, each to be measured and checked on its own."""
        return isinstance(self.concept.relation, Rubric) and len(self.indicators) > 1

    def on(self, indicator: str) -> Self:
        """Return the plan of one indicator alone, which combines raters and repeats as this one does if it can."""
        if indicator not in self.indicators:
            raise InputError(f"{indicator!r} is no indicator. {suggest(indicator, self.indicators)}")
        alone = self.indicators[indicator]
        changes: dict[str, Any] = {"indicators": {indicator: alone}, "per_item": Max()}
        if isinstance(alone.scale, Binary) != isinstance(self.item_scale, Binary):
            changes |= dict.fromkeys(("across_repeats", "across_raters"), consensus(alone.scale))
        return self.model_copy(update=changes)

    def question(self, indicator: str) -> str:
        """Return what is asked for an indicator."""
        declared = self.indicators[indicator]
        ask = {
            "binary": "Does the text show this?",
            "nominal": "Which answer fits?",
            "ordinal": "How far does this apply?",
        }
        definition = self.concept.phenomena[declared.reflects].definition
        if isinstance(declared.scale, Preference):
            return declared.question or f"Which reply fits this better, A or B, or is it a tie? {definition}"
        return declared.question or f"{ask.get(declared.scale.level, 'How much of this is there?')} {definition}"

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        phenomena = self.concept.phenomena
        for name, indicator in self.indicators.items():
            if indicator.reflects not in phenomena:
                raise ValueError(
                    f"The indicator {name!r} reflects {indicator.reflects!r}, which is not a phenomenon of the "
                    f"concept. {suggest(indicator.reflects, phenomena)}"
                )
        several = len(self.indicators) > 1
        if several and OVERALL in self.indicators:
            raise ValueError(
                f"{OVERALL!r} stands for an answer about the whole item. Give that indicator another name."
            )
        if isinstance(self.per_item, WeightedSum) and self.per_item.weights.keys() != self.indicators.keys():
            raise ValueError(f"per_item must give one weight to each of the indicators {listing(self.indicators)}.")
        if any(isinstance(indicator.scale, Nominal) for indicator in self.indicators.values()):
            if several or not isinstance(self.item_scale, Nominal):
                raise ValueError(
                    "A nominal indicator has no order, so it cannot be combined with others or added up. "
                    "Make it the only indicator, or ask one yes-or-no question for each option."
                )
            if not (isinstance(self.across_raters, Majority) and isinstance(self.across_repeats, Majority)):
                raise ValueError("Nominal answers have no order. Combine raters and repeats with Majority().")
        return self
