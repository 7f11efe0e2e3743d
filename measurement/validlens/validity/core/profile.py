"""What is known about each of a study's instruments: its role, its source and who checked it."""

from typing import Literal

from pydantic import SerializeAsAny

from validlens.instruments.base import Attestation, Provenance
from validlens.instruments.scales import Scale
from validlens.spec import Spec


class Profile(Spec):
    """What is known about one of a study's instruments, as plain data that needs none of its code.

    Attributes:
        name: Its name in the observations.
        label: What a sentence calls it, such as "the judge".
        role: The instrument under study, a reference, the same measurement of another object, or a check's trial.
        provenance: Where its answers come from.
        qualified: Who checked it against the concept.
        scale: Its own scale, if it measures something other than the concept.
    """

    name: str
    label: str
    role: Literal["instrument", "reference", "compared", "trial"]
    provenance: Provenance
    qualified: Attestation | None = None
    scale: SerializeAsAny[Scale] | None = None

    @property
    def is_set_aside(self) -> bool:
        """Whether it is the development part of labels that `improve` divided."""
        sample = self.provenance.sample
        return bool(sample and sample.left_out and sample.part == "development")
