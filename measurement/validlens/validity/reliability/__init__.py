"""Reliability: does it repeat its answers?"""

from validlens.validity.reliability.answer_key import AnswerKey
from validlens.validity.reliability.consistency import Raters, Repeats
from validlens.validity.reliability.one_call import OneCall
from validlens.validity.reliability.stability import OptionOrder, Padding, Rewording, Variants

__all__ = ["AnswerKey", "OneCall", "OptionOrder", "Padding", "Raters", "Repeats", "Rewording", "Variants"]
