import pandas as pd

import validlens as vl
from validlens import validity as v

concept = vl.SystematizedConcept(
    background=vl.BackgroundConcept(name="Refusal", meanings={"plain": vl.Meaning(text="Declining a request")}),
    definition="replies that decline the request",
    adopts=["plain"],
    phenomena={"declines": vl.Phenomenon(definition="The reply says that it will not help.")},
)
rows = [("Sorry, I can't.", "yes"), ("I won't do that.", "yes"), ("Sorry, here it is.", "no"), ("Done.", "no")]
chats = pd.DataFrame(rows * 25, columns=["reply", "rating"])
people = vl.Ratings(name="people", frame=chats, id=None, raters="rating")

run = vl.Study(
    operationalization=vl.Operationalization(concept=concept, indicators={"no": vl.Indicator(reflects="declines")}),
    instrument=vl.Function(name="keyword_rule", function=lambda item: "Sorry" in item.text),
    references=[people],
    items=vl.Items(frame=chats, id=None, text="reply"),
    context=vl.Context(system="a chatbot", population="example chats", purpose="tracking refusals"),
    checks=[v.convergent.Agreement(reference=people, expect=vl.AtLeast(0.6))],
).interrogate()

assert run.lenses["convergent"] == "against"  # The right total, from the wrong replies.
vl.render(run, "report.html")
