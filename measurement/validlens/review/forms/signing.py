"""The form on which a named person signs a run."""

from datetime import timedelta

from validlens.reports.edition import Edition
from validlens.reports.sections.outline import first_screen
from validlens.review.form_file import FormHeader
from validlens.review.forms.concept_review import context_passages
from validlens.review.forms.layout import Card, Form, Part, Passage, Question
from validlens.study.run import Run
from validlens.study.sign_off import CONCLUSIONS


def signing(header: FormHeader, run: Run) -> Form:
    """Return the form, with the report's first screen and all the open objections that the signer takes on."""
    still_open = [Passage(each.summary, f"Objection {each.number}") for each in run.objections if each.is_open]
    earliest = run.created.date() - timedelta(days=1)  # The signer's day may begin after ours.
    questions = [
        Question(
            ("sign", "conclusion"),
            "Is this measurement good enough?",
            "one",
            dict(CONCLUSIONS.items()),
            required=True,
        ),
        Question(
            ("sign", "permitted_uses"),
            "What may it be used for?",
            "text",
            hint="One use on each line. Needed unless it is not good enough to use.",
            required_if=["fit", "fit_with_limits"],
        ),
        Question(("sign", "statement"), "Your reasons, and any limits", "text", required_if=["fit_with_limits"]),
        Question(("sign", "dissent"), "Does anyone disagree with you? Say who, and why.", "text"),
        Question(("sign", "by"), "Your name", "line", required=True),
        Question(("sign", "role"), "Your position", "line"),
        Question(("sign", "signed"), "Today's date", "date", required=True, today=True, earliest=earliest),
        Question(("sign", "expires"), "The last day on which this holds", "date", required=True),
    ]
    return Form(
        header=header,
        kicker="Sign-off",
        title=run.title,
        introduction=[
            f"Read the full report first, and check that it shows the fingerprint {run.fingerprint[:12]}. You sign "
            "that exact run. If its definition, instrument, items, answers, reviews or figures change afterwards, the "
            "report shows your sign-off as void.",
            "The report prints all that you enter here, under your name.",
        ],
        parts=[
            Part(
                "What you are signing",
                ["This is the first screen of the report."],
                [
                    Card("The intended use", context_passages(run.context)),
                    Card("Open objections", still_open or [Passage("There are none.")]),
                ],
                report=first_screen(Edition(run)),
            ),
            Part("Your conclusion", [], [Card("", questions=questions)]),
        ],
    )
