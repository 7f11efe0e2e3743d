from pytest import approx

from builders import finding
from planted.exams import answers, benchmark
from validlens import validity as v


def test_item_analysis_lists_the_questions_with_a_wrong_key():
    correct = answers(60, 30)
    correct[:, :8] = ~correct[:, :8]
    found = finding(benchmark(correct, v.content.ItemAnalysis(question="problem", taker="model")), "backward_questions")
    assert (found.value, found.verdict) == (approx(8 / 30), "against")
    assert {row[0] for row in found.exhibits[0].rows} == set("01234567")


def test_item_analysis_of_few_takers_decides_nothing():
    run = benchmark(answers(4, 50), v.content.ItemAnalysis(question="problem", taker="model"))
    assert (finding(run, "backward_questions").bar, run.lenses["content"]) == (None, "not_examined")
