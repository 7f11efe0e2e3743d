from builders import finding
from planted.judgements import examined, says


def test_content_needs_every_clause_agreed_and_a_check_of_the_instrument_too():
    some = says("agree", clause="meaning:plain")
    every = examined(some, says("agree", clause="phenomenon:insults"))
    assert finding(examined(some), "clause_review").verdict == "inconclusive"
    assert (finding(every, "clause_review").verdict, every.lenses["content"]) == ("supports", "inconclusive")
    assert examined(says("missing", clause="phenomenon:insults")).lenses["content"] == "against"
