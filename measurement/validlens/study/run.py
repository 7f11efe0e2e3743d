"""The result of a study, as plain data."""

import json
from collections.abc import Mapping
from datetime import date, datetime
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any, Literal, Self

import pandas as pd
from pydantic import ConfigDict, Field

from validlens.concepts import Context, Revision, SystematizedConcept
from validlens.concepts.clauses import Clause, clauses, numbering
from validlens.instruments.operationalization import Indicator
from validlens.spec import Spec, fingerprint
from validlens.study.earlier_run import Carried, CarriedFinding
from validlens.study.figures.evaluate import Figures
from validlens.study.lock import Lock
from validlens.study.saved import run_folder
from validlens.study.sign_off import Signature, SignOff
from validlens.tables.items import ItemTable
from validlens.tables.observations import Observations
from validlens.validity.core.bars import Verdict
from validlens.validity.core.evidence import Profile
from validlens.validity.core.finding import Lens
from validlens.validity.core.verdicts import LENSES, verdict_of
from validlens.validity.reviews import Review
from validlens.validity.shared.objections import Contribution, Objection, contributions, objections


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


class Run(Figures):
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
        carried: Evidence from earlier runs, which is not checked here.
        sign_offs: Every sign-off made of this run or of one that it replaced. `signatures` says which still hold.
        clause_keys: The clauses that earlier runs in its folder had numbered, from number 1.
        objection_keys: The same for objections.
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
    carried: tuple[Carried, ...] = ()
    sign_offs: tuple[SignOff, ...] = ()
    clause_keys: tuple[str, ...] = ()
    objection_keys: tuple[str, ...] = ()

    @property
    def lenses(self) -> dict[Lens, Verdict]:
        """The verdict of each of the seven lenses and of reliability, examined or not."""
        return {lens: verdict_of(lens, self.findings) for lens in LENSES}

    @property
    def notes(self) -> tuple[str, ...]:
        """What the readers and instruments skipped, guessed or counted as missing. They may quote cells."""
        from_instruments = (note for details in self.observations.details.values() for note in details.get("notes", ()))
        return tuple(dict.fromkeys([*self.items.notes, *from_instruments]))

    @cached_property
    def fingerprints(self) -> dict[str, str]:
        """Digests of the four things that this evidence holds for: concept, instrument, items and context."""
        declared = self.declaration
        plan = dict(declared["operationalization"])
        return {
            "concept": fingerprint(plan.pop("concept")),
            "instrument": fingerprint(declared["instrument"], plan),
            "items": self.items.fingerprint,
            "context": fingerprint(declared["context"]),
        }

    @cached_property
    def signed_parts(self) -> dict[str, str]:
        """Digests of all that a sign-off is bound to: everything but the time of the run and the software's version."""
        # Defaults are left out, so that a field added to a later validlens does not void a signature.
        unsigned = {"created", "software", "sign_offs", "clause_keys", "objection_keys"}
        text = self.model_dump_json(exclude=unsigned, exclude_defaults=True)
        record = json.loads(text, parse_float=lambda number: float(f"{float(number):.9g}"))
        return self.fingerprints | {
            "observations": run_folder.content_digest(self.observations.frame, self.observations.raters),
            "reviews": fingerprint(record["reviews"]),
            "figures": fingerprint({name: record[name] for name in Figures.model_fields if name in record}),
            "study": fingerprint(record),
        }

    @property
    def fingerprint(self) -> str:
        """One digest of the whole run, which a repeat of the same study on the same answers shares."""
        return fingerprint(self.signed_parts)

    @property
    def signatures(self) -> tuple[Signature, ...]:
        """Each sign-off, oldest first, with whether it holds today. Of a person's on one run, the latest counts."""
        in_time = sorted(self.sign_offs, key=lambda each: each.signed)
        latest = {(each.by.casefold(), fingerprint(each.fingerprints)): each for each in in_time}
        return tuple(each.status(self.signed_parts, date.today()) for each in in_time if each in latest.values())

    @property
    def clauses(self) -> tuple[Clause, ...]:
        """The concept's clauses in reading order, with their lasting numbers."""
        return clauses(self.concept, self.clause_keys)

    @property
    def objections(self) -> tuple[Objection, ...]:
        """Every objection, harms among them, in order of number."""
        return objections(self.reviews, self.concept, numbering(self.concept, self.clause_keys), self.objection_keys)

    @property
    def reviewers(self) -> tuple[Contribution, ...]:
        """Who reviewed what."""
        return tuple(contributions(self.reviews, self.concept, self.context))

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
        # Not `dict(self)`, which would bring along the cached digests.
        return type(self)(**{name: getattr(self, name) for name in type(self).model_fields} | changes)

    def to_frame(
        self, table: Literal["findings", "measurements", "differences", "observations"] = "findings"
    ) -> pd.DataFrame:
        """Return one of the run's tables as a DataFrame."""
        if table == "observations":
            return self.observations.frame.copy()
        nested = {"exhibits", "charts", "cases", "judgements"}
        return pd.DataFrame([row.model_dump(exclude=nested) for row in getattr(self, table)])

    def save(self, folder: str | Path, beside: Mapping[str, str] | None = None) -> None:
        """Save the run in a folder. An earlier run there is replaced whole, or not at all; other files are kept.

        Args:
            folder: Where to save it.
            beside: Text files to save in the same step, such as its report, by name.
        """
        with run_folder.replacing(Path(folder)) as draft:
            for name, text in (beside or {}).items():
                (draft / name).write_text(text, encoding="utf-8")
            run_folder.write(draft, self.model_dump_json(indent=1), self.items, self.observations)

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        """Load a saved run. It needs no model and none of the study's code."""
        fields, items, observations = run_folder.read(Path(folder))
        return cls(**fields, items=items, observations=observations)

    def __repr__(self) -> str:
        return f"<Run {self.title!r}: {', '.join(f'{lens} {verdict}' for lens, verdict in self.lenses.items())}>"

    __str__ = __repr__

    def _repr_html_(self) -> str:
        # Notebooks ask the object itself, so this one call reaches up to the layer that formats text.
        return str(import_module("validlens.reports").notebook_summary(self))
