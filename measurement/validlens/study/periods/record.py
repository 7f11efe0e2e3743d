"""What an applied run keeps of the periods before it. It needs no earlier folder, and neither does the next period."""

from datetime import datetime
from typing import Any, Literal

from pydantic import Field

from validlens.spec import Spec
from validlens.stats.monitoring import Alarm
from validlens.study.figures.results import Basis, Measurement
from validlens.validity.core.bars import Verdict


class Period(Spec):
    """One period of a series, as the chart shows it.

    Attributes:
        name: What the report calls it.
        created: When it was run.
        measurements: The instrument's overall measurements, raw and corrected.
        alarms: Those that it raised.
    """

    name: str
    created: datetime
    measurements: tuple[Measurement, ...]
    alarms: tuple[Alarm, ...] = ()


class Level(Spec):
    """An earlier period's figure, which later ones are compared with.

    Attributes:
        period: The period's place in the series, from 0.
        intervals: From `tabulated`.
        worst_case: Its range over whatever the missing answers or labels were.
        spread: The standard deviation of one item's value.
    """

    kind: Basis
    by: str | None
    group: str | None
    indicator: str | None
    option: str | None
    period: int
    value: float | None
    intervals: tuple[tuple[float, float], ...] = Field(repr=False)
    worst_case: tuple[float, float] | None
    spread: float
    n: int


class Counts(Spec):
    """How many of a sample of items have each value of one aspect.

    Attributes:
        aspect: A column of groups or systems, the length of the texts, their words, or the instrument's failures.
        column: The column, if it is one.
        n: The size of the sample.
        counts: By value. Words are the items' own, and so are private.
        floor: The most items that have any value which is not listed.
    """

    aspect: Literal["column", "length", "words", "failures"]
    column: str | None = None
    n: int
    counts: dict[str, int] = Field(repr=False)
    floor: int = 0


class FixedSet(Spec):
    """A random sample of the first period's items, which the instrument is asked about again in every period.

    Attributes:
        cells: The items, by column. They are private.
        answers: The instrument's value for each in the first period.
        again: Its value in this period, for each time that it was asked. None where it gave none or, from the second
            time on, was not asked.
    """

    cells: dict[str, tuple[str | None, ...]] = Field(repr=False)
    answers: tuple[float, ...] = Field(repr=False)
    again: tuple[tuple[float | None, ...], ...] = Field(default=(), repr=False)


class Standing(Spec):
    """How the evidence stood when the instrument was validated.

    Attributes:
        is_fit: Whether the conclusion was `fit`.
        is_vetoed: Whether a problem with the concept, its harms or the raters, or a signer, withheld any yes.
        has_problems: Whether any problem was found, which qualifies a yes.
        is_model_labelled: Whether any of the required evidence rests on labels from a model.
        verdicts: That of each piece of evidence which the use requires, by name.
    """

    is_fit: bool
    is_vetoed: bool
    has_problems: bool
    is_model_labelled: bool
    verdicts: dict[str, Verdict]


class Series(Spec):
    """The periods before an applied run, and all that it is compared with.

    Attributes:
        name: What the report calls this period.
        earlier: The periods before it. The first is the run that was validated.
        declaration: That run's study, as `Run.declaration` holds it.
        standing: Its evidence.
        levels: Its figures. The corrected ones are those of the first period that had labels.
        mix: What its items were like.
        fixed_set: Some of those items, with the instrument's answers then and now.
        is_column: Whether the instrument is only a column of answers, which validlens cannot ask again.
        unjudged: How many of the series' claims name a system or a group that this period's items lack.
    """

    name: str
    earlier: tuple[Period, ...]
    declaration: dict[str, Any] = Field(repr=False)
    standing: Standing
    levels: tuple[Level, ...] = Field(repr=False)
    mix: tuple[Counts, ...] = Field(repr=False)
    fixed_set: FixedSet = Field(repr=False)
    is_column: bool
    unjudged: int = 0

    @property
    def number(self) -> int:
        """This period's place in the series: 1 for the first after the validated run."""
        return len(self.earlier)
