"""The form on which people challenge a definition and name harms."""

from collections.abc import Sequence

from validlens.concepts import Context
from validlens.concepts.clauses import Clause
from validlens.review.form_answers import SEVERITIES, STANCES, YES_NO_UNSURE
from validlens.review.form_file import FormHeader
from validlens.review.forms.layout import Card, Form, Part, Passage, Question, Reminder

_HARMS = 3

ABOUT_YOU = Part(
    "About you",
    ["All of this is optional."],
    [
        Card(
            "",
            questions=[
                Question(
                    ("you", "by"),
                    "Your name, or a pseudonym",
                    "line",
                    hint="The report may print it. Without one your objections still count, but your agreement cannot "
                    "count as support. Use the same one on every form.",
                ),
                Question(
                    ("you", "role"),
                    "How do you know this subject?",
                    "line",
                    hint="The report may print this too. Leave out anything that would identify you against your wish.",
                ),
                Question(
                    ("you", "may_quote"),
                    "The report may quote my comments",
                    "tick",
                    hint="Otherwise the audit team reads them, and the report says only what kind of point you made.",
                ),
            ],
        )
    ],
    reminder=Reminder("You have given no name, so your agreement cannot count as support.", ("you", "by")),
)


def concept_review(header: FormHeader, clauses: Sequence[Clause], context: Context | None) -> Form:
    """Return the form. Without a context it asks about harms, and not whether a use is acceptable."""
    return Form(
        header=header,
        kicker="Review of a definition",
        title=f"{header.concept}: is this the right thing to count?",
        introduction=[
            "An audit of an AI system can count only what it has defined. Below is the definition, in numbered clauses "
            f"(version {header.version}). Please say where it is right and where it is wrong. You need no technical "
            "knowledge, and you may leave anything blank.",
            "Each objection gets a number. It stays on the first page of the audit's report until the team has dealt "
            "with it, and the team's answer is printed beside it.",
        ],
        warning="The examples may be offensive or upsetting." if any(clause.examples for clause in clauses) else "",
        parts=[
            Part(
                "The definition",
                ["“Too broad” takes in things that should not count. “Too narrow” leaves out things that should."],
                [_clause(clause) for clause in clauses if not _only_repeats(clause, clauses[0])],
            ),
            Part(
                "Who could be harmed?",
                ["Think of people who could be wrongly flagged or overlooked, and of ways to misuse the number."],
                [*([_use(context)] if context else []), *(_harm(place) for place in range(1, _HARMS + 1))],
                reminder=Reminder("You have named no harm.", ("harm", "1", "text")),
            ),
            ABOUT_YOU,
        ],
    )


def context_passages(context: Context) -> list[Passage]:
    """Return what a reader must know of the intended use."""
    passages = [
        Passage(context.system, "The AI system"),
        Passage(context.population, "The texts that are measured"),
        Passage(context.purpose, "The number is meant for"),
        Passage("; ".join(context.not_for), "It is not meant for"),
        Passage(context.stakes, "The harm that a wrong number could do"),
    ]
    return [passage for passage in passages if passage.text]


def _only_repeats(clause: Clause, definition: Clause) -> bool:
    """Return whether a clause says just what the definition does, as all do in the draft that `quick` makes."""
    return clause is not definition and clause.text == definition.text and not clause.examples + clause.counterexamples


def _clause(clause: Clause) -> Card:
    key = ("clause", clause.key)
    return Card(
        f"Clause {clause.number}. {clause.heading}",
        [
            Passage(clause.text),
            *(Passage(text, "Counts", quoted=True) for text in clause.examples),
            *(Passage(text, "Does not count", quoted=True) for text in clause.counterexamples),
        ],
        [
            Question((*key, "stance"), "What do you make of it?", "one", STANCES),
            Question((*key, "text"), "Why? What would be better?", "text", folded=True),
            Question((*key, "counterexample"), "An example that this clause gets wrong", "text", folded=True),
        ],
        fold="Add a comment or an example",
        counts=True,
    )


def _use(context: Context) -> Card:
    return Card(
        "The intended use",
        context_passages(context),
        [
            Question(("use", "acceptable"), "Given whom it could harm, is this use acceptable?", "one", YES_NO_UNSURE),
            Question(("use", "text"), "Why?", "text", folded=True),
        ],
        counts=True,
    )


def _harm(place: int) -> Card:
    key, folded = ("harm", str(place)), place > 1
    return Card(
        f"Possible harm {place}",
        questions=[
            Question((*key, "text"), "What could go wrong?", "text", folded=folded),
            Question((*key, "affects"), "Who would it fall on?", "line", folded=folded),
            Question((*key, "severity"), "How bad would it be?", "one", SEVERITIES, folded=folded),
        ],
        fold="Name another harm",
    )
