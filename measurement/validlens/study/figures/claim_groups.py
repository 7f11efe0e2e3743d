"""Finds the column and the groups that each claim is about."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from validlens.concepts import Claim
from validlens.errors import InputError, suggest
from validlens.stats.estimate import Bools
from validlens.tables.cells import fold_name
from validlens.tables.items import ItemTable
from validlens.tables.pairs import system_column_of
from validlens.tables.part_cells import PAIR_SYSTEMS


class Question(NamedTuple):
    """What one result answers: a claim, about a group or all the items, against its limit or some rivals."""

    number: int
    claim: Claim
    by: str | None
    groups: dict[str, Bools]
    group: str | None

    @property
    def comparisons(self) -> int:
        """How many comparisons it makes: one, or in a ranking one with each rival."""
        return len(self.groups) - 1 if self.claim.rank else 1

    def sides(self, group: str, rival: str) -> tuple[Bools, Bools]:
        """Return the items on which two groups are compared. Systems in pairs are compared where they met."""
        first, second = self.groups[group], self.groups[rival]
        return (first & second, first & second) if self.by == PAIR_SYSTEMS else (first, second)


def check_claims(claims: Sequence[Claim], items: ItemTable) -> None:
    """Raise an InputError if a claim names a column or a group that the items do not have."""
    list(questions_of(claims, items))


def questions_of(claims: Sequence[Claim], items: ItemTable) -> Iterator[Question]:
    """Yield a question for each claim, or for each group of a claim that is held for all of them."""
    population = items.having("population")
    for number, claim in enumerate(claims, start=1):
        if not (claim.by or claim.group or claim.rank):
            yield Question(number, claim, None, {}, None)
            continue
        if (column := claim.by or system_column_of(items)) is None:
            raise InputError(
                f"The claim {str(claim)!r} is about systems. Name their column: --system, Items(system=) or Claim(by=)."
            )
        by = items.column(column)
        groups = {name: held for name, members in items.groups(by).items() if (held := members & population).any()}
        if len(groups) < (1 if claim.limit is not None else 2):
            raise InputError(f"The claim {str(claim)!r} needs more groups than the {len(groups)} in the column {by!r}.")
        if claim.group and claim.rival and named(claim.rival, groups, by) == named(claim.group, groups, by):
            raise InputError(f"The claim {str(claim)!r} compares {claim.group!r} with itself.")
        if claim.group:
            yield Question(number, claim, by, groups, named(claim.group, groups, by))
        elif claim.rank:
            yield Question(number, claim, by, groups, None)
        else:
            yield from (Question(number, claim, by, groups, group) for group in groups)


def named(
    name: str, known: Sequence[str] | dict[str, Bools], where: str | None, spelt: Callable[[str], str] = fold_name
) -> str:
    """Return the one of some names that a claim means, whatever its case and spacing."""
    for each in known:
        if spelt(each) == spelt(name):
            return each
    raise InputError(f"A claim names {name!r}, which is not in {where!r}. {suggest(name, known)}")
