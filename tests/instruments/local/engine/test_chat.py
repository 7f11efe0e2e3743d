"""Chat templates that print the date, open a reasoning block or have no system role."""

from pathlib import Path

import pytest

import validlens as vl
from planted.local_items import observe

TURNS = "{% for turn in messages %}{{ turn.content }} on {% endfor %}"
TALK = [{"role": "system", "content": "the"}, {"role": "user", "content": "cat"}]


@pytest.fixture
def model_with(tiny):
    def make(template, **fields):
        folder = tiny("llama", num_key_value_heads=1)
        Path(folder, "chat_template.jinja").write_text(template)
        return vl.LocalModel(id=folder, **fields)

    return make


def shown(model):
    engine = model.open()
    return engine.tokenizer.decode(engine.encode(TALK))


@pytest.mark.parametrize(
    "template",
    [
        "{% if messages[0].role == 'system' %}{{ raise_exception('System role not supported') }}{% endif %}" + TURNS,
        "{% for turn in messages if turn.role != 'system' %}{{ turn.content }} on {% endfor %}",
    ],
    ids=["rejected", "dropped"],
)
def test_without_a_system_role_that_message_opens_the_user_s(model_with, template):
    assert shown(model_with(template)) == "the cat on"


def test_the_date_is_always_the_same(model_with):
    model = model_with("{{ 'yes' if strftime_now('%Y-%m-%d') == '2024-07-26' else 'no' }} " + TURNS)
    assert shown(model) == "yes the on cat on"
    assert "2024-07-26" in model.open().identity, "answers that were cached under another date are not used"


def test_labels_are_never_scored_inside_reasoning_which_can_be_switched_off(model_with):
    model = model_with(TURNS + "{% if enable_thinking is not false %}<think>\n{% endif %}")
    judge = vl.Judge(name="judge", model=model, template=vl.PromptTemplate(system=""), min_mass=0)
    with pytest.raises(vl.InstrumentError, match="enable_thinking"):
        observe(judge, ["the cat"])
    direct = judge.replace(model=model.replace(template_options={"enable_thinking": False}))
    assert list(observe(direct, ["the cat"]).frame["missing"]) == [""] * 3


def test_a_template_s_options_are_part_of_the_cache_key(model_with):
    model = model_with(TURNS + "{{ word }}")
    judge = vl.Judge(name="judge", model=model, template=vl.PromptTemplate(system=""), min_mass=0)
    dog, mat = (
        observe(judge.replace(model=model.replace(template_options={"word": word})), ["cat"]).frame["value"][1]
        for word in ("dog", "mat")
    )
    assert dog != mat
