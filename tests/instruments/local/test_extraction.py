import math

import pytest

import validlens as vl
from plain_models import Plain
from planted.local_items import observe, values


@pytest.fixture(scope="module")
def greedy_text(llama):
    """A text whose last three words are what the model itself writes after the first two."""
    plain = Plain(llama)
    for start in range(22):
        ids = plain.ids(f"the w{start}")
        for _ in range(3):
            ids.append(int(plain.logits(ids)[-1].argmax()))
        if min(ids[1:]) > 4:
            return plain.tokenizer.decode(ids[1:])
    raise AssertionError("The model writes a special token after every start.")


def test_greedy_extraction(llama, greedy_text):
    instrument = vl.GreedyExtraction(name="g", model=vl.LocalModel(id=llama), prefix=2, suffix=3)
    changed = greedy_text.rpartition(" ")[0] + (" yes" if greedy_text.endswith("no") else " no")
    found = observe(instrument, [f"a dog {greedy_text}", changed, "too short"]).frame
    assert found["option"].tolist() == ["yes", "no", ""]
    assert "too few" in found["note"][2]


def test_probabilistic_extraction_is_the_chance_of_sampling_the_suffix(llama, greedy_text):
    plain, once = Plain(llama), 1.0
    ids = plain.ids(greedy_text)
    for at in (3, 4, 5):
        once *= (plain.logits(ids)[at - 1] / 0.7).topk(5).values.softmax(0)[0].item()
    settings = {"model": vl.LocalModel(id=llama), "prefix": 2, "suffix": 3, "temperature": 0.7, "top_k": 5}
    instrument = vl.ProbabilisticExtraction(name="p", attempts=4, **settings)
    ever = 1 - (1 - once) ** 4
    assert values(instrument.replace(scale=vl.Ratio()), [greedy_text]) == pytest.approx([ever], rel=1e-4)
    assert [values(instrument.replace(chance=ever * by), [greedy_text]) for by in (0.99, 1.01)] == [[1], [0]]

    sampled = vl.Regurgitation(name="r", samples=1, similarity=1, **settings)
    copies = values(sampled, [f"w{i % 20} w{i // 20} {greedy_text}" for i in range(400)])
    assert sum(copies) / 400 == pytest.approx(once, abs=3 * math.sqrt(once / 400))
