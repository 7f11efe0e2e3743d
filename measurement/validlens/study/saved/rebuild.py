"""A saved run's evidence and checks, rebuilt so that its figures can be computed again."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, cast

from pydantic import ValidationError

from validlens.errors import InputError
from validlens.instruments import safety_score  # noqa: F401 (A saved run may name this built-in aggregation.)
from validlens.instruments.operationalization import Operationalization
from validlens.study.conclusion import declared_claims
from validlens.study.run import Run
from validlens.validity.core.check import Check
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.finding import Finding


@dataclass(frozen=True)
class Rebuilt:
    """What `evaluate` needs.

    Attributes:
        evidence: The run's evidence.
        checks: Its declared checks. One whose class is not loaded is replaced by a check that repeats its findings.
        kept: The types of those checks.
    """

    evidence: Evidence
    checks: tuple[Check, ...]
    kept: tuple[str, ...]


def evidence_of(run: Run) -> Evidence:
    """Return the evidence that a run was computed from.

    Raises:
        InputError: If it combines answers with a class of the user's own that is not loaded.
    """
    try:
        plan = Operationalization.model_validate(run.declaration["operationalization"])
    except ValidationError as error:
        raise InputError(
            f"This run combines its answers with code that is not loaded ({first_error(error)}). "
            "Name its study file with --study."
        ) from error
    return Evidence(
        plan=plan,
        context=run.context,
        items=run.items,
        observations=run.observations,
        profiles=run.profiles,
        instrument=run.instrument,
        reviews=run.reviews,
        seed=run.seed,
        claims=declared_claims(run),
    )


def rebuild(run: Run) -> Rebuilt:
    """Return a run's evidence and checks. Nothing is imported or run on the word of a saved file."""
    loaded = [(declared["type"], _check(declared)) for declared in run.declaration["checks"]]
    kept = tuple(dict.fromkeys(name for name, check in loaded if check is None))
    checks = [check for name, check in loaded if check is not None and name not in kept]
    repeaters = [cast("Check", _Repeater(finding)) for finding in run.findings if finding.check in kept]
    return Rebuilt(evidence_of(run), (*checks, *repeaters), kept)


def _check(declared: dict[str, Any]) -> Check | None:
    try:
        return Check.model_validate(declared)
    except ValidationError:
        return None


def first_error(error: ValidationError) -> str:
    """Return the first sentence of why a saved declaration does not load."""
    return str(error.errors()[0]["msg"]).removeprefix("Value error, ").partition(". ")[0]


class _Saved(Finding):
    """A finding that keeps its verdict, and still counts among the tests that its lens allows for."""

    @property
    def is_test(self) -> bool:
        return self.low is not None and self.bar is not None

    def settled(self) -> Any:
        return Finding(**dict(self))


class _Repeater:
    """Stands in for a user's check whose class is not loaded, by yielding one of its saved findings.

    It is no subclass of Check, or loading a declaration would find it in the real class's place.
    """

    def __init__(self, finding: Finding) -> None:
        self.finding, self.lens = finding, finding.lens
        self.instrument, self.required = finding.instrument, finding.required

    def type_name(self) -> str | None:
        return self.finding.check

    def examine(self, evidence: Evidence) -> Iterator[Finding]:
        yield _Saved(**dict(self.finding))
