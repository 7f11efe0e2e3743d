"""A concept revised under a new version."""

import validlens as vl
from builders import concept
from review.forms import HOSTILE


def revised(parent, phenomena, version, strategy="refining"):
    revision = vl.Revision(parent=parent, reason=f"It missed some. {HOSTILE[0]}", strategy=strategy)
    return concept(phenomena, version=version, revises=revision)
