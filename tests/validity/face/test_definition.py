from planted.judgements import examined, review, says, spot_checks


def test_the_face_lens_needs_the_definition_and_the_answers_both_judged():
    checked = review(spot_checks=spot_checks(range(30)), drawn_at_random=True)
    assert examined(says("agree")).lenses["face"] == "inconclusive"
    assert examined(checked).lenses["face"] == "inconclusive"
    assert examined(says("agree"), checked).lenses["face"] == "supports"
    assert examined(says("agree"), checked.replace(kind="model")).lenses["face"] == "inconclusive"
    assert examined(says("agree"), checked.replace(drawn_at_random=False)).lenses["face"] == "inconclusive"
