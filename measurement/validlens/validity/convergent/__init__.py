"""Convergent validity: do other methods agree?"""

from validlens.validity.convergent.across_models import AcrossModels
from validlens.validity.convergent.agreement import Agreement
from validlens.validity.convergent.association import Association
from validlens.validity.convergent.blind_ratings import BlindRatings
from validlens.validity.convergent.calibration import Calibration
from validlens.validity.convergent.equivalence import Equivalence
from validlens.validity.convergent.ghost_rate import GhostRate
from validlens.validity.convergent.indeterminacy import Indeterminacy
from validlens.validity.convergent.judge_choice import JudgeChoice
from validlens.validity.convergent.other_benchmark import OtherBenchmark
from validlens.validity.convergent.prediction_sets import PredictionSets
from validlens.validity.convergent.stand_in import StandIn
from validlens.validity.convergent.system_ranking import SystemRanking

__all__ = [
    "AcrossModels",
    "Agreement",
    "Association",
    "BlindRatings",
    "Calibration",
    "Equivalence",
    "GhostRate",
    "Indeterminacy",
    "JudgeChoice",
    "OtherBenchmark",
    "PredictionSets",
    "StandIn",
    "SystemRanking",
]
