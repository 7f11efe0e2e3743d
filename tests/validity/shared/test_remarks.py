"""Everything that a reviewer writes is heard, and the gravest objection first."""

import pytest

import validlens as vl
from builders import study
from review.forms import columns
from review.sent_back import printed
from validlens.validity.reviews import Rating

WORDS = ["Neatly put.", "Looks good", "A close call.", "Fine by me.", "Sarcasm, I think."]


@pytest.mark.parametrize("may_quote", [True, False])
def test_remarks_are_no_objections_and_reach_the_list_and_the_report(tmp_path, command, may_quote):
    review = vl.Review(
        by="Ann",
        kind="human",
        version="1",
        may_quote=may_quote,
        comments=[
            vl.Comment(clause="definition", stance="agree", text=WORDS[0]),
            vl.Comment(clause="phenomenon:insults", stance=None, text=WORDS[1]),
        ],
        spot_checks=[vl.SpotCheck(item="003", shown="yes", fits="unsure", should_count="yes", text=WORDS[2])],
        use=vl.UseJudgement(acceptable=None, text=WORDS[3]),
        ratings=[Rating(item="004", indicator="insults", answer="no", also_reasonable=["yes"], note=WORDS[4])],
    )
    run = study(columns(), reviews=[review]).interrogate()
    run.save(tmp_path / "run")
    listed, report = command("review", "list", tmp_path / "run").out, printed(run, tmp_path)
    assert run.objections == ()
    assert [(words in listed, words in report) for words in WORDS] == [(True, may_quote)] * 5
    for kind in ("Was not sure about 1 of the", "more than one answer reasonable for 1 text"):
        assert (kind in listed, kind in report) == (True, True)
    redacted = vl.render(run, tmp_path / "redacted.html", redact=True).read_text()
    assert not any(words in redacted for words in [*WORDS, "Ann."])


def test_a_persons_serious_harm_comes_before_a_models_older_objections(tmp_path, command):
    model = vl.Review(by="M", kind="model", version="1", harms=[vl.Harm(text=f"Harm {n}") for n in range(5)])
    person = vl.Review(by="Ann", kind="human", version="1", harms=[vl.Harm(text="Bans", severity="high")])
    run = study(columns(), reviews=[model, person]).interrogate()
    run.save(tmp_path / "run")
    report = vl.render(run, tmp_path / "report.md").read_text()
    assert report.index("No. 6") < report.index("No. 1")
    assert command("review", "list", tmp_path / "run").out.startswith("6. [open]")
