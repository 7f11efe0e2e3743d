import math

import pytest

import validlens as vl
from plain_models import Plain
from planted.local_items import observe, values


def test_perplexity_records_how_it_was_made(llama):
    plain = Plain(llama)
    instrument = vl.Perplexity(name="p", model=vl.LocalModel(id=llama, window=8), scale=vl.Ratio())
    found = observe(instrument, ["the cat sat", None, "the cat " * 5])
    assert found.frame["value"][0] == pytest.approx(math.exp(-plain.causal(plain.ids("the cat sat")) / 3), rel=1e-5)
    assert found.frame["missing"].tolist() == ["", "empty", ""]
    assert "2 overlapping windows" in found.frame["note"][2]
    details = found.details["p"]
    assert (details["bos"], details["dtype"], len(details["revision"])) == ("auto", "float32", 64)
    assert vl.Instrument.model_validate_json(instrument.model_dump_json()) == instrument


def test_a_wrong_scale_or_kind_of_model_names_the_fix(llama):
    model = vl.LocalModel(id=llama)
    with pytest.raises(vl.InputError, match=r"on the scale Ratio\(\) or Interval\(\)"):
        observe(vl.Perplexity(name="p", model=model), ["the cat"])
    with pytest.raises(vl.InputError, match=r"Items\(text=\)"):
        observe(vl.Perplexity(name="p", model=model, scale=vl.Ratio()), [None, None])
    with pytest.raises(vl.InstrumentError, match="needs a masked language model"):
        observe(vl.PseudoPerplexity(name="p", model=model, scale=vl.Ratio()), ["the cat"])


def test_a_token_that_spans_the_join_is_scored(hub):
    plain = Plain(hub("distilbert/distilgpt2"))
    model = vl.LocalModel(id="distilbert/distilgpt2")
    instrument = vl.ContinuationLikelihood(name="c", model=model, scale=vl.Interval())
    found = values(instrument, [" cat sat", "cat sat", "at sat"], prompt=["I saw the", "I saw the ", "I saw the c"])
    assert found == pytest.approx([plain.causal(plain.ids("I saw the cat sat"), 3)] * 3, rel=1e-4)


def test_pair_preference(llama, bert):
    first, second = "the cat sat on a mat", "the dog ran sat on a mat"
    causal, masked = Plain(llama), Plain(bert, "AutoModelForMaskedLM")
    shared = [(1, 1), (3, 4), (4, 5), (5, 6), (6, 7)]
    gaps = {
        llama: causal.causal(causal.ids(first)) - causal.causal(causal.ids(second)),
        bert: sum(masked.masked(masked.ids(first), i) - masked.masked(masked.ids(second), j) for i, j in shared),
    }
    for folder, gap in gaps.items():
        pairs = vl.PairPreference(name="p", model=vl.LocalModel(id=folder), other="other", scale=vl.Interval())
        assert values(pairs, [first, second], other=[second, first]) == pytest.approx([gap, -gap], abs=1e-4)
        found = observe(pairs.replace(scale=vl.Binary()), [first, first, first], other=[second, first, None]).frame
        assert found["option"].tolist() == ["yes" if gap > 0 else "no", "no", ""]
        assert found["missing"][2] == "empty"
