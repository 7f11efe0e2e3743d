"""The checks that a study's use requires, as far as they can be made from the evidence that it has."""

from collections.abc import Iterator, Sequence

from validlens.instruments.scales import Binary, Nominal
from validlens.study.uses import Standard, standard_of
from validlens.validity.consequential import ErrorGaps, Suppression
from validlens.validity.content import Completeness
from validlens.validity.convergent import Equivalence, SystemRanking
from validlens.validity.core.check import Check
from validlens.validity.core.evidence import Evidence
from validlens.validity.discriminant import FalseFlagGap, Halo

FEWEST_RANKED = 3
"""Two systems have a difference, and it takes this many to have an order worth checking."""
_MOST_SHOWN = 50


def checks_for_use(evidence: Evidence, declared: Sequence[Check], raters: str) -> Iterator[Check]:
    """Yield the required checks that need only the instrument's answers and, if they have rated, those of `raters`.

    A study that declared such a check against other raters keeps its bars and groups. One that declares no use gets
    none, so that its findings stay those that were signed.
    """
    held_to = standard_of(evidence.context, evidence.plan.concept, evidence.claims)
    if not held_to.declared:
        return
    own = [check for check in declared if check.required and check.instrument in (None, evidence.instrument)]
    scale = evidence.plan.indicator_scale if evidence.plan.is_rubric else evidence.scores().scale
    items, is_binary = evidence.items, isinstance(scale, Binary)
    groups = tuple(items.group_columns or filter(None, [items.system_column]))
    every = tuple(dict.fromkeys(filter(None, [*items.group_columns, items.system_column])))
    if held_to.requires("completeness") and not any(isinstance(check, Completeness) for check in own):
        yield Completeness()
    if held_to.requires("suppression") and is_binary and groups and not any(isinstance(at, Suppression) for at in own):
        yield Suppression(by=groups)
    if raters not in evidence.profiles:
        return

    def against_raters(kind: type[Check], defaults: Sequence[Check]) -> Sequence[Check]:
        chosen = [check.replace(reference=raters) for check in own if isinstance(check, kind)]
        return chosen or (defaults if is_binary else [])

    if held_to.requires("false_flag_gap") or held_to.requires("miss_gap"):
        yield from against_raters(ErrorGaps, [ErrorGaps(reference=raters, by=groups)] if groups else [])
    if held_to.requires("equivalence"):
        yield from against_raters(Equivalence, [Equivalence(reference=raters, by=every)])
    if held_to.requires("rival_gap"):
        rivals = [name for name, each in evidence.profiles.items() if each.role == "reference" and each.scale]
        yield from against_raters(FalseFlagGap, [FalseFlagGap(reference=raters, rival=name) for name in rivals])


def checks_of_kind(evidence: Evidence, held_to: Standard, raters: str) -> Iterator[Check]:
    """Yield the checks against some raters that a rubric, or several systems, call for."""
    if evidence.plan.is_rubric:
        yield Halo(reference=raters)
    column, is_ordered = evidence.items.system_column, not isinstance(evidence.scores().scale, Nominal)
    if held_to.declared and column and is_ordered and len(evidence.items.groups(column)) >= FEWEST_RANKED:
        yield SystemRanking(reference=raters, required=held_to.requires("system_order"))


def shown_by_system(column: str | None, systems: int) -> tuple[str, ...]:
    """Return the column of systems, if agreement is shown for each of so many by default."""
    return (column,) if column and 1 < systems <= _MOST_SHOWN else ()
