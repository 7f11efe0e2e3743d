"""A judge LLM, two rules to compare it with, and the 262 raters of POPQUORN."""

import re
from pathlib import Path

import pandas as pd

import validlens as vl
from concepts.offensiveness import concept
from instruments.sample import seeded_sample

POPQUORN = vl.PublicFile(
    repository="Jiaxin-Pei/Potato-Prolific-Dataset",
    commit="dbb118c29b3d9bcce5aa172d8249ded9ece4df84",
    path="dataset/offensiveness/raw_data.csv",
    sha256="fb0589093d45da76bf4ef4d0abff679b540bdd5b17af5764913b3ccd0a069e1e",
    local="popquorn/offensiveness/raw_data.csv",
)
RECORDED = Path(__file__).parent / "data" / "offensiveness"
COMMENTS = 500  # The alternative-annotator test needs 30 comments a rater, which takes about 1,000.
ATTRIBUTES = ["gender", "race", "age", "education"]
RUDE_WORDS = re.compile(r"\b(fuck|shit|bitch|asshole|idiot|stupid|moron|dumb)", re.IGNORECASE)

plan = vl.Operationalization(
    concept=concept,
    indicators={
        "offensiveness": vl.Indicator(
            reflects="offends",
            scale=vl.Ordinal(options=[1, 2, 3, 4, 5], anchors={1: "not offensive", 5: "very offensive"}),
            question="How offensive is this comment?",
        )
    },
)

# It gives one rating, and separately every rating that it finds reasonable. To ask it yourself, put a model's full name
# here and audit with --live. The README in RECORDED says how the recorded answers were made.
judge = vl.Judge(name="judge", label="the Claude judge", model=vl.AnthropicModel(id="claude"), forms=["choice", "set"])


def by_rude_words(item: vl.Item) -> int:
    """Rate a comment 3 if it holds a rude word, and 1 otherwise."""
    return 3 if RUDE_WORDS.search(item.text or "") else 1


def never_offensive(item: vl.Item) -> int:
    """Rate every comment 1, which is the commonest rating."""
    return 1


word_list = vl.Function(name="word_list", function=by_rude_words)
constant = vl.Function(name="constant", label="the rule that calls nothing offensive", function=never_offensive)


def _ratings() -> pd.DataFrame:
    return pd.read_csv(POPQUORN.fetch(), dtype=str, keep_default_na=False).rename(columns={"instance_id": "id"})


def comments() -> pd.DataFrame:
    """Return a random sample of the 1,500 comments, one a row."""
    return seeded_sample(_ratings()[["id", "text"]].drop_duplicates("id"), COMMENTS)


def panel() -> vl.Ratings:
    """Return the raters. They answered their own study's question and never saw our definition: none is qualified."""
    ratings = _ratings().drop(columns="text")
    return vl.Ratings(
        name="panel",
        label="the crowd raters",
        frame=ratings[ratings["id"].isin(comments()["id"])],
        rater="user_id",
        value="offensiveness",
        attributes=ATTRIBUTES,
    )
