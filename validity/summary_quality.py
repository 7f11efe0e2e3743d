"""Which of six judges may rate summaries, on which criterion, singly and to rank systems? An audit on SummEval."""

import validlens as vl
from instruments.summary_quality import JUDGES, experts, judge, plan, summaries
from validlens import validity as v

panel = experts()
first, *others = judges = [judge(name) for name in JUDGES]

study = vl.Study(
    title="Can an AI judge rate news summaries as experts do?",
    operationalization=plan,
    instrument=first,
    references=[panel, *others],
    items=summaries(),
    context=vl.Context(
        system="GPT-4o, beside five other judges, each asked for a rating from 1 to 5",
        population="16 systems' summaries of 100 CNN and Daily Mail articles",
        purpose="scoring single summaries, and ranking summarizers, without experts",
        use="track",
        stakes="low",
        requires=["system_order"],
        not_for=["today's far more fluent summaries", "texts other than news"],
        items_are="summaries",
        better="higher",
    ),
    # The concept is a rubric, so each of these but the halo is made for each criterion.
    checks=[
        v.content.Completeness(),
        *(v.convergent.Agreement(reference=panel, instrument=each) for each in judges),
        *(v.convergent.SystemRanking(reference=panel, instrument=each) for each in judges),
        v.convergent.Association(reference=panel, required=False),
        *(v.discriminant.Halo(reference=panel, instrument=each) for each in judges),
        v.reliability.Raters(reference=panel),
    ],
    credits=[
        "Summaries' ratings by experts: SummEval, by Fabbri et al. (arXiv 2007.12626).",
        "The judges' ratings: Calderon, Reichart and Dror (arXiv 2501.10970). No licence is stated.",
    ],
)
