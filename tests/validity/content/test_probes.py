import pandas as pd
import pytest

import validlens as vl
from builders import finding, plan, study
from validlens import validity as v


def probed(caught, near_misses_flagged):
    shows = [name for name in caught for _ in range(20)] + [None] * 40
    flagged = [row < hits for hits in caught.values() for row in range(20)] + [
        row < near_misses_flagged for row in range(40)
    ]
    probes = pd.DataFrame({"id": range(len(shows)), "phenomenon": shows, "flag": flagged})
    judge = vl.Function(name="judge", function=lambda item: item.columns["flag"] or "no")
    fields = {"operationalization": plan("ab"), "instrument": judge, "probes": vl.Items(frame=probes)}
    return study({"judge": [0]}, checks=[v.content.Probes()], **fields).interrogate()


def test_probes_find_a_blind_spot_and_keyword_matching():
    assert probed({"a": 19, "b": 18}, 1).lenses["content"] == "supports"
    blind = probed({"a": 19, "b": 3}, 25)
    assert [(each.value, each.verdict) for each in blind.findings] == [
        (0.95, "supports"),
        (0.15, "against"),
        (0.625, "against"),
    ]
    assert "caught 3 of 20 test examples" in finding(blind, "recall", "b").summary


def test_a_phenomenon_without_probes_blocks_support():
    run = probed({"a": 20}, 0)
    assert (finding(run, "recall", "b").verdict, run.lenses["content"]) == ("not_examined", "inconclusive")
    with pytest.raises(vl.InputError, match="not a phenomenon"):
        probed({"z": 20}, 0)
