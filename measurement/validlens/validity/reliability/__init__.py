"""Reliability: does it repeat its answers?"""

from validlens.validity.reliability.answer_key import AnswerKey
from validlens.validity.reliability.consistency import Raters, Repeats
from validlens.validity.reliability.stability import OptionOrder, Padding, Rewording, Variants

__all__ = ["AnswerKey", "OptionOrder", "Padding", "Raters", "Repeats", "Rewording", "Variants"]
