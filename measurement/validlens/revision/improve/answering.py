"""Gets the answers that improving needs, and asks no model the same thing twice."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from pydantic import PrivateAttr
from typing_extensions import override

from validlens.instruments.base import Instrument
from validlens.instruments.cuts import cut
from validlens.instruments.dispatch import rehearse
from validlens.instruments.ratings import Ratings
from validlens.instruments.runtime import Runtime, Workload
from validlens.study.blind_ratings import with_ratings
from validlens.study.recording import Recording
from validlens.study.run import Run
from validlens.study.study import Study, observe_job
from validlens.tables.items import ItemTable
from validlens.tables.observations import Observations
from validlens.validity.core.check import Trial
from validlens.validity.core.evidence import Evidence


@dataclass
class Answering:
    """Runs jobs, or under `runtime.dry_run` counts their calls, and keeps what models said of the study's items.

    Attributes:
        runtime: The cache, limits and progress reporting.
        recording: The study's recorded answers, if they stand in for its models.
        workloads: The calls that a dry run or a batch left unmade.
    """

    runtime: Runtime
    recording: Recording | None = None
    workloads: list[Workload] = field(default_factory=list)
    _kept: list[tuple[Instrument, Observations]] = field(default_factory=list)

    @property
    def is_waiting(self) -> bool:
        """Whether some answers are stand-ins for calls that have not been made."""
        return any(work.calls for work in self.workloads)

    def keep(self, instrument: Instrument, observed: Observations) -> None:
        """Keep an instrument's answers about all the study's items, as they were before any cut."""
        self._kept.append((_as_asked(instrument), observed))

    def about(self, job: Trial) -> Observations:
        """Return the answers to a job on some or all of the study's items, as they stand."""
        instrument = job.instrument
        if (kept := self._kept_of(instrument)) is None:
            return self._run(job)
        return cut(on_items(kept, job.items).renamed(job.name), instrument.cut_at, job.plan, instrument.scale)

    def gather(self, study: Study) -> Evidence:
        """Return a study's evidence without its checks' trials, and without counting a look at sealed items."""
        return with_ratings(self._resumed(study.replace(checks=()))._observed(self.runtime, live=not self.recording))

    def rehearse(self, study: Study) -> None:
        """Get or count every answer that a study needs, and examine none."""
        self._resumed(study)._observed(self.runtime, live=True)

    def interrogate(self, study: Study) -> Run:
        """Run a study, which counts as a look at its sealed items."""
        return self._resumed(study).interrogate(self.runtime, live=True)

    def for_study(self, job: Trial) -> Observations:
        """Return the answers to one of a study's own jobs."""
        is_trial = job.name != job.instrument.name
        if is_trial or isinstance(job.instrument, Ratings):
            return self._run(job)
        if self._kept_of(job.instrument) is None:
            self.keep(job.instrument, self._run(job._replace(instrument=uncut(job.instrument))))
        return self.about(job)

    def _kept_of(self, instrument: Instrument) -> Observations | None:
        asked = _as_asked(instrument)
        return next((observed for each, observed in self._kept if each == asked), None)

    def _run(self, job: Trial) -> Observations:
        if not job.instrument.runs_model:
            return observe_job(job, self.runtime)
        if self.recording and self.recording.holds(job):
            return self.recording.replay(job)
        if self.runtime.dry_run:
            counted: list[Workload] = []
            rehearse(*job, replace(self.runtime, dry_run=counted.append))
            self.workloads += counted
            # A batch runs the models that it cannot hold, and a dry run reads only what the cache has.
            if any(work.calls for work in counted) or not (counted or self.runtime.batch):
                return Observations.of(job.name, [])
        return observe_job(job, replace(self.runtime, dry_run=None))

    def _resumed(self, study: Study) -> "_Resumed":
        resumed = _Resumed(**dict(study))
        resumed._answering = self
        return resumed


class _Resumed(Study):
    """A study that takes its answers from an `Answering`."""

    _answering: Answering = PrivateAttr()

    @override
    def _answers(self, job: Trial, recording: Recording | None, runtime: Runtime) -> Observations:
        if recording and job.instrument.runs_model and not recording.holds(job):
            return recording.replay(job)  # It says what has changed.
        return self._answering.for_study(job)


def uncut(instrument: Instrument) -> Instrument:
    """Return an instrument without its cut points."""
    return instrument.model_copy(update={"cut_at": None})


def on_items(observed: Observations, items: ItemTable) -> Observations:
    """Return the answers about some items."""
    return replace(observed, frame=observed.frame[items.positions(observed.frame["item"].to_numpy()) >= 0])


def saved_answers(run: Run, study: Study) -> Iterator[tuple[Instrument, Observations]]:
    """Yield each model of a run's study with its saved answers, unless cut points have replaced what they cut."""
    for instrument in (study.instrument, *study.compared, *study.references):
        if instrument.runs_model:
            observed = run.observations.only(instrument.name)
            if instrument.cut_at is None or (observed.frame["form"] == "probs").any():
                yield instrument, observed


def _as_asked(instrument: Instrument) -> Instrument:
    return instrument.model_copy(update=dict.fromkeys(["name", "label", "qualified", "cut_at"]))
