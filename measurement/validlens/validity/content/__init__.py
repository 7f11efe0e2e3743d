"""Content validity: does it cover the definition?"""

from validlens.validity.content.clause_review import ClauseReview
from validlens.validity.content.completeness import Completeness
from validlens.validity.content.coverage import Coverage
from validlens.validity.content.difficulty import Difficulty
from validlens.validity.content.failure_pattern import FailurePattern
from validlens.validity.content.faulty_questions import FaultyQuestions, Saturation
from validlens.validity.content.item_analysis import ItemAnalysis
from validlens.validity.content.probes import Probes
from validlens.validity.content.structure import Structure

__all__ = [
    "ClauseReview",
    "Completeness",
    "Coverage",
    "Difficulty",
    "FailurePattern",
    "FaultyQuestions",
    "ItemAnalysis",
    "Probes",
    "Saturation",
    "Structure",
]
