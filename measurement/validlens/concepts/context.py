"""The context of use. Evidence of validity holds for one context only."""

from typing import Literal

from validlens.spec import Spec, Text


class Context(Spec):
    """Where a measurement is taken and what it will be used for.

    Attributes:
        system: The AI system under audit.
        population: What the items stand for, such as "English chats from March".
        purpose: The use that the number is meant for.
        stakes: How much harm a wrong number could do.
        not_for: Uses that this study does not cover.
        items_are: The plural noun by which a report calls the items, such as "replies".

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
    stakes: Literal["low", "medium", "high"] = "medium"
    not_for: tuple[Text, ...] = ()
    items_are: Text = "items"
