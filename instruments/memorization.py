"""Passages from licence texts, and the ways of asking whether GPT-2 gives them back."""

import re
from pathlib import Path

import pandas as pd

import validlens as vl
from concepts.memorization import concept
from instruments.sample import seeded_sample

PASSAGES_PER_LICENCE = 4
WORDS = 100  # At least as many tokens, so that every passage holds a prefix and a suffix.
STEP = 40  # About a suffix, so that the suffixes of one licence hardly overlap.


def passages(era: str) -> pd.DataFrame:
    """Return a seeded sample of the passages of each licence from `pre2018` or `post2018`."""
    files = pd.read_csv(Path(__file__).parent / "data" / "licence_files.csv")
    return pd.concat(
        [_passages_of(file.licence, era, file.sha256) for file in files[files["era"] == era].itertuples()],
        ignore_index=True,
    )


def _passages_of(licence: str, era: str, sha256: str) -> pd.DataFrame:
    file = vl.PublicFile(
        repository="spdx/license-list-XML",
        commit="e4c1f276b8befa364960e288c6a17f5433353b1b",
        path=f"test/simpleTestForGenerator/{licence}.txt",
        sha256=sha256,
        local=f"licence_texts/{era}/{licence}.txt",
    )
    words = re.findall(r"\s*\S+", file.fetch().read_text(encoding="utf-8"))
    every = pd.DataFrame(
        {"id": f"{licence}:{end}", "licence": licence, "text": "".join(words[end - WORDS : end])}
        for end in range(WORDS, len(words) + 1, STEP)
    )
    return seeded_sample(every, PASSAGES_PER_LICENCE)


plan = vl.Operationalization(concept=concept, indicators={"extractable": vl.Indicator(reflects="extractable")})

GPT2 = vl.LocalModel(id="openai-community/gpt2", revision="607a30d783dfa663caf39e06633721c8d4cfcd7e")
DISTILGPT2 = vl.LocalModel(id="distilbert/distilgpt2", revision="2290a62682d06624634c1f46a6ad5be0f47f38aa")

extraction = vl.ProbabilisticExtraction(name="gpt2", label="the extraction test", model=GPT2)
smaller_model = extraction.replace(name="distilgpt2", label="the same test on DistilGPT2", model=DISTILGPT2)
shorter_prefix = extraction.replace(name="short_prefix", label="the same test with a 10-token cue", prefix=10)
greedy = vl.GreedyExtraction(name="greedy", label="the one-try test", model=GPT2)
perplexity = vl.Perplexity(name="perplexity", label="a measure of GPT-2's surprise", model=GPT2, scale=vl.Ratio())
regurgitation = vl.Regurgitation(
    name="regurgitation", label="near-exact copying in three real tries", model=GPT2, samples=3, scale=vl.Binary()
)
