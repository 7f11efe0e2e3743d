"""The figures that only an applied run has."""

from typing import Any

from validlens.study.periods.changes import changes_since
from validlens.study.periods.mix import examine_mix
from validlens.study.periods.record import Series
from validlens.study.periods.same_judge import examine_judge
from validlens.validity.core.evidence import Evidence


def period_figures(evidence: Evidence, series: Series | None) -> dict[str, Any]:
    """Return `changes` and `drift`, as fields of `Figures`. Without a series there are none."""
    if series is None:
        return {}
    return {
        "changes": changes_since(evidence, series),
        "drift": (examine_mix(evidence, series), examine_judge(evidence, series)),
    }
