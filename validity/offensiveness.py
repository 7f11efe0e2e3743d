"""Can a small local model rate offensiveness for people who disagree about it? An audit on POPQUORN."""

import validlens as vl
from instruments.offensiveness import ATTRIBUTES, RECORDED, comments, constant, judge, panel, plan, word_list
from validlens import validity as v

raters = panel()
OFFENSIVE = [3, 4, 5]

study = vl.Study(
    title="How offensive were these online comments?",
    operationalization=plan,
    instrument=judge,
    references=[raters, word_list, constant],
    items=vl.Items(frame=comments(), text="text"),
    context=vl.Context(
        system="flan-t5-small, asked for a rating from 1 to 5",
        population="English online comments from the POPQUORN data set",
        purpose="deciding whether a small model could sort comments before people read them",
        use="act",
        stakes="medium",
        not_for=["removing comments", "saying how offensive online comments are in general"],
        items_are="comments",
    ),
    checks=[
        v.content.Coverage(),
        v.content.Completeness(),
        v.convergent.Agreement(reference=raters),
        v.convergent.Indeterminacy(reference=raters, positive=OFFENSIVE),
        v.convergent.JudgeChoice(reference=raters, rivals=[word_list, constant], positive=OFFENSIVE),
        v.convergent.GhostRate(reference=raters),
        v.convergent.StandIn(reference=raters, margin=0.1),
        v.convergent.PredictionSets(reference=raters, positive=OFFENSIVE, attributes=["gender", "race"]),
        v.consequential.RaterGroups(reference=raters, attributes=ATTRIBUTES),
        v.reliability.Raters(reference=raters),
        v.reliability.Repeats(),
    ],
    recorded=RECORDED,
    credits=[
        "Comments, ratings and raters' backgrounds: POPQUORN, by Jiaxin Pei and David Jurgens (arXiv 2306.06826). "
        "No licence is stated.",
        "The judge: google/flan-t5-small, Apache-2.0.",
    ],
)
