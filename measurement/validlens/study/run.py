"""The result of a study, as plain data."""

from collections.abc import Mapping
from datetime import date, datetime
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self, get_args

import pandas as pd
from pydantic import BaseModel, ConfigDict, Field

from validlens.concepts import Context, Revision, SystematizedConcept
from validlens.concepts.clauses import Clause, clauses, numbered_keys
from validlens.errors import InputError, suggest
from validlens.instruments.operationalization import Indicator
from validlens.notebook import Shown
from validlens.spec import Spec, fingerprint
from validlens.study.answers_frame import answers_frame
from validlens.study.conclusion import Conclusion, Requirement, check_gate, conclude, requirements
from validlens.study.earlier_run import Carried, CarriedFinding
from validlens.study.figures.evaluate import Figures
from validlens.study.fingerprints import scope, signed_parts, whole_parts
from validlens.study.lapsed_ratings import Held
from validlens.study.lock import Lock
from validlens.study.next_steps import next_steps, shortfalls
from validlens.study.periods.record import Series
from validlens.study.rounds.progress import Labelling, labelling
from validlens.study.rounds.record import Rounds
from validlens.study.saved import run_folder
from validlens.study.sign_off import SCHEME, Signature, SignOff
from validlens.tables.items import ItemTable
from validlens.tables.observations import Observations
from validlens.validity.core.bars import Verdict
from validlens.validity.core.finding import Lens
from validlens.validity.core.profile import Profile
from validlens.validity.core.verdicts import LENSES, verdict_of
from validlens.validity.reviews import Review
from validlens.validity.shared.objections import Contribution, Objection, contributions, objections

_Table = Literal["findings", "claims", "measurements", "differences", "ranks", "answers", "observations", "items"]


def _holds_rows(field: object) -> bool:
    return isinstance(field, tuple | list) and all(isinstance(row, BaseModel) for row in field)


class Procedure(Spec):
    """An operationalization in words, which a report can show without the user's aggregation classes."""

    indicators: dict[str, Indicator]
    per_item: str
    across_repeats: str
    across_raters: str
    population: str
    guidelines: str
    version: str
    revises: Revision | None


class Run(Shown, Figures):
    """What a study found, with the declarations and the data that it rests on.

    Attributes:
        title: The question that the study answers.
        created: When it was run.
        software: The versions of validlens and of the libraries that computed the figures.
        seed: The seed of every random draw.
        concept: What was measured.
        context: For what use.
        procedure: How.
        instrument: The name of the instrument under study.
        profiles: Each instrument's profile, by name.
        reviews: The attributed judgements that checks were given.
        credits: Whom the data and the models come from.
        declaration: The whole study as JSON, with every default, less folders and the rows of DataFrames.
        items: The items.
        observations: Every answer.
        lock: When the plan was locked, and every change since. None if it never was.
        rounds: The record of the items that `label` drew. None if it never did.
        series: The periods before it, if `apply` made it.
        carried: Evidence from earlier runs, which is not checked here.
        sign_offs: Every sign-off made of this run or of one that it replaced. `signatures` says which still hold.
        clause_keys: The clauses that earlier runs in its folder had numbered, from number 1.
        objection_keys: The same for objections.
        defaults: The settings in `declaration` that nobody chose, by path. None in a run made by validlens 0.1.
        earlier_parts: The signed parts of a run of validlens 0.1 that it replaced, so that sign-offs of that one hold.
        audit_ids: What the forms of the runs in its folder have been marked with, so that late ones are known.

    Example:
        >>> run.lenses["convergent"]
        'against'
        >>> run.save("first-run")
        >>> Run.load("first-run").fingerprint == run.fingerprint
        True
    """

    model_config = ConfigDict(arbitrary_types_allowed=True)

    title: str
    created: datetime
    software: dict[str, str]
    seed: int
    concept: SystematizedConcept
    context: Context
    procedure: Procedure
    instrument: str
    profiles: dict[str, Profile]
    reviews: tuple[Review, ...]
    credits: tuple[str, ...]
    declaration: dict[str, Any] = Field(repr=False)
    items: ItemTable = Field(exclude=True, repr=False)
    observations: Observations = Field(exclude=True, repr=False)
    lock: Lock | None = None
    rounds: Rounds | None = Field(default=None, repr=False)
    series: Series | None = Field(default=None, repr=False)
    carried: tuple[Carried, ...] = ()
    sign_offs: tuple[SignOff, ...] = ()
    clause_keys: tuple[str, ...] = ()
    objection_keys: tuple[str, ...] = ()
    defaults: dict[str, Any] | None = Field(default=None, repr=False)
    earlier_parts: dict[str, dict[str, str]] = Field(default_factory=dict, repr=False)
    audit_ids: tuple[str, ...] = Field(default=(), repr=False)

    @property
    def lenses(self) -> dict[Lens, Verdict]:
        """The verdict of each of the seven lenses and of reliability, examined or not."""
        return {lens: verdict_of(lens, self.findings) for lens in LENSES}

    @cached_property
    def requirements(self) -> tuple[Requirement, ...]:
        """The evidence that the declared use and its stakes require, and how each piece stands."""
        return requirements(self)

    @property
    def conclusion(self) -> Conclusion:
        """Whether the run is fit for its use: `fit` (yes), `unfit` (no), `open` (not yet) or `untested`."""
        return conclude(self)

    @cached_property
    def labelling(self) -> Labelling:
        """How many items have been labelled, how many the next round has, and how many more to expect."""
        return labelling(self)

    @property
    def next_steps(self) -> tuple[str, ...]:
        """What to do next, in order. Each sentence starts with who acts."""
        return tuple(map(str, next_steps(self)))

    @property
    def notes(self) -> tuple[str, ...]:
        """Which ratings lapsed, and what was skipped, guessed or counted as missing. They may quote cells."""
        from_instruments = (note for details in self.observations.details.values() for note in details.get("notes", ()))
        lapsed = Held.of(self.reviews, self.items, self.concept, self.procedure.indicators).note
        return tuple(dict.fromkeys(filter(None, [lapsed, *self.items.notes, *from_instruments])))

    @cached_property
    def fingerprints(self) -> dict[str, str]:
        """Digests of the four things that this evidence holds for: concept, instrument, items and context."""
        return scope(self)

    @cached_property
    def signed_parts(self) -> dict[str, str]:
        """Digests of what a sign-off is bound to: declarations, observations, reviews, figures and verdicts.

        They do not depend on how validlens words a finding, or on settings that the study left at their defaults.
        """
        return signed_parts(self, self.defaults or {})

    @property
    def fingerprint(self) -> str:
        """One digest of the whole run, word for word, which a repeat with the same answers and software shares."""
        return fingerprint(self._whole_parts)

    @property
    def signatures(self) -> tuple[Signature, ...]:
        """Each sign-off, oldest first, with whether it holds today. Of a person's on one run, the latest counts."""
        in_time = sorted(self.sign_offs, key=lambda each: each.signed)
        latest = {(each.by.casefold(), fingerprint(self._signed_by(each))): each for each in in_time}
        return tuple(self._signature(each) for each in in_time if each in latest.values())

    @property
    def clauses(self) -> tuple[Clause, ...]:
        """The concept's clauses in reading order, with their lasting numbers."""
        return clauses(self.concept, self.clause_keys)

    @property
    def objections(self) -> tuple[Objection, ...]:
        """Every objection, harms among them, in order of number."""
        return objections(
            self.reviews, self.concept, numbered_keys(self.concept, self.clause_keys), self.objection_keys
        )

    @property
    def reviewers(self) -> tuple[Contribution, ...]:
        """Who reviewed what."""
        return tuple(contributions(self.reviews, self.concept, self.context))

    def require(self, *names: str) -> None:
        """Raise an AssertionError that says what is lacking, unless the run passes a gate. It is `--require` for tests.

        Args:
            *names: `fit`, for the conclusion, or lenses that must support. By default, `fit`.

        Example:
            >>> run.require("predictive")
            Traceback (most recent call last):
            AssertionError: The lens predictive is not_examined.
        """
        __tracebackhide__ = True  # pytest then points at the caller's line.
        check_gate(names)
        if lacking := shortfalls(self, names or ["fit"]):
            raise AssertionError("\n".join(lacking))

    def carry(self) -> Carried:
        """Return this run's evidence for another study's `carried`, where it is shown as "not checked here"."""
        return Carried(
            title=self.title,
            created=self.created,
            context=self.context,
            fingerprints=self.fingerprints,
            lenses={lens: verdict for lens, verdict in self.lenses.items() if verdict != "not_examined"},
            findings=tuple(
                CarriedFinding(**finding.model_dump(include=set(CarriedFinding.model_fields)))
                for finding in self.findings
                if finding.required and finding.verdict != "not_examined"
            ),
        )

    def replace(self, **changes: Any) -> Self:
        """Return a copy with some fields changed."""
        # Not `dict(self)`, which would bring along the cached digests.
        return type(self)(**{name: getattr(self, name) for name in type(self).model_fields} | changes)

    def to_frame(self, table: _Table = "findings") -> pd.DataFrame:
        """Return one of the run's tables as a DataFrame.

        `answers` has a row an item, in the order of `items`, and a column an instrument, with its repeats and raters
        combined. Yes is 1, no is 0 and an even split 0.5; options are categories, with `split` for a tie; and an item
        without an answer is NaN. `observations` has a row for each single answer, and says why any is missing.

        Example:
            >>> run.to_frame("answers").columns[0]
            'id'
        """
        if table not in get_args(_Table) and not _holds_rows(getattr(self, table, None)):
            raise InputError(f"A run has no table {table!r}. {suggest(table, get_args(_Table))}")
        if table == "answers":
            from validlens.study.saved.rebuild import evidence_of  # That module needs this one.

            return answers_frame(evidence_of(self))
        if table == "observations":
            return self.observations.frame.copy()
        if table == "items":
            frame = self.items.frame[self.items.columns].copy()
            if "id" not in frame:
                frame.insert(0, "id", self.items.ids)
            return frame
        nested = {"exhibits", "charts", "cases", "judgements"}
        return pd.DataFrame([row.model_dump(exclude=nested) for row in getattr(self, table)])

    def save(self, folder: str | Path, beside: Mapping[str, str] | None = None) -> None:
        """Save the run in a folder. An earlier run there is replaced whole, or not at all; other files are kept.

        Args:
            folder: Where to save it.
            beside: Text files to save in the same step, such as its report, by name.

        Raises:
            InputError: If it would replace a file that validlens did not write.
        """
        with run_folder.drafted(Path(folder)) as draft:
            for name, text in (beside or {}).items():
                (draft / name).write_text(text, encoding="utf-8")
            run_folder.write(draft, self.model_dump_json(indent=1), self.items, self.observations)

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        """Load a saved run. It needs no model and none of the study's code."""
        fields, items, observations = run_folder.read(Path(folder))
        return cls(**fields, items=items, observations=observations)

    def _line(self) -> str:
        return f"{self.title!r}: {self.conclusion}, {len(self.items):,} items"

    @cached_property
    def _whole_parts(self) -> dict[str, str]:
        return whole_parts(self)

    def _signed_by(self, sign_off: SignOff) -> dict[str, str]:
        """Return the parts that a sign-off is bound to, in today's scheme wherever the run that it signed is known."""
        if sign_off.fingerprints == self._whole_parts:
            return self.signed_parts
        return self.earlier_parts.get(fingerprint(sign_off.fingerprints), sign_off.fingerprints)

    def _signature(self, sign_off: SignOff) -> Signature:
        signed = self._signed_by(sign_off)
        now = self.signed_parts if SCHEME in signed else self._whole_parts
        return sign_off.status(now, date.today(), signed=signed)
