"""The figures that a study reports beside its findings."""

from typing import Literal

from validlens.notebook import Shown, about, based_on, with_interval
from validlens.spec import Spec
from validlens.wording import Unit

Basis = Literal["raw", "corrected"]
Among = Literal["systems", "instruments"]
"""What is compared: the systems that produced the items, or a study's `compared` instruments."""


class Measurement(Shown, Spec):
    """How much of the concept there is in the population, or in one group of it.

    Attributes:
        instrument: Whose answers it rests on.
        kind: `raw` takes those answers at face value; `corrected` adjusts them by a reference's random sample.
        reference: The reference that corrected it.
        by: The column that `group` is a value of.
        group: None for the whole population.
        indicator: The one criterion that it is about. None for the whole item, whose measurements all come first.
        option: On a nominal scale, the option whose share this is.
        unit: How the figure reads.
        value: None where it is undefined.
        low: The lower end of its 95% interval.
        high: The upper end.
        worst_case: Its range over whatever the missing answers might have been, where the scale limits that.
        n: The number of items used.
        n_missing: The number without an answer. A corrected measurement uses those too, and counts here the items
            that were chosen for labelling and got no label.
        n_labelled: The number of labels behind a corrected measurement.
        method: How the interval was made.
        caveats: Why it is undefined, or what else limits it, in sentences.
    """

    instrument: str
    kind: Basis = "raw"
    reference: str | None = None
    by: str | None = None
    group: str | None = None
    indicator: str | None = None
    option: str | None = None
    unit: Unit
    value: float | None
    low: float | None
    high: float | None
    worst_case: tuple[float, float] | None = None
    n: int
    n_missing: int
    n_labelled: int | None = None
    method: str
    caveats: tuple[str, ...] = ()

    @property
    def _subject(self) -> str:
        basis = "raw" if self.kind == "raw" else f"corrected by {self.reference}"
        return about(self.instrument, basis, self.indicator, self.group, self.option)

    def _line(self) -> str:
        figure = with_interval(self.value, self.low, self.high, level="95%")
        return f"{self._subject}: {figure}, {based_on(self.n, self.n_missing, self.n_labelled)}"


class Difference(Shown, Spec):
    """The first system's measurement minus the second's, with a 95% interval that respects any pairing.

    Its other attributes are those of a `Measurement`.
    """

    first: str
    second: str
    among: Among = "systems"
    kind: Basis = "raw"
    reference: str | None = None
    unit: Unit
    value: float | None
    low: float | None
    high: float | None
    worst_case: tuple[float, float] | None = None
    n: int
    n_missing: int
    n_labelled: int | None = None
    method: str
    caveats: tuple[str, ...] = ()

    @property
    def _subject(self) -> str:
        return f"{self.first} minus {self.second}, {self.kind}"

    def _line(self) -> str:
        figure = with_interval(self.value, self.low, self.high, level="95%", limits=[0])
        counts = based_on(self.n, self.n_missing, self.n_labelled)
        return f"{self._subject}: {figure}, {counts}"


class Rank(Spec):
    """A system's place when measurements are sorted from the highest, and the places that it could plausibly hold.

    `best` and `worst` hold for all the systems at once at 95%, whatever the missing answers were.
    """

    system: str
    among: Among = "systems"
    kind: Basis = "raw"
    rank: int
    best: int
    worst: int


class Tally(Spec):
    """How many items of the population an instrument was given, and why some have no value.

    Attributes:
        missing: Items by reason. `undecided` means that its raters or repeats were tied, and `not_rated` that
            an item drawn for labelling got no label.
    """

    instrument: str
    asked: int
    raters: int
    missing: dict[str, int]
