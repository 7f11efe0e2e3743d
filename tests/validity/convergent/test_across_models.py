import pandas as pd
import pytest
from scipy.stats import spearmanr

import validlens as vl
from builders import finding, study
from planted.perplexities import run, sentences
from planted.sources import source
from validlens import validity as v


def test_answers_missing_from_a_comparison_of_models_are_told():
    other = source("other", [1, 1, None, None], kind="model")
    benchmark = vl.Function(name="benchmark", function=lambda item: 1, scale=vl.Interval())
    check = v.convergent.AcrossModels(
        benchmark="the other test", instruments={"judge": benchmark, "other": benchmark}, among="population"
    )
    (found,) = study({"judge": [0, 1, 0, None]}, compared=[other], checks=[check]).interrogate().findings
    assert any("leave out 3 missing answers" in caveat for caveat in found.caveats)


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
