"""The checks of a drafted study: every one that a spreadsheet's columns allow."""

from collections.abc import Iterator

from validlens import validity as v
from validlens.drafting.columns import Columns
from validlens.drafting.pairs import pair_checks
from validlens.instruments.scales import Categorical
from validlens.study.required_checks import FEWEST_RANKED, shown_by_system
from validlens.study.uses import Standard
from validlens.validity.core.check import Check

PEOPLE, LENGTH = "raters", "length"
"""The names of a drafted study's references."""


def draft_checks(columns: Columns, held_to: Standard) -> Iterator[Check]:
    """Yield every check that the columns allow, and those that only some uses are worth."""
    sheet = columns.sheet
    if sheet.pair:
        yield from pair_checks(columns, PEOPLE)
        return
    binary = sheet.level == "binary"
    if sheet.live_judge or columns.unanswered.any():
        yield v.content.Completeness()
        if sheet.humans and sheet.level in ("binary", "nominal", "ordinal"):
            yield v.content.FailurePattern(reference=PEOPLE, required=False)
    if sheet.humans:
        systems = len(columns.labels(sheet.system))
        by = {columns.table.column(name): name for name in (*sheet.group, *shown_by_system(sheet.system, systems))}
        yield v.convergent.Agreement(reference=PEOPLE, by=tuple(by.values()))
        if systems >= FEWEST_RANKED and sheet.level != "nominal":
            yield v.convergent.SystemRanking(reference=PEOPLE, required=False)
        yield from _disagreement_checks(columns)
    if len(sheet.humans) > 1:
        yield v.reliability.Raters(reference=PEOPLE)
    if sheet.humans and sheet.group and binary:
        yield v.consequential.ErrorGaps(reference=PEOPLE)
    if sheet.text and sheet.humans and binary:
        yield v.discriminant.FalseFlagGap(reference=PEOPLE, rival=LENGTH)
    elif sheet.text and sheet.level != "nominal":
        # Length may truly go with the concept, and nobody has said how much, so this decides nothing.
        yield v.discriminant.Association(reference=LENGTH, required=False)
    if sheet.criterion:
        yield v.discriminant.Halo(reference=PEOPLE) if sheet.humans else v.discriminant.Halo(required=False)
    if sheet.task:
        yield v.reliability.PassRates(task=sheet.task)
    yield from _for_the_use(columns, held_to)


def _for_the_use(columns: Columns, held_to: Standard) -> Iterator[Check]:
    sheet = columns.sheet
    if sheet.humans and sheet.level == "binary":
        systems = (sheet.system,) if sheet.system else ()
        if systems and not sheet.group and (held_to.requires("false_flag_gap") or held_to.requires("miss_gap")):
            yield v.consequential.ErrorGaps(reference=PEOPLE, by=systems)
        if held_to.requires("equivalence"):
            yield v.convergent.Equivalence(reference=PEOPLE, by=tuple(dict.fromkeys([*sheet.group, *systems])))
    if sheet.live_judge and held_to.requires("robustness"):
        yield v.reliability.Padding()
        if isinstance(columns.scale, Categorical):
            yield v.reliability.OptionOrder()


def _disagreement_checks(columns: Columns) -> Iterator[Check]:
    """Yield exploratory checks: nobody chose their bars, so they must not overrule plain agreement."""
    sheet = columns.sheet
    if isinstance(columns.scale, Categorical):
        yield v.convergent.GhostRate(reference=PEOPLE, required=False)
        if len(sheet.humans) > 1:
            yield v.convergent.Indeterminacy(reference=PEOPLE, required=False)
            if sheet.live_judge:
                yield v.convergent.PredictionSets(reference=PEOPLE, required=False)
    if len(sheet.humans) > 2:
        yield v.convergent.StandIn(reference=PEOPLE, required=False)
