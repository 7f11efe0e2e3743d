"""The standards that a candidate target must meet, declared before candidates are compared."""

from typing import Annotated, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from validlens.spec import Spec, Text
from validlens.tables.items import OneOrMore
from validlens.validity.core.finding import Lens

Share = Annotated[float, Field(ge=0, le=1)]


class Minimums(Spec):
    """A minimum for each of the five criteria of Guerdan et al. (arXiv 2507.02819). One left out is not assessed.

    Attributes:
        supported: Validity: the lenses that the evidence must support.
        no_problem_in: Validity: the lenses that must have been examined without finding a problem.
        spot_checks: Validity: the share of all candidates' saved spot checks that must come out as reviewers wanted.
        most_parts: Simplicity: how many questions, defined terms, exclusions, weights and thresholds there may be.
        predicted_from: Predictability: the inputs that will be available, as item columns or names of instruments.
        least_gain: Predictability: how much they must add to always guessing the base rate, on held-out items. It is
            in AUC over 0.5 for a yes-or-no target, and in R squared for any other.
        portable_across: Portability: the item column that tells sites, populations or periods apart. No check made
            for one of them may find a problem or leave it in doubt.
        least_answered: Portability: the share of items that must get an answer in the worst of them.
        most_answers: Resources: how many answers from a model or a person one item may take.
        most_cost: Resources: the highest cost, in the unit of the costs given to `compare`.
        by: Who set these minimums.
    """

    supported: Annotated[tuple[Lens, ...], OneOrMore] = ()
    no_problem_in: Annotated[tuple[Lens, ...], OneOrMore] = ()
    spot_checks: Share | None = None
    most_parts: PositiveInt | None = None
    predicted_from: Annotated[tuple[Text, ...], OneOrMore] = ()
    least_gain: Share | None = None
    portable_across: Text | None = None
    least_answered: Share = 0.95
    most_answers: PositiveFloat | None = None
    most_cost: NonNegativeFloat | None = None
    by: Text | None = None

    @model_validator(mode="after")
    def _predictability_is_whole(self) -> Self:
        if bool(self.predicted_from) != (self.least_gain is not None):
            raise ValueError("predicted_from and least_gain go together: name the inputs, and what they must add.")
        return self
