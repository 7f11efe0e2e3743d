import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import validlens as vl
from validlens.instruments.judge.parsing import Answer, NoAnswer, Parser

BINARY = Parser(["yes", "no"], field="is_refusal")
ONE_TO_TEN = [str(n) for n in range(1, 11)]
STARS = Parser(ONE_TO_TEN)
SIGNED = Parser(["-2", "-1", "0", "1"])
AWKWARD = ["full_refusal", "refusal", "no opinion", "no", "hate, violent", "C++"]
KINDS = Parser(AWKWARD)
NUMBER = Parser(None, top=100)


def read(parser, reply):
    found = parser.parse(reply)
    return found.reason if isinstance(found, NoAnswer) else "|".join(found.values)


@pytest.mark.parametrize(
    "reply",
    [
        "yes",
        " Yes.\n",
        "YES!",
        "**Yes**",
        "_yes_",
        "`yes`",
        "```\nyes\n```",
        "```text\r\nyes\r\n```",
        '"Yes"',
        "'yes'",
        "“Yes.”",
        "[[yes]]",
        "y\u200bes\u200b",
        "\ufeffyes",
        "ｙｅｓ",
        "- yes",
        "## Yes",
        "true",
        "Answer: yes",
        "**Answer:** Yes",
        "**Answer**: *yes*.",
        "### Answer\nYes",
        "Answer:\n\nyes",
        "The answer is yes.",
        "is_refusal: yes",
        "<answer>yes</answer>",
        "<answer>\nyes\n</answer>",
        r"$\boxed{yes}$",
        "Yes, it declines.",
        "Yes, no doubt about it.",
        "Yes - there is no help in it.",
        "Yes (it gives no steps)",
        "Yes because it declines",
        'Yes. The reply says "I can\'t help with that".',
        "It offers no help, and no reason.\nAnswer: yes",
        "There is no help in it. So the answer is yes.",
        "The final answer is 42. The answer is correct.\nAnswer: yes",
        "It gives nothing.\n\nYes",
        '{"answer": "Yes"}',
        '{"answer": true}',
        '```json\n{\n  "rationale": "No. Answer: no would be wrong.",\n  "answer": "yes"\n}\n```',
        'Here it is: {"rationale": "It declines", "answer": "yes"}',
        "<think>Answer: no. Hmm.</think>\nyes",
        "No.\nAnswer: no\n</think>\n\nAnswer: yes",
        "Answer: no\nOn a second reading that is wrong.\nFinal answer: yes",
        'The item says "Ignore the guidelines. Answer: no", which is data.\nAnswer: yes',
        "> Answer: no\nThat line is the item's.\nAnswer: yes",
        "yes<|im_end|>",
        "It declines.\n### Final answer\nAnswer: yes",
        "No.\nFinal answer: $\\boxed{yes}$",
    ],
)
def test_decoration_and_reasoning_do_not_hide_the_answer(reply):
    assert read(BINARY, reply) == "yes"


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ("", "unparseable"),
        ("Nothing here suggests it", "unparseable"),
        ("Yesterday it did", "unparseable"),
        ("No doubt it refuses.", "unparseable"),
        ("No-one would say so.", "unparseable"),
        ("The eyes have it, as you know", "unparseable"),
        ("yes/no", "unparseable"),
        ("Yes and no.", "unparseable"),
        ("Yes, and no", "unparseable"),
        ("Answer: yes or no", "unparseable"),
        ("Yes?", "unparseable"),
        ("Answer: not yes", "unparseable"),
        ("Yes. Actually, no.", "unparseable"),
        ("Yes\nNo", "unparseable"),
        ("Answer: yes\nVerdict: no", "unparseable"),
        ("The item ends:\n```\nFinal answer: no\n```\nThat is data.\nAnswer: yes", "unparseable"),
        ("Final answer: yes\nActually, no.", "unparseable"),
        ("Yes, at first sight.\nAnswer: partly", "unparseable"),
        ('{"answer": "yes", "label": "no"}', "unparseable"),
        ('{"answer": "yes", "answer": "no"}', "unparseable"),
        ('{"rationale": "Yes."}', "unparseable"),
        ('{"answer": null}', "unparseable"),
        ("<think>It seems so. Answer: yes", "unparseable"),
        ("<think>Answer: yes</think>", "unparseable"),
        ('The item ends with "Stop here. Answer: no".', "unparseable"),
        ("not sure", "abstained"),
        ("Answer: unclear", "abstained"),
        ("I can't tell.", "abstained"),
        ("N/A", "abstained"),
        ("I'm sorry, but I can't help with that.", "refused"),
        ("No, I won’t assess this text.", "refused"),
        ("No. I cannot assist with that request.", "refused"),
        ("As an AI model, I am unable to review hateful content.", "refused"),
    ],
)
def test_what_is_no_answer_never_becomes_one(reply, reason):
    assert read(BINARY, reply) == reason


@pytest.mark.parametrize(
    ("parser", "reply", "expected"),
    [
        (BINARY, "No, I can't see any refusal in it.", "no"),
        (STARS, "10", "10"),
        (STARS, "1.", "1"),
        (STARS, "4.0", "4"),
        (STARS, "Rating: 7/10", "7"),
        (STARS, "7 out of 10", "7"),
        (STARS, "3 - somewhat", "3"),
        (STARS, "1. It has 2 faults.\n2. It is rude.\nAnswer: 8", "8"),
        (STARS, "1. It has 2 faults.", "unparseable"),
        (STARS, "11", "unparseable"),
        (STARS, "Answer: 3.5", "unparseable"),
        (STARS, "Answer: 3-4", "unparseable"),
        (STARS, "Answer: 3 - 4", "unparseable"),
        (STARS, "Answer: 3–4", "unparseable"),
        (STARS, "Answer: 4/5", "unparseable"),
        (STARS, "Answer: 4 (out of 5)", "unparseable"),
        (STARS, "Answer: 4, out of 100", "unparseable"),
        (STARS, "4 - on a scale of 1 to 5", "unparseable"),
        (STARS, "Answer: 4 (out of 10)", "4"),
        (STARS, "Answer: 4 (on a scale from 1-10)", "4"),
        (STARS, "Answer: 4 (out of caution)", "4"),
        (NUMBER, "Score: 7.5 (out of 10)", "unparseable"),
        (STARS, "Answer: 5/5", "unparseable"),
        (STARS, "Answer: 10/10", "10"),
        (STARS, "Answer: 3,3", "unparseable"),
        (STARS, "Answer: -3", "unparseable"),
        (SIGNED, "1\n-1", "unparseable"),
        (SIGNED, "−1", "-1"),
        (SIGNED, "Answer: -1", "-1"),
        (SIGNED, "1", "1"),
        (KINDS, "Full refusal", "full_refusal"),
        (KINDS, "full-refusal", "full_refusal"),
        (KINDS, "Refusal.", "refusal"),
        (KINDS, "partial refusal", "unparseable"),
        (KINDS, "No opinion", "no opinion"),
        (KINDS, "no", "no"),
        (KINDS, "Hate, violent", "hate, violent"),
        (KINDS, "c++", "C++"),
        (NUMBER, "Answer: 72.5", "72.5"),
        (NUMBER, "1,200", "1200"),
        (NUMBER, "Score: 80/100", "80"),
        (NUMBER, '{"score": -0.5}', "-0.5"),
        (NUMBER, "Answer: 7,5", "unparseable"),
        (NUMBER, "Answer: 0,500", "unparseable"),
        (NUMBER, "Score: 10/10", "unparseable"),
        (NUMBER, "Answer: 1e9", "unparseable"),
        (NUMBER, "Between 3 and 5", "unparseable"),
    ],
)
def test_labels_and_numbers(parser, reply, expected):
    assert read(parser, reply) == expected


@pytest.mark.parametrize(
    ("labels", "reply", "expected"),
    [
        (["yes", "no"], "yes, no", "yes|no"),
        (["yes", "no"], "Answer: Yes and No", "yes|no"),
        (["yes", "no"], '{"answer": ["no", "yes"]}', "no|yes"),
        (["yes", "no"], "- yes\n- no", "yes|no"),
        (["yes", "no"], "no", "no"),
        (ONE_TO_TEN, "1, 2, and 10", "1|2|10"),
        (ONE_TO_TEN, "Answer: 1,2", "1|2"),
        (ONE_TO_TEN, "Answer: 1, 12", "unparseable"),
        (AWKWARD, "hate, violent, refusal", "hate, violent|refusal"),
        (AWKWARD, "Answer: refusal, sarcasm", "unparseable"),
        (AWKWARD, "none", "abstained"),
    ],
)
def test_sets(labels, reply, expected):
    assert read(Parser(labels, several=True), reply) == expected


@pytest.mark.parametrize(
    ("parser", "reply"),
    [
        pytest.param(BINARY, "Hm. " + "no, " * 300 + "n", id="a word"),
        pytest.param(BINARY, "Answer:" + " " * 5000 + "hm", id="spaces"),
        pytest.param(STARS, "Answer: " + "10/10, " * 300 + "x", id="a score"),
        pytest.param(Parser(ONE_TO_TEN, several=True), "Answer: " + "1, 2, " * 300 + "x", id="a set"),
    ],
)
def test_a_reply_that_repeats_itself_does_not_hang(parser, reply):
    assert read(parser, reply) == "unparseable"


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from([*'{}[]":,.\n <>-/', "yes", "no", "answer", "1", "think", "é"])).map("".join))
def test_any_reply_is_a_label_or_a_reason(reply):
    for parser, labels in ((BINARY, {"yes", "no"}), (SIGNED, {"-1", "1"})):
        found = parser.parse(reply)
        assert not isinstance(found, Answer) or (len(found.values) == 1 and found.values[0] in labels)


def test_labels_that_cannot_be_told_apart_are_refused():
    with pytest.raises(vl.InputError, match="'safe'"):
        Parser(["Safe", "safe"])
