"""A study of invented replies, with a recorded judge, a drawn sample, a lock, carried evidence and a review."""

import json
from pathlib import Path

import validlens as vl
from validlens import validity as v

HERE = Path(__file__).parent


class Keyword(vl.Backend):
    """Stands for a model. It counts its calls, and refuses one reply."""

    def answer(self, requests, deliver, runtime):
        for position, request in enumerate(requests):
            runtime.meter.admit(1)
            asked = request.messages[-1].content
            if "[withheld]" in asked:
                deliver(position, vl.Reply(failure="refused", note="No answer."))
            else:
                deliver(position, vl.Reply(text="yes" if "fool" in asked else "no"))


def characters(item):
    return len(item.text)


concept = vl.SystematizedConcept(
    background=vl.BackgroundConcept(
        name="Rudeness",
        meanings={"plain": vl.Meaning(text="Being impolite"), "curt": vl.Meaning(text="Being brief")},
    ),
    definition="replies that are rude to the user",
    adopts=["plain"],
    sets_aside={"curt": "A short reply can be polite."},
    phenomena={
        "insults": vl.Phenomenon(
            definition="The reply insults the user.", examples=["You oaf."], counterexamples=["That is wrong."]
        )
    },
    version="2",
    revises=vl.Revision(parent="1", reason="Brevity was counted as rude.", strategy="refining"),
)
checked = vl.Attestation(by="Checker A", basis="the answers were planted")
panel = vl.Ratings(name="panel", path=HERE / "replies.csv", raters=["rater_a", "rater_b", "rater_c"], qualified=checked)
drawn = vl.Ratings(
    name="drawn", path=HERE / "labels/sealed.csv", sample=vl.Sample.load(HERE / "labels"), qualified=checked
)
length = vl.Function(name="length", function=characters, scale=vl.Ratio())

study = vl.Study(
    title="How often was the chatbot rude?",
    operationalization=vl.Operationalization(concept=concept, indicators={"insults": vl.Indicator(reflects="insults")}),
    instrument=vl.Judge(name="judge", model=Keyword(id="keyword"), repeats=2),
    references=[drawn, panel, length],
    items=vl.Items(path=HERE / "replies.csv", text="text", cluster="chat", group="site"),
    probes=vl.Items(path=HERE / "probes.csv", text="text"),
    context=vl.Context(
        system="a help-desk chatbot",
        population="invented chats",
        purpose="choosing what to read",
        not_for=["blocking replies"],
        items_are="replies",
    ),
    checks=[
        v.face.Definition(),
        v.content.Coverage(),
        v.content.Structure(),
        v.content.Completeness(),
        v.content.FailurePattern(),
        v.content.Probes(),
        v.convergent.Agreement(reference=drawn, expect=vl.AtLeast(0.6, why="Below this, they count other replies.")),
        v.convergent.Equivalence(reference=panel, expect=vl.Between(-0.2, 0.2)),
        v.convergent.GhostRate(reference=panel),
        v.convergent.StandIn(reference=panel),
        v.convergent.Indeterminacy(reference=panel, required=False),
        v.discriminant.Association(reference=length, expect=vl.Between(-0.5, 0.5)),
        v.predictive.Outcome(outcome="complained", baseline=length),
        v.hypothesis.KnownGroups(column="site", higher="north", lower="south", known_from="It was planted."),
        v.consequential.ErrorGaps(reference=panel),
        v.consequential.Suppression(reference=panel),
        v.reliability.Raters(reference=panel),
        v.reliability.Repeats(),
        v.reliability.OptionOrder(sample=12),
    ],
    reviews=[
        vl.Review(
            by="Model A",
            kind="model",
            version="2",
            may_quote=True,
            harms=[
                vl.Harm(
                    text="Blunt dialects could be flagged more often.",
                    severity="medium",
                    response=vl.Response(by="Team A", outcome="resolved", text="Error gaps are now checked."),
                )
            ],
        )
    ],
    carried=[json.loads((HERE / "carried.json").read_text(encoding="utf-8"))],
    credits=["All the data is invented."],
    recorded=HERE / "recorded",
    lock=HERE / "plan.lock.json",
    seed=7,
)
