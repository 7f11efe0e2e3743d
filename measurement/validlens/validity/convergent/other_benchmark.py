"""Whether a benchmark orders models as another benchmark does."""

from validlens.validity.shared.outside_scores import OutsideCheck


class OtherBenchmark(OutsideCheck):
    """Does the benchmark put models in the same order as the published scores of another one do?

    Give the other benchmark's `name` and its `scores` by model. `published` adds this benchmark's totals for models
    whose answers the study does not hold. With fewer than ten models in common there is no verdict.
    """

    lens = "convergent"
