"""Hugging Face models on this machine, and the one engine that scores with them.

Importing this package does not import torch. The modules that do are imported when weights are first needed.
"""

from validlens.instruments.local.engine.engine import Engine, LocalModel
from validlens.instruments.local.engine.queries import Decoding, Generation, Prompt, Score, Unscored

__all__ = ["Decoding", "Engine", "Generation", "LocalModel", "Prompt", "Score", "Unscored"]
