"""`Log`: the tables of items and scores that are made from another tool's log."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import pandas as pd

from validlens.errors import InputError, counted, listing, option, suggest
from validlens.tables.cells import to_cell, to_number
from validlens.tables.items import Items
from validlens.tables.observations import Reason
from validlens.tables.table import header_key

_ITEM_COLUMNS = ("id", "system", "cluster", "prompt", "text", "target")
_PART_COLUMNS = ("conversation", "context", "reference_answer")
_AND = " + "
_SCORE_COLUMNS = ("id", "score", "kind", "rater", "model", "repeat", "value", "missing", "note")


class LoggedScore(NamedTuple):
    """One answer about an output: a value, or the reason why there is none."""

    name: str
    value: float | str | None = None
    missing: Reason | None = None
    note: str | None = None
    kind: Literal["human", "model", "rule"] = "rule"
    rater: str | None = None
    model: str | None = None


class Entry(NamedTuple):
    """One output of the system under test. Entries that share an id are repeats, in order.

    Attributes:
        extra: The log's metadata.
        texts: The output as each score took it, where that can be another than `text`.
    """

    id: str
    text: Any
    scores: Sequence[LoggedScore]
    prompt: Any = None
    target: Any = None
    system: str | None = None
    cluster: str | None = None
    extra: Mapping[str, Any] = {}
    conversation: Sequence[Mapping[str, Any]] | None = None
    context: Sequence[Any] | None = None
    reference_answer: str | None = None
    texts: Mapping[str, Any] = {}


@dataclass
class Contents:
    """What an importer found, with its notes and the means that the tool itself reports."""

    entries: list[Entry]
    notes: list[str] = field(default_factory=list)
    reported: dict[str, float] = field(default_factory=dict)
    task: str | None = None


@dataclass(frozen=True, eq=False)
class Log:
    """An evaluation that another tool ran. `Ratings.from_log` makes an instrument of its scores.

    Attributes:
        name: The file's name.
        tool: The tool that wrote it.
        outputs: A row an item: `id`; `system`, `cluster`, `prompt`, `text`, `target` and the `parts` where the
            log has them; and the log's own metadata.
        scores: A row an answer: `id`, `score` (its name), `kind` (human, model or rule), `rater`, `model`, `repeat`,
            `value`, `missing` (why there is no value) and `note`. A panel's models are joined by ` + `.
        reported: The tool's own headline figure for each score that has one.
        notes: Sentences on whatever was skipped, or is counted otherwise than the tool counts it.
        parts: Which of `conversation`, `context` and `reference_answer` the outputs have.
        texts: The column of outputs for each score that is about another text than `text`.
        task: The task's name, where the tool writes a log for each.
    """

    name: str
    tool: str
    outputs: pd.DataFrame = field(repr=False)
    scores: pd.DataFrame = field(repr=False)
    reported: Mapping[str, float]
    notes: tuple[str, ...]
    parts: tuple[str, ...] = ()
    texts: Mapping[str, str] = field(default_factory=dict)
    task: str | None = None

    def items(self, *, score: str | None = None, **fields: Any) -> Items:
        """Return the outputs as a study's items.

        Args:
            score: The score under study. It matters where scores take different outputs for the model's answer.
            **fields: Any field of `Items`, such as `group`.
        """
        named = ("text", "prompt", "cluster", *self.parts)
        roles: dict[str, Any] = {name: name for name in named if name in self.outputs}
        if score and score in self.texts:
            roles["text"] = self.texts[score]
        if "system" in self.outputs and self.outputs["system"].nunique() > 1:
            roles["system"] = "system"
        return Items(**{"frame": self.outputs, "notes": self.notes} | roles | fields)

    def select(self, score: str | None = None, *, people: bool | None = None) -> pd.DataFrame:
        """Return the rows of one score, or of all.

        Args:
            score: The score's name.
            people: Whether to take people's ratings or automatic scores. By default the latter, if there are any.
        """
        by_people = self.scores["kind"] == "human"
        people = bool(by_people.all()) if people is None else people
        rows = self.scores[by_people == people]
        if rows.empty:
            wanted = "scores" if self.scores.empty else "ratings by people" if people else "automatic scores"
            raise InputError(" ".join([f"{self.name} holds no {wanted}.", *self.notes]))
        if score is not None and not (rows["score"] == score).any():
            raise InputError(f"{self.name} has no score {score!r}. {suggest(score, rows['score'].unique())}")
        return rows if score is None else rows[rows["score"] == score]

    def main_score(self, score: str | None = None) -> str:
        """Return the name of the automatic score to audit: the one named, or else the only one, or else `pass`."""
        names = list(self.select(score, people=False)["score"].unique())
        if len(names) > 1 and "pass" not in names:
            raise InputError(
                f"{self.name} has several scores. Choose one with {option('score')}: {listing(names, most=20)}."
            )
        return str(names[0]) if len(names) == 1 else "pass"

    def summary(self) -> pd.DataFrame:
        """Return a row a score: its `answers`, how many are `missing`, its `mean`, and the tool's `reported` figure.

        The mean is over items, each being the mean of the answers that it has.
        """
        rows = []
        for (name, kind), answers in self.scores.groupby(["score", "kind"], sort=False):
            given = answers[answers["missing"].isna()]
            is_numeric = all(isinstance(value, float) for value in given["value"])
            mean = given["value"].astype(float).groupby(given["id"]).mean().mean() if is_numeric else math.nan
            reported = math.nan if kind == "human" else self.reported.get(str(name), math.nan)
            rows.append((name, kind, len(answers), len(answers) - len(given), mean, reported))
        return pd.DataFrame(rows, columns=["score", "kind", "answers", "missing", "mean", "reported"])


def number(name: str, value: float | str | None, **fields: Any) -> LoggedScore:
    """Return a numeric score, which is missing unless it is a finite number or the text of one."""
    found = to_number(value) if isinstance(value, str) else value
    if found is None or not math.isfinite(found):
        return LoggedScore(name, missing="error", **fields)
    return LoggedScore(name, float(found), **fields)


def panel(models: Iterable[str | None]) -> str | None:
    """Return the cell that names the models behind one answer."""
    return _AND.join(dict.fromkeys(filter(None, models))) or None


def graders_of(scores: pd.DataFrame) -> tuple[str, ...]:
    """Return every model behind some rows of a log's scores."""
    return tuple(dict.fromkeys(model for cell in scores["model"].dropna().unique() for model in cell.split(_AND)))


def tabulate(name: str, tool: str, contents: Contents, *, repeats_as_items: bool) -> Log:
    """Lay out what an importer found."""
    if not contents.entries:
        raise InputError(f"{name} holds no items. Run the evaluation again with its samples logged.")
    entries = _each_an_item(contents.entries) if repeats_as_items else contents.entries
    shown: dict[str, Entry] = {}
    varying = set()
    for entry in entries:
        first = shown.setdefault(entry.id, entry)
        if to_cell(first.text) is None and to_cell(entry.text) is not None:
            shown[entry.id] = entry
        elif to_cell(entry.text) not in (None, to_cell(first.text)) or entry.conversation not in (
            None,
            first.conversation,
        ):
            varying.add(entry.id)
    notes = list(contents.notes)
    if varying:
        notes.append(
            f"the output differs between the repeats of {counted(len(varying), 'item')}, so their scores can differ "
            "through no fault of the scorer. Each item shows its first output."
        )
    firsts = list(shown.values())
    parts = tuple(part for part in _PART_COLUMNS if any(getattr(entry, part) for entry in firsts))
    texts = {
        score: f"text for {score}" for entry in firsts for score, text in entry.texts.items() if text != entry.text
    }
    notes += [
        f"{score!r} is about another output than 'text' on some items. See the column {column!r}."
        for score, column in texts.items()
    ]
    outputs, scores = _outputs(firsts, parts, texts), _scores(entries, tool)
    named_notes = tuple(f"{name}: {note}" for note in notes)
    return Log(name, tool, outputs, scores, contents.reported, named_notes, parts, texts, contents.task)


def _each_an_item(entries: Sequence[Entry]) -> list[Entry]:
    seen: Counter[str] = Counter()
    items = []
    for entry in entries:
        seen[entry.id] += 1
        items.append(entry._replace(id=f"{entry.id}#{seen[entry.id]}", cluster=entry.cluster or entry.id))
    return items


def _outputs(entries: Sequence[Entry], parts: Sequence[str], texts: Mapping[str, str]) -> pd.DataFrame:
    columns = {name: [to_cell(getattr(entry, name)) for entry in entries] for name in _ITEM_COLUMNS}
    columns |= {name: [to_cell(getattr(entry, name) or None) for entry in entries] for name in parts}
    columns |= {name: [to_cell(entry.texts.get(score)) for entry in entries] for score, name in texts.items()}
    taken = set(map(header_key, columns))
    for key in dict.fromkeys(key for entry in entries for key in entry.extra):
        name = f"log {key}" if header_key(key) in taken else key
        columns[name] = [to_cell(entry.extra.get(key)) for entry in entries]
    return pd.DataFrame({name: cells for name, cells in columns.items() if any(cells)}, dtype=object)


def _scores(entries: Sequence[Entry], tool: str) -> pd.DataFrame:
    # A failure can come before the model is asked, so one model-graded answer marks the whole score.
    graded = {score.name for entry in entries for score in entry.scores if score.kind == "model"}
    repeats: Counter[tuple[str, ...]] = Counter()
    rows = []
    for entry in entries:
        for score in entry.scores:
            kind = "model" if score.kind == "rule" and score.name in graded else score.kind
            key = (entry.id, score.name, kind, score.rater or tool)
            repeats[key] += 1
            rows.append((*key, score.model, repeats[key], score.value, score.missing, to_cell(score.note)))
    return pd.DataFrame(rows, columns=_SCORE_COLUMNS, dtype=object)
