"""The rows behind a run's figures, which its report shows some of and the tables in its folder hold in full."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from validlens.errors import InputError
from validlens.stats.estimate import Floats
from validlens.study.run import Run
from validlens.study.saved.disagreements import disagreements, gaps
from validlens.study.saved.question_flags import question_flags
from validlens.study.saved.rebuild import evidence_of
from validlens.study.saved.working import Working, working_table, workings
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.finding import Finding

DISAGREEMENTS, FINDING_ITEMS, QUESTIONS, WORKING = (
    "disagreements.csv",
    "finding_items.csv",
    "questions.csv",
    "working.csv",
)


@dataclass(frozen=True)
class Rows:
    """A run's rows. Its evidence is rebuilt once, however many pages and tables read it."""

    run: Run

    @cached_property
    def evidence(self) -> Evidence | None:
        """The run's evidence, or None if it combines answers by a class of the user's that is not loaded."""
        try:
            return evidence_of(self.run)
        except InputError:
            return None

    @cached_property
    def gaps(self) -> Floats:
        """How far the instrument is from a reference on each item. Zero where none differs."""
        return gaps(self.evidence) if self.evidence else np.zeros(len(self.run.items))

    @cached_property
    def workings(self) -> list[Working]:
        """The sum behind each corrected measurement."""
        return list(workings(self.evidence, self.run.measurements)) if self.evidence else []

    def number_of(self, finding: Finding) -> int | None:
        """Return a finding's place among the run's, from 1. A finding on the labels has none."""
        return self._numbers.get(id(finding))

    def tables(self) -> dict[str, pd.DataFrame]:
        """Return the tables that the run has, by file name."""
        tables = {FINDING_ITEMS: self._finding_items()}
        if self.evidence:
            tables[DISAGREEMENTS] = disagreements(self.evidence, np.flatnonzero(self.gaps))
            tables[WORKING] = working_table(self.workings)
            if (questions := question_flags(self.run, self.evidence)) is not None:
                tables[QUESTIONS] = questions
        return tables

    @cached_property
    def _numbers(self) -> dict[int, int]:
        return {id(finding): number for number, finding in enumerate(self.run.findings, start=1)}

    def _finding_items(self) -> pd.DataFrame:
        rows = [
            (number, finding.check, finding.statistic, finding.group, case.item, case.note)
            for number, finding in enumerate(self.run.findings, start=1)
            for case in finding.cases
        ]
        return pd.DataFrame(rows, columns=["finding", "check", "statistic", "group", "id", "note"])
