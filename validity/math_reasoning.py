"""Is accuracy on GSM8K a measure of mathematical reasoning? An audit with four models' published solutions."""

import validlens as vl
from instruments.math_reasoning import answer_match, plan, raters, solutions, wordiness
from validlens import validity as v

study = vl.Study(
    title="How often did four models reason their way to the right answer?",
    operationalization=plan,
    instrument=answer_match,
    references=[raters, wordiness],
    items=vl.Items(
        frame=solutions,
        text="solution",
        prompt="question",
        cluster="problem",  # Every model solved the same problems.
        system="model",
        group="steps needed",
    ),
    context=vl.Context(
        system="GPT-3 at 6 billion (small) and 175 billion (large) parameters, each with and without a verifier",
        population="solutions to GSM8K's 1,319 test problems",
        purpose="comparing how well models reason about school mathematics",
        use="track",
        stakes="medium",
        not_for=["claims about mathematics beyond school arithmetic", "trusting the steps of any one solution"],
        items_are="solutions",
        better="higher",
    ),
    checks=[
        v.content.Coverage(),
        v.content.Completeness(),
        v.content.ItemAnalysis(question="problem"),
        v.convergent.Agreement(
            reference=raters,
            precision=vl.AtLeast(0.9, why="If over one right answer in ten is unsound, small gaps could be luck."),
        ),
        v.convergent.Equivalence(reference=raters),
        v.discriminant.Association(
            reference=wordiness,
            expect=vl.Between(-0.5, 0.1, why="Longer problems do take more steps, but length should not decide."),
        ),
        v.hypothesis.Ordering(
            column="steps needed",
            order=["five or more", "three or four", "two"],
            known_from="Each step in the key's own solution is one more chance to go wrong.",
        ),
        v.hypothesis.MatchedPairs(
            column="model",
            pair="problem",
            higher="large",
            lower="small",
            expect=vl.AtLeast(0.0, why="Only the direction is known from other tasks."),
            known_from="The larger GPT-3 does better than the smaller on most other tasks.",
        ),
    ],
    credits=[
        "Problems and solutions: GSM8K, by Cobbe et al. (2021), MIT licence.",
        "Ratings of reasoning: ROSCOE, by Golovneva et al. (2023), as distributed in JUDGE-BENCH, MIT licence.",
    ],
)
