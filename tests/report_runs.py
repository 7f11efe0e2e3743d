"""A run that fills every part of a report, and ways to read a report back as text."""

import subprocess
from datetime import date
from html.parser import HTMLParser

import pandas as pd

import builders
import validlens as vl
from validlens import validity as v
from validlens.study.sign_off import SignOff

HOSTILE = (
    '</script></style></svg><img src="x.png" onerror=alert(1)><b id=x>{{ 7*7 }}{% raw %} =1+1 1<2 &amp; '
    "[a](b.html) ![c](d.png) `e` *f* | <!--"
)
# Each piece of private text holds this word, and each person who must stay unnamed has this surname.
SECRET, SURNAME = "zanzibar", "Quillfeather"


class Drawn(vl.Check):
    """A user's check, with every kind of exhibit and a summary that quotes an item against the rules."""

    lens = "predictive"

    words: str

    def examine(self, evidence):
        words, text = self.words, evidence.items.texts[0]
        labels = {"title": f"Chart {words}", "description": f"Rising {words}", "x_label": words, "y_label": words}
        line = v.Series(name=words, x=(0, 1, 2), y=(0.1, 0.5, 0.6), low=(0, 0.4, 0.5), high=(0.2, 0.6, 0.7))
        yield vl.Finding(
            statistic="drawn",
            question=f"What does it look like? {words}",
            summary=f"The first reply was: {text}",
            verdict="inconclusive",
            required=False,
            charts=[
                v.Chart(
                    kind="lines", series=[line, v.Series(name="flat", x=(0, 2), y=(0.3, 0.3))], mark_y=0.4, **labels
                ),
                v.Chart(kind="points", series=[line], mark_x=1, **labels),
                v.Chart(kind="lines", series=[v.Series(name="level", x=(0, 1), y=(0.3, 0.1 + 0.2))], **labels),
                v.Chart(kind="bars", series=[v.Series(name="n", x=(words, "other"), y=(3, 12))], **labels),
            ],
            exhibits=[
                v.Exhibit(title=f"Wide {words}", columns=[words, *"abcdefghijk"], rows=[[words, *["1,000"] * 11]]),
                v.Exhibit(title="Raters", columns=["Rater", "Said"], rows=[[SURNAME, SECRET]], private=True),
            ],
            cases=[v.Case(item=evidence.items.ids[1], note=f"Listed {words}")],
        )


def full_run(words="plain words"):
    """Two chatbots, of which the judge misreads one; reviews, objections and a signature. `words` is in every field."""
    people = ["yes", "no"] * 60
    judge = people[:60] + ["no"] * 54 + ["yes", "no"] * 2 + [f"{SECRET}, I will not say", None]
    columns = {
        "id": [f"i{row}" for row in range(120)],
        "text": [f"The {SECRET} reply number {row}. {words}" for row in range(120)],
        "asked": [f"A {SECRET} prompt {'w' * 120}" for _ in range(120)],
        "chatbot": ["steady"] * 60 + [f"odd {words}"] * 60,
        "judge": judge,
        f"Ann {SURNAME}": people,
        f"Bo {SURNAME}": people,
    }
    frame = pd.DataFrame(columns)
    concept = builders.concept(
        background=vl.BackgroundConcept(
            name=f"Rudeness {words}",
            meanings={"plain": vl.Meaning(text=words, source=words), "curt": vl.Meaning(text=f"Being curt {words}")},
        ),
        definition=f"replies that are rude {words}",
        sets_aside={"curt": words},
        version="2",
        revises=vl.Revision(parent="1", reason=f"It was too wide {words}", strategy="refining"),
    )
    insults = vl.Phenomenon(definition=words, examples=[columns["text"][0]], counterexamples=[words])
    answered = vl.Response(by=f"Di {SURNAME}", outcome="declined", text=f"We keep {SECRET} in. {words}")
    too_broad = vl.Comment(
        clause="definition", stance="too_broad", text=f"Banter is {SECRET}. {words}", counterexample=f"Oi, {SECRET}!"
    )
    reviews = [
        vl.Review(
            by=f"Cy {SURNAME}",
            kind="human",
            role=f"{SECRET} moderator",
            may_quote=True,
            version="2",
            comments=[too_broad],
            harms=[vl.Harm(text=f"{SECRET} {words}", affects=f"{SECRET} users", severity="low", response=answered)],
            spot_checks=[vl.SpotCheck(item="i0", shown="yes", fits="yes", should_count="no", response=answered)],
        ),
        vl.Review(by="Ed", kind="human", version="2", harms=[vl.Harm(text="off the record")]),
        vl.Review(
            by="tiny-lm", kind="model", version="2", comments=[vl.Comment(clause="meaning:plain", stance="unclear")]
        ),
    ]
    run = builders.study(
        columns,
        title=f"How often were the chatbots rude? {words}",
        operationalization=builders.plan(concept=concept.replace(phenomena={"insults": insults})),
        instrument=vl.Ratings(
            name="judge", frame=frame, raters="judge", kind="model", blank="missing", off_scale="missing"
        ),
        humans=[f"Ann {SURNAME}", f"Bo {SURNAME}"],
        panel={"qualified": vl.Attestation(by=f"Ann {SURNAME}", basis=words)},
        items={"prompt": "asked", "system": "chatbot"},
        context=vl.Context(system=words, population=words, purpose=words, not_for=[words], items_are="replies"),
        checks=[
            v.convergent.Agreement(reference="panel", by="chatbot", expect=vl.AtLeast(0.625, by="Flo", why=words)),
            v.reliability.Raters(reference="panel"),
            Drawn(words=words),
        ],
        reviews=reviews,
        credits=[words],
    ).interrogate()
    return signed(run, statement=words, dissent=f"Bo {SURNAME} disagrees")


def signed(run, **fields):
    terms = {
        "by": "Gil Auditor",
        "signed": date(2020, 1, 2),
        "expires": date(2999, 1, 1),
        "conclusion": "fit",
        "permitted_uses": ["triage"],
    }
    return run.replace(sign_offs=[SignOff(**terms | fields, fingerprints=run.signed_parts)])


class Page(HTMLParser):
    """A page's elements, and the text that a reader could see."""

    def __init__(self, html):
        super().__init__()
        self.elements, self._parts = [], []
        self.feed(html)
        self.text = " ".join("".join(self._parts).split())

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))
        self._parts.append(" " * (tag in ("p", "li", "td", "th", "h2", "h3", "h4")))

    def handle_data(self, data):
        if not self.elements or self.elements[-1][0] not in ("style", "script"):
            self._parts.append(data)


def pdf_pages(file):
    """Each page's text, as Poppler reads it."""
    text = subprocess.run(["pdftotext", "-layout", file, "-"], capture_output=True, text=True, check=True).stdout
    return [" ".join(page.split()) for page in text.split("\f")[:-1]]
