"""What is measured, and for what use. Nothing here mentions an instrument."""

from validlens.concepts.background import BackgroundConcept, Meaning
from validlens.concepts.claim import Claim
from validlens.concepts.context import Context
from validlens.concepts.relations import AllOf, AnyOf, Relation, Rubric, Weighted
from validlens.concepts.revision import Revision
from validlens.concepts.systematized import Phenomenon, SystematizedConcept

__all__ = [
    "AllOf",
    "AnyOf",
    "BackgroundConcept",
    "Claim",
    "Context",
    "Meaning",
    "Phenomenon",
    "Relation",
    "Revision",
    "Rubric",
    "SystematizedConcept",
    "Weighted",
]
