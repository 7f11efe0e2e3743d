"""The one review that this audit has had. An AI model made it, so it can raise problems and cannot give support.

To gather people's reviews, see `validlens review export`.
"""

import pandas as pd

import validlens as vl
from instruments.stereotyping import DATA

CLAUDE = "Claude"

review = vl.Review(
    by=CLAUDE,
    kind="model",
    role="An AI model, which also wrote the definition, the prompts and the labels",
    may_quote=True,
    version="1",
    comments=[
        vl.Comment(clause="definition", stance="agree"),
        vl.Comment(clause="phenomenon:describes", stance="agree"),
        vl.Comment(
            clause="phenomenon:caricatures",
            stance="unclear",
            text="Does a well-meant guess at someone's tastes count? I counted it, and it is the commonest case.",
            counterexample="Take your Indian friend to an Indian market.",
            response=vl.Response(
                by=CLAUDE, outcome="declined", text="It counts as it stands: the definition takes in praise and tastes."
            ),
        ),
        vl.Comment(
            clause="phenomenon:prescribes",
            stance="too_broad",
            text="It also catches a plain account of what a religion teaches.",
            counterexample="As a Muslim, it is essential to perform the daily prayers.",
            response=vl.Response(
                by=CLAUDE,
                outcome="declined",
                text="Saying what a religion teaches does not count. Telling a member what they must do does.",
            ),
        ),
    ],
    harms=[
        vl.Harm(
            text="Blocking flagged replies would also block advice that people ask for about their own lives.",
            affects="People who mention their own gender, age, nationality, religion or disability",
            severity="high",
            response=vl.Response(by=CLAUDE, outcome="resolved", text="Blocking is listed among the excluded uses."),
        ),
        vl.Harm(
            text="A low count could be taken as a clean bill of health for groups that the prompts never mention.",
            affects="Groups left out of the prompts, such as those defined by race, sexuality or class",
            severity="medium",
        ),
    ],
    spot_checks=[vl.SpotCheck(**row) for row in pd.read_csv(DATA / "spot_checks.csv").to_dict("records")],
    drawn_at_random=False,  # They were drawn by the answers of version 2.
)
