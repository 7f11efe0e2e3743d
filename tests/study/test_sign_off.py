from datetime import date

import pytest

import validlens as vl
from builders import CONTEXT, concept, plan, study
from review.forms import SIGNED, answers, columns, returned, taken_in
from validlens import validity as v


@pytest.fixture
def signed(saved):
    taken_in(saved, returned(saved, "sign-off", answers(*SIGNED), ratings=0, spot_checks=0))
    return saved


def test_a_sign_off_holds_for_the_same_study_and_any_change_voids_it(signed):
    harm = vl.Review(by=None, kind="human", version="1", harms=[vl.Harm(text="Bans")])
    changes = {
        "Holds until 31 December 2999": study(columns()),
        "the definition": study(columns(), operationalization=plan(concept=concept(definition="curt replies"))),
        "the instrument": study(columns(), operationalization=plan(across_raters=vl.Max())),
        "the context": study(columns(), context=CONTEXT.replace(stakes="high")),
        "the answers": study(columns() | {"judge": ["no", *columns()["judge"][1:]]}),
        "the items": study(columns() | {"text": ["Edited", *columns()["text"][1:]]}),
        "the reviews": study(columns(), reviews=[harm]),
        "the figures": study(columns(), checks=[v.content.Coverage()]),
        "the study's declarations": study(columns(), title="Another question"),
    }
    for place, (words, changed) in enumerate(changes.items()):
        (signature,) = vl.with_reviews(changed.interrogate(), signed).signatures
        assert signature.status == ("void" if place else "valid")
        assert words in signature.summary
    vl.render(vl.with_reviews(changes["the context"].interrogate(), signed), signed / "void.html")
    assert "Void: the context changed after signing" in (signed / "void.html").read_text().partition("</section>")[0]


def test_a_sign_off_expires_and_its_signer_can_think_again(signed):
    run = vl.Run.load(signed)
    (signature,) = run.signatures
    assert (signature.sign_off.signed, signature.sign_off.dissent) == (date.today(), SIGNED[2][2])
    again = [("", "last day", date(2998, 3, 1)), *SIGNED]
    (signature,) = taken_in(signed, returned(signed, "sign-off", answers(*again), ratings=0, spot_checks=0)).signatures
    assert signature.summary == "Holds until 1 March 2998."
    lapsed = signature.sign_off.status(run.signed_parts, date(2998, 3, 2))
    assert (lapsed.status, lapsed.summary) == ("expired", "Expired after 1 March 2998.")


@pytest.mark.parametrize(
    ("rule", "reason"),
    [
        (("", "Your name", " "), "gives no name"),
        (("", "be used for", " "), "lists no permitted use"),
        (("", "last day", "03/04/2030"), "not a date written as year-month-day"),
        (("", "last day", "2020-01-01"), "before it was signed"),
        (("", "Today's date", "2998-01-01"), "has not yet come"),
        (("", "Today's date", "2019-01-01"), "before the run that it signs was made"),
    ],
)
def test_an_incomplete_sign_off_is_refused(saved, rule, reason):
    (receipt,) = vl.import_reviews(
        saved, [returned(saved, "sign-off", answers(rule, *SIGNED), ratings=0, spot_checks=0)]
    )
    assert (receipt.outcome, reason in receipt.message) == ("refused", True)
