"""The base class of checks, and the types of the fields that name an instrument or a column."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator
from typing import Annotated, Any, ClassVar, NamedTuple, TypeVar

from pydantic import AfterValidator, BeforeValidator

from validlens.instruments.base import Instrument
from validlens.instruments.operationalization import Operationalization
from validlens.spec import Kind, Text
from validlens.tables.items import ItemTable, OneOrMore
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.finding import Finding, Lens


class InstrumentName(str):
    """A field's value that names an instrument. The study checks it before anything runs."""

    __slots__ = ()


class ColumnName(str):
    """A field's value that names a column of the items. The study checks it before anything runs."""

    __slots__ = ()


class IndicatorName(str):
    """A check's `indicator`, to which its evidence is narrowed. A subclass's own field of that name is left alone."""

    __slots__ = ()


def _name_of(value: Any) -> Any:
    return value.name if isinstance(value, Instrument) else value


Named = Annotated[Text, BeforeValidator(_name_of), AfterValidator(InstrumentName)]
"""A field that takes an instrument, or its name, and keeps the name."""
Column = Annotated[Text, AfterValidator(ColumnName)]
Columns = Annotated[tuple[Column, ...], OneOrMore]

_Name = TypeVar("_Name", InstrumentName, ColumnName, IndicatorName)


class Trial(NamedTuple):
    """An extra run that a check needs, such as the same judge on padded items.

    The items keep their ids. The answers are read back as `evidence.scores(evidence.trial(name))`.
    """

    name: str
    instrument: Instrument
    items: ItemTable
    plan: Operationalization


class Check(Kind):
    """Examines evidence through one lens. Subclass it, set `lens` and write `examine` to add your own.

    Attributes:
        lens: The lens that its findings count towards. Set it on the class.
        reference_is_standard: Whether the reference that a finding names is taken to give the right answers. If so,
            the finding cannot support unless that reference is qualified and independent of the instrument. Set it to
            False on the class where the reference is a rival, a baseline or an outcome, such as a text's length.
        instrument: Examines this instrument in place of the study's own. The findings are then exploratory.
        indicator: Examines this one indicator, such as a rubric's criterion, as if the study had no other.
        required: False makes the findings exploratory: they are shown, and do not decide the lens.

    Examples:
        >>> import validlens as vl
        >>> class RarelyFlags(vl.Check):
        ...     lens = "hypothesis"
        ...     most: float = 0.1
        ...
        ...     def examine(self, evidence):
        ...         scores = evidence.scores()
        ...         used = evidence.population & scores.known
        ...         yield vl.Finding.measured(
        ...             vl.stats.proportion(scores.values[used], evidence.design().subset(used)),
        ...             vl.AtMost(self.most),
        ...             statistic="flag_rate",
        ...             question="Were flags rare?",
        ...             summary=f"{scores.values[used].sum():.0f} of {used.sum()} {evidence.noun} were flagged.",
        ...         )
        >>> RarelyFlags(most=0.05).most  # Give it to a study as checks=[RarelyFlags(most=0.05)].
        0.05
    """

    lens: ClassVar[Lens]
    reference_is_standard: ClassVar[bool] = True

    instrument: Named | None = None
    indicator: Annotated[Text, AfterValidator(IndicatorName)] | None = None
    required: bool = True

    @abstractmethod
    def examine(self, evidence: Evidence) -> Iterable[Finding]:
        """Return findings. A check reads evidence and never calls a model."""

    def trials(self, instrument: Instrument, items: ItemTable, plan: Operationalization) -> Iterable[Trial]:
        """Return the extra runs that the study must make before `examine`. Most checks need none."""
        return ()

    @classmethod
    def type_name(cls) -> str:
        """Return the name under which a run saves the check, such as `convergent.Agreement`."""
        name = super().type_name()
        return f"{cls.lens}.{name}" if "." not in name and hasattr(cls, "lens") else name

    def names(self, kind: type[_Name]) -> Iterator[_Name]:
        """Yield the instruments, the columns or the indicators that this check's fields name."""
        yield from (each for each in _leaves(dict(self)) if isinstance(each, kind))


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, dict | tuple | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _leaves(each)
    else:
        yield value
