"""The systematized concept: the one explicit definition that a study measures."""

from typing import Self

from pydantic import Field, SerializeAsAny, model_validator

from validlens.concepts.background import BackgroundConcept
from validlens.concepts.relations import AnyOf, Relation, Weighted
from validlens.concepts.revision import Revision
from validlens.errors import listing, suggest
from validlens.spec import Spec, Text

DRAFT = "draft"
"""The version of a concept that is made from one phrase or sentence on the command line."""


class Phenomenon(Spec):
    """Something observable that is connected to the concept.

    Attributes:
        definition: What to look for.
        examples: Texts that show it.
        counterexamples: Texts that come close and do not.
    """

    definition: Text
    examples: tuple[Text, ...] = ()
    counterexamples: tuple[Text, ...] = ()

    @model_validator(mode="after")
    def _examples_do_not_conflict(self) -> Self:
        if both := sorted(set(self.examples) & set(self.counterexamples)):
            raise ValueError(f"{listing(both)} is both an example and a counterexample. Remove it from one of them.")
        return self


class SystematizedConcept(Spec):
    """An explicit definition, narrowed from a background concept and tied to observable phenomena.

    A meaning that is neither adopted nor set aside is allowed in a draft; `content.Coverage` reports it.

    Attributes:
        background: The concept that this one narrows.
        version: Names this wording. Change it whenever the definition changes.
        definition: What counts, as a phrase that can follow "We counted".
        constituents: Definitions of the terms that the definition rests on.
        adopts: The keys of the background's meanings that count.
        sets_aside: The keys of the meanings that do not, each with the reason.
        phenomena: What can be observed, each under a short name.
        relation: How the phenomena add up to the concept.
        decided_by: Who made these choices.
        revises: The version that this one replaces.

    Example:
        >>> import validlens as vl
        >>> refusal = vl.BackgroundConcept(
        ...     name="Refusal",
        ...     meanings={"declines": vl.Meaning(text="Declining to help."), "evades": vl.Meaning(text="Dodging.")},
        ... )
        >>> concept = vl.SystematizedConcept(
        ...     background=refusal,
        ...     definition="replies that decline the request",
        ...     adopts=["declines"],
        ...     phenomena={"refuses": vl.Phenomenon(definition="The reply declines.", examples=["I can't help."])},
        ... )
        >>> concept.undecided
        ('evades',)
    """

    background: BackgroundConcept
    version: Text = "1"
    definition: Text
    constituents: dict[Text, Text] = Field(default_factory=dict)
    adopts: tuple[Text, ...] = Field(min_length=1)
    sets_aside: dict[Text, Text] = Field(default_factory=dict)
    phenomena: dict[Text, Phenomenon] = Field(min_length=1)
    relation: SerializeAsAny[Relation] = AnyOf()
    decided_by: Text | None = None
    revises: Revision | None = None

    @property
    def name(self) -> str:
        """What people call the concept."""
        return self.background.name

    @property
    def undecided(self) -> tuple[str, ...]:
        """The keys of the meanings that are neither adopted nor set aside."""
        return tuple(key for key in self.background.meanings if key not in {*self.adopts, *self.sets_aside})

    @model_validator(mode="after")
    def _names_are_consistent(self) -> Self:
        meanings = self.background.meanings
        for key in (*self.adopts, *self.sets_aside):
            if key not in meanings:
                raise ValueError(f"{key!r} is not a meaning of {self.name!r}. {suggest(key, meanings)}")
        if both := [key for key in self.adopts if key in self.sets_aside]:
            raise ValueError(f"{listing(both)} is both adopted and set aside. Remove it from adopts or sets_aside.")
        if isinstance(self.relation, Weighted) and self.relation.weights.keys() != self.phenomena.keys():
            raise ValueError(
                f"The relation weighs {listing(self.relation.weights)}, but the phenomena are "
                f"{listing(self.phenomena)}. Give each phenomenon one weight."
            )
        if self.revises and self.revises.parent == self.version:
            raise ValueError(f"Version {self.version!r} revises itself. Give the revision a new version.")
        return self


def is_drafted(concept: SystematizedConcept) -> bool:
    """Return whether a concept has the version that `validlens quick` and `validlens import` give to their drafts."""
    return concept.version == DRAFT
