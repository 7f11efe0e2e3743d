from itertools import product

import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats.proportion import proportion_confint

import validlens as vl
from builders import CONTEXT, finding, study
from planted.confusion_tables import AGREEMENT, stacked, table
from validlens import validity as v

# Convergent


def test_agreement_reports_kappa_error_rates_the_table_and_the_items():
    columns = table(90, 5, 10, 395)
    run = study(columns, humans=["a"], checks=[AGREEMENT]).interrogate()
    kappa, caught = finding(run, "kappa"), finding(run, "sensitivity")
    assert kappa.value == pytest.approx(cohen_kappa_score(columns["judge"], columns["a"]))
    assert [row[1:] for row in kappa.exhibits[0].rows] == [("395", "10"), ("5", "90")]
    assert [case.item for case in kappa.cases] == [f"i{row}" for row in range(90, 105)]
    assert (caught.low, caught.high) == pytest.approx(proportion_confint(90, 100, alpha=0.1, method="beta"), abs=0.005)
    assert finding(run, "precision").value == pytest.approx(90 / 95)
    assert run.lenses["convergent"] == "supports"


def test_always_no_is_a_problem_despite_agreeing_on_nearly_everything():
    run = study(table(0, 0, 20, 980), humans=["a"], checks=[AGREEMENT]).interrogate()
    assert run.lenses["convergent"] == finding(run, "sensitivity").verdict == "against"
    assert finding(run, "precision").value is None
    assert "the judge flagged none" in finding(run, "precision").caveats[0]


def test_one_class_is_undefined_and_says_why():
    kappa = finding(study(table(0, 0, 0, 50), humans=["a"], checks=[AGREEMENT]).interrogate(), "kappa")
    assert (kappa.value, kappa.verdict) == (None, "inconclusive")
    assert "every rating is the same" in kappa.caveats[0]


def test_a_small_sample_says_what_would_settle_it():
    kappa = finding(study(table(8, 1, 1, 10), humans=["a"], checks=[AGREEMENT]).interrogate(), "kappa")
    assert kappa.verdict == "inconclusive"
    assert "in place of 20 would settle it" in kappa.next_step


@pytest.mark.parametrize(
    ("panel", "reason"),
    [
        ({"qualified": None}, "Nobody checked"),
        ({"kind": "model", "models": "org/Some-Model"}, "same AI model"),
        ({"used_for_tuning": True}, "used to choose or adjust"),
        ({"saw_answers": True}, "were visible to"),
    ],
)
def test_a_compromised_reference_is_shown_but_cannot_support(panel, reason):
    declared = study(table(100, 0, 0, 400), humans=["a"], checks=[AGREEMENT], panel=panel)
    run = declared.replace(instrument=declared.instrument.replace(models="some-model")).interrogate()
    kappa = finding(run, "kappa")
    assert (kappa.value, kappa.verdict) == (1, "inconclusive")
    assert any(reason in caveat for caveat in kappa.caveats)


@pytest.mark.parametrize(("sample", "verdict"), [(None, "inconclusive"), (vl.Sample(), "supports")])
def test_a_partial_reference_supports_only_as_a_recorded_sample(sample, verdict):
    columns = stacked(x=table(100, 0, 0, 400), y={"judge": [0] * 50})
    kappa = finding(study(columns, humans=["a"], checks=[AGREEMENT], panel={"sample": sample}).interrogate(), "kappa")
    assert (kappa.verdict, kappa.n, kappa.n_missing) == (verdict, 500, 0)


def test_a_verdict_that_depends_on_the_missing_answers_is_inconclusive():
    columns = stacked(x=table(60, 0, 0, 400), y={"judge": [None] * 40, "a": [1] * 40})
    run = study(columns, humans=["a"], checks=[AGREEMENT, v.content.Completeness()]).interrogate()
    caught = finding(run, "sensitivity")
    assert (caught.value, caught.worst_case, caught.n_missing, caught.verdict) == (1, (0.6, 1), 40, "inconclusive")
    assert (finding(run, "failure_rate").value, run.lenses["content"]) == (0.08, "against")


def test_an_average_does_not_hide_a_group():
    columns = stacked(big=table(400, 5, 5, 1500), small=table(5, 2, 45, 50))
    run = study(columns, humans=["a"], checks=[AGREEMENT.replace(by="g")]).interrogate()
    verdicts = [finding(run, "kappa", group).verdict for group in (None, "big", "small")]
    assert (verdicts, run.lenses["convergent"]) == (["supports", "supports", "against"], "against")


def lin(x, y):
    return 2 * np.cov(x, y, bias=True)[0, 1] / (x.var() + y.var() + (x.mean() - y.mean()) ** 2)


def test_agreement_on_ordered_scales():
    random = np.random.default_rng(0)
    a = random.integers(1, 6, 200)
    judge = np.clip(a + random.integers(-1, 2, 200), 1, 5)

    def value(scale, statistic):
        run = study({"judge": judge, "a": a}, humans=["a"], checks=[AGREEMENT], scale=scale).interrogate()
        return finding(run, statistic).value

    assert value(vl.Ordinal(options=range(1, 6)), "kappa") == pytest.approx(
        cohen_kappa_score(judge, a, weights="quadratic")
    )
    assert value(vl.Nominal(options=range(1, 6)), "kappa") == pytest.approx(cohen_kappa_score(judge, a))
    assert value(vl.Interval(), "concordance") == pytest.approx(lin(judge, a))
    assert value(vl.Ratio(), "concordance") == pytest.approx(lin(np.log(judge), np.log(a)))


COEFFICIENTS = {
    "binary": (vl.Binary(), 2, cohen_kappa_score),
    "nominal": (vl.Nominal(options=range(3)), 3, cohen_kappa_score),
    "ordinal": (vl.Ordinal(options=range(3)), 3, lambda x, y: cohen_kappa_score(x, y, weights="quadratic")),
    "interval": (vl.Interval(low=0, high=2), 3, lin),
}


@pytest.mark.parametrize("level", COEFFICIENTS)
@pytest.mark.parametrize("gaps", [([0, 1, 2], []), ([], [0, 1, 2]), ([0, 1], [2, 3]), ([0, 1], [0, 1])])
def test_the_worst_case_takes_in_every_way_of_filling_the_gaps(level, gaps):
    (scale, size, coefficient), random = COEFFICIENTS[level], np.random.default_rng(0)
    for slips in (0.2, 0.4, 0.7, 1):
        label = np.r_[random.choice(size, 22, p=random.dirichlet([2] * size)), 0, 1]
        answers = np.stack([np.where(random.random(24) < slips, random.integers(0, size, 24), label), label])
        answers[0, -2:] = 0, 1
        is_gap = np.array([np.isin(range(24), each) for each in gaps])
        every = []
        for filling in product(range(size), repeat=is_gap.sum()):
            answers[is_gap] = filling
            every.append(coefficient(*answers))
        columns = dict(zip(["judge", "a"], np.where(is_gap, "", answers.astype(str)), strict=True))
        fields = {"scale": scale, "panel": {"blank": "missing"}, "context": CONTEXT.replace(target="these items")}
        run = study(columns, humans=["a"], checks=[AGREEMENT], **fields).interrogate()
        low, high = finding(run, "concordance" if level == "interval" else "kappa").worst_case
        # It is exact if one side has all the gaps, unless a number may also lie between the whole ones.
        slack = 1e-9 if not all(gaps) and level != "interval" else 0.05
        assert min(every) - slack <= low <= min(every) + 1e-9
        assert max(every) - 1e-9 <= high <= max(every) + slack


def test_logarithms_cannot_support_a_judge_that_caps_the_large_values():
    people = np.random.default_rng(0).lognormal(5, 1.5, 200)
    columns = {"judge": np.minimum(people, 500), "ann": people}
    check = v.convergent.Agreement(reference="panel")
    found = finding(study(columns, humans="ann", checks=[check], scale=vl.Ratio()).interrogate(), "concordance")
    x, y = columns.values()
    plain = 2 * np.cov(x, y, ddof=0)[0, 1] / (x.var() + y.var() + (x.mean() - y.mean()) ** 2)
    assert (found.low > 0.6 > plain, found.verdict) == (True, "inconclusive")
    assert f"it is {plain:.2f}, so this cannot count as support" in " ".join(found.caveats)
