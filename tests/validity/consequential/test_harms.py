import pytest

import validlens as vl
from builders import finding
from planted.judgements import examined, review

ACCEPTS = vl.UseJudgement(acceptable=True)
GUARDED = vl.Response(by="The team", outcome="resolved", text="A person reads every flag.")


@pytest.mark.parametrize(
    ("fields", "verdict"),
    [
        ({"use": ACCEPTS}, "supports"),
        ({"use": ACCEPTS, "kind": "model"}, "inconclusive"),
        ({"use": vl.UseJudgement(acceptable=False), "kind": "model"}, "against"),
        ({"use": ACCEPTS, "harms": [vl.Harm(text="Bans", severity="low")]}, "inconclusive"),
        ({"use": ACCEPTS, "harms": [vl.Harm(text="Bans", severity="high")]}, "against"),
        ({"use": ACCEPTS, "harms": [vl.Harm(text="Bans", severity="high", response=GUARDED)]}, "supports"),
        ({"harms": [vl.Harm(text="Bans", response=GUARDED)]}, "inconclusive"),
    ],
)
def test_the_register_of_harms(fields, verdict):
    assert finding(examined(review(**fields)), "harms").verdict == verdict
