"""Makes a rubric's checks for each of its criteria."""

from collections.abc import Iterator, Sequence

from validlens.validity import consequential, content, convergent, discriminant, reliability
from validlens.validity.core.check import Check
from validlens.validity.core.evidence import Evidence

_ALSO_OF_THE_AVERAGE = (convergent.Agreement, convergent.Association, convergent.SystemRanking)
_OF_EACH_CRITERION = (
    *_ALSO_OF_THE_AVERAGE,
    content.Completeness,
    content.FailurePattern,
    convergent.Equivalence,
    convergent.GhostRate,
    convergent.Indeterminacy,
    convergent.JudgeChoice,
    convergent.PredictionSets,
    convergent.StandIn,
    discriminant.Association,
    discriminant.FalseFlagGap,
    consequential.ErrorGaps,
    consequential.RaterGroups,
    consequential.Suppression,
    reliability.AnswerKey,
    reliability.PassRates,
    reliability.Raters,
    reliability.Repeats,
)


def for_each_criterion(evidence: Evidence, checks: Sequence[Check]) -> Iterator[Check]:
    """Yield the checks, with those of a rubric's answers made for each criterion that has no such check of its own.

    An average can hide a criterion on which the instrument fails, so a check of the average decides nothing.
    """
    own = {_purpose(check, check.indicator) for check in checks if isinstance(check, _OF_EACH_CRITERION)}
    for check in checks:
        if not evidence.plan.is_rubric or not isinstance(check, _OF_EACH_CRITERION) or check.indicator:
            yield check
            continue
        for name in evidence.plan.indicators:
            if _purpose(check, name) not in own:
                yield check.replace(indicator=name)
        if isinstance(check, _ALSO_OF_THE_AVERAGE):
            yield check.replace(required=False)


def _purpose(check: Check, indicator: str | None) -> tuple[object, ...]:
    return type(check), check.instrument, getattr(check, "reference", None), indicator
