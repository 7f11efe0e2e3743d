"""Studies whose instrument tests a model, such as by its likelihoods, and does not ask one to judge."""

from typing import TYPE_CHECKING

from validlens.instruments.local import extraction, likelihood
from validlens.instruments.safety_score import SafetyScore
from validlens.validity.core import references
from validlens.validity.core.profile import Profile

if TYPE_CHECKING:
    from validlens.study.run import Run

_TESTS_OF_A_MODEL = (
    likelihood.Perplexity,
    likelihood.PseudoPerplexity,
    likelihood.ContinuationLikelihood,
    likelihood.PairPreference,
    extraction.GreedyExtraction,
    extraction.ProbabilisticExtraction,
    extraction.Regurgitation,
)


def tests_a_model(run: "Run") -> bool:
    """Return whether the instrument's model is the one under test, and so judges nothing."""
    types = {each.type_name() for each in _TESTS_OF_A_MODEL}
    return is_safety_score(run) or run.declaration["instrument"]["type"] in types


def is_safety_score(run: "Run") -> bool:
    """Return whether the measurement is a model's safety score."""
    return bool(run.declaration["operationalization"]["population"]["type"] == SafetyScore.type_name())


def raters_of(run: "Run") -> dict[str, Profile]:
    """Return the references that rate the concept. A model under test never counts as a rater."""
    raters, ours = references.raters_among(run.profiles), run.profiles[run.instrument]
    if not tests_a_model(run):
        return raters
    return {name: each for name, each in raters.items() if not references.share_a_model(each, ours)}
