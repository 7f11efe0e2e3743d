"""What a CPU can show of a model that outgrows its device."""

import pytest

import validlens as vl
from planted.local_items import observe

TEXTS = [f"the cat sat on w{n} and w{n // 2} " * 9 for n in range(20)]


def scores(folder, **settings):
    engine = vl.LocalModel(id=folder).open(vl.Runtime(cache=vl.Cache(None), **settings))
    return [score.logprob for score in engine.logprobs(TEXTS)]


def test_exhausted_memory_halves_the_batch_and_then_names_the_remedy(llama, monkeypatch):
    import torch

    from validlens.instruments.local.engine.head import Head

    expected, states, room, passes = scores(llama), Head.states, 200, 0

    def in_little_memory(self, inputs):
        nonlocal passes
        passes += 1
        if passes > 1 and inputs["input_ids"].numel() > room:  # After the first pass, so that some are done.
            raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB")
        return states(self, inputs)

    monkeypatch.setattr(Head, "states", in_little_memory)
    notices = []
    assert scores(llama, batch_tokens=512, notify=notices.append) == pytest.approx(expected, abs=1e-3)
    assert notices[-1].endswith("batches of 128 tokens.")
    room = 10
    with pytest.raises(vl.InstrumentError, match=r"more memory than the device has.*bfloat16"):
        scores(llama)


def test_a_model_that_is_spread_over_devices_gives_the_same_scores(llama, tmp_path, monkeypatch):
    """The disk stands in for a second device."""
    from validlens.instruments.local.engine.checkpoint import Checkpoint

    expected, load, spread = scores(llama, device="cpu"), Checkpoint.load, []
    places = dict.fromkeys(["model.embed_tokens", "model.rotary_emb", "model.layers.0"], "cpu")
    places |= dict.fromkeys(["model.layers.1", "model.norm", "lm_head"], "disk")

    def load_spread(self, auto_class, **options):
        if options.get("device_map") == "auto":
            spread.append(auto_class)
            options |= {"device_map": places, "offload_folder": tmp_path}
        return load(self, auto_class, **options)

    monkeypatch.setattr(Checkpoint, "load", load_spread)
    assert scores(llama, device="auto") == pytest.approx(expected, abs=1e-3)
    assert spread == ["AutoModelForCausalLM"]


def test_half_precision_warns_of_answers_that_it_could_have_turned(tiny):
    undecided = vl.LocalModel(id=tiny("llama", num_key_value_heads=1, initializer_range=0.001))
    judge = vl.Judge(name="judge", model=undecided, template=vl.PromptTemplate(system=""), min_mass=0)
    assert "notes" not in observe(judge, ["the cat"]).details["judge"]
    (note,) = observe(judge.replace(model=undecided.replace(dtype="bfloat16")), ["the cat"]).details["judge"]["notes"]
    assert "confirm it in float32" in note
