"""What the user said about a table of answers: the options of `validlens quick`."""

from dataclasses import dataclass
from pathlib import Path

from validlens.concepts.context import Stakes, Use
from validlens.instruments.base import Instrument
from validlens.instruments.judge.declared import ReplyParser


@dataclass(frozen=True, kw_only=True)
class Spreadsheet:
    """A table with a row an item, and what its columns hold. The fields are the options of `validlens quick`."""

    path: Path
    concept: str
    judge: str | None = None
    humans: tuple[str, ...] = ()
    id: str | None = None
    text: str | None = None
    cluster: str | None = None
    group: tuple[str, ...] = ()
    positive: tuple[str, ...] = ()
    negative: tuple[str, ...] = ()
    level: str = "binary"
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
    waive: tuple[str, ...] = ()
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
    pair: tuple[str, str] | None = None
    pair_systems: tuple[str, str] | None = None
    judge_swapped: str | None = None
    judge_systems: tuple[str, ...] = ()

    @property
    def named_columns(self) -> list[str]:
        """Every column that an option names. They help to find the table's header and sheet."""
        named = [self.judge, *self.humans, self.id, self.text, self.prompt, self.cluster, self.system, *self.group]
        named += [self.conversation, self.system_prompt, self.context, self.reference_answer, self.image]
        named += [self.criterion, self.task]
        named += [*(self.pair or ()), *(self.pair_systems or ()), self.judge_swapped]
        return [name for name in named if name]
