"""Fixtures that give models: real ones from the hub, and tiny ones with random weights."""

import pytest

import validlens as vl


@pytest.fixture(scope="session")
def hub():
    """Returns a model's name if it can be had, and skips the test otherwise."""
    pytest.importorskip("transformers")

    def available(name):
        try:
            vl.LocalModel(id=name).open()
        except vl.InstrumentError as error:
            pytest.skip(str(error))
        return name

    return available


@pytest.fixture(scope="session")
def tiny(hub, tmp_path_factory):
    """Saves a tiny model with random weights and a tokenizer of one token a word, and returns its folder."""
    import torch
    import transformers
    from tokenizers import Tokenizer, models, pre_tokenizers, processors

    words = ["<pad>", "<s>", "</s>", "<unk>", "<mask>", "yes", "no", "the", "a", "cat", "dog", "sat", "ran", "on"]
    words += ["mat", "and", "1", "0", *(f"w{i}" for i in range(22))]

    def save(model_type, auto="AutoModelForCausalLM", frame="$A", **settings):
        folder = tmp_path_factory.mktemp(model_type)
        inner = Tokenizer(models.WordLevel({word: i for i, word in enumerate(words)}, unk_token="<unk>"))
        inner.pre_tokenizer = pre_tokenizers.Whitespace()
        inner.post_processor = processors.TemplateProcessing(frame, f"{frame} $B:1", [("<s>", 1), ("</s>", 2)])
        names = {"pad": "<pad>", "bos": "<s>", "eos": "</s>", "unk": "<unk>", "mask": "<mask>"}
        tokens = {f"{name}_token": token for name, token in names.items()}
        transformers.PreTrainedTokenizerFast(tokenizer_object=inner, **tokens).save_pretrained(folder)
        sizes = {"vocab_size": len(words), "hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
        sizes |= {"intermediate_size": 16, "max_position_embeddings": 200, "initializer_range": 0.3}
        ids = {"pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 2}
        torch.manual_seed(0)
        given = {name: value for name, value in (sizes | ids | settings).items() if value is not None}
        config = transformers.AutoConfig.for_model(model_type, **given)
        getattr(transformers, auto).from_config(config).save_pretrained(folder)
        return str(folder)

    return save


@pytest.fixture(scope="session")
def llama(tiny):
    return tiny("llama", frame="<s> $A", num_key_value_heads=1)


@pytest.fixture(scope="session")
def bert(tiny):
    return tiny("bert", "AutoModelForMaskedLM", "<s> $A </s>")
