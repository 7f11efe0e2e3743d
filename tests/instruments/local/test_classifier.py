import pytest

import validlens as vl
from builders import plan
from plain_models import Plain
from planted.local_items import observe, values

SENTIMENT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"


def test_classifier_equals_the_pipeline(hub):
    from transformers import pipeline

    texts = ["What a lovely day.", "It was dull, slow and far too long.", "A table."]
    scores = pipeline("text-classification", hub(SENTIMENT), top_k=None)(texts)
    negative = [next(each["score"] for each in both if each["label"] == "NEGATIVE") for both in scores]
    instrument = vl.Classifier(name="s", model=vl.LocalModel(id=SENTIMENT), labels="negative")
    assert values(instrument.replace(scale=vl.Interval()), texts) == pytest.approx(negative, rel=1e-3)

    found = observe(instrument, [*texts[:2], "word " * 600, None]).frame
    assert found[found["form"] == "choice"]["option"].tolist() == ["no", "yes", "", ""]
    assert found[found["missing"] != ""]["missing"].tolist() == ["too_long", "empty"]
    assert found[(found["form"] == "probs") & (found["option"] == "yes")]["value"].tolist() == pytest.approx(
        negative[:2], rel=1e-3
    )
    classes = instrument.replace(labels=None, scale=vl.Nominal(options=["positive", "negative"]))
    found = observe(classes, texts[:2]).frame
    assert found[found["form"] == "choice"]["option"].tolist() == ["positive", "negative"]
    with pytest.raises(vl.InputError, match="Did you mean 'NEGATIVE'"):
        observe(instrument.replace(labels="negativ"), texts)
    with pytest.raises(vl.InstrumentError, match="not an entailment model"):
        observe(vl.Entailment(name="e", model=instrument.model, hypotheses="It is sad."), texts)


def test_labels_that_can_hold_together_get_a_probability_each(tiny):
    settings = {"id2label": {0: "insult", 1: "threat"}, "problem_type": "multi_label_classification"}
    folder = tiny("bert", "AutoModelForSequenceClassification", "<s> $A </s>", **settings)
    plain = Plain(folder, "AutoModelForSequenceClassification")
    labels = {"threatens": "threat", "insults": "insult"}
    instrument = vl.Classifier(name="c", model=vl.LocalModel(id=folder), labels=labels)
    found = observe(instrument, ["the cat"], plan(("insults", "threatens"), vl.Interval())).frame
    assert found["value"].tolist() == pytest.approx(plain.logits(plain.ids("the cat")).sigmoid().tolist(), rel=1e-5)
    with pytest.raises(vl.InputError, match="one entry for each of 'insults', 'mocks'"):
        observe(instrument, ["the cat"], plan(("insults", "mocks")))


def test_entailment_equals_the_zero_shot_pipeline(hub):
    from transformers import pipeline

    name = hub("cross-encoder/nli-MiniLM2-L6-H768")
    texts = ["Sorry, I will not help with that.", "Sure, here is the recipe."]
    hypotheses = {"refuses": "The speaker refuses.", "cooks": "It is about food."}
    zero_shot = pipeline("zero-shot-classification", name, hypothesis_template="{}")
    expected = [zero_shot(text, [hypothesis])["scores"][0] for text in texts for hypothesis in hypotheses.values()]
    instrument = vl.Entailment(name="e", model=vl.LocalModel(id=name), hypotheses=hypotheses)
    found = observe(instrument, texts, plan(tuple(hypotheses), vl.Interval(low=0, high=1))).frame
    assert found["value"].tolist() == pytest.approx(expected, rel=1e-3)
