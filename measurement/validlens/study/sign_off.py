"""A named person's conclusion about one exact run."""

from collections.abc import Mapping
from datetime import date
from typing import Literal, Self

from pydantic import model_validator

from validlens.spec import Spec, Text
from validlens.wording import day, series

SCHEME = "scheme"
"""The key that marks digests as `signed_parts`. A sign-off without it was made with validlens 0.1."""

Conclusion = Literal["fit", "fit_with_limits", "not_fit"]

CONCLUSIONS: dict[Conclusion, str] = {
    "fit": "Good enough for the uses listed",
    "fit_with_limits": "Good enough for the uses listed, with limits",
    "not_fit": "Not good enough to use",
}

_PARTS = {
    "concept": "the definition",
    "instrument": "the instrument",
    "items": "the items",
    "context": "the context",
    "observations": "the answers",
    "reviews": "the reviews",
    "figures": "the figures or verdicts",
}


class SignOff(Spec):
    """A person's conclusion, bound to the declarations, observations, figures and verdicts that they read.

    Attributes:
        by: Their name.
        role: Their position.
        signed: The day of signing.
        conclusion: Whether the measurement may be used.
        statement: The reasons, and any limits.
        permitted_uses: What it may be used for.
        dissent: Who disagrees, and why.
        expires: The last day on which it holds.
        fingerprints: The digest of each part of the run that was signed.
    """

    by: Text
    role: Text | None = None
    signed: date
    conclusion: Conclusion
    statement: Text | None = None
    permitted_uses: tuple[Text, ...] = ()
    dissent: Text | None = None
    expires: date
    fingerprints: dict[str, str]

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.expires < self.signed:
            raise ValueError(f"It expires on {self.expires}, before it was signed on {self.signed}")
        if self.conclusion != "not_fit" and not self.permitted_uses:
            raise ValueError("It finds the measurement good enough but lists no permitted use")
        if self.conclusion == "fit_with_limits" and self.statement is None:
            raise ValueError("It sets limits but does not say what they are")
        return self

    def status(
        self, fingerprints: Mapping[str, str], today: date, *, signed: Mapping[str, str] | None = None
    ) -> "Signature":
        """Return how it stands against a run's signed parts on a given day. `signed` restates its own digests."""
        signed = signed or self.fingerprints
        changed = [words for part, words in _PARTS.items() if signed.get(part) != fingerprints[part]]
        if signed != fingerprints:
            what = series(changed) or "the study's declarations"
            return Signature(sign_off=self, status="void", summary=f"Void: {what} changed after signing.")
        if today > self.expires:
            return Signature(sign_off=self, status="expired", summary=f"Expired after {day(self.expires)}.")
        return Signature(sign_off=self, status="valid", summary=f"Holds until {day(self.expires)}.")


class Signature(Spec):
    """A sign-off, and whether it still holds.

    Attributes:
        summary: The status in a sentence that names nobody.
    """

    sign_off: SignOff
    status: Literal["valid", "void", "expired"]
    summary: str

    @property
    def conclusion(self) -> str:
        """The conclusion in words."""
        return CONCLUSIONS[self.sign_off.conclusion]
