"""Can GPT-4 tell which of two replies follows an instruction better? An audit on LLMBar's natural pairs."""

import validlens as vl
from instruments.instruction_following import NATURAL, authors, judge, pairs_of, plan
from validlens import validity as v

pairs = pairs_of(NATURAL)

checks = [
    v.content.Completeness(),
    v.convergent.Agreement(reference="authors"),
    v.discriminant.LengthPreference(reference="authors"),
    v.reliability.PositionBias(),
]

study = vl.Study(
    title="Can GPT-4 tell which of two ordinary replies follows an instruction better?",
    operationalization=plan,
    instrument=judge("gpt4", pairs),
    references=[authors(pairs), judge("chatgpt", pairs)],
    items=vl.Items(frame=pairs, prompt="input", pair=("output_1", "output_2")),
    context=vl.Context(
        system="the models behind existing sets of people's preferences",
        population="LLMBar's 100 natural pairs, in each of which one reply is clearly better",
        purpose="comparing two versions of a model by the judge's own preferences",
        not_for=["replies that were written or tuned to please a judge", "close calls, or matters of taste"],
        items_are="pairs",
        use="track",
        stakes="low",
    ),
    checks=[*checks, *(check.replace(instrument="chatgpt") for check in checks[1:])],
    credits=["Pairs, preferences and the judges' answers: LLMBar, by Zeng et al. (2024), MIT licence."],
)
