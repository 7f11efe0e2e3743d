"""A study: one operationalization, its instruments, its items and the checks that it must face."""

from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

from pydantic import Field, SerializeAsAny, field_serializer, model_validator

from validlens.concepts import Claim, Context
from validlens.errors import InputError, InstrumentError, suggest
from validlens.instruments.base import Instrument
from validlens.instruments.both_orders import check_pairs
from validlens.instruments.chatbot import Chatbot
from validlens.instruments.dispatch import observe, rehearse
from validlens.instruments.guidelines import guidelines
from validlens.instruments.operationalization import Operationalization
from validlens.instruments.runtime import Runtime, Workload
from validlens.spec import Spec, Text
from validlens.study.blind_ratings import checks_for, with_ratings
from validlens.study.defaults import defaults_in
from validlens.study.earlier_run import Carried
from validlens.study.figures.claim_groups import check_claims
from validlens.study.figures.evaluate import evaluate
from validlens.study.lock import Lock, read_lock, write_lock
from validlens.study.recording import Recording, record
from validlens.study.run import Procedure, Run
from validlens.study.sealed_looks import count_looks
from validlens.study.software import software
from validlens.study.uses import check_names
from validlens.tables.declared import WITHOUT_DATA, portable, sharing
from validlens.tables.items import Items, ItemTable
from validlens.tables.observations import Observations
from validlens.validity.core.check import Check, ColumnName, IndicatorName, InstrumentName, Trial
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.profile import Profile
from validlens.validity.reviews import Review


class Study(Spec):
    """Everything that is declared before the evidence is seen.

    Attributes:
        title: The question that the report answers, such as "How often did the chatbot refuse?".
        operationalization: The concept, its indicators and their aggregation.
        instrument: The instrument whose validity is in question.
        references: Other instruments that checks compare it with.
        compared: The same measurement taken of other objects, such as the perplexity of other models.
        items: The items that stand for the population.
        probes: Test examples with known answers. They stay out of the measurement.
        eliciting: Items chosen to bring the concept out. They stay out of the measurement too.
        chatbot: The system under audit. It is called for each item that has a prompt and no text yet.
        context: The use for which the measurement must be valid.
        claims: What the study sets out to settle, such as that the rate is under 2%.
        checks: What the instrument and the concept must face, each with its bar.
        reviews: Attributed judgements, for the checks that need them.
        carried: Evidence of earlier runs, from `Run.carry`, which is shown as not checked here.
        credits: Whom the data and the models come from, and under what licence.
        recorded: A folder of model answers, written by `record`, that stands in for running the models.
        lock: A file, written by `freeze`, that holds the plan as it stood before the evidence was seen.
        seed: Seeds every random draw.
        drafted_from: The name of a file that its title or context speaks of, for a redacted report to take out.

    Example:
        A judge's answers that are already in a table, compared with a person's:

        >>> import pandas as pd
        >>> import validlens as vl
        >>> from validlens import validity as v
        >>> chats = pd.DataFrame({"judge": ["yes", "no", "no", "no"] * 25, "person": ["yes", "yes", "no", "no"] * 25})
        >>> concept = vl.SystematizedConcept(
        ...     background=vl.BackgroundConcept(name="Refusal", meanings={"plain": vl.Meaning(text="Declining")}),
        ...     definition="replies that decline the request",
        ...     adopts=["plain"],
        ...     phenomena={"declines": vl.Phenomenon(definition="The reply says that it will not help.")},
        ... )
        >>> run = vl.Study(
        ...     operationalization=vl.Operationalization(
        ...         concept=concept, indicators={"declines": vl.Indicator(reflects="declines")}
        ...     ),
        ...     instrument=vl.Ratings(name="judge", frame=chats, id=None, raters="judge", kind="model"),
        ...     references=[vl.Ratings(name="people", frame=chats, id=None, raters="person")],
        ...     items=vl.Items(frame=chats, id=None, text=None),
        ...     context=vl.Context(system="a chatbot", population="example chats", purpose="tracking refusals"),
        ...     checks=[v.convergent.Agreement(reference="people", expect=vl.AtLeast(0.6))],
        ... ).interrogate()
        >>> {each.statistic: round(each.value, 2) for each in run.findings}
        {'kappa': 0.5, 'sensitivity': 0.5, 'precision': 1.0}
    """

    title: Text | None = None
    operationalization: Operationalization
    instrument: SerializeAsAny[Instrument]
    references: tuple[SerializeAsAny[Instrument], ...] = ()
    compared: tuple[SerializeAsAny[Instrument], ...] = ()
    items: Items
    probes: Items | None = None
    eliciting: Items | None = None
    chatbot: Chatbot | None = None
    context: Context
    claims: tuple[Claim, ...] = ()
    checks: tuple[SerializeAsAny[Check], ...] = ()
    reviews: tuple[Review, ...] = ()
    carried: tuple[Carried, ...] = ()
    credits: tuple[Text, ...] = ()
    recorded: Path | None = None
    lock: Path | None = None
    seed: int = Field(default=0, ge=0)
    drafted_from: Text | None = None

    _portable_paths = field_serializer("recorded", "lock")(staticmethod(portable))

    @model_validator(mode="after")
    def _names_are_consistent(self) -> Self:
        check_names(self.context)
        names = Counter(instrument.name for instrument in self._instruments)
        if repeated := [name for name, count in names.items() if count > 1]:
            raise ValueError(f"Two instruments are named {repeated[0]!r}. Give each a name of its own.")
        for check in self.checks:
            if not hasattr(check, "lens"):
                raise ValueError(f'{type(check).__name__} names no lens. Give the class one, such as lens = "content".')
            if unknown := [name for name in check.names(InstrumentName) if name not in names]:
                raise ValueError(
                    f"{check.type_name()} uses {unknown[0]!r}, which is not one of the study's instruments. "
                    f"Add it to references=. {suggest(unknown[0], names)}"
                )
        return self

    def interrogate(self, runtime: Runtime | None = None, *, live: bool = False) -> Run:
        """Observe the items, take the measurements and run every check.

        Args:
            runtime: The cache, the device, limits and progress reporting.
            live: Runs the models even though the study has recorded answers.
        """
        declaration = self._declaration()
        defaults = dict(defaults_in(self, declaration))
        lock = read_lock(self.lock, declaration, defaults) if self.lock else None
        evidence = self.gather(runtime, live=live)
        plan = self.operationalization
        steps = {
            step: str(getattr(plan, step)) for step in ("per_item", "across_repeats", "across_raters", "population")
        }
        return Run(
            title=self.title or f"{plan.concept.name} in {self.context.population}",
            created=datetime.now(UTC).replace(microsecond=0),
            software=software(),
            seed=self.seed,
            concept=plan.concept,
            context=self.context,
            procedure=Procedure(
                indicators=plan.indicators,
                guidelines=guidelines(plan),
                version=plan.version,
                revises=plan.revises,
                **steps,
            ),
            instrument=self.instrument.name,
            profiles=dict(evidence.profiles),
            reviews=self.reviews,
            credits=self.credits,
            declaration=declaration,
            defaults=defaults,
            carried=self.carried,
            lock=lock,
            items=evidence.items,
            observations=evidence.observations,
            **dict(evaluate(evidence, checks_for(evidence, self.checks))),
        )

    def gather(self, runtime: Runtime | None = None, *, live: bool = False) -> Evidence:
        """Observe the items, and return the evidence without examining it."""
        return with_ratings(count_looks(self._observed(runtime or Runtime(), live=live)))

    def dry_run(self, runtime: Runtime | None = None) -> list[Workload]:
        """Return the prompts, calls and tokens that the judges and the chatbot would need, without calling them."""
        workloads: list[Workload] = []
        runtime = replace(runtime or Runtime(), dry_run=workloads.append)
        study = self._sharing_files()
        for job in study._jobs(study._load_items(runtime)):
            rehearse(*job, runtime)
        return workloads

    def freeze(self) -> Lock:
        """Write the plan to the `lock` file, so that reports list every later change to it."""
        if self.lock is None:
            raise InputError("A study needs lock=FILE to be locked.")
        return write_lock(self.lock, self._declaration())

    def record(self, runtime: Runtime | None = None) -> None:
        """Run the models, and keep their answers in the `recorded` folder."""
        runtime = runtime or Runtime()
        study = self._sharing_files()
        jobs = [job for job in study._jobs(study._load_items(runtime)) if job.instrument.runs_model]
        if self.recorded is None or not jobs:
            raise InputError(
                "There is nothing to record. A study needs recorded=FOLDER and an instrument that runs a model."
            )
        uncut = [job._replace(instrument=job.instrument.model_copy(update={"cut_at": None})) for job in jobs]
        record(self.recorded, {job.name: (job, observe_job(job, runtime)) for job in uncut})

    @property
    def _instruments(self) -> tuple[Instrument, ...]:
        return (self.instrument, *self.compared, *self.references)

    def _observed(self, runtime: Runtime, *, live: bool) -> Evidence:
        study = self._sharing_files()
        items = study._load_items(runtime)
        recording = Recording(self.recorded) if self.recorded and not live else None
        jobs = study._jobs(items)
        # Files are read before any model runs, so that a bad one costs seconds and not a night.
        observed = {
            job.name: self._answers(job, recording, runtime)
            for job in sorted(jobs, key=lambda job: job.instrument.runs_model)
        }
        profiles = {job.name: self._profile(job) for job in jobs}
        observations = Observations.joined([observed[job.name] for job in jobs])
        kinds = [profiles[name].provenance.kind for name in observations.raters["instrument"]]
        return Evidence(
            plan=self.operationalization,
            context=self.context,
            items=items,
            observations=replace(observations, raters=observations.raters.assign(kind=kinds)),
            profiles=profiles,
            instrument=self.instrument.name,
            reviews=self.reviews,
            seed=self.seed,
            claims=self.claims,
        )

    def _answers(self, job: Trial, recording: Recording | None, runtime: Runtime) -> Observations:
        return recording.replay(job) if recording and job.instrument.runs_model else observe_job(job, runtime)

    def _declaration(self) -> dict[str, Any]:
        return self.model_dump(mode="json", context=WITHOUT_DATA, exclude={"reviews", "carried"})

    def _sharing_files(self) -> Self:
        """Return a copy whose items and ratings read each file once between them."""
        single = {name: getattr(self, name) for name in ("items", "probes", "eliciting", "instrument")}
        shared = sharing([*single.values(), *self.compared, *self.references], list(self.operationalization.indicators))
        several = {name: tuple(map(shared, getattr(self, name))) for name in ("compared", "references")}
        return self.model_copy(update={name: shared(spec) for name, spec in single.items()} | several)

    def _load_items(self, runtime: Runtime) -> ItemTable:
        named = [name for check in self.checks for name in check.names(IndicatorName)]
        for indicator in filter(None, [*named, *(claim.indicator for claim in self.claims)]):
            self.operationalization.on(indicator)  # A wrong name is refused before any model runs.
        items = self.items.load()
        if self.eliciting:
            items = items.joined(self.eliciting.load("eliciting"))
        if self.probes:
            items = items.joined(self.probes.load("probe"))
        if self.chatbot:
            items = self.chatbot.collect(items, runtime)
        for check in self.checks:
            for name in check.names(ColumnName):
                items.column(name)
        check_pairs(items, self.operationalization)
        check_claims(self.claims, items)
        return items

    def _jobs(self, items: ItemTable) -> list[Trial]:
        """Return every run to make, each under the name that its observations will have."""
        plan = self.operationalization
        jobs = {each.name: Trial(each.name, each, items, plan) for each in self._instruments}
        for check in self.checks:
            examined = jobs[check.instrument or self.instrument.name].instrument
            for trial in check.trials(examined, items, plan):
                job = trial._replace(name=f"{examined.name}/{trial.name}")
                first = jobs.setdefault(job.name, job)
                if (first.instrument, first.plan, first.items.fingerprint) != (
                    job.instrument,
                    job.plan,
                    job.items.fingerprint,
                ):
                    raise InputError(f"Two checks ask for different trials named {trial.name!r}. Keep one of them.")
        return list(jobs.values())

    def _profile(self, job: Trial) -> Profile:
        roles: dict[str, Any] = {each.name: "reference" for each in self.references}
        roles |= {each.name: "compared" for each in self.compared} | {self.instrument.name: "instrument"}
        instrument = job.instrument
        return Profile(
            name=job.name,
            label=instrument.label or f"the {instrument.name.replace('_', ' ')}",
            role=roles.get(job.name, "trial"),
            provenance=instrument.provenance(),
            qualified=instrument.qualified,
            scale=instrument.scale if instrument.cut_at is None else None,
        )


def observe_job(job: Trial, runtime: Runtime) -> Observations:
    """Run one job, and return its answers under its name."""
    observations = observe(job.instrument, job.items, job.plan, runtime)
    ids = observations.frame["item"].to_numpy()
    if (unknown := job.items.positions(ids) < 0).any():
        raise InstrumentError(
            f"{job.name!r} answered about {ids[unknown][0]!r}, which is not one of the items it was given."
        )
    return observations if job.name == job.instrument.name else observations.renamed(job.name)
