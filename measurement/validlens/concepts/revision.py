"""`Revision`: the record of which version a concept or an operationalization replaces, and why."""

from typing import Any, Literal

from pydantic import model_validator

from validlens.concepts.clauses import numbered_keys
from validlens.spec import Spec, Text

Strategy = Literal["swapping", "composing", "refining", "bridging", "piggybacking"]

STRATEGIES: dict[Strategy, str] = {
    "swapping": "replacing the target, or its instrument, with another",
    "composing": "combining several targets that each capture a part of the concept",
    "refining": "keeping the target and mending its wording, thresholds or exclusions",
    "bridging": "using a cheaper stand-in that is already available",
    "piggybacking": "adopting a definition that others have established",
}
"""What each strategy means, as a phrase that can follow "by"."""


class Revision(Spec):
    """The parent of a revised declaration, and why and how it was revised.

    Attributes:
        parent: The version that this one replaces. Give the earlier concept or operationalization itself where you
            still have it: its version is recorded, and a concept's clauses keep their numbers.
        reason: What was wrong with the parent.
        strategy: How it was changed, in the terms of Guerdan et al. (arXiv 2507.02819).
        clauses: The keys of the clauses of all earlier versions, from number 1. Taken from the parent concept.
    """

    parent: Text
    reason: Text
    strategy: Strategy
    clauses: tuple[str, ...] = ()

    @model_validator(mode="before")
    @classmethod
    def _read_the_parent(cls, data: Any) -> Any:
        parent: Any = data.get("parent") if isinstance(data, dict) else None
        if not hasattr(parent, "version"):
            return data
        inherited = {"clauses": numbered_keys(parent)} if hasattr(parent, "phenomena") else {}
        return inherited | data | {"parent": parent.version}
