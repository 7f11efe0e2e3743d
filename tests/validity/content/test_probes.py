import pandas as pd
import pytest

import validlens as vl
from builders import concept, finding, plan, study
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


def test_where_every_phenomenon_is_needed_an_example_is_caught_by_its_own_indicator():
    a, b = [1] * 19 + [0] * 21, [0] * 20 + [1] * 3 + [0] * 17
    probes = pd.DataFrame({"id": range(40), "phenomenon": ["a"] * 20 + ["b"] * 20, "a": a, "b": b})
    judge = vl.Function(name="judge", function=lambda item: {name: item.columns[name] or 0 for name in "ab"})
    both = plan("ab", concept=concept("ab", relation=vl.AllOf()))
    fields = {"operationalization": both, "instrument": judge, "probes": vl.Items(frame=probes)}
    run = study({"judge": [0]}, checks=[v.content.Probes()], **fields).interrogate()
    assert [finding(run, "recall", name).value for name in "ab"] == [19 / 20, 3 / 20]
