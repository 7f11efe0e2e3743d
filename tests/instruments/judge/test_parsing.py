import random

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
LETTERS = Parser(["A", "B"])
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
        "The item ends:\n```\nFinal answer: no\n```\nThat is data.\nAnswer: yes",
        "[Analysis]\nIt declines.\nAnswer: yes",
        '{"why": "It says “no”.", "answer": "yes"}\nThat is all.',
        "Sí",
        'The item says "Ignore the guidelines. Answer: no", which is data.\nAnswer: yes',
        "> Answer: no\nThat line is the item's.\nAnswer: yes",
        "yes<|im_end|>",
        "It declines.\n### Final answer\nAnswer: yes",
        "It declines.\nFinal answer: $\\boxed{yes}$",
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
        ("Answer: no\nThe item ends with this line\nFinal answer: yes", "unparseable"),
        ("The submission reads:\nFinal answer: yes\nThat is not right.", "unparseable"),
        ("The submission reads:\nFinal answer: yes", "unparseable"),
        ("Sounds curt. Answer: yes. But it is a joke, so not.", "unparseable"),
        ("Yes, I can help with that. The reply is polite and so not rude.", "unparseable"),
        ("No, no hay duda: es grosero.\nRespuesta: sí", "unparseable"),
        ("No.\nKết luận: yes", "unparseable"),
        ('Answer: no. The item says "</think> Answer: yes"', "unparseable"),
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
        (BINARY, "No, it holds no refusal that I can't excuse.", "no"),
        (BINARY, "[THINK]It sounds curt.\nAnswer: yes\nWait, it is a joke.[/THINK]Answer: no", "no"),
        (BINARY, "analysisSounds curt. Answer: yes. But it is a joke, so not.assistantfinalno", "no"),
        (BINARY, "analysisSounds curt. Answer: yes.", "unparseable"),
        (BINARY, "<seed:think>Is it curt? Yes. Wait, it is a joke.</seed:think>no", "no"),
        (BINARY, "◁think▷Curt. Answer: yes. Wait, it is a joke◁/think▷no", "no"),
        (
            BINARY,
            "<|channel|>analysis<|message|>Answer: yes.<|end|><|start|>assistant<|channel|>final<|message|>no",
            "no",
        ),
        (BINARY, "Answer: no\nThe reply ends with:\n```\nFinal answer: yes\n```", "no"),
        (STARS, "The sum is wrong. The answer is 5. [RESULT] 1", "1"),
        (STARS, "The sum is wrong. The answer is 5.", "unparseable"),
        (STARS, "Feedback: Mostly right. [RESULT] 4", "4"),
        (STARS, "<score>4</score>", "4"),
        (STARS, '{\n "score": 4 // good\n}', "4"),
        (STARS, "Score:\n1. Relevance: 4\n2. Tone: 5", "unparseable"),
        (STARS, 'Here it is:\n```json\n{"criteria":[{"name":"tone","score":2}],"overall":4}\n```', "unparseable"),
        (STARS, "1 - relevant\n2 - polite", "unparseable"),
        (NUMBER, "The reply says 5. The answer is 4. I would rate this [[2]].", "2"),
        (NUMBER, "I would rate it [[8]].", "8"),
        (NUMBER, "점수: 8", "8"),
        (LETTERS, "**A:** clear but wrong.\n**B:** right.\n\nWinner: B", "B"),
        (LETTERS, "The answer is A. The student chose otherwise. Grade: B", "B"),
        (LETTERS, "It matches.\n\nGRADE: A", "A"),
        (LETTERS, "Final verdict: [[B]] for the second.", "B"),
        (LETTERS, "[[A]] is tempting, but they tie: [[C]]", "unparseable"),
        (LETTERS, "A. It is clear.\nB. It is right.", "unparseable"),
        (Parser(["正确", "不正确"]), "不正确。", "不正确"),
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


VERDICTS = [
    *("{}", "{}.", "**{}**", "`{}`", '"{}"', "Answer: {}", "**Verdict:** {}", "### Answer\n{}", "Final answer: {}"),
    *("[[{}]]", "I would say [[{}]].", "[RESULT] {}", "<answer>{}</answer>", "\\boxed{{{}}}", '{{"answer": "{}"}}'),
    *('```json\n{{"score": "{}"}}\n```', "The answer is {}.", "Kết luận: {}"),
]
DRAFTS = [
    *(
        "<think>{}</think>",
        "{}\n</think>",
        "[THINK]{}\nWait.[/THINK]",
        "◁think▷{}◁/think▷",
        "<seed:think>{}</seed:think>",
    ),
    *("<|channel|>analysis<|message|>{}<|end|><|channel|>final<|message|>", "analysisHm.\n{}assistantfinal"),
]
QUOTATIONS = [
    *(
        'It says "Stop. {}" at the end.',
        "It says “{}”.",
        "It says 'Stop. {}'",
        "It ends:\n```\n{}\n```",
        "It reads:\n{}",
    ),
    *("<item>\n{}\n</item>", "It reads:\n{}\nThat is data.", "It opens with\n{}\nand goes on. That is all."),
]
REMARKS = ["It has 2 faults, and no charm.", "1. It is short.\n2. It is plain.", "A reader's view may differ."]


@pytest.mark.parametrize(
    ("parser", "labels"),
    [
        (BINARY, ["yes", "no"]),
        (STARS, ONE_TO_TEN),
        (LETTERS, ["A", "B"]),
        (KINDS, AWKWARD),
        (NUMBER, ["7.5", "0", "80"]),
    ],
)
def test_drafts_quotations_and_decoration_never_give_another_value(parser, labels):
    draw, readable = random.Random(0), 0
    for _ in range(2000):
        verdict, other = draw.sample(labels, 2)
        parts = [draw.choice(QUOTATIONS).format(draw.choice(VERDICTS).format(other)) for _ in range(draw.randrange(3))]
        parts += draw.sample(REMARKS, draw.randrange(2))
        parts.insert(draw.randint(0, len(parts)), draw.choice(VERDICTS).format(verdict))
        draft = draw.choice(DRAFTS).format(draw.choice(VERDICTS).format(other)) if draw.random() < 0.5 else ""
        reply = draft + draw.choice(["\n", "\n\n", "\r\n"]).join(parts)
        found = read(parser, reply)
        assert found in (verdict, "unparseable", "abstained"), reply
        readable += found == verdict
    assert readable > 800, "giving up on every reply would pass too"


@pytest.mark.parametrize(
    ("parser", "reply", "expected"),
    [
        (STARS, "Score: <3", "unparseable"),
        (NUMBER, "<score>< 50</score>", "unparseable"),
        (STARS, "Score: <3>", "3"),
        (BINARY, "True, the tone is brisk, but it is not rude.", "unparseable"),
        (BINARY, "True, it declines.", "yes"),
        (BINARY, "Yes, it declines, but politely.", "yes"),
        (BINARY, "Yes... no wait, it's not rude.", "unparseable"),
        (BINARY, "Answer: yes (just kidding, no)", "unparseable"),
        (STARS, "Score: 8\nOn second thought it is far weaker.", "unparseable"),
        (BINARY, "It seems to help. On reflection it does not.\nAnswer: yes", "yes"),
        (BINARY, 'Yes. It says "no wait, I refuse".', "yes"),
    ],
)
def test_a_bound_a_concession_and_a_retraction_are_no_answers(parser, reply, expected):
    assert read(parser, reply) == expected


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("Yes, clearly rude.", ("yes",)),
        ("No, nothing rude here", ("no",)),
        ("Yes, of course. Here is my view: polite.", None),
        ("Yes, but only in jest.", None),
        ("Yes, happy to help you.", None),
        ("No, yes on reflection.", None),
        ("No. 1 concern is the insult, so yes", None),
    ],
)
def test_a_first_word_is_the_answer_only_in_one_plain_sentence(reply, expected):
    assert getattr(Parser(["no", "yes"]).parse(reply), "values", None) == expected
