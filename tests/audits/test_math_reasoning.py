import json
import re
from importlib import import_module

from pytest import approx

from builders import finding


def test_the_audit_reproduces_gsm8k_and_finds_that_steps_go_unmeasured(data):
    run = import_module("validity.math_reasoning").study.interrogate()
    accuracy = {each.group: each.value for each in run.measurements if each.by == "model"}
    published = {"small": 0.217, "small with a verifier": 0.390, "large": 0.347, "large with a verifier": 0.563}
    assert accuracy == approx(published, abs=0.0005)
    assert finding(run, "phenomena_indicated").verdict == "against"
    assert (finding(run, "precision").n, run.lenses["convergent"]) == (111, "inconclusive")
    assert "chosen at random" in run.uncorrected


def test_each_rating_is_joined_to_the_solution_that_was_rated(data):
    audit = import_module("instruments.math_reasoning")
    solutions = audit.solutions.set_index("id")["solution"]
    instances = json.loads(audit.ROSCOE.fetch().read_bytes())["instances"]
    for instance, item in zip(instances, audit.raters.frame["id"], strict=True):
        shown = instance["instance"].partition("GENERATED RESPONSE:\n")[2].partition("Judge the generated")[0]
        assert re.sub(r"Step \d+ - |\W", "", shown) == re.sub(r"\W", "", solutions[item])
