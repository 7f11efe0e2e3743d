"""A run with nothing private left in it."""

from collections.abc import Mapping
from pathlib import Path

from pydantic import Field
from typing_extensions import override

from validlens.errors import InputError
from validlens.spec import Spec
from validlens.study.rounds.progress import Labelling
from validlens.study.run import Run
from validlens.study.sign_off import Signature
from validlens.validity.shared.objections import Contribution, Objection


class Standing(Spec):
    """What a run works out from digests of its exact words, and so could not work out again once they are redacted."""

    fingerprint: str
    fingerprints: dict[str, str]
    signatures: tuple[Signature, ...]
    labelling: Labelling
    objections: tuple[Objection, ...]
    reviewers: tuple[Contribution, ...]


class RedactedRun(Run):
    """A run to publish, made by `redact`. It has the original's figures, verdicts, fingerprints and signatures.

    Attributes:
        kept: Every piece of your own text that it still holds, by heading. Read them before you publish.
        standing: What was worked out from the original.
    """

    kept: dict[str, tuple[str, ...]] = Field(repr=False)
    standing: Standing = Field(repr=False)

    @property
    @override
    def fingerprint(self) -> str:
        """The digest of the original run."""
        return self.standing.fingerprint

    @property
    @override
    def fingerprints(self) -> dict[str, str]:
        """The original's digests of its concept, instrument, items and context."""
        return self.standing.fingerprints

    @property
    @override
    def signatures(self) -> tuple[Signature, ...]:
        """Each sign-off, with whether it holds for the original."""
        return self.standing.signatures

    @property
    @override
    def labelling(self) -> Labelling:
        """Where the original's labelling stands."""
        return self.standing.labelling

    @property
    @override
    def notes(self) -> tuple[str, ...]:
        """A stand-in for each of the original's notes."""
        return self.items.notes

    @property
    @override
    def objections(self) -> tuple[Objection, ...]:
        """Every objection, without its words or who raised it."""
        return self.standing.objections

    @property
    @override
    def reviewers(self) -> tuple[Contribution, ...]:
        """What each reviewer did, without who they are."""
        return self.standing.reviewers

    @override
    def save(self, folder: str | Path, beside: Mapping[str, str] | None = None) -> None:
        """Refuse, since nothing could verify it."""
        raise InputError("A redacted run cannot be saved or verified. Write its report with render().")
