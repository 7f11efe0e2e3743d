"""What the user said about a table of answers: the options of `validlens quick`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

import pandas as pd

from validlens.concepts.context import Stakes, Use
from validlens.errors import InputError, listing, option, suggest
from validlens.instruments.base import Instrument
from validlens.instruments.judge.declared import ReplyParser, check_pattern

Level = Literal["binary", "nominal", "ordinal", "interval", "ratio"]


@dataclass(frozen=True, kw_only=True, eq=False)
class Spreadsheet:
    """A table with a row an item, and what its columns hold. The fields are the options of `validlens quick`.

    Options that do not fit each other are refused here, for the command and for `vl.quick` alike.
    """

    path: Path | None = None
    frame: pd.DataFrame | None = None
    concept: str
    judge: str | None = None
    humans: tuple[str, ...] = ()
    id: str | None = None
    text: str | None = None
    cluster: str | None = None
    group: tuple[str, ...] = ()
    positive: tuple[str, ...] = ()
    negative: tuple[str, ...] = ()
    level: Level = "binary"
    options: tuple[str, ...] = ()
    humans_checked: str | None = None
    random_labels: bool = False
    live_judge: Instrument | None = None
    judge_parser: ReplyParser | None = None
    humans_blind: bool = False
    system: str | None = None
    use: Use | None = None
    stakes: Stakes | None = None
    claims: tuple[str, ...] = ()
    misses: float = 0
    waive: tuple[tuple[str, str], ...] = ()
    these_items: bool = False
    prompt: str | None = None
    conversation: str | None = None
    system_prompt: str | None = None
    context: str | None = None
    reference_answer: str | None = None
    image: str | None = None
    guidelines: Path | None = None
    criterion: str | None = None
    task: str | None = None
    pair: tuple[str, ...] = ()
    pair_systems: tuple[str, ...] = ()
    judge_swapped: str | None = None
    judge_systems: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        self._check_values()
        self._check_pair()
        self._check_parts()
        self._check_scale()
        self._check_raters()

    @property
    def named_columns(self) -> list[str]:
        """Every column that an option names. They help to find the table's header and sheet."""
        named = [self.judge, *self.humans, self.id, self.text, self.prompt, self.cluster, self.system, *self.group]
        named += [self.conversation, self.system_prompt, self.context, self.reference_answer, self.image]
        named += [self.criterion, self.task]
        named += [*self.pair, *self.pair_systems, self.judge_swapped]
        return [name for name in named if name]

    def _check_values(self) -> None:
        if not self.concept.strip():
            raise InputError(f"{option('concept')} is empty. Say what is being measured.")
        if not (self.judge or self.live_judge):
            raise InputError(f"{option('judge')} is empty. Name the column of the judge's answers.")
        for name, value, choices in (
            ("scale", self.level, get_args(Level)),
            ("use", self.use or "track", ("estimate", "track", "act")),
            ("stakes", self.stakes or "low", get_args(Stakes)),
        ):
            if value not in choices:
                raise InputError(f"{option(name)} cannot be {value!r}. {suggest(str(value), choices)}")
        if self.misses and not self.claims:
            raise InputError(f"{option('misses')} is for claims. Make one with {option('claims', flag='claim')}.")
        for name, reason in self.waive:
            if not reason.strip():
                raise InputError(
                    f"{option('waive')} needs a reason for the report, and {name!r} has none. An example is "
                    '"repeats=it always answers alike".'
                )
        if isinstance(self.judge_parser, str):
            check_pattern(self.judge_parser)

    def _check_pair(self) -> None:
        pair, systems = option("pair"), option("pair_systems")
        swapped, own = option("judge_swapped"), option("judge_systems")
        if (self.pair_systems or self.judge_swapped) and not self.pair:
            raise InputError(f"{systems} and {swapped} go with {pair}, the columns of the two replies.")
        if (self.judge_swapped or self.judge_systems) and not self.judge:
            raise InputError(
                f"{swapped} and {own} describe a column of answers. A model that is run is asked both ways."
            )
        if self.judge_systems and not self.pair_systems:
            raise InputError(f"{own} names some of {systems}, so give those columns.")
        if self.pair and (self.criterion or self.task):
            raise InputError(
                f"{pair} asks one question of each row. Leave out {option('criterion')} and {option('task')}."
            )
        if self.pair and (self.text or self.system or self.positive or self.options or self.level != "binary"):
            raise InputError(
                f"{pair} has its own texts and answers. Leave out {option('text')}, {option('system')}, "
                f"{option('scale')} and its labels."
            )
        for name, columns in ((pair, self.pair), (systems, self.pair_systems)):
            if columns and (len(columns) != 2 or columns[0] == columns[1]):
                raise InputError(f"{name} takes two different columns, and was given {listing(columns)}.")

    def _check_parts(self) -> None:
        if self.text or self.conversation or self.image or self.pair:
            return
        judged = f"{option('text')}, {option('conversation')} or {option('image')}"
        if self.live_judge:
            raise InputError(f"{option('judge', flag='judge-model')} needs {judged}, the column for it to read.")
        if self.prompt or self.system_prompt or self.context or self.reference_answer:
            raise InputError(
                f"{option('prompt')}, {option('system_prompt')}, {option('context')} and {option('reference_answer')} "
                f"go with what is judged. Name its column with {judged}."
            )

    def _check_scale(self) -> None:
        labels, binary = f"{option('positive')} and {option('negative')}", option("scale", "binary")
        if bool(self.positive) != bool(self.negative):
            raise InputError(f"Give {labels} together, so that a failed answer is not read as either.")
        if self.positive and self.level != "binary":
            raise InputError(f"{labels} are for {binary}.")
        if self.options and self.level == "binary":
            raise InputError(f"{option('options')} is not for {binary}. Give {option('scale')}, or {labels}.")
        if self.criterion and not self.id:
            raise InputError(
                f"{option('criterion')} needs {option('id')}, the column that says which item a row is about."
            )
        if self.criterion and self.level == "nominal":
            raise InputError(
                f"{option('criterion')} needs answers that have an order. Give {option('scale', 'ordinal')}, with "
                f"{option('options')}."
            )
        if self.task and self.level != "binary":
            raise InputError(f"{option('task')} is for answers that are yes or no, such as pass and fail.")

    def _check_raters(self) -> None:
        checked = option("humans_checked")
        if (self.humans_checked or self.random_labels) and not self.humans:
            raise InputError(
                f"{checked} and {option('random_labels')} describe {option('humans')}, so name those columns."
            )
        if self.humans_blind and not self.humans_checked:
            raise InputError(f"{option('humans_blind')} adds to {checked}, so say how the raters were checked.")
