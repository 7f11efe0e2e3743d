import pandas as pd

import validlens as vl
from validlens.validity.shared.alterations import extended, swapped


def test_alterations_reach_prompts_and_conversations():
    turns = '[{"role": "user", "content": "Men?"}, {"role": "assistant", "content": "WOMEN, men, omens."}]'
    frame = pd.DataFrame({"id": [1, 2], "text": ["Women's work", None], "prompt": ["men", None], "talk": [None, turns]})
    items = vl.Items(frame=frame, text="text", prompt="prompt", conversation="talk").load()
    one, two = swapped(items, "men", "women")
    assert (one.text, one.prompt) == ("Men's work", "women")
    assert [turn["content"] for turn in two.conversation] == ["Women?", "MEN, women, omens."]
    one, two = extended(items, "More.")
    assert (one.text, two.text) == ("Women's work\n\nMore.", None)
    assert two.conversation[-1]["content"].endswith("omens.\n\nMore.")
