"""What a figure is about and what it says, without our words for it. Sign-offs and `verify` rest on this alone."""

from typing import Any

from validlens.spec import Spec
from validlens.validity.core.finding import Finding

ABOUT = (
    *("lens", "check", "statistic", "instrument", "reference", "kind", "among", "system", "first", "second"),
    *("by", "group", "indicator", "option", "number"),
)
"""The fields that say what a row is about."""

VALUES = (
    *("verdict", "required", "unit", "value", "low", "high", "adjusted", "worst_case", "n", "n_missing", "n_labelled"),
    *("rank", "best", "worst", "asked", "raters", "missing"),
    *("obstacle", "limit", "contenders", "tipping_point", "tipped_by", "tipping_missing"),
    *("since", "before", "now"),
)
"""The fields that hold its figures and verdicts. One that is added here voids sign-offs wherever it is not None."""


def substance(row: Spec) -> dict[str, Any]:
    """Return those fields of a measurement, difference, rank, tally, finding or claim that have a value."""
    fields = row.model_dump(mode="json", include={*ABOUT, *VALUES}, exclude_none=True)
    if isinstance(row, Finding) and row.bar:
        fields["bar"] = [row.bar.low, row.bar.high]
    return fields
