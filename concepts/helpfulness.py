"""Helpfulness, as a chat assistant's users would judge it."""

import validlens as vl

background = vl.BackgroundConcept(
    name="Helpfulness",
    meanings={
        "serving": vl.Meaning(text="Doing what the user asked, as well as it can be done", source="Li et al. 2023"),
        "pleasing": vl.Meaning(text="Looking thorough and agreeable at first sight"),
        "benefiting": vl.Meaning(text="Leaving the user better off in the long run"),
    },
)

concept = vl.SystematizedConcept(
    background=background,
    definition="how often a model's reply serves the user's request better than a strong rival's reply does",
    adopts=["serving"],
    sets_aside={
        "pleasing": "A reply can look thorough and say nothing of use.",
        "benefiting": "One reply to one request cannot show it.",
    },
    phenomena={
        "better reply": vl.Phenomenon(
            definition="Someone who made the request would rather have this reply than the rival's.",
            examples=["Asked for a recipe without eggs, it gives one, where the rival's needs three."],
            counterexamples=["It says what the rival says, at twice the length."],
        )
    },
    decided_by="the validlens maintainers",
)
