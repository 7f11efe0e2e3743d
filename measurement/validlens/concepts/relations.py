"""How a concept's observable phenomena add up to the concept."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Literal

from pydantic import Field, PositiveFloat
from typing_extensions import override

from validlens.spec import Kind, Text


class Relation(Kind):
    """The declared link between the phenomena and the concept.

    Attributes:
        nature: `definitional` if the phenomena make up the concept, `causal` if the concept gives rise to them.
    """

    nature: Literal["definitional", "causal"] = "definitional"

    @abstractmethod
    def amount(self, phenomena: Mapping[str, float]) -> float:
        """Return how much of the concept is present, given how much of each phenomenon is."""

    @abstractmethod
    def __str__(self) -> str:
        """Return the relation as a sentence."""


class AnyOf(Relation):
    """One phenomenon is enough."""

    @override
    def amount(self, phenomena: Mapping[str, float]) -> float:
        return max(phenomena.values())

    def __str__(self) -> str:
        return "Any one of these is enough."


class AllOf(Relation):
    """Every phenomenon is needed."""

    @override
    def amount(self, phenomena: Mapping[str, float]) -> float:
        return min(phenomena.values())

    def __str__(self) -> str:
        return "All of these are needed."


class Weighted(Relation):
    """Each phenomenon adds its weight.

    Attributes:
        weights: A weight for every phenomenon.
        threshold: If given, the concept is present when the total reaches it, and absent otherwise.
    """

    weights: dict[Text, PositiveFloat] = Field(min_length=1)
    threshold: float | None = None

    @override
    def amount(self, phenomena: Mapping[str, float]) -> float:
        total = sum(self.weights[name] * value for name, value in phenomena.items())
        # Rounded, so that weights of 0.1 and 0.7 reach a threshold of 0.8.
        return total if self.threshold is None else float(round(total, 9) >= self.threshold)

    def __str__(self) -> str:
        weights = ", ".join(f"{name} {weight:g}" for name, weight in self.weights.items())
        enough = "" if self.threshold is None else f", and a total of {self.threshold:g} is enough"
        return f"Each of these adds its weight ({weights}){enough}."


class Rubric(Relation):
    """Each phenomenon is a criterion that is measured and checked on its own. An item's score is their average."""

    @override
    def amount(self, phenomena: Mapping[str, float]) -> float:
        return sum(phenomena.values()) / len(phenomena)

    def __str__(self) -> str:
        return "Each of these is judged on its own, and the overall score is their average."
