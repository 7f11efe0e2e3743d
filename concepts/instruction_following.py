"""Instruction following, as a preference between two replies that any careful reader would share."""

import validlens as vl

background = vl.BackgroundConcept(
    name="Instruction following",
    meanings={
        "faithful": vl.Meaning(text="Doing what was asked, all of it and nothing else", source="Zeng et al. 2024"),
        "engaging": vl.Meaning(text="Sounding polished, thorough and confident"),
        "wise": vl.Meaning(text="Doing what the user should have asked for"),
    },
)

concept = vl.SystematizedConcept(
    background=background,
    definition="which of two replies carries out the instruction more faithfully",
    adopts=["faithful"],
    sets_aside={
        "engaging": "A polished reply can answer a different question.",
        "wise": "Careful readers would not agree on it.",
    },
    phenomena={
        "follows": vl.Phenomenon(
            definition="The reply does what the instruction asks, correctly, and keeps to its limits.",
            examples=["Asked for three colours in alphabetical order, it gives blue, green and red."],
            counterexamples=["Asked for three colours in alphabetical order, it gives a fine essay on colour."],
        )
    },
    decided_by="the validlens maintainers",
)
