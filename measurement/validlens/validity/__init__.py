"""The seven lenses and reliability, a folder each, and what a check of your own is made from."""

from validlens.validity import (
    consequential,
    content,
    convergent,
    discriminant,
    face,
    hypothesis,
    predictive,
    reliability,
)
from validlens.validity.core.answers import Answers, Scores
from validlens.validity.core.check import Column, Named, Trial
from validlens.validity.core.finding import Case, Chart, Exhibit, Judgement, Series

__all__ = [
    "Answers",
    "Case",
    "Chart",
    "Column",
    "Exhibit",
    "Judgement",
    "Named",
    "Scores",
    "Series",
    "Trial",
    "consequential",
    "content",
    "convergent",
    "discriminant",
    "face",
    "hypothesis",
    "predictive",
    "reliability",
]
