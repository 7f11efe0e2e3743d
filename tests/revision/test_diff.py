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


def test_a_bar_is_said_to_be_dropped_only_if_it_was():
    def told(first, second, **earlier):
        table = columns() | {"ann": columns()["judge"]}
        before = study(table | earlier, humans="ann", checks=[first]).interrogate()
        return " ".join(vl.diff(before, study(table, humans="ann", checks=[second]).interrogate()).verdicts)

    check = v.convergent.Agreement(reference="panel")
    assert "“Not checked”. It is no longer held to its bar of at least 0.7." in told(
        check, check.replace(sensitivity=None)
    )
    assert "panel? It no longer counts towards the verdict." in told(check, check.replace(required=False))
    assert "The bar was" not in told(check, check.replace(required=False))
    stricter = check.replace(expect=vl.AtLeast(0.8))
    assert "and is at least 0.8. It now counts" in told(check.replace(required=False), stricter)

    complete = v.content.Completeness()
    assert "bar" not in told(complete, complete, judge=[None] * 30 + list(columns()["judge"][30:]))

    barred, bare = Flags(most=0.9), Flags()
    assert "Its bar of at most 0.9 was dropped, so the figure is for information only." in told(barred, bare)
    assert "and is “For information”." in told(barred, bare)
    assert "The figure was for information only, and now has a bar of at most 0.9." in told(bare, barred)


class Flags(vl.Check):
    lens = "hypothesis"
    most: float | None = None

    def examine(self, evidence):
        share = vl.stats.proportion(evidence.scores().values)
        words = {"statistic": "flags", "question": "Were flags rare?", "summary": "Some were flagged."}
        if self.most is None:
            yield vl.Finding.described(share, **words)
        else:
            yield vl.Finding.measured(share, vl.AtMost(self.most), **words)


def test_evidence_carried_into_a_new_context_is_shown_and_decides_nothing(candidates, tmp_path):
    elsewhere = CONTEXT.replace(population="chats in Welsh")
    study(columns(), context=elsewhere, carried=[candidates["composed"].carry()]).interrogate().save(tmp_path)
    run = vl.Run.load(tmp_path)
    assert (run.carried[0].lenses, run.lenses["convergent"]) == ({"convergent": "supports"}, "not_examined")
    assert "Not checked here" in vl.render(run, tmp_path / "report.html").read_text().partition("</section>")[0]
