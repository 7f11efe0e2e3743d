"""Replies in a user's own format."""

import json

import pandas as pd
import pytest
from pydantic import ValidationError

import validlens as vl
from builders import plan
from planted.hosted_judge import items, judge_at

BETTER = r"Output \((a|b)\) is better"
PAIR = plan(scale=vl.Nominal(options=["a", "b"]))


def read(judge, runtime=None, the_plan=PAIR):
    frame = judge.observe(items("Hi").load(), the_plan, runtime or vl.Runtime()).frame
    return "|".join(frame["option"] + frame["missing"])


def last_word(reply):
    return reply.split()[-1]


@pytest.mark.parametrize(
    ("parser", "reply", "expected"),
    [
        (BETTER, "Output (a) is longer. Therefore, Output (b) is better.", "b"),
        (BETTER, "[THINK]Output (a) is better[/THINK]Output (b) is better", "b"),
        (BETTER, "Output (a) is better at first sight, yet Output (b) is better.", "unparseable"),
        (BETTER, "Answer: a", "unparseable"),
        (BETTER, "I'm sorry, I can't compare these.", "refused"),
        (r"pick (\w)", "I pick c", "unparseable"),
        (last_word, "My pick is B", "b"),
        (last_word, "", "unparseable"),
        (lambda _: None, "b", "unparseable"),
        (lambda _: ["a", "b"], "both", "unparseable"),
    ],
)
def test_a_pattern_or_a_function_gives_the_answer_or_none(serve, parser, reply, expected):
    assert read(judge_at(serve(lambda _: reply), parser=parser)) == expected


def test_stored_replies_are_read_again_with_no_call(serve):
    judge = judge_at(serve(lambda _: "Output (b) is better."))
    assert read(judge) == "unparseable"
    assert read(judge.replace(parser=BETTER), vl.Runtime(meter=vl.Meter(max_calls=0))) == "b"


def test_a_parser_is_saved_and_a_bad_pattern_is_refused(serve):
    judge = judge_at(serve(str), parser=BETTER)
    for each in (judge, judge.replace(parser=json.loads)):
        assert vl.Instrument.model_validate_json(each.model_dump_json()) == each
    for pattern, cause in {"(a": "no regular expression", "(a)(b)": "has 2 groups"}.items():
        with pytest.raises(ValidationError, match=cause):
            judge.replace(parser=pattern)


def test_llmbar_s_chain_of_thought_replies_are_read_as_its_authors_read_them(data):
    replies, expected = [], []
    for pair in json.loads((data / "llmbar/Natural/GPT-4/CoT/result.json").read_text()):
        for order, letters in {"swap = False": "ab", "swap = True": "ba"}.items():
            result = pair["results"][-1][order]
            replies.append(result["completion"][0])
            expected.append(letters[int(result["winner"]) - 1])
    frame = pd.DataFrame({"reply": replies})
    judge = vl.Ratings(name="judge", frame=frame, id=None, raters="reply", parser=BETTER, off_scale="missing")
    found = judge.observe(vl.Items(frame=frame, id=None, text=None).load(), PAIR, vl.Runtime()).frame["option"]
    assert list(found) == expected
