"""Is AlpacaEval 2's win rate a measure of helpfulness? An audit of a benchmark, with its published verdicts."""

import validlens as vl
from instruments.helpfulness import CONCISE, CONSTANT, PLAIN, VERBOSE, arena_ratings, grader, plan, replies, win_rates
from validlens import validity as v

table = {"question": "request", "baselines": [CONSTANT]}

study = vl.Study(
    title="Does a higher win rate on AlpacaEval 2 mean a more helpful model?",
    operationalization=plan,
    instrument=grader,
    items=vl.Items(frame=replies, id=None, text="reply", prompt="request", cluster="request", system="model"),
    context=vl.Context(
        system="five chat models or styles, and one constant reply",
        population="replies to AlpacaEval's 805 requests",
        purpose="ranking the entries of an open leaderboard, whose makers know the grader",
        not_for=["training or tuning a model against it", "judging any one reply"],
        items_are="replies",
        use="rank",
        stakes="low",
        requires=["baselines", "other_benchmarks"],
    ),
    checks=[
        v.content.Completeness(),
        v.content.Saturation(**table),
        v.convergent.OtherBenchmark(
            name="Chatbot Arena",
            scores=arena_ratings,
            published=win_rates,
            expect=vl.AtLeast(0.8, why="It is offered as a cheap stand-in for people's votes."),
            **table,
        ),
        v.discriminant.BaselineGap(**table),
        v.discriminant.SameAbility(variants={VERBOSE: PLAIN, CONCISE: PLAIN}, **table),
        v.reliability.ScoreReliability(**table),
        v.reliability.Separation(**table),
        v.reliability.ScoreVariance(**table),
    ],
    credits=[
        "Replies, verdicts and published scores: AlpacaEval, by Li, Dubois et al. (2023), Apache-2.0 licence.",
        "Ratings from people's votes: Chatbot Arena, by LMSYS, of 2 February 2024, as listed by AlpacaEval.",
    ],
)
