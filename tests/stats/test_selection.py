from functools import partial

import numpy as np
import pytest

from validlens.stats import Design
from validlens.stats.selection import Answers, agreement_metrics, select_judge


@pytest.fixture
def case(case):
    return partial(case, "indeterminacy")


def answers(choices, multilabel):
    return Answers(choices=np.array(choices), multilabel=np.array(multilabel), positive=np.array(multilabel)[:, 0])


@pytest.mark.parametrize("name", ["metrics_binary", "metrics_three_options_edges"])
def test_every_metric(case, name):
    given, check = case(name)
    panel, judge = (answers(given[f"O_{side}"], given[f"omega_{side}"]) for side in ("human", "judge"))
    check(**agreement_metrics(panel, judge, threshold=given["tau"]))


def test_chance_correction_is_undefined_with_one_label(case):
    given, check = case("constant_labels")
    metrics = agreement_metrics(*(Answers(choices=np.eye(2)[given[side]]) for side in ("human", "judge")))
    check(**{name: metrics[name] for name in ("hit_rate", "cohen_kappa", "fleiss_kappa", "krippendorff_alpha")})


def test_smoothing_keeps_a_zero_from_dominating_kl():
    panel, judge = Answers(choices=np.array([[1.0, 0]])), Answers(choices=np.array([[0, 1.0]]))
    assert agreement_metrics(panel, judge, smoothing=0.2)["kl_human_judge"] == pytest.approx(0.8 * np.log(9))


def test_hit_rate_can_select_the_worse_judge(case):
    given, check = case("selection_regret")
    panel = answers(given["O_human"], given["omega_human"])
    judges = [answers(judge["O"], judge["omega"]) for judge in given["judges"].values()]
    found = {}
    for task in ("consistency", "abs_bias"):
        selections = select_judge(panel, judges, task=task)
        for metric in ("hit_rate", "mse_multilabel"):
            selection = selections[metric]
            found[f"{metric}/{task}"] = {
                "selected": "".join("ab"[judge] for judge in selection.selected),
                "regret": selection.regret,
                "relative_regret": selection.relative_regret,
            }
    check(**found)


def test_selection_frequencies_resample_whole_clusters_and_share_ties():
    # The first judge is right on one cluster and the second on the other: of four resamples each wins one, two tie.
    panel = Answers(choices=np.eye(2)[[0] * 20])
    judges = [Answers(choices=np.eye(2)[np.repeat(labels, 10)]) for labels in ([0, 1], [1, 0], [1, 1])]
    selection = select_judge(panel, judges, Design(clusters=np.repeat([7, 3], 10)), resamples=4000)["hit_rate"]
    assert selection.selected == (0, 1)
    assert selection.frequency == pytest.approx([0.5, 0.5, 0], abs=0.03)
    assert selection.regret is None
