from math import log

import pytest

from validlens.instruments.judge.logprobs import label_probabilities
from validlens.instruments.judge.parsing import Parser


def probabilities(labels, *written):
    steps = [(token, [(other, log(p)) for other, p in top.items()]) for token, top in written]
    return label_probabilities(steps, labels, Parser(labels))


def test_spellings_are_summed_and_the_rest_of_the_mass_is_left_out():
    top = {"Yes": 0.4, "yes": 0.1, " yes": 0.05, "No": 0.2, "Not": 0.1, "Yesterday": 0.05, "**": 0.1}
    assert probabilities(["yes", "no"], ("Yes", top)) == pytest.approx([0.55, 0.2])


def test_probabilities_are_read_at_the_answer_and_not_in_the_explanation():
    before = [
        (token, {token: 0.6, "5": 0.4}) for token in ["It", " has", " ", "2", " faults", "\n", "Answer", ":", " **"]
    ]
    found = probabilities(["2", "4", "5"], *before, ("4", {"4": 0.7, "5": 0.3}), ("**", {"**": 1}))
    assert found == pytest.approx([0, 0.7, 0.3])


def test_a_label_of_two_tokens():
    first = ("1", {"1": 0.8, "9": 0.2})
    assert probabilities(["1", "9", "10"], first, ("0", {"0": 0.75, "": 0.2, ".": 0.05})) == pytest.approx(
        [0.2, 0.2, 0.6]
    )
    assert probabilities(["1", "9", "10"], ("9", {"1": 0.1, "9": 0.6, "10": 0.3})) == pytest.approx([0.1, 0.6, 0.3])
    written = ("part", {"part": 0.9, "Full": 0.1}), ("ial", {"ial": 0.5, "ly": 0.5})
    assert probabilities(["full", "partial"], *written) == pytest.approx([0.1, 0.45])


def test_mass_that_could_belong_to_two_labels_is_not_guessed():
    found = probabilities(["1", "9", "10"], ("9", {"1": 0.4, "9": 0.6}))
    assert found.reason == "unparseable"
    assert "40.0%" in found.note


def test_an_ordinary_word_is_not_credited_to_the_label_that_it_begins():
    labels = ["yes", "no", "it depends"]
    assert "'it depends'" in probabilities(labels, ("No", {"No": 0.6, "Yes": 0.244, "It": 0.156})).note
    assert probabilities(labels, ("No", {"No": 0.6, "Yes": 0.396, "It": 0.004})) == pytest.approx([0.396, 0.6, 0])
    written = ("It", {"It": 0.5, "No": 0.3, "Yes": 0.2}), (" depends", {" depends": 0.6, " is": 0.4})
    assert probabilities(labels, *written) == pytest.approx([0.2, 0.3, 0.3])


def test_a_label_outside_the_listed_tokens_is_zero_only_if_it_must_be_nearly_so():
    assert probabilities(["yes", "no"], ("No", {"No": 0.9, "The": 0.002})) == pytest.approx([0, 0.9])
    assert probabilities(["yes", "no"], ("No", {"No": 0.6, "The": 0.1})).reason == "unparseable"


def test_a_reply_that_ends_where_a_longer_label_could_go_on_is_not_guessed():
    assert probabilities(["1", "9", "10"], ("1", {"1": 0.8, "9": 0.2})).reason == "unparseable"


def test_the_beginning_of_a_label_that_is_one_token_is_another_word():
    assert probabilities(["yes", "no"], ("No", {"No": 0.6, "Yes": 0.3, "Y": 0.1})) == pytest.approx([0.3, 0.6])
