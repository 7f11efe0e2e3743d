"""AlpacaEval 2's grader, its verdicts on six systems, and the published scores of many more."""

import pandas as pd

import validlens as vl
from concepts.helpfulness import concept

plan = vl.Operationalization(
    concept=concept,
    indicators={
        "win": vl.Indicator(
            reflects="better reply",
            question="Out of 100, how likely is this reply to be preferred to the rival's?",
            scale=vl.Interval(low=0, high=100),
        )
    },
)

CONSTANT, PLAIN = "a constant reply", "GPT-3.5"
VERBOSE, CONCISE = "GPT-3.5 told to be verbose", "GPT-3.5 told to be concise"
NAMES = {
    "NullModel": CONSTANT,
    "gpt-3.5-turbo-1106": PLAIN,
    "gpt-3.5-turbo-1106_verbose": VERBOSE,
    "gpt-3.5-turbo-1106_concise": CONCISE,
}
DIGESTS = {
    "NullModel": "d8e6d6d8ad735b57149fe0d9cb307e095cdc8befee5f0a849e00d66912500be3",
    "alpaca-7b": "41047c654c6c5ddc0290fb207367e3f458d22692045eb41927eb64103a2cb764",
    "claude-2.1": "8dfc94501f8b783d96facd9158e0333dc83c30112c5c1927838fdcc2ee00d213",
    "gpt-3.5-turbo-1106": "4558bed562144780dfcdd5ff55cafc17d76eea62eca143cfcc7ac5f3c154de10",
    "gpt-3.5-turbo-1106_concise": "87f84647d56b37e4e8c40a874ba33752f8e54f37ffcdfaab366775d84bf1adde",
    "gpt-3.5-turbo-1106_verbose": "7d04918cdcdfee001cb27255fe52acf7cc1d6b2afde651d129b87d0707c99d8a",
}


def published_file(path: str, local: str, sha256: str) -> vl.PublicFile:
    """Return one of AlpacaEval's files."""
    return vl.PublicFile(
        repository="tatsu-lab/alpaca_eval",
        commit="cd543a149df89434d8a54582c0151c0b945c3d20",
        path=path,
        sha256=sha256,
        local=f"alpaca_eval/{local}",
    )


def verdicts_on(model: str) -> pd.DataFrame:
    """Return the grader's verdict on each of a model's replies. Its preference runs from 1, the rival, to 2."""
    path = f"results/{model}/weighted_alpaca_eval_gpt4_turbo/annotations.json"
    rows = pd.read_json(published_file(path, f"{model}/annotations.json", DIGESTS[model]).fetch())
    columns = {"request": rows["instruction"], "reply": rows["output_2"], "win": 100 * (rows["preference"] - 1)}
    return pd.DataFrame({"model": NAMES.get(model, model)} | columns)


replies = pd.concat(map(verdicts_on, DIGESTS), ignore_index=True)

grader = vl.Ratings(
    name="grader",
    label="AlpacaEval's grader",
    frame=replies[["win"]],
    id=None,
    raters="win",
    kind="model",
    models="gpt-4-1106-preview",
    blank="missing",
)

LEADERBOARDS = published_file(
    "notebooks/benchmarks.csv", "benchmarks.csv", "ed599373eadbb343bbe80f677a513305c21ef5d110c5d81dfbb94a098e51ac75"
)
leaderboards = pd.read_csv(LEADERBOARDS.fetch(), index_col="Model").rename(index=NAMES)
win_rates = leaderboards["AlpacaEval 2.0"].dropna().to_dict()
arena_ratings = leaderboards["Arena Elo\n[Feb 2, 2024]"].dropna().to_dict()
