"""The labels that a corrected measurement rests on, and how far they can be trusted."""

from typing import NamedTuple

from validlens.study.figures.correction import correcting_reference
from validlens.validity.core.evidence import Evidence


class Labels(NamedTuple):
    """The labels that set a measurement's level.

    Attributes:
        reference: The reference that gave them. None where the instrument is itself checked people.
        reservations: Every reason why they cannot count as support, in sentences.
    """

    reference: str | None
    reservations: tuple[str, ...]


def labels_of(evidence: Evidence) -> Labels | None:
    """Return the labels behind the measurement, or None if it rests on an unchecked instrument alone."""
    if reference := correcting_reference(evidence):
        return Labels(reference, tuple(evidence.reservations(reference)))
    own = evidence.profile()
    return Labels(None, ()) if own.provenance.kind == "human" and own.qualified else None
