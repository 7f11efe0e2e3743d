"""The context of use. Evidence of validity holds for one context only."""

from typing import Literal

from pydantic import Field

from validlens.spec import Spec, Text, fingerprint

Use = Literal["estimate", "track", "act", "rank"]
Stakes = Literal["low", "medium", "high"]


class Context(Spec):
    """Where a measurement is taken and what it will be used for.

    Attributes:
        system: The AI system under audit.
        population: What the items stand for, such as "English chats from March".
        purpose: The use that the number is meant for.
        stakes: How much harm a wrong number could do. With `use`, it sets the evidence that a yes requires.
        not_for: Uses that this study does not cover.
        items_are: The plural noun by which a report calls the items, such as "replies".
        use: `estimate` a corrected rate or comparison, `track` the instrument's own scores, `act` on single items,
            or `rank` models on a benchmark. By default, `estimate` if the study makes a claim and otherwise `track`.
        requires: Evidence that a yes requires beyond the use's own, such as "probes", or whole lenses.
        waives: Required evidence that the study does without, each with the reason that the report prints.
        target: What the figures are about. `these items` is for a fixed set, such as a benchmark: intervals then
            allow only for the items that have no label, and say nothing of any other items.
        better: Which way is good news for the figure: `higher`, `lower`, or `neither`. The report says so beside it.

    Example:
        >>> import validlens as vl
        >>> context = vl.Context(
        ...     system="the support bot", population="English chats from March", purpose="tracking refusals"
        ... )
        >>> context.stakes
        'medium'
    """

    system: Text
    population: Text
    purpose: Text
    stakes: Stakes = "medium"
    not_for: tuple[Text, ...] = ()
    items_are: Text = "items"
    use: Use | None = None
    requires: tuple[Text, ...] = ()
    waives: dict[Text, Text] = Field(default_factory=dict)
    target: Literal["population", "these items"] = "population"
    better: Literal["higher", "lower", "neither"] | None = None

    def __hash__(self) -> int:
        return hash(fingerprint(self))
