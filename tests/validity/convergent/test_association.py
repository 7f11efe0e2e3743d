import numpy as np
import pytest
from scipy import stats as scipy_stats
from sklearn.metrics import roc_auc_score

import validlens as vl
from builders import plan, study
from planted.confusion_tables import AGREEMENT
from validlens import validity as v


@pytest.mark.parametrize(
    ("scale", "oracle"),
    [
        (vl.Interval(), lambda x, y: scipy_stats.pearsonr(x, y)[0]),
        (vl.Ratio(), lambda x, y: scipy_stats.spearmanr(x, y)[0]),
        (vl.Ordinal(options=[0, 1]), lambda x, y: scipy_stats.kendalltau(x, y)[0]),
        (vl.Binary(), lambda x, y: 2 * roc_auc_score(y, x) - 1),
    ],
)
def test_association_suits_the_scales(scale, oracle):
    random = np.random.default_rng(1)
    a = random.integers(0, 2, 150)
    judge = a + random.normal(size=150)
    check = v.convergent.Association(reference="panel")
    declared = study(
        {"judge": judge, "a": a}, humans=["a"], checks=[check], scale=vl.Interval(), panel={"scale": scale}
    )
    assert declared.interrogate().findings[0].value == pytest.approx(oracle(judge, a))
    with pytest.raises(vl.InputError, match=r"Use convergent\.Association"):
        declared.replace(checks=[AGREEMENT], operationalization=plan(scale=vl.Interval(low=-9))).interrogate()
