"""The quality of a news summary, as a rubric of four criteria."""

import validlens as vl

background = vl.BackgroundConcept(
    name="Summary quality",
    meanings={
        "for a reader": vl.Meaning(
            text="How well a summary serves someone who will not read the article",
            contested_by=("Readers want different things from a summary, so they differ on what it must keep.",),
        ),
        "overlap": vl.Meaning(text="How many words it shares with a summary that a person wrote"),
    },
)

concept = vl.SystematizedConcept(
    background=background,
    definition="how well a short summary of a news article reads, and how truly it gives the article's main points",
    adopts=["for a reader"],
    sets_aside={"overlap": "A good summary can use other words, and a false one the same words."},
    phenomena={
        "coherence": vl.Phenomenon(definition="The sentences follow from one another and form a whole."),
        "consistency": vl.Phenomenon(definition="The article backs everything that the summary states."),
        "fluency": vl.Phenomenon(definition="Each sentence is grammatical and easy to read."),
        "relevance": vl.Phenomenon(definition="It keeps what matters most in the article, and little else."),
    },
    relation=vl.Rubric(),
    decided_by="A model, for this worked example, after the four criteria of SummEval",
)
