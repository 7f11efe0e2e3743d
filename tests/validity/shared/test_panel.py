"""What holds for every check on a panel of raters."""

import numpy as np
import pytest

import validlens as vl
from builders import finding
from planted.panels import Probable, long, probable, rows, wide
from validlens import validity as v


@pytest.mark.parametrize(
    "check",
    [
        v.convergent.GhostRate,
        v.convergent.Indeterminacy,
        v.consequential.RaterGroups,
        v.convergent.StandIn,
        v.convergent.PredictionSets,
    ],
)
def test_no_shared_item_gives_no_number(check):
    result = long([check(reference="panel")], probable([np.nan, np.nan, 0.5]), rows((2, [("no", None)] * 2)))
    assert [(each.verdict, each.value, each.n_missing) for each in result.findings] == [("not_examined", None, 2)]


def test_sampling_weights_undo_an_oversample():
    # Ten ghosts were certain to be drawn, and each of the other ten rated items stands for nine.
    sample = vl.Sample(probabilities={f"i{row}": 1 if row < 10 else 1 / 9 for row in range(20)})
    patterns = (10, "1 0 0"), (10, "0 0 0"), (80, "0 . .")
    for check, statistic in [(v.convergent.GhostRate, "ghost_rate"), (v.convergent.Indeterminacy, "estimation_bias")]:
        result = wide(check(reference="panel"), *patterns, panel={"sample": sample})
        assert finding(result, statistic).value == pytest.approx(0.1)


@pytest.mark.parametrize("seed", range(12))
def test_tiny_and_ragged_panels_give_findings_and_no_error(seed):
    rng = np.random.default_rng(seed)
    items, options = int(rng.choice([1, 2, 5])), int(rng.choice([2, 4]))
    ratings = [
        {"id": item, "rater": rater, "value": value if rng.random() < 0.8 else None, "team": ["a", None, "b"][rater]}
        | {"set": f"{value}|1" if rng.random() < seed % 3 / 2 or rater == item == 0 else None}
        for item in range(items)
        for rater, value in enumerate(rng.integers(1, options + 1, rng.integers(1, 4)))
    ]
    judge, rival = (
        Probable(
            name=name, probs=[rng.dirichlet(np.ones(options)).tolist() * int(rng.random() < 0.8) for _ in range(items)]
        )
        for name in ("judge", "rival")
    )
    checks = [
        *(
            check(reference="panel")
            for check in (v.convergent.GhostRate, v.convergent.StandIn, v.consequential.RaterGroups)
        ),
        v.convergent.Indeterminacy(reference="panel", positive=2),
        v.convergent.PredictionSets(reference="panel", attributes="team"),
        v.convergent.JudgeChoice(reference="panel", rivals=rival, positive=2),
        v.reliability.AnswerKey(reference="panel", key=rival),
    ]
    scale = vl.Ordinal(options=range(1, options + 1))
    result = long(checks, judge, ratings, rivals=[rival], scale=scale, sets="set", attributes="team")
    assert {each.check for each in result.findings} >= {check.type_name() for check in checks}
    assert "supports" not in {each.verdict for each in result.findings}
