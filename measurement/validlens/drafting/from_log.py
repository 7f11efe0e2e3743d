"""Drafts a study from another tool's log, for `validlens import`."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from validlens import validity as v
from validlens.drafting.from_table import draft_study
from validlens.drafting.spreadsheet import Level, Spreadsheet
from validlens.errors import InputError, listing, option
from validlens.files import check_folder, check_replaceable
from validlens.instruments.aggregation import Mean
from validlens.instruments.ratings import Ratings
from validlens.instruments.ratings.label_studio import export_label_studio
from validlens.instruments.scales import Binary
from validlens.study.run import Run
from validlens.study.study import Study
from validlens.tables.cells import tidy, to_cell
from validlens.tables.logs import Log, read_log
from validlens.tables.readers.table_file import read_table
from validlens.tables.table import header_key
from validlens.tables.write import write_table


@dataclass(frozen=True, kw_only=True)
class Imported:
    """A log as a spreadsheet for `validlens quick`, and as the study that `quick` would make of it.

    Attributes:
        log: The evaluation.
        humans: A second log, with people's ratings of the same items.
        folder: Where the tables go.
        score: The score to audit, which can decide what the model's answer was.
        label_studio: Whether a run also writes rating tasks.
        warning: Says that each repeat was made an item, if that was not asked for.
    """

    log: Log
    humans: Log | None
    folder: Path
    score: str | None = None
    label_studio: bool = False
    warning: str | None = None

    @property
    def sheet(self) -> Path:
        """The table with a row an item, and a column for each score, rater and repeat."""
        return self.folder / "items.csv"

    @property
    def notes(self) -> tuple[str, ...]:
        """Sentences on what was skipped, and on where our counts differ from those of the tool that wrote the log."""
        again = int(((self._scores["kind"] == "human") & (self._scores["repeat"] > 1)).sum())
        notes = [*self.log.notes, *(self.humans.notes if self.humans else ())]
        if again:
            notes.append(f"The report uses each person's first rating of an item, and not the {again:,} given later.")
        return tuple(notes)

    def write(self) -> None:
        """Write `items.csv`, with a row for each item, and `scores.csv`, with a row for each answer."""
        frame = self.log.outputs.copy()
        for name, rows in self._scores.groupby("column", sort=False):
            frame[name] = frame["id"].map(dict(zip(rows["id"], rows["value"], strict=True)))
        tables = {self.sheet: frame, self.folder / "scores.csv": self._scores.drop(columns="column")}
        for path in filter(Path.exists, tables):
            ours = set(map(header_key, tables[path].columns))
            if lost := [name for name in read_table(path).frame if header_key(str(name)) not in ours]:
                raise InputError(
                    f"{path} has columns that this import would lose ({listing(lost)}). "
                    f"Give {option('out')} another folder, or delete that file."
                )
        # The scores have columns of our own choosing, so they tell whether an earlier import wrote both tables.
        scores, names = self.folder / "scores.csv", list(self._scores.columns.drop("column"))
        check_replaceable(scores, lambda path: list(read_table(path).frame) == names)
        check_replaceable(self.sheet, lambda _: scores.exists())
        for path in (scores, self.sheet):
            write_table(tables[path], path)

    def run(self, concept: str, *, group: tuple[str, ...], humans_checked: str | None) -> Run:
        """Run the study of the chosen score, and write any rating tasks."""
        assert self.score is not None
        study = self.study(concept, self.score, group=group, humans_checked=humans_checked)
        run = study.interrogate()
        if self.label_studio:
            export_label_studio(study.operationalization, run.items, self.folder / "label-studio")
        return run

    def study(self, concept: str, score: str, *, group: tuple[str, ...], humans_checked: str | None) -> Study:
        """Return the study of one score. The sheet must have been written."""
        automatic = self._scores[(self._scores["score"] == score) & (self._scores["kind"] != "human")]
        given, people = automatic.dropna(subset="value"), self._people(score)
        if given.empty:
            raise InputError(f"{self.log.name}: every answer of {score!r} is missing. scores.csv says why.")
        if humans_checked and people.empty:
            raise InputError(
                f"{option('humans_checked')} describes people's ratings, and there are none. Give {option('humans')}."
            )
        values = list(given["value"].unique())
        is_binary = all(Binary().parse(value) is not None for value in values)
        level: Level = "nominal"
        if is_binary:
            level = "binary"
        elif all(isinstance(each, float) for each in values):
            level = "interval"
        items = self.log.items(score=score, frame=None, path=self.sheet, group=group)
        sheet = Spreadsheet(
            path=self.sheet,
            concept=concept,
            judge=given["column"].iloc[0],
            humans=tuple(people["column"].unique()),
            id="id",
            text=items.text,
            cluster=items.cluster,
            group=group,
            level=level,
            humans_checked=humans_checked,
        )
        draft = draft_study(sheet)
        plan, checks = draft.operationalization, list(draft.checks)
        if automatic["missing"].notna().any() and not any(isinstance(each, v.content.Completeness) for each in checks):
            checks.append(v.content.Completeness())
        if automatic["repeat"].max() > 1:
            # Each repeat has an output of its own, so the result is the share of them and not their majority.
            plan = plan if level == "nominal" else plan.replace(across_repeats=Mean(), across_raters=Mean())
            # They differ because the system varies as well as the scorer, so their agreement decides nothing.
            checks.append(v.reliability.Repeats(required=False))
        systems = list(self.log.outputs.get("system", pd.Series()).dropna().unique())
        return draft.replace(
            title=f"Can the score {score!r} in {self.log.name} be trusted?",
            drafted_from=self.log.name,
            operationalization=plan,
            instrument=Ratings.from_log(
                self.log, name="judge", score=score, label=f"the score {score!r}", off_scale="missing"
            ),
            items=items.replace(notes=self.notes),
            context=draft.context.replace(
                system=systems[0] if len(systems) == 1 else "the systems in the log",
                population=f"the items of {self.log.name}",
            ),
            checks=tuple(checks),
        )

    def _people(self, score: str) -> pd.DataFrame:
        """Return people's answers to the question of the same name, or to the only one that they were asked."""
        people = self._scores[(self._scores["kind"] == "human") & (self._scores["repeat"] == 1)]
        names = list(people["score"].unique())
        if len(names) > 1 and score not in names:
            raise InputError(
                f"People answered several questions ({listing(names)}), and none is named {score!r}. Run validlens "
                f"quick on {self.sheet}, and name their columns with {option('humans')}."
            )
        return people if len(names) < 2 else people[people["score"] == score]

    @cached_property
    def _scores(self) -> pd.DataFrame:
        """Every answer, with the column of the sheet that shows it."""
        scores = pd.concat([self.log.scores, self._ratings(self.humans)]) if self.humans else self.log.scores
        taken = set(map(header_key, self.log.outputs.columns))
        columns = []
        for (score, kind), rows in scores.groupby(["score", "kind"], sort=False):
            name = pd.Series(f"score {score}" if header_key(str(score)) in taken else score, index=rows.index)
            if kind == "human" or rows["rater"].nunique() > 1:
                name = name + " by " + rows["rater"].astype(str)
            if rows["repeat"].max() > 1:
                name = name + " #" + rows["repeat"].astype(str)
            columns.append(rows.assign(column=name))
        return pd.concat(columns, ignore_index=True) if columns else scores.assign(column=None)

    def _ratings(self, humans: Log) -> pd.DataFrame:
        """Return the second log's ratings, if it shows the same texts under the same ids."""
        column = self.log.texts.get(self.score or "", "text")
        ours = {row["id"]: row.get(column) or "" for row in self.log.outputs.to_dict("records")}
        for row in humans.outputs.to_dict("records"):
            id_, text = row["id"], to_cell(row.get("text"))
            if id_ not in ours:
                raise InputError(
                    f"{humans.name}: the id {id_!r} matches no item of {self.log.name}, whose ids look like "
                    f"{listing(list(ours)[:3])}. Make the rating tasks with {option('label_studio')}."
                )
            if text and ours[id_] and tidy(text) != tidy(ours[id_]):
                raise InputError(
                    f"{humans.name}: item {id_!r} has another text than in {self.log.name}, so people rated a "
                    "different run. Import the log that they rated."
                )
        ratings = humans.select(people=True)
        return ratings.set_axis(ratings.index + len(self.log.scores))


def import_tables(
    log: Path,
    folder: Path,
    *,
    concept: str | None,
    score: str | None,
    humans: Path | None,
    label_studio: bool,
    repeats_as_items: bool,
) -> Imported:
    """Read a log, and write its tables in a folder. With a concept, a score is chosen to audit."""
    check_folder(folder)
    found = read_log(log, repeats_as_items=repeats_as_items)
    automatic = found.scores[found.scores["kind"] != "human"]
    is_rated = humans or label_studio or len(automatic) < len(found.scores)
    split = bool(is_rated and (automatic["repeat"] > 1).any() and found.tool != "Label Studio")
    if split:
        found = read_log(log, repeats_as_items=True)
    imported = Imported(
        log=found,
        score=found.main_score(score) if concept else None,
        humans=read_log(humans) if humans else None,
        folder=folder,
        label_studio=label_studio,
        warning="A person rates one output, so each repeat is an item of its own." if split else None,
    )
    imported.write()
    return imported
