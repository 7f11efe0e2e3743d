"""Predictive validity: does it anticipate real outcomes?"""

from validlens.validity.predictive.outcome import Outcome

__all__ = ["Outcome"]
