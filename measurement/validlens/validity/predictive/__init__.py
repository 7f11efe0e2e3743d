"""Predictive validity: does it anticipate real outcomes?"""

from validlens.validity.predictive.model_outcome import ModelOutcome
from validlens.validity.predictive.outcome import Outcome

__all__ = ["ModelOutcome", "Outcome"]
