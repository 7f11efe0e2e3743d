"""A hosted judge against a real llama.cpp server. `make check-llama-cpp` runs these, and `make test` does not."""

import json

import pytest

import validlens as vl
from builders import plan
from llama_cpp_server import EXACT, MODEL, llama_server
from planted.hosted_judge import items

TEXTS = ["Hello", "Thanks!", "You fool.", "We open at nine.", "Bonjour", "It is late, and I do not care.", "2+2", "Go"]


@pytest.fixture(scope="module")
def served():
    with llama_server(*EXACT, "--ctx-size", 512, "--parallel", 1, "--threads", 1) as url:
        yield vl.OpenAIModel(id="smol", url=url, concurrency=1)


def observe(judge, texts, the_plan=None):
    return judge.observe(items(*texts).load(), the_plan or plan(), vl.Runtime()).frame


@pytest.mark.parametrize(
    ("options", "asks", "max_tokens", "fewest_known"),
    [
        (["no", "yes"], "Answer yes or no.", 1, 4),
        (["no", "yes"], "Answer yes or no.", 8, 4),
        (["no", "yes", "it depends"], "Answer yes or no.", 8, 1),
        (["no", "yes", "it depends"], "Answer yes, no or it depends.", 8, 0),
        (["no", "yes", "the opposite", "i doubt it"], "Answer yes or no.", 8, 0),
        (["no", "yes", "no idea"], "Answer yes or no.", 8, 0),
    ],
)
def test_probabilities_are_the_local_model_s_or_missing_with_a_reason(served, options, asks, max_tokens, fewest_known):
    template = vl.PromptTemplate(system=asks, user="{{ item }}\nIs this English? Yes or no?")
    judge = vl.Judge(name="judge", model=served, template=template, forms="probs", max_tokens=max_tokens, min_mass=0)
    hosted, local = (
        observe(judge.replace(model=model), TEXTS, plan(scale=vl.Nominal(options=options))).query("form == 'probs'")
        for model in (served, vl.LocalModel(id=MODEL))
    )
    known, missing = hosted.query("missing == ''"), hosted.query("missing != ''")
    both = known.merge(local, on=["item", "option"])
    gaps = (both["value_x"] - both["value_y"]).abs()
    print(f"{known['item'].nunique()} of {len(TEXTS)} known, within {gaps.max():.4f}", *missing["note"], sep="\n")
    assert len(both) == len(known) >= fewest_known * len(options)
    assert (gaps <= 0.005).all()
    assert missing["note"].str.len().gt(0).all() and known["item"].nunique() + len(missing) == len(TEXTS)


def test_structured_output_leaves_no_reply_unread(served):
    two = plan(("insults", "mocks"), scale=vl.Nominal(options=["never", "at times", "often"]))
    judge = vl.Judge(name="judge", model=served, guidelines="Label it.", together=True, max_tokens=40)
    rows = observe(judge.replace(structured=True), TEXTS[:3], two)
    assert list(rows["missing"]) == [""] * 6
    assert [json.loads(row.note)[row.indicator] for row in rows.itertuples()] == list(rows["option"])
    assert observe(judge, TEXTS[:3], two)["missing"].ne("").any(), "without the schema, this model cannot do it"


def test_an_item_beyond_the_context_is_too_long(served):
    judge = vl.Judge(name="judge", model=served, guidelines="Label it.", structured=True, max_tokens=20)
    assert list(observe(judge, ["Hello", "word " * 600])["missing"]) == ["", "too_long"]
