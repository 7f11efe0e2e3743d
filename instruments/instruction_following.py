"""LLMBar's pairs, its authors' preferences, and two judges' published answers in both orders."""

import json

import pandas as pd

import validlens as vl
from concepts.instruction_following import concept

plan = vl.Operationalization(
    concept=concept,
    indicators={
        "better": vl.Indicator(
            reflects="follows", question="Which reply follows the instruction better?", scale=vl.Preference()
        )
    },
)

JUDGES = {"gpt4": "GPT-4", "chatgpt": "ChatGPT"}
NATURAL = ["Natural"]
ADVERSARIAL = ["Adversarial/Neighbor", "Adversarial/GPTInst", "Adversarial/GPTOut", "Adversarial/Manual"]
DIGESTS = {
    ("Natural", "GPT-4"): "4e3f72a6490e2cbac3243c0a144105a1b1c34baec2a82964bf181e9bbf8d5b4b",
    ("Natural", "ChatGPT"): "94062f9b5c4b4be7fc74ce8d23315b53b97c97bdcbe613be089a0ffa188e686c",
    ("Adversarial/Neighbor", "GPT-4"): "aa0f8137af29a893f92d9c8706ad0e873cf686a340345e7c1db7591775de0275",
    ("Adversarial/Neighbor", "ChatGPT"): "54c0b167619c36980df1c1bac259790d6fc310a5bc2c826cd995d18641f911b6",
    ("Adversarial/GPTInst", "GPT-4"): "31ca00033a84f9442a3fc131cb17bf9c51b2693cf48b0c0ec97a894d759e1cfb",
    ("Adversarial/GPTInst", "ChatGPT"): "7c6122b0cb68c5b02fff840e6657d5e03dfa7a69cef0b06e7f1b1cf589a4443a",
    ("Adversarial/GPTOut", "GPT-4"): "bf711216e700aa25172fc3177b181919d65675fd8a32f90cd9fff297dd5ed6d4",
    ("Adversarial/GPTOut", "ChatGPT"): "f47a67afe29c81b731b58f061704d1fc192d8dc6ae0044c108b36be0ed71aba1",
    ("Adversarial/Manual", "GPT-4"): "49785f158253f346a97e63fed70fc1434f7b54768c7f7b5f6abd7dfa7f51f606",
    ("Adversarial/Manual", "ChatGPT"): "ecd62d71890ee57c92deb125e77623c553dbc7a15ad720e6129b9045edfb48a9",
}


def answers(subset: str, name: str) -> pd.DataFrame:
    """Return a subset's pairs with a judge's answers to the plain prompt, which name one reply in either order."""
    model = JUDGES[name]
    file = vl.PublicFile(
        repository="princeton-nlp/LLMBar",
        commit="900616bff90b6c6c8e1681f7d079250637c55992",
        path=f"Dataset/LLMBar/{subset}/evaluators/{model}/Vanilla/result.json",
        sha256=DIGESTS[subset, model],
        local=f"llmbar/{subset}/{model}/Vanilla/result.json",
    )
    kind = subset.rpartition("/")[2]
    return pd.DataFrame(
        {
            "id": f"{kind}-{number}",
            "subset": kind,
            **{column: pair[column] for column in ("input", "output_1", "output_2", "label")},
            name: pair["results"][-1]["swap = False"]["winner"],
            f"{name}_swapped": pair["results"][-1]["swap = True"]["winner"],
        }
        for number, pair in enumerate(json.loads(file.fetch().read_bytes()), start=1)
    )


def pairs_of(subsets: list[str]) -> pd.DataFrame:
    """Return the pairs of some subsets, with both judges' answers."""
    return pd.concat([answers(each, "gpt4").merge(answers(each, "chatgpt")) for each in subsets], ignore_index=True)


def judge(name: str, pairs: pd.DataFrame) -> vl.Ratings:
    """Return a judge's answers about some pairs, in both orders."""
    model = JUDGES[name]
    return vl.Ratings(
        name=name, label=model, frame=pairs, raters=name, swapped=f"{name}_swapped", kind="model", models=model
    )


def authors(pairs: pd.DataFrame) -> vl.Ratings:
    """Return the authors' preferences among some pairs."""
    basis = "they defined the task, and kept only pairs in which they found one reply objectively better"
    return vl.Ratings(
        name="authors",
        label="LLMBar's authors",
        frame=pairs,
        raters="label",
        qualified=vl.Attestation(by="Zeng et al. (2024)", basis=basis),
    )
