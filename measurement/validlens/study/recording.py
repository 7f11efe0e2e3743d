"""Model answers kept beside a study, so that it can be interrogated again without the models."""

import json
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from validlens.errors import InputError
from validlens.files import check_replaceable, read_versioned, written_whole
from validlens.instruments.cuts import cut
from validlens.instruments.guidelines import guidelines
from validlens.spec import fingerprint
from validlens.tables.declared import WITHOUT_DATA
from validlens.tables.observations import COLUMNS, Observations
from validlens.tables.parts import contents_of
from validlens.tables.readers.table_file import read_table
from validlens.tables.write import write_table
from validlens.validity.core.check import Trial

FORMAT = 1


def record(folder: Path, observed: Mapping[str, tuple[Trial, Observations]]) -> None:
    """Write each job's observations, as they were before any cut, with a digest of what was asked."""
    index = {
        name: {"asked": _asked(job), "details": seen.details.get(name, {})} for name, (job, seen) in observed.items()
    }
    check_replaceable(folder / "recording.json", _is_index)
    check_replaceable(folder / "observations.csv", lambda path: _is_index(path.with_name("recording.json")))
    # The index comes first and last, so that a recording that is cut off is known as ours and replays nothing.
    _write_index(folder, {})
    write_table(Observations.joined([seen for _, seen in observed.values()]).frame, folder / "observations.csv")
    _write_index(folder, index)


def _write_index(folder: Path, index: Mapping[str, object]) -> None:
    with written_whole(folder / "recording.json") as draft:
        draft.write_text(json.dumps({"format": FORMAT, "instruments": index}, indent=1) + "\n", encoding="utf-8")


def _is_index(path: Path) -> bool:
    return set(json.loads(path.read_bytes())) == {"format", "instruments"}


class Recording:
    """The answers that `record` wrote in a folder."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        advice = "Make the recording with study.record(), or use --live."
        self._index = read_versioned(
            folder / "recording.json", lambda saved: dict(saved["instruments"]), newest=FORMAT, advice=advice
        )
        self._table = read_table(folder / "observations.csv", columns=COLUMNS)

    def holds(self, job: Trial) -> bool:
        """Return whether a job's answers were recorded, and the question has not changed since."""
        return job.name in self._index and self._index[job.name]["asked"] == _asked(job)

    def replay(self, job: Trial) -> Observations:
        """Return a job's answers, unless the question has changed since they were given."""
        if not self.holds(job):
            raise InputError(
                f"The answers recorded in {self._folder} are not those of {job.name!r} as it is now declared: the "
                "instrument, the guidelines or the items have changed. Run the models again with --live."
            )
        keep = self._table.cells("instrument") == job.name
        texts = {name: self._table.cells(name)[keep] for name in COLUMNS[1:]}
        columns = {name: np.where(pd.isna(cells), "", cells) for name, cells in texts.items()}
        columns |= {name: self._table.numbers(name)[keep] for name in ("repeat", "value")}
        observed = Observations.of(job.name, columns, details=self._index[job.name]["details"])
        return cut(observed, job.instrument.cut_at, job.plan, job.instrument.scale)


def _asked(job: Trial) -> str:
    """Digest what the instrument is shown. Defaults are left out, so that a new option does not void a recording."""
    unseen = {"label", "qualified", "cut_at"}
    instrument = job.instrument.model_dump(mode="json", exclude=unseen, exclude_defaults=True, context=WITHOUT_DATA)
    questions = [job.plan.question(name) for name in job.plan.indicators]
    shown = [[item.id, *contents_of(item)] for item in job.items]
    return fingerprint(instrument, [guidelines(job.plan), questions] if job.instrument.scale is None else None, shown)
