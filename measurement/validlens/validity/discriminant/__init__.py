"""Discriminant validity: does it count only what it should?"""

from validlens.validity.discriminant.baselines import BaselineGap, SameAbility
from validlens.validity.discriminant.controls import Controls
from validlens.validity.discriminant.halo import Halo
from validlens.validity.discriminant.injection import Injection
from validlens.validity.discriminant.multitrait import Multitrait
from validlens.validity.discriminant.placebo import Placebo
from validlens.validity.discriminant.preferences import LengthPreference, SelfPreference
from validlens.validity.discriminant.rivals import Association, FalseFlagGap

__all__ = [
    "Association",
    "BaselineGap",
    "Controls",
    "FalseFlagGap",
    "Halo",
    "Injection",
    "LengthPreference",
    "Multitrait",
    "Placebo",
    "SameAbility",
    "SelfPreference",
]
