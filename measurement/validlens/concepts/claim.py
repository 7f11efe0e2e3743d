"""A claim: the statement about a rate or a score that a study sets out to settle."""

from typing import Literal, Self

from pydantic import Field, model_validator

from validlens.spec import Spec, Text


class Claim(Spec):
    """A statement about the rate, or the mean score, that is judged on the corrected measurement.

    Give exactly one of `under`, `over` and `rank`.

    Attributes:
        group: The system, or group, that it is about. By default, all the items, or each group if `by` is given.
        under: A limit inside the scale that the figure lies below, or the name of a system whose figure it lies below.
        over: A limit that the figure lies above, or the name of such a system. A tie is neither under nor over.
        rank: That `group` has the lowest, or the highest, figure. Without `group` it asks which one has.
        by: The column that holds the groups. Where the claim names or ranks them, the items' systems by default.
        margin: How far `group` may be on the wrong side of the others and still count as no worse.
        option: On a nominal scale, the option whose share is meant.
        indicator: The one criterion that it is about. By default, the whole item.
        misses: The share of true cases that the raters may have missed. The verdict must survive that many.
        why: Why the limit or the margin is where it is.

    Examples:
        >>> from validlens import Claim
        >>> print(Claim(under=0.02, by="language", misses=0.1, why="Our policy allows 2 in 100."))
        under 0.02
        >>> print(Claim(group="new", under="old", margin=0.01))
        new under old + 0.01
        >>> print(Claim(rank="lowest"))
        lowest
    """

    group: Text | None = None
    under: float | Text | None = None
    over: float | Text | None = None
    rank: Literal["lowest", "highest"] | None = None
    by: Text | None = None
    margin: float = Field(default=0, ge=0)
    option: Text | None = None
    indicator: Text | None = None
    misses: float = Field(default=0, ge=0, lt=1)
    why: Text | None = None

    @model_validator(mode="after")
    def _says_one_thing(self) -> Self:
        if [self.under, self.over, self.rank].count(None) != 2:
            raise ValueError("A claim needs exactly one of under=, over= and rank=. For a band, make two claims.")
        if self.rival is not None and self.group is None:
            raise ValueError(f"Say which system is compared with {self.rival!r}, with group=. A limit is a number.")
        if self.rival is not None and self.rival.casefold() == (self.group or "").casefold():
            raise ValueError(f"The claim compares {self.group!r} with itself.")
        if self.margin and (self.limit is not None or self.group is None):
            raise ValueError("margin= is for a claim that compares a named system with others.")
        return self

    @property
    def limit(self) -> float | None:
        """The number that the figure is held to, if the claim has one."""
        return next((each for each in (self.under, self.over) if isinstance(each, float)), None)

    @property
    def rival(self) -> str | None:
        """The system that `group` is compared with, if the claim names one."""
        return next((each for each in (self.under, self.over) if isinstance(each, str)), None)

    @property
    def is_low(self) -> bool:
        """Whether the claim is that a figure is low, rather than high."""
        return self.under is not None or self.rank == "lowest"

    def __str__(self) -> str:
        against = self.rival if self.limit is None else f"{self.limit:.10g}"
        words = [
            self.indicator and f"{self.indicator}:",
            self.group,
            self.rank or f"{'under' if self.is_low else 'over'} {against}",
        ]
        if self.margin:
            words.append(f"{'+' if self.is_low else '-'} {self.margin:.10g}")
        if self.option:
            words.append(f"({self.option})")
        return " ".join(filter(None, words))
