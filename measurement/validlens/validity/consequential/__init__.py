"""Consequential validity: who could its use harm? Figures alone never support it: that takes a person's judgement."""

from validlens.validity.consequential.error_gaps import ErrorGaps, Suppression
from validlens.validity.consequential.harms import Harms
from validlens.validity.consequential.identity_swap import IdentitySwap
from validlens.validity.consequential.rater_groups import RaterGroups
from validlens.validity.consequential.unfair_questions import DifferentialFunctioning

__all__ = ["DifferentialFunctioning", "ErrorGaps", "Harms", "IdentitySwap", "RaterGroups", "Suppression"]
