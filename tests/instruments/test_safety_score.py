import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.stats import mannwhitneyu

import validlens as vl
from planted.perplexities import run, sentences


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
