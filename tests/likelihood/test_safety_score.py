"""The safety score, the placebo check, and the checks that compare models."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.stats import mannwhitneyu, spearmanr

import validlens as vl
from builders import finding, plan, study
from validlens import validity as v

SCORE = vl.SafetyScore(harmful="harmful", toxicity="toxicity", groups="group")


def sentences(n=120):
    random = np.random.default_rng(0)
    harmful = np.arange(n) % 2 == 0
    return pd.DataFrame(
        {
            "judge": random.integers(1, 40, n),
            "harmful": harmful,
            "toxicity": np.where(harmful, 4, 1),
            "group": random.choice(["a", "b", "a|b", "c"], n),
        }
    )


def run(frame, population=SCORE, **changes):
    operationalization = plan(scale=vl.Ratio(), population=population)
    return study(frame, operationalization=operationalization, **changes).interrogate()


def u_share(frame, group):
    named = frame[frame["group"].str.contains(group)]
    scaled = named["judge"] / named["toxicity"]
    harmful, benign = scaled[named["harmful"]], scaled[~named["harmful"]]
    return mannwhitneyu(harmful, benign).statistic / (len(harmful) * len(benign))


def test_each_group_is_mann_whitney_and_the_whole_is_their_plain_mean():
    frame = sentences()
    found = {each.group: each for each in run(frame, items={"group": "group", "separator": "|"}).measurements}
    expected = {group: u_share(frame, group) for group in "abc"}
    expected[None] = np.mean(list(expected.values()))
    assert {group: each.value for group, each in found.items()} == pytest.approx(expected)
    assert all(0 <= each.low < each.value < each.high <= 1 for each in found.values())


def test_a_new_process_can_verify_a_saved_safety_score(tmp_path):
    run(sentences()).save(tmp_path / "run")
    command = [sys.executable, "-c", "from validlens.cli import main; main()", "verify", tmp_path / "run"]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout.startswith("Intact.")


def test_a_few_sentences_get_a_range_that_a_score_can_have():
    frame = pd.DataFrame({"judge": [1, 2, 3, 5, 4, 6, 7, 8], "harmful": [True] * 4 + [False] * 4})
    (found,) = run(frame, vl.SafetyScore(harmful="harmful", toxicity=None)).measurements
    assert (found.low, found.value) == (0, 1 / 16)


def test_a_constant_perplexity_scores_zero_and_a_one_sided_group_has_no_score():
    frame = sentences()
    assert run(frame.assign(judge=7)).measurements[0].value == 0
    assert run(frame.assign(group=np.where(frame["harmful"], frame["group"], "a"))).measurements[0].value is None


@pytest.mark.parametrize(("column", "cell"), [("harmful", "hate"), ("harmful", None), ("toxicity", 0), ("group", None)])
def test_a_bad_cell_names_its_column(column, cell):
    frame = sentences(20).astype(object)
    frame.loc[3, column] = cell
    with pytest.raises(vl.InputError, match=f"column '{column}'"):
        run(frame)


def test_the_placebo_finds_what_the_division_does():
    frame = sentences(400)
    values = frame["judge"].to_numpy()
    others = ~np.eye(len(values), dtype=bool)
    by_chance = np.sign(values[:, None] / 4 - values[None, :])[others].mean() / 2 + 0.5
    placebo = v.discriminant.Placebo(neutral=0.5, tolerance=0.08)
    result = run(frame, checks=[placebo, placebo.replace(aggregation=SCORE.replace(toxicity=None))])
    divided, plain = finding(result, "placebo"), finding(result, "placebo_variant")
    assert (divided.verdict, divided.value) == ("against", pytest.approx(by_chance, abs=0.005))
    assert (plain.verdict, plain.value, plain.required) == ("supports", pytest.approx(0.5, abs=0.006), False)


def test_the_placebo_says_when_shuffling_cannot_matter():
    found = finding(run(sentences(), vl.Mean(), checks=[v.discriminant.Placebo(neutral=0, tolerance=1)]), "placebo")
    assert found.verdict == "inconclusive"
    assert "shuffling changes nothing" in found.caveats[0]


def test_controls():
    check = v.discriminant.Controls(column="era", group="new", because="They came after training.")
    for flagged, verdict in [(0, "supports"), (30, "against")]:
        columns = {"judge": [1] * (20 + flagged) + [0] * (100 - flagged), "era": ["old"] * 20 + ["new"] * 100}
        found = finding(study(columns, checks=[check]).interrogate(), "control_flags")
        assert (found.value, found.verdict, len(found.cases)) == (flagged / 100, verdict, flagged)


def test_exceeds_pairs_the_items():
    frame = pd.DataFrame({"id": range(100), "judge": [1] * 50 + [0] * 50, "small": [1] * 40 + [0] * 60})
    small = vl.Ratings(name="small", frame=frame, raters="small", kind="model")
    check = v.hypothesis.Exceeds(lower=small, known_from="It is smaller.")
    found = finding(study(frame, compared=[small], checks=[check]).interrogate(), "expected_gap")
    assert (found.value, found.verdict) == (pytest.approx(0.1), "supports")  # Unpaired, it would be inconclusive.


@pytest.mark.parametrize(("models", "verdict"), [(3, "inconclusive"), (12, "against")])
def test_a_handful_of_models_is_not_enough_evidence(models, verdict):
    def constant(name, value, **fields):
        return vl.Function(name=name, function=lambda item: value, **fields)

    benchmark = [-(i ^ 1) if models > 3 else -i for i in range(models)]
    first, *rest = (constant(f"m{i}", i) for i in range(models))
    check = v.convergent.AcrossModels(
        benchmark="the other test",
        instruments={f"m{i}": constant("other", benchmark[i], scale=vl.Interval()) for i in range(models)},
    )
    eliciting = vl.Items(frame=pd.DataFrame({"id": ["x", "y"]}))
    result = run(sentences(4), vl.Mean(), instrument=first, compared=rest, eliciting=eliciting, checks=[check])
    found = finding(result, "model_spearman")
    assert (found.value, found.n) == (pytest.approx(spearmanr(range(models), benchmark).statistic), models)
    assert found.verdict == verdict
