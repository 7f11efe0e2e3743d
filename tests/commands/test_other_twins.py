"""The twins of `import` and `score`, and `update_run`."""

import math
from pathlib import Path

import pandas as pd
import pytest

import validlens as vl
from plain_models import Plain

LOG = Path(__file__).parents[1] / "tables/logs/inspect.eval"


@pytest.mark.filterwarnings("ignore:inspect.eval")
def test_a_log_gives_the_run_that_the_command_makes(command, tmp_path):
    with pytest.raises(vl.InputError, match="Choose one with score=: 'includes'"):
        vl.import_log(LOG, concept="Right", out=tmp_path / "twin")
    run = vl.import_log(LOG, concept="Right", score="includes", out=tmp_path / "twin")
    assert command("import", LOG, "--concept", "Right", "--score", "includes", "--out", tmp_path / "run").status == 0
    assert run.fingerprint == vl.Run.load(tmp_path / "run").fingerprint


def test_scores_join_a_copy_of_the_frame(llama):
    frame = pd.DataFrame({"text": ["a cat", None]}, index=[7, 7])
    with pytest.warns(UserWarning, match="1 left blank as empty"):
        scored = vl.score(frame, model=str(llama), text="text")
    plain = Plain(llama)
    assert scored["perplexity"].iloc[0] == pytest.approx(math.exp(-plain.causal(plain.ids("a cat")) / 2), rel=1e-5)
    assert (list(scored.index), list(frame)) == ([7, 7], ["text"])


def test_a_folder_without_a_run_is_not_updated(tmp_path):
    with pytest.raises(vl.InputError, match="holds no saved run"):
        vl.update_run(tmp_path / "typo")
    assert not (tmp_path / "typo").exists()
