import validlens as vl
from builders import concept, plan, study
from validlens import validity as v

# Content


def test_coverage_finds_an_undecided_meaning_and_an_unwatched_phenomenon():
    meanings = {"plain": vl.Meaning(text="Impolite"), "curt": vl.Meaning(text="Brief")}
    draft = concept(("insults", "mocks"), background=vl.BackgroundConcept(name="Rudeness", meanings=meanings))
    run = study({"judge": [0]}, operationalization=plan(concept=draft), checks=[v.content.Coverage()]).interrogate()
    assert [(each.verdict, each.subject) for each in run.findings] == [
        ("against", "concept"),
        ("against", "instrument"),
    ]
    assert "curt" in run.findings[0].summary
    assert "mocks" in run.findings[1].summary
