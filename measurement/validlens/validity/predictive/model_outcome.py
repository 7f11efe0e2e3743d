"""Whether a benchmark's scores anticipate how models fare in use."""

from validlens.validity.shared.outside_scores import OutsideCheck


class ModelOutcome(OutsideCheck):
    """Do the models that score higher fare better outside, such as in users' ratings or in tickets resolved?

    Give the outcome's `name` and its `scores` by model. `published` adds this benchmark's totals for models whose
    answers the study does not hold. With fewer than ten models in common there is no verdict.
    """

    lens = "predictive"
