"""Each of a benchmark's questions, with its flag and its figures, as a run's folder holds them in `questions.csv`."""

import numpy as np
import pandas as pd

from validlens.study.run import Run
from validlens.validity.content.difficulty import fitted
from validlens.validity.content.faulty_questions import FaultyQuestions
from validlens.validity.core.evidence import Evidence


def question_flags(run: Run, evidence: Evidence) -> pd.DataFrame | None:
    """Return a row a question: its `flag`, `average`, `discrimination`, Rasch `difficulty` and `answers`.

    A run has them if it has the check `content.FaultyQuestions`.
    """
    declared = [each for each in run.declaration["checks"] if each["type"] == FaultyQuestions.type_name()]
    if not declared:
        return None
    check = FaultyQuestions.model_validate(declared[0])
    table = check.table(evidence.about(check.instrument))
    fit = fitted(table)
    figures = {
        "average": table.ease,
        "discrimination": table.discrimination,
        "difficulty": np.nan if fit is None else fit.difficulty,
        "answers": (~np.isnan(table.values)).sum(axis=0),
    }
    return pd.DataFrame({"question": table.questions, "flag": table.flags} | figures).round(4)
