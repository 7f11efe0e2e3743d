"""Face validity: does it look sensible? Only a named person's judgement can support it."""

from validlens.validity.face.definition import Definition
from validlens.validity.face.spot_checks import SpotChecks

__all__ = ["Definition", "SpotChecks"]
