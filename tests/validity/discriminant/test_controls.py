from builders import finding, study
from validlens import validity as v


def test_controls():
    check = v.discriminant.Controls(column="era", group="new", because="They came after training.")
    for flagged, verdict in [(0, "supports"), (30, "against")]:
        columns = {"judge": [1] * (20 + flagged) + [0] * (100 - flagged), "era": ["old"] * 20 + ["new"] * 100}
        found = finding(study(columns, checks=[check]).interrogate(), "control_flags")
        assert (found.value, found.verdict, len(found.cases)) == (flagged / 100, verdict, flagged)
