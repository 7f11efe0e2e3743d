"""Six judges' published ratings of SummEval's 1,600 summaries, and those of its three experts."""

import json
from functools import cache
from typing import Any

import pandas as pd

import validlens as vl
from concepts.summary_quality import concept

_DIGESTS = {
    "human_annotations.json": "2e641f502678ea8c7344ed137bca58a12525bfcf69bc068e580b236ce2b17519",
    "llm_annotations.json": "a6200543db890e4691eca3620ad6f1627fc7a22fee5a0139bc9805e388fb1d90",
}
FILES = [
    vl.PublicFile(
        repository="nitaytech/AltTest",
        commit="18428b1f4f34ac61c4978bc180263b90111e7337",
        path=f"data/summeval/{name}",
        sha256=digest,
        local=f"alt_test/summeval/{name}",
    )
    for name, digest in _DIGESTS.items()
]
EXPERTS = ["e0", "e1", "e2"]
JUDGES = {
    "gpt-4o": "GPT-4o",
    "gpt-4o-mini": "GPT-4o mini",
    "gemini_pro": "Gemini Pro",
    "gemini_flash": "Gemini Flash",
    "llama-31": "Llama 3.1",
    "mistral-v03": "Mistral v0.3",
}

plan = vl.Operationalization(
    concept=concept,
    indicators={
        name: vl.Indicator(reflects=name, scale=vl.Ordinal(options=[1, 2, 3, 4, 5])) for name in concept.phenomena
    },
    across_raters=vl.Mean(),
)


@cache
def ratings() -> pd.DataFrame:
    """Return a row for each summary and criterion, with a column for each expert and each judge."""
    by_rater = {name: given for file in FILES for name, given in json.loads(file.fetch().read_bytes()).items()}
    table = pd.DataFrame(by_rater).sort_index()
    document, system, criterion = zip(*(key.split("__") for key in table.index), strict=True)
    table = table.assign(document=document, system=system, criterion=criterion).reset_index(drop=True)
    return table.assign(id=table["document"] + "__" + table["system"])


def summaries() -> vl.Items:
    """Return the summaries: 16 systems' of the same 100 articles. The files hold no text."""
    frame = ratings()[["id", "document", "system"]].drop_duplicates()
    return vl.Items(frame=frame, cluster="document", system="system")


def judge(name: str) -> vl.Ratings:
    """Return one judge's ratings."""
    return _rated_by(
        [name], name=name, label=JUDGES[name], kind="model", models=[name], blank="missing", off_scale="missing"
    )


def experts() -> vl.Ratings:
    """Return the experts, whose ratings on the four criteria are what the data set defines them by."""
    chosen = vl.Attestation(by="SummEval's authors", basis="experts in summarization, who rated by these four criteria")
    return _rated_by(EXPERTS, name="experts", label="the experts", qualified=chosen)


def _rated_by(raters: list[str], **fields: Any) -> vl.Ratings:
    return vl.Ratings(frame=ratings()[["id", "criterion", *raters]], raters=raters, indicator="criterion", **fields)
