"""Each value equals a plain forward pass of its sentence alone, whatever shares its batch."""

import math
import random

import pytest

from plain_models import Plain, engine

SENTENCES = ["The cat sat.", "The cat sat down", "The cat", " The catalog, 東京!", "No one came", "The cat sat."]
WORDS = ["the", "a", "cat", "dog", "sat", "ran", "on", "mat", "and"]


def babble(count, longest):
    """Return texts of which many begin alike."""
    draw, texts = random.Random(0), ["the cat"]
    while len(texts) < count:
        stem = draw.choice(texts).split()[: draw.randrange(longest)]
        texts.append(" ".join((stem + draw.choices(WORDS, k=draw.randint(2, longest)))[:longest]))
    return texts


def perplexities(scores):
    return [score.perplexity for score in scores]


@pytest.mark.parametrize("name", ["openai-community/gpt2", "HuggingFaceTB/SmolLM2-135M-Instruct"])
def test_real_causal_models(hub, name):
    plain = Plain(hub(name))
    expected = [math.exp(-plain.causal(ids) / (len(ids) - 1)) for ids in map(plain.ids, SENTENCES)]
    assert perplexities(engine(name).logprobs(SENTENCES)) == pytest.approx(expected, rel=1e-4)
    assert perplexities(engine(name, 4).logprobs(SENTENCES[::-1])) == pytest.approx(expected[::-1], rel=1e-4)
    assert engine(name)._network.fast


@pytest.mark.parametrize("name", ["google-bert/bert-base-uncased", "FacebookAI/roberta-base"])
def test_real_masked_models(hub, name):
    plain, texts = Plain(hub(name), "AutoModelForMaskedLM"), ["The cat sat.", "No one", "Gnomish hats"]
    expected = [math.exp(-plain.pseudo(ids) / (len(ids) - 2)) for ids in map(plain.ids, texts)]
    assert perplexities(engine(name).pseudo_logprobs(texts)) == pytest.approx(expected, rel=1e-4)
    assert perplexities(engine(name, 20).pseudo_logprobs(texts[::-1])) == pytest.approx(expected[::-1], rel=1e-4)
    assert engine(name)._network.fast

    ids, word = plain.ids(texts[2]), len(plain.ids("Gnomish")) - 1
    assert word > 2 and len(ids) == word + 2
    within = sum(plain.masked(ids, at, word) for at in range(1, word)) + plain.masked(ids, word)
    assert engine(name).pseudo_logprobs(texts[2:], within_word=True)[0].logprob == pytest.approx(within, rel=1e-4)


@pytest.mark.parametrize(
    ("model_type", "settings", "fast"),
    [
        ("llama", {"num_key_value_heads": 1}, True),
        ("gpt2", {"scale_attn_by_inverse_layer_idx": True}, True),
        ("gpt_neox", {}, True),
        ("mistral", {"num_key_value_heads": 2, "sliding_window": 9}, False),
        ("gemma2", {"num_key_value_heads": 2, "head_dim": 8, "final_logit_softcapping": 2.0}, False),
        ("gemma2", {"num_key_value_heads": 2, "head_dim": 8, "attn_logit_softcapping": 0.1}, False),
        ("granite", {"num_key_value_heads": 2, "logits_scaling": 3.0}, False),
        ("bloom", {}, False),
    ],
)
def test_causal_architectures(tiny, model_type, settings, fast):
    folder, texts = tiny(model_type, **settings), babble(16, 150)
    plain = Plain(folder)
    expected = [plain.causal(plain.ids(text)) for text in texts]
    for batch_tokens in (1, 200, None):
        found = engine(folder, batch_tokens).logprobs(texts)
        assert [score.logprob for score in found] == pytest.approx(expected, rel=1e-5)
    assert engine(folder)._network.fast == fast


@pytest.mark.parametrize(
    ("model_type", "settings", "fast"),
    [
        ("bert", {"num_hidden_layers": 1}, True),
        ("distilbert", {"hidden_dim": 16, "num_hidden_layers": 3}, True),
        ("albert", {"embedding_size": 8}, False),
        ("mobilebert", {"embedding_size": 8, "intra_bottleneck_size": 8}, False),
    ],
)
def test_masked_architectures(tiny, model_type, settings, fast):
    folder, texts = tiny(model_type, "AutoModelForMaskedLM", "<s> $A </s>", **settings), babble(5, 8)
    plain = Plain(folder, "AutoModelForMaskedLM")
    expected = [plain.pseudo(plain.ids(text)) for text in texts]
    for batch_tokens in (1, 30, None):
        found = engine(folder, batch_tokens).pseudo_logprobs(texts)
        assert [score.logprob for score in found] == pytest.approx(expected, rel=1e-5)
    assert engine(folder)._network.fast == fast


@pytest.mark.parametrize("model_type", ["gpt2", "gpt_neox"])
def test_onednn_can_be_turned_off(tiny, model_type, monkeypatch):
    import torch

    monkeypatch.setattr(torch.backends.mkldnn, "enabled", False)
    folder, texts = tiny(model_type), babble(4, 20)
    plain = Plain(folder)
    expected = [plain.causal(plain.ids(text)) for text in texts]
    with torch.profiler.profile() as profile:
        found = engine(folder).logprobs(texts)
    assert [score.logprob for score in found] == pytest.approx(expected, rel=1e-5)
    assert {each.key for each in profile.key_averages() if "linear" in each.key} == {"aten::linear"}


def test_onednn_meets_few_shapes_so_that_memory_stays_level(tiny):
    import torch

    scorer = engine(tiny("distilbert", "AutoModelForMaskedLM", "<s> $A </s>", hidden_dim=16), 128)
    scorer.pseudo_logprobs(["the cat"])
    with torch.profiler.profile(record_shapes=True) as profile:
        scorer.pseudo_logprobs(babble(12, 9))
    compiled = [each for each in profile.events() if each.name in ("aten::gelu", "mkldnn::_linear_pointwise")]
    assert compiled
    assert {each.input_shapes[0][0] for each in compiled} <= {1, 2, 4, 8, 16, 32, 64, 96, 128}


@pytest.mark.parametrize("batch_tokens", [1, 25, 100, None])
def test_nested_prefixes_are_exact_and_read_once(llama, batch_tokens):
    guideline, plain, scorer = (
        " ".join(random.Random(1).choices(WORDS, k=90)),
        Plain(llama),
        engine(llama, batch_tokens),
    )
    prompts = [f"{guideline} w{item} the cat sat w{question} and" for question in range(3) for item in range(5)]
    labels = ["yes", "no cat", "a dog ran"]
    read = []
    with scorer._network.model.get_input_embeddings().register_forward_pre_hook(lambda _, a: read.append(a[0].numel())):
        found = scorer.label_logprobs(prompts, [labels] * len(prompts))
    for prompt, logprobs in zip(prompts, found, strict=True):
        expected = [plain.causal(plain.ids(f"{prompt} {label}"), len(plain.ids(prompt))) for label in labels]
        assert logprobs == pytest.approx(expected, rel=1e-5)
    # A pass that begins among a prompt's labels reads the prompt's last token again.
    distinct = 91 + 5 * 4 + 15 * (2 + 1 + 2)
    assert distinct <= sum(read) <= distinct + len(read) - 1


def test_sequence_to_sequence_labels(hub):
    import torch

    plain = Plain(hub("google/flan-t5-small"), "AutoModelForSeq2SeqLM")
    prompts = [f"Is {thing} green? Answer yes or no, and nothing else." for thing in ("grass", "the sky")]
    found = engine("google/flan-t5-small").label_logprobs(prompts, [["yes", "no", "not sure", " yes"]] * 2)
    for prompt, logprobs in zip(prompts, found, strict=True):
        for label, logprob in zip(["yes", "no", "not sure"], logprobs, strict=False):
            target = torch.tensor([plain.ids(label, add_special_tokens=False)])
            loss = plain.model(torch.tensor([plain.ids(prompt)]), labels=target).loss.item()
            assert logprob == pytest.approx(-loss * target.shape[1], rel=1e-4)
        assert logprobs[3] == -math.inf  # It has the same tokens as "yes", and must not count twice.


def test_a_label_gives_up_the_mass_of_those_that_begin_with_it(llama):
    plain, labels = Plain(llama), ["1", "1 0", "1 0 0"]
    one, ten, hundred = (math.exp(plain.causal(plain.ids(f"the {label}"), 2)) for label in labels)
    (found,) = engine(llama).label_logprobs(["the"], [labels])
    assert list(map(math.exp, found)) == pytest.approx([one - ten, ten - hundred, hundred], rel=1e-4)


def test_causal_windows_score_each_token_once_after_the_bos(llama):
    plain, text = Plain(llama), " ".join(f"w{i}" for i in range(14))
    bos, *words = plain.ids(text)
    expected = sum(
        plain.causal([bos, *words[begin:end]], start) for begin, end, start in [(0, 7, 1), (4, 11, 4), (7, 14, 5)]
    )
    assert engine(llama, window=8).logprobs([text]) == [(pytest.approx(expected, rel=1e-5), 14, 3)]


def test_masked_windows_centre_on_their_tokens(bert):
    plain, text = Plain(bert, "AutoModelForMaskedLM"), " ".join(f"w{i}" for i in range(13))
    first, *words, last = plain.ids(text)
    begins = [0] * 4 + [2] * 4 + [5] * 5
    expected = sum(plain.masked([first, *words[b : b + 8], last], at - b + 1) for at, b in enumerate(begins))
    assert engine(bert, window=10).pseudo_logprobs([text])[0][:2] == (pytest.approx(expected, rel=1e-5), 13)


def test_half_precision_is_close(llama):
    texts = babble(4, 20)
    half, full = (perplexities(engine(llama, dtype=dtype).logprobs(texts)) for dtype in ("bfloat16", "float32"))
    assert half == pytest.approx(full, rel=0.05)
    assert half != pytest.approx(full, rel=1e-5)
