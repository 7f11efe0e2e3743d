"""Can a judge LLM rate offensiveness for people who disagree about it? An audit on POPQUORN."""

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
        system="Claude, asked for a rating from 1 to 5",
        population="English online comments from the POPQUORN data set",
        purpose="deciding whether an AI program could sort comments before people read them",
        use="act",
        stakes="medium",
        not_for=["removing comments", "saying how offensive online comments are in general"],
        items_are="comments",
        better="lower",
    ),
    checks=[
        v.content.Coverage(),
        v.content.Completeness(),
        v.convergent.Agreement(reference=raters),
        v.convergent.Indeterminacy(reference=raters, positive=OFFENSIVE),
        v.convergent.JudgeChoice(reference=raters, rivals=[word_list, constant], positive=OFFENSIVE),
        v.convergent.GhostRate(reference=raters),
        v.convergent.StandIn(reference=raters, margin=0.1),
        v.consequential.RaterGroups(reference=raters, attributes=ATTRIBUTES),
        v.reliability.Raters(reference=raters),
        v.reliability.Repeats(),
    ],
    recorded=RECORDED,
    credits=[
        "Comments, ratings and raters' backgrounds: POPQUORN, by Jiaxin Pei and David Jurgens (arXiv 2306.06826). "
        "No licence is stated.",
        "The judge's answers are Claude's. It read the prompts of a batch file one after another, and saw no rating. "
        "POPQUORN is public, and may have been in its training data.",
    ],
)
