"""`improve`, step by step: split the labels, try the candidates, revise the study and confirm the winner."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from validlens.concepts import Revision
from validlens.errors import InputError, option
from validlens.instruments.base import Instrument
from validlens.instruments.judge import Judge
from validlens.instruments.runtime import Runtime, Workload
from validlens.revision.improve import page  # noqa: F401 (It says how an improvement prints in a notebook.)
from validlens.revision.improve.answering import Answering, saved_answers, uncut
from validlens.revision.improve.candidates import Candidates, named_candidates
from validlens.revision.improve.choice import Contest, Entry, winner_of
from validlens.revision.improve.confirmation import confirm_winner
from validlens.revision.improve.development import Development
from validlens.revision.improve.examples import check_takes_examples
from validlens.revision.improve.mistakes import count_mistakes, list_mistakes
from validlens.revision.improve.result import RECORD, Improvement
from validlens.revision.improve.reviewers import with_reviewers_as_table
from validlens.revision.improve.split import Split, as_drawn, divided, drawn_parts, labelling_reference
from validlens.study.recording import Recording
from validlens.study.run import Run
from validlens.study.saved.as_study import study_of
from validlens.study.saved.rebuild import evidence_of
from validlens.study.saved.servers import check_servers
from validlens.study.study import Study
from validlens.validity.content import Completeness
from validlens.validity.core.check import Trial
from validlens.validity.core.evidence import Evidence
from validlens.wording import coefficient

SPLIT = "split"


def improve(
    source: Study | Run | str | Path,
    candidates: Candidates = (),
    *,
    examples: int = 0,
    reference: str | None = None,
    sample: str | Path | None = None,
    development: float = 0.5,
    confirm: bool = True,
    trust: str | Sequence[str] = (),
    runtime: Runtime | None = None,
    live: bool = False,
) -> Improvement:
    """Choose a better instrument on development labels, and confirm it once on sealed ones.

    A threshold or cut points are fitted to the present instrument, and to each candidate, that gives probabilities
    or graded answers. The winner is the one that agrees best with the labels, by cross-validation.

    Args:
        source: A study, a run, or the folder of a saved run.
        candidates: Instruments to try, such as the judge with other guidelines or another model. A string names another
            of the study's instruments, or a column of the items that holds answers or scores.
        examples: Also tries the judge with this many of its mistakes in its prompt, each with the right answer.
        reference: The labels to agree with. By default, the most trustworthy.
        sample: The folder that records the split and every look at its sealed items. Always give the same one. It is
            made if the labels have no split. A study knows that of a drawn sample, and a saved run's is `RUN/split`.
        development: The share of the labelled clusters to choose on, if the labels have no split.
        confirm: False leaves the sealed items unopened, so that you can read the mistakes and try more candidates.
        trust: Lets a server that a run names have the items and a key, as `"VARIABLE@URL"`. It is not needed for a
            vendor's own address and key, for this machine without a key, or for a study.
        runtime: The cache, the device, limits and progress reporting. With `dry_run` or `batch`, the outcome may be
            `waiting`.
        live: Runs the models even though the study has recorded answers.

    Example:
        A judge that flags from a score of 0.5, where people flag from about 0.2:

        >>> import numpy as np, pandas as pd, validlens as vl
        >>> score = np.random.default_rng(0).random(200)
        >>> chats = pd.DataFrame({"score": score, "person": score > 0.2})
        >>> strict = study.replace(
        ...     instrument=vl.Ratings(
        ...         name="judge", frame=chats, id=None, raters="score", kind="model", scale=vl.Interval(), cut_at=0.5
        ...     ),
        ...     references=[vl.Ratings(name="people", frame=chats, id=None, raters="person")],
        ...     items=vl.Items(frame=chats, id=None),
        ...     checks=[],
        ... )
        >>> improvement = vl.improve(strict, sample="split")
        >>> improvement.outcome, round(improvement.cut_at[0], 1)
        ('confirmed', 0.2)
    """
    if examples < 0:
        raise InputError(f"The number of examples is {examples}, but it cannot be negative.")
    runtime, home = runtime or Runtime(), None
    if isinstance(source, str | Path):
        home, source = Path(source), Run.load(source)
    if isinstance(source, Run):
        run, study = source, with_reviewers_as_table(study_of(source), evidence_of(source), source.rounds)
    else:
        run, study = None, source
    job = _Job(
        study, run, home, candidates, examples, reference, Path(sample) if sample else None, development, confirm, live
    )
    if runtime.batch:
        if requests := runtime.batch.write(job, runtime):
            return Improvement(outcome="waiting", requests=tuple(requests))
    elif tell := runtime.dry_run:
        workloads = job.dry_run(runtime)
        for work in workloads:
            tell(work)
        return Improvement(outcome="waiting", workloads=tuple(workloads))
    if run and not runtime.batch:
        check_servers(study, [trust] if isinstance(trust, str) else trust)
    return job.carry_out(runtime)


@dataclass(frozen=True)
class _Job:
    """The arguments of `improve`. `home` is the folder of a saved run."""

    study: Study
    run: Run | None
    home: Path | None
    candidates: Candidates
    examples: int
    reference: str | None
    sample: Path | None
    development: float
    confirm: bool
    live: bool

    def carry_out(self, runtime: Runtime) -> Improvement:
        answering = self._answering(runtime)
        evidence, split, contest, entries = self._try(answering)
        development = contest.development
        found = Improvement(
            outcome="unchanged",
            concept=evidence.plan.concept.name,
            noun=evidence.noun,
            raters=evidence.label(split.sealed or split.reference),
            sample=split.folder,
            counts=count_mistakes(development),
            weighted=development.design.is_weighted,
            mistakes=list_mistakes(development),
            tried=[each.tried for each in entries],
        )
        if (winner := winner_of(entries)) is None:
            return found
        study = _revised(split.study, contest.finished(winner), entries, winner)
        found = found.replace(
            outcome="chosen",
            winner=winner.tried.name,
            cut_at=study.instrument.cut_at,
            revision=study.operationalization.revises,
            study=study,
        )
        if not self.confirm or split.sealed is None:
            return found
        run = answering.interrogate(study)
        outcome, confirmation = confirm_winner(evidence.scores(), evidence_of(run), split.sealed, is_late=split.is_late)
        return found.replace(outcome=outcome, confirmation=confirmation, run=run)

    def dry_run(self, runtime: Runtime | None = None) -> list[Workload]:
        """Count the calls, or put them to a batch, as far as the answers in hand allow. No sealed label is read."""
        answering = self._answering(runtime or Runtime())
        answering.runtime = replace(answering.runtime, dry_run=answering.workloads.append)
        evidence, split, contest, entries = self._try(answering)
        if not answering.is_waiting:
            if winner := winner_of(entries):
                instrument = contest.finished(winner)
                if self.confirm and split.sealed:
                    answering.rehearse(split.study.replace(instrument=instrument))
        elif self.confirm and not answering.runtime.batch:
            answering.workloads += self._dearest_winner(answering.runtime, evidence, split, entries)
        return answering.workloads

    def _dearest_winner(
        self, runtime: Runtime, evidence: Evidence, split: Split, entries: list[Entry]
    ) -> list[Workload]:
        """Return the most that the winner could need on the items that it has not yet seen."""
        each_needs = []
        for entry in entries:
            if entry.instrument.runs_model and uncut(entry.instrument) != uncut(self.study.instrument):
                unseen = evidence.items.select(~split.members | entry.shown.any())
                answering = Answering(runtime)
                answering.about(Trial("the winner, at most", entry.instrument, unseen, evidence.plan))
                each_needs += answering.workloads
        return sorted(each_needs, key=lambda work: (work.cost or (0, 0), work.input_tokens))[-1:]

    def _answering(self, runtime: Runtime) -> Answering:
        recorded = None if self.live else self.study.recorded
        answering = Answering(runtime, Recording(recorded) if recorded else None)
        if self.run is not None and not self.live:
            for instrument, observed in saved_answers(self.run, self.study):
                answering.keep(instrument, observed)
        return answering

    def _try(self, answering: Answering) -> tuple[Evidence, Split, Contest, list[Entry]]:
        study, evidence = self.study, answering.gather(self.study)
        if (tabled := with_reviewers_as_table(study, evidence, None)) is not study:
            study, evidence = tabled, answering.gather(tabled)
        if evidence.profile().scale is not None:
            raise InputError(
                f"{evidence.instrument!r} answers on a scale of its own, so it has no agreement to improve on. "
                "If that is a score for the concept, give it a first cut_at=."
            )
        reference = labelling_reference(study, evidence, self.reference)
        candidates = named_candidates(study, evidence.items, self.candidates, reference)
        split = self._split(study, evidence, reference, record=not answering.runtime.dry_run)
        contest = Contest(Development.of(evidence, split.reference, split.members), evidence.items, answering)
        if self.examples:
            check_takes_examples(study.instrument, contest.development)
        return evidence, split, contest, list(contest.entries(study.instrument, candidates, self.examples))

    def _split(self, study: Study, evidence: Evidence, reference: str, *, record: bool) -> Split:
        if parts := drawn_parts(evidence, reference):
            split = as_drawn(study, evidence, parts, self.sample or _earlier_sample(self.home))
            if self.confirm and split.sealed and split.folder is None:
                raise InputError(
                    "Looks at the sealed items are counted in their sample's folder, which a saved run does not know. "
                    f"Give it with {option('sample')}."
                )
            return split
        own = evidence.profile(reference).provenance.sample
        if own and own.folder:
            raise InputError(
                f"{reference!r} labelled the sealed part of the sample in {own.folder}, and no reference has its "
                'development part. Add one with sample=vl.Sample.load(FOLDER, "development"). If it has no such part, '
                "improve the study's saved run, which divides the sealed labels."
            )
        if (folder := self.sample or (self.home and self.home / SPLIT)) is None:
            raise InputError(
                "These labels have no development and sealed parts. Give sample=FOLDER, where a split will be recorded."
            )
        return divided(study, evidence, reference, folder, self.development, record=record)


def _earlier_sample(home: Path | None) -> Path | None:
    """Return the folder of the split, for a run that `improve` saved."""
    if home is not None:
        with suppress(OSError, ValueError, KeyError, TypeError):
            return Path(home, json.loads((home / RECORD).read_bytes())["sample"])
    return None


def _revised(study: Study, instrument: Instrument, entries: list[Entry], winner: Entry) -> Study:
    """Return the study with another instrument, as the next version of its operationalization."""
    plan, present, first = study.operationalization, study.instrument, entries[0].tried
    only_cut = uncut(instrument) == uncut(present)
    same_model = isinstance(instrument, Judge) and isinstance(present, Judge) and instrument.model == present.model
    figures = " to ".join(coefficient(each.agreement or 0.0) for each in (first, winner.tried))
    revision = Revision(
        parent=plan.version,
        reason=f"Of {len(entries) - 1} tried on development items, the candidate that agreed best with the labels was "
        f"{winner.tried.name}. It took {first.statistic} there from {figures}.",
        strategy="refining" if only_cut or same_model else "swapping",
    )
    version = str(int(plan.version) + 1) if plan.version.isdecimal() else f"{plan.version}.1"
    is_unchecked = winner.tried.failed and not any(isinstance(check, Completeness) for check in study.checks)
    return study.replace(
        instrument=instrument,
        checks=(*study.checks, Completeness()) if is_unchecked else study.checks,
        operationalization=plan.replace(version=version, revises=revision),
        recorded=study.recorded if only_cut or not instrument.runs_model else None,
    )
