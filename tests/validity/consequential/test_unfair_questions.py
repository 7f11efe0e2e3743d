import numpy as np
import pytest

import validlens as vl
from builders import finding
from planted.exams import answers, benchmark
from validlens import validity as v


def test_differential_functioning_lists_the_unfair_question():
    handicap = 3 * np.outer(np.arange(300) % 2, np.arange(15) == 7)
    check = v.consequential.DifferentialFunctioning(question="problem", taker="model", column="family", focal="open")
    found = finding(benchmark(answers(300, 15, handicap), check), "differential_questions", "open")
    assert [row[:2] for row in found.exhibits[0].rows] == [("7", "harder")]
    with pytest.raises(vl.InputError, match="must describe takers"):
        benchmark(answers(6, 4), check.replace(column="problem", focal="1"))
