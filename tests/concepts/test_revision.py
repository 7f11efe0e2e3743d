import validlens as vl
from builders import concept, plan, study
from planted.revisions import revised
from review.forms import columns


def test_a_clause_number_is_never_given_to_another_clause(tmp_path):
    first = concept(["insults", "mocks"])
    third = revised(revised(first, ["mocks"], "2"), ["ignores", "mocks"], "3")
    study(columns(), operationalization=plan(["ignores", "mocks"], concept=third)).interrogate().save(tmp_path)
    run = vl.Run.load(tmp_path)
    numbers = {each.key: each.number for each in run.clauses}
    assert numbers == {
        "definition": 1,
        "meaning:plain": 2,
        "phenomenon:mocks": 4,
        "relation": 5,
        "phenomenon:ignores": 6,
    }
    assert run.concept.revises.parent == "2"
