"""Reliability: does it repeat its answers?"""

from validlens.validity.reliability.answer_key import AnswerKey
from validlens.validity.reliability.consistency import Raters, Repeats
from validlens.validity.reliability.leaderboard import ScoreReliability, Separation
from validlens.validity.reliability.one_call import OneCall
from validlens.validity.reliability.pass_rates import PassRates
from validlens.validity.reliability.position import PositionBias
from validlens.validity.reliability.score_variance import ScoreVariance
from validlens.validity.reliability.stability import OptionOrder, Padding, Rewording, Variants

__all__ = [
    "AnswerKey",
    "OneCall",
    "OptionOrder",
    "Padding",
    "PassRates",
    "PositionBias",
    "Raters",
    "Repeats",
    "Rewording",
    "ScoreReliability",
    "ScoreVariance",
    "Separation",
    "Variants",
]
