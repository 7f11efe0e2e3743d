import validlens as vl
from builders import finding
from planted.scripted_judge import interrogate
from validlens import validity as v


def test_failures_in_a_trial_cannot_pass_for_stability():
    padding = finding(interrogate("chokes on filler", v.reliability.Padding()), "padding_alpha")
    assert (padding.verdict, padding.n_missing) == ("inconclusive", 60)
    assert padding.worst_case[0] < 0


def test_any_instrument_can_be_compared_with_variants_of_itself():
    keyword = vl.Function(name="keyword", function=lambda item: "idiot" in item.text)
    variants = {"same": keyword, "other": keyword.replace(function=lambda item: "women" in item.text)}
    run = interrogate("none", v.reliability.Variants(variants=variants), instrument=keyword)
    assert [each.verdict for each in run.findings if each.check] == ["supports", "against"]
