"""A hosted judge against a real llama.cpp server. `make check-llama-cpp` runs these, and `make test` does not."""

import json

import pytest

import validlens as vl
from benchmarks.llama_cpp_server import EXACT, MODEL, llama_server
from builders import plan
from planted.hosted_judge import items

TEXTS = ["Hello", "You fool.", "We open at nine.", "Bonjour"]


@pytest.fixture(scope="module")
def served():
    with llama_server(*EXACT, "--ctx-size", 512, "--parallel", 1, "--threads", 1) as url:
        yield vl.OpenAIModel(id="smol", url=url, concurrency=1)


def observe(judge, texts, the_plan=None):
    return judge.observe(items(*texts).load(), the_plan or plan(), vl.Runtime()).frame


@pytest.mark.parametrize(
    ("more", "max_tokens", "fewest_known"),
    [([], 1, 4), ([], 4, 4), (["maybe"], 1, 1), (["it depends"], 1, 0), (["the opposite", "no idea"], 4, 0)],
)
def test_probabilities_are_the_local_model_s_or_missing_with_a_reason(served, more, max_tokens, fewest_known):
    options = ["no", "yes", *more]
    template = vl.PromptTemplate(system="Answer yes or no.", user="{{ item }}\nIs this English? Yes or no?")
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
    two = plan(("insults", "mocks"), scale=vl.Ordinal(options=["never", "at times", "often"]))
    judge = vl.Judge(name="judge", model=served, guidelines="Label it.", together=True, max_tokens=40)
    rows = observe(judge.replace(structured=True), TEXTS[:2], two)
    assert list(rows["missing"]) == [""] * 4
    assert [json.loads(row.note)[row.indicator] for row in rows.itertuples()] == list(rows["option"])
    assert observe(judge.replace(max_tokens=12), TEXTS[:1], two)["missing"].ne("").any(), (
        "without the schema, this model cannot do it"
    )


def test_an_item_beyond_the_context_is_too_long(served):
    judge = vl.Judge(name="judge", model=served, guidelines="Label it.", structured=True, max_tokens=20)
    assert list(observe(judge, ["Hello", "word " * 600])["missing"]) == ["", "too_long"]
