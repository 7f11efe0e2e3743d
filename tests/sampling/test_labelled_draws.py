"""What a draw's labels say: after the judge is revised, with both parts, and about a fixed set."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import validlens as vl
from builders import CHECKED, CONTEXT, finding, study
from validlens import stats
from validlens import validity as v

N = 4000
TRUTH = np.arange(N) < 60
AGREEMENT = v.convergent.Agreement(reference="sealed")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("draw") / "labels"
    vl.draw_sample(study({"judge": TRUTH}), folder, labels=200)
    return folder


def labels(folder, part, **changes):
    sample = vl.Sample.load(folder, part).replace(folder=None, **changes)
    frame = pd.DataFrame({"id": list(sample.probabilities)})
    frame["insults"] = TRUTH[frame["id"].str[1:].astype(int)]
    return vl.Ratings(name=part, frame=frame, sample=sample, qualified=CHECKED)


def corrected(run):
    return next(each for each in run.measurements if each.kind == "corrected")


@pytest.mark.parametrize("record", [{}, {"strata": None}], ids=["strata recorded", "weights alone"])
def test_a_revised_judges_new_flags_are_not_vouched_for_by_the_old_ones(folder, record):
    panel, judge = labels(folder, "sealed", **record), TRUTH.copy()
    judge[[i for i in range(60, N) if f"i{i}" not in panel.sample.probabilities][:60]] = True
    run = study({"judge": judge}, references=[panel], checks=[AGREEMENT]).interrogate()
    assert corrected(run).low < 60 / N < corrected(run).high
    assert finding(run, "precision").low < 0.6
    assert "No label fell among" in corrected(run).caveats[0]


def test_development_labels_correct_too_until_the_judge_changes(folder):
    both = [labels(folder, part) for part in ("sealed", "development")]
    untouched = corrected(study({"judge": TRUTH}, references=both).interrogate())
    assert (untouched.n_labelled, untouched.value) == (200, approx(60 / N))
    assert corrected(study({"judge": np.arange(N) < 61}, references=both).interrogate()).n_labelled == 140


def test_a_plan_promises_the_split_and_the_width_that_a_draw_gives(tmp_path):
    best, rng = vl.LabelPlan(labels=300, prevalence=0.1).best(), np.random.default_rng(0)
    judge = np.arange(10_000) < 1080
    draw = vl.draw_sample(study({"judge": judge}), tmp_path / "labels", labels=300)
    assert draw.strata["drawn"].tolist() == [best.unflagged, best.flagged]
    held = np.isin(np.arange(10_000), [int(item[1:]) for item in vl.Sample.load(tmp_path / "labels").probabilities])
    truths = rng.random((300, 10_000)) < np.where(judge, 0.09 / 0.108, 0.01 / 0.892)
    widths = [np.ptp(stats.corrected_mean(judge, np.where(held, truth, np.nan)).interval()) for truth in truths]
    assert best.untouched_width < best.width == approx(np.mean(widths), rel=0.06)


def test_no_disagreement_in_a_weighted_sample_does_not_show_equivalence():
    judge, held = np.arange(2000) < 100, np.arange(2000) < 170
    sample = vl.Sample(probabilities={f"i{i}": 1 if i < 100 else 70 / 1900 for i in range(170)})
    check = v.convergent.Equivalence(reference="panel", expect=vl.Between(-0.02, 0.02))
    columns = {"judge": judge, "a": np.where(held, judge, np.nan)}
    gap = finding(study(columns, humans=["a"], panel={"sample": sample}, checks=[check]).interrogate(), "mean_gap")
    assert (gap.verdict, gap.low) == ("inconclusive", approx(-0.95 * (1 - 0.05 ** (1 / 70)), abs=1e-4))


def test_a_fully_labelled_fixed_set_has_no_sampling_width(tmp_path):
    columns, context = {"judge": np.arange(50) < 10, "a": np.arange(50) < 12}, CONTEXT.replace(target="these items")
    check = v.convergent.Agreement(reference="panel")
    run = study(columns, humans=["a"], checks=[check], context=context).interrogate()
    assert [(each.low, each.high) for each in run.measurements] == [(0.2, 0.2), (0.24, 0.24), (0.24, 0.24)]
    assert (finding(run, "sensitivity").low, finding(run, "sensitivity").high) == approx((10 / 12, 10 / 12))
    assert "these replies alone" in vl.render(run, tmp_path / "report.md").read_text()
