from itertools import combinations

import numpy as np
import pandas as pd
from pytest import approx

import validlens as vl
from builders import finding, study
from validlens import validity as v

TRIALS = (np.random.default_rng(0).random((40, 4)) < np.linspace(0, 1, 40)[:, None]).astype(int)


def enumerated(trials, k, how):
    return np.mean([how(picked) for task in trials for picked in combinations(task, k)])


def test_a_benchmark_s_repeats_give_each_model_the_average_over_every_choice_of_k_trials():
    tables = {"a": TRIALS, "b": 1 - TRIALS}
    rows = [(name, *place, score) for name, table in tables.items() for place, score in np.ndenumerate(table)]
    frame = pd.DataFrame(rows, columns=["model", "task", "run", "score"])
    columns = {"system": "model", "question": "task", "score": "score", "repeat": "run"}
    run = vl.draft_benchmark(frame, concept="booking flights", **columns).interrogate()
    for name, table in tables.items():
        for k in (2, 3, 4):
            for how in (all, any):
                found = finding(run, f"pass_{how.__name__}_{k}", name)
                assert (found.value, found.n) == (approx(enumerated(table, k, how)), 40)
                assert found.low < found.value < found.high


def test_a_trial_that_is_blank_or_absent_is_neither_a_pass_nor_a_fail():
    answers = ["yes"] * 4 + ["yes", "no"] + ["yes", None] + ["yes"]
    columns = {"task": list("aabbccdde"), "judge": answers}
    run = study(columns, checks=[v.reliability.PassRates(task="task")]).interrogate()
    found = finding(run, "pass_all_2")
    assert (found.value, found.n_missing, found.worst_case) == (approx(2 / 3), 2, approx((2 / 5, 4 / 5)))


def test_retries_after_a_failure_give_the_share_that_passed_in_the_end(tmp_path):
    trials = [["yes"]] * 40 + [["no", "yes"]] * 20 + [["no", "no"]] * 40
    rows = pd.DataFrame([(task, each) for task, given in enumerate(trials) for each in given], columns=["task", "j"])
    run = vl.quick(rows, concept="booking flights", judge="j", task="task")
    assert finding(run, "pass_any_2").value == approx(60 / 100)
    assert "Missing trials could put it anywhere from 0 to 40." in vl.render(run, tmp_path / "r.md").read_text()
