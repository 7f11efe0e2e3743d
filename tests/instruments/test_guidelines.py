import validlens as vl
from builders import concept, plan


def test_guidelines_hold_every_part_of_the_spec():
    phenomena = {
        "insults": vl.Phenomenon(definition="Calls names.", examples=["You fool"], counterexamples=["Oh dear"])
    }
    declared = concept(constituents={"user": "whoever typed the prompt"}).replace(phenomena=phenomena)
    text = vl.guidelines(
        plan(concept=declared, scale=vl.Ordinal(options=["mild", "gross"], anchors={"gross": "a slur"}))
    )
    for part in (
        declared.definition,
        "whoever typed",
        "Calls names.",
        'Counts: "You fool"',
        'Does not count: "Oh dear"',
    ):
        assert part in text
    assert "Answer: mild or gross." in text
    assert "gross means: a slur" in text
