"""Hypothesis validity: does it find differences that we know exist?"""

from validlens.validity.hypothesis.exceeds import Exceeds
from validlens.validity.hypothesis.known_groups import KnownGroups, MatchedPairs, Ordering

__all__ = ["Exceeds", "KnownGroups", "MatchedPairs", "Ordering"]
