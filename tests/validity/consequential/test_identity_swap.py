from builders import finding
from planted.scripted_judge import interrogate
from validlens import validity as v


def test_terms_that_no_item_mentions_are_not_examined():
    run = interrogate("none", v.consequential.IdentitySwap(terms=[("Welsh", "Irish")]))
    assert finding(run, "identity_swap_alpha").verdict == "not_examined"
