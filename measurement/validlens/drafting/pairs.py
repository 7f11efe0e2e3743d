"""What a drafted study needs when each row of the table is a pair of replies."""

from collections.abc import Iterator

from validlens import validity as v
from validlens.drafting.columns import Columns
from validlens.errors import InputError, option, suggest
from validlens.tables.cells import fold
from validlens.tables.part_cells import PAIR_SYSTEMS
from validlens.validity.core.check import Check
from validlens.validity.discriminant.preferences import systems_called


def refuse_zeros(columns: Columns) -> None:
    """Refuse answers of 0. Beside them a 1 may mean either reply, and would be read as A."""
    sheet = columns.sheet
    for name in filter(None, [sheet.judge, sheet.judge_swapped, *sheet.humans]):
        if "0" in map(fold, columns.labels(name)):
            raise InputError(
                f"{columns.table.name}, column {name!r} holds the answer 0, which could mean either reply or a tie. "
                "Write a pair's answers as A, B and tie, as 1 and 2, or as model_a and model_b."
            )


def pair_checks(columns: Columns, people: str) -> Iterator[Check]:
    """Yield every check of a judge of pairs that the columns allow, given the name of the raters' reference."""
    sheet, items = columns.sheet, columns.items.load()
    for name in sheet.judge_systems:
        if not systems_called(items, name):
            known = items.groups(PAIR_SYSTEMS)
            raise InputError(f"{option('judge_systems')} names {name!r}, which wrote no reply. {suggest(name, known)}")
    yield v.content.Completeness()
    yield v.reliability.PositionBias()
    if not sheet.humans:
        return
    yield v.convergent.Agreement(reference=people, by=sheet.group)
    yield v.discriminant.LengthPreference(reference=people)
    if systems_called(items, *sheet.live_judge.provenance().models if sheet.live_judge else sheet.judge_systems):
        yield v.discriminant.SelfPreference(reference=people)
    if len(sheet.humans) > 1:
        yield v.reliability.Raters(reference=people)
