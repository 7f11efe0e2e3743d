import validlens as vl
from builders import CONTEXT, study
from review.forms import columns
from validlens import validity as v


def test_diff_tells_what_changed_in_plain_words(candidates, records):
    changes = vl.diff(*candidates.values())
    moved = (records.ann != records.reported).sum()
    assert changes.definition[0].startswith("Version 2 revises version 1 by combining")
    assert "Clause 4 (what to look for: “stalls”) is new: “The reply stalls the user.”" in changes.definition
    assert "The question “stalls” was added." in changes.instrument
    assert (
        changes.answers[0]
        == f"Of the 600 replies in both runs, {moved} got another answer: {moved} from “no” to “yes”."
    )
    assert "The convergent lens went from “Problem found” to “Evidence supports this”." in changes.verdicts
    assert (changes.context, changes.items) == ((), ())


def test_diff_warns_only_where_numbers_cannot_be_compared():
    table, checks = columns() | {"ann": columns()["judge"]}, v.convergent.Agreement(reference="panel")
    first = study(table, humans="ann", checks=[checks]).interrogate()
    assert all(not part for name, part in vl.diff(first, first) if name != "relabelling")
    fewer = vl.diff(first, study(columns(60) | {"judge": [None, *columns(60)["judge"][1:]]}).interrogate())
    assert (fewer.warnings, fewer.items) == ((), ("There were 90 and are 60: 0 added, 30 removed.",))
    assert fewer.relabelling.moves == [("yes", "no answer", 1)]
    eased = [checks.replace(expect=vl.AtLeast(0.2))]
    moved = vl.diff(
        first, study(table, humans="ann", checks=eased, context=CONTEXT.replace(system="a tutor")).interrogate()
    )
    assert moved.context == ("The AI system was “a help-desk chatbot” and is “a tutor”.",)
    assert "not checked here" in moved.warnings[0]
    assert moved.verdicts == ("Did the judge agree with the panel? The bar was at least 0.6 and is at least 0.2.",)


def test_evidence_carried_into_a_new_context_is_shown_and_decides_nothing(candidates, tmp_path):
    elsewhere = CONTEXT.replace(population="chats in Welsh")
    study(columns(), context=elsewhere, carried=[candidates["composed"].carry()]).interrogate().save(tmp_path)
    run = vl.Run.load(tmp_path)
    assert (run.carried[0].lenses, run.lenses["convergent"]) == ({"convergent": "supports"}, "not_examined")
    assert "Not checked here" in vl.render(run, tmp_path / "report.html").read_text().partition("</section>")[0]
