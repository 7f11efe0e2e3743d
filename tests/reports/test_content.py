"""What a report says, for each kind of run."""

import re
from datetime import date

import numpy as np
import pandas as pd
import pytest

import validlens as vl
from builders import CONTEXT, study
from report_runs import Page, signed
from validlens import validity as v
from validlens.reports import notebook_summary

PEOPLE = ["yes", "no"] * 100


def test_the_first_screen_warns_before_it_gives_a_figure_and_names_the_failing_group(run, read):
    first = read(run, first_screen=True)
    assert first.index("Do not rely on") < first.index("in 100")
    # The people said yes to 60 of 120; the judge to 32 of the 118 that it answered, and to 2 of their 29 for “odd”.
    assert "The panel found rudeness plain words in about 50 in 100 replies" in first
    assert "the judge alone gave 27 in 100." in first
    assert re.search("Worst problem: The judge missed 27 of the (59 replies|29 replies in the group “odd)", first)
    assert "It was meant for plain words. Not for plain words." in first
    assert "Signed against the evidence by Gil Auditor" in first
    assert "good enough" not in first.lower()


def test_open_objections_are_on_the_first_screen_and_answered_ones_are_not(run, read):
    first, whole = read(run, first_screen=True), read(run)
    assert "Banter is zanzibar. plain words" in whole
    assert "3 open objections." in first
    assert "is unclear. Model-made review" in whole
    assert "takes in a text that should not count" not in first
    assert "The team declined it." in whole
    assert "did not agree to be quoted" in whole
    assert "off the record" not in whole
    assert "Version 2 replaced version 1" in whole


def reviewed(**said):
    review = vl.Review(by="Cy", kind="human", version="1", may_quote=True, **said)
    return study({"judge": ["yes", "no"], "text": ["a", "b"]}, reviews=[review]).interrogate()


def test_a_reviewers_example_stays_off_the_first_screen_and_their_words_stay_whole(read):
    words = "It takes in jokes. For example: “knock knock” and the like"
    comments = [
        vl.Comment(clause="definition", stance="too_broad", counterexample="a slur"),
        vl.Comment(clause="meaning:plain", stance="too_broad", text=words),
    ]
    run = reviewed(comments=comments)
    assert "a slur" not in read(run, first_screen=True)
    assert "a slur" in read(run)
    assert words in read(run).partition("The objection")[2]


def test_reading_the_definition_is_not_checking_the_answers(read):
    warning = "No person checked these answers."
    assert warning in read(reviewed(comments=[vl.Comment(clause="definition", stance="agree")]))
    assert warning not in read(reviewed(spot_checks=[vl.SpotCheck(item="i0", shown="yes", fits="yes")]))


def test_a_group_that_fared_best_is_not_called_the_weakest(read):
    # Of 40 clean replies each, none in “a” is flagged and half in “b” and “c”.
    columns = {"judge": ["no"] * 40 + PEOPLE[:80], "person": ["no"] * 120, "topic": np.repeat(list("abc"), 40)}
    checks = [v.consequential.ErrorGaps(reference="panel")]
    text = read(study(columns, humans=["person"], checks=checks, items={"group": "topic"}).interrogate())
    assert re.search("whether too high or too low: [^.]* 0 of 40 in the group “a”", text)


def test_a_figure_is_no_finer_than_its_range(read):
    # The table is 50, 50, 50, 51, so kappa is 50 / (100 * 101) = 0.00495.
    columns = {"judge": [1] * 100 + [0] * 101, "person": [1, 0] * 100 + [0]}
    text = read(study(columns, humans=["person"], checks=[v.convergent.Agreement(reference="panel")]).interrogate())
    assert re.search(r" 0\.00 −0\.\d\d to 0\.\d\d; based on 201", text)


def test_a_check_of_another_method_is_folded_and_named_in_the_appendix(read):
    columns = {"id": range(200), "judge": PEOPLE, "person": PEOPLE, "other": PEOPLE[::-1]}
    other = vl.Ratings(name="rival", frame=pd.DataFrame(columns), raters="other", kind="model")
    checks = [v.convergent.Agreement(reference="panel", instrument="rival")]
    text = read(study(columns, humans=["person"], compared=[other], checks=checks).interrogate())
    assert "3 checks of other methods" in text
    assert "kappa convergent.Agreement, rival, compared with panel, exploratory" in text


def test_a_bar_is_given_exactly_with_who_set_it_and_a_default_is_called_one(run, read):
    text = read(run)
    assert "The bar: at least 0.625. It was set by Flo." in text
    assert "The bar: at least 70 in 100. This is the toolkit's default" in text


def test_missing_answers_have_reasons_and_bounds(run, read):
    text = read(run)
    assert re.search("no usable answer for 2: .*for 1, its answer could not be read", text)
    assert "could be anywhere from 27 to 28 in 100" in text  # 32 and 34 of 120


def test_problems_come_first_and_the_lay_parts_have_no_jargon(run, read):
    text = read(run)
    checks = text[text.index("A check passes") :]
    assert checks.index("Do other methods agree?") < checks.index("Does it repeat its answers?")
    lay = text[: text.index("This run's fingerprint")]
    assert not re.search(r"(?i)kappa|alpha|\bAUC\b|p-value|confidence interval", lay)
    assert not re.search(r"(?i)ground truth|accura|compliant|\bnan\b", text)
    assert "They are not typical" in text
    assert "For information" in text


def test_a_run_without_checks_is_called_untested_and_shows_every_lens(read):
    columns = {"judge": ["yes", "no", "no", "no"]}
    barely = read(study(columns, checks=[v.content.Completeness()]).interrogate(), first_screen=True)
    assert "untested" in barely
    assert "Nothing shows whether the answers from the judge are right." in barely
    first = read(study(columns).interrogate(), first_screen=True)
    assert "about 25 in 100 replies (plausibly 5 to 70)" in first  # Wilson: 0.046 to 0.699
    assert "Not yet ready to rely on. This measurement is untested" in first
    assert "No person checked these answers." in first
    assert "Draft, unsigned" in first
    assert len(re.findall(r"\? (To be shown: [^.]*\. )?Not checked", first)) == 8


@pytest.mark.parametrize(
    ("scale", "answers", "expected"),
    [
        (vl.Nominal(options=["a", "b", "c"]), list("abbb"), "about 75 in 100 as “b”"),
        (vl.Ordinal(options=[1, 2, 3]), [1, 2, 3, 3], "put the average at about 2.25"),
        (vl.Interval(), [-1.5, -2.5, 0, 0], "put the average at about −1.00"),
        (vl.Ratio(), [1000, 3000, 2000, 2000], "put the average at about 2,000"),
        (vl.Interval(), [0, 0, 0, 0], "There is no range"),
        (vl.Binary(), [None] * 4, "There is no figure from the judge"),
    ],
)
def test_every_scale_has_an_answer(read, scale, answers, expected):
    columns = {"judge": answers, "kind": list("xxyy")}
    assert expected in read(study(columns, scale=scale, items={"group": "kind"}).interrogate())


def test_a_corrected_figure_stands_beside_the_raw_one(read):
    columns = {"judge": ["yes"] * 150 + ["no"] * 50, "person": PEOPLE[:80] + [None] * 80 + PEOPLE[:40]}
    run = study(columns, humans=["person"], panel={"sample": vl.Sample()}).interrogate()
    assert re.search("Corrected by the panel, .*; the judge alone gave 75 in 100", read(run, first_screen=True))
    assert "on 120 of the 200 replies" in read(run)


def test_model_labels_are_called_so_wherever_they_are_used(read):
    checks = [v.convergent.Agreement(reference="panel")]
    fields = {"panel": {"kind": "model"}, "checks": checks, "context": CONTEXT.replace(stakes="low")}
    run = study({"judge": PEOPLE, "lm": PEOPLE}, humans=["lm"], **fields).interrogate()
    first, whole = read(run, first_screen=True), read(run)
    assert "It rests on labels from an AI model, not from people. The panel (model-labelled) found" in first
    assert "Do other methods agree? Model-labelled" in first
    assert "Did the judge agree with the panel? Evidence supports this Model-labelled" in whole
    assert "People make mistakes too" not in whole


def test_an_exploratory_problem_is_marked_and_still_casts_doubt(read):
    checks = [v.convergent.Agreement(reference="panel", required=False)]
    run = study({"judge": PEOPLE[::-1], "person": PEOPLE}, humans=["person"], checks=checks).interrogate()
    first = read(run, first_screen=True)
    assert "Worst problem: The judge missed 100 of the 100 replies" in first
    assert "Exploratory" in first


def test_a_hundred_groups_make_one_sentence_worst_first(tmp_path):
    people = np.tile([1, 0], 2000)
    judge = people.copy()
    for group, wrong in {7: 24, 42: 36, 3: 30}.items():
        judge[40 * group : 40 * group + wrong] ^= 1
    columns = {"judge": judge, "person": people, "topic": np.repeat([f"t{n}" for n in range(100)], 40)}
    checks = [v.convergent.Agreement(reference="panel", by="topic", sensitivity=None, precision=None)]
    run = study(columns, humans=["person"], checks=checks).interrogate()
    text = Page(vl.render(run, tmp_path / "r.html").read_text(encoding="utf-8")).text
    assert "in the group “t42”" in text.partition("Contents")[0]
    assert "By topic: a problem was found for “t42”, “t3” and “t7”;" in text
    assert "the 40 worst of 100 groups" in text


def test_the_page_does_not_grow_with_the_items(tmp_path):
    n = 10_000  # Twenty times what a page holds. The benchmark `report_rows` has 100,000.
    columns = {
        "judge": np.arange(n) % 2,
        "person": np.arange(n) % 3 % 2,
        "text": ["word " * 20_000, "word"] * 9 + ["word"] * (n - 18),
    }
    columns["topic"] = np.arange(n) % 60
    checks = [v.convergent.Agreement(reference="panel", sensitivity=None, precision=None)]
    run = study(columns, humans=["person"], checks=checks, items={"group": "topic"}).interrogate()
    page = vl.render(run, tmp_path / "r.html")
    assert page.stat().st_size < 1_000_000
    assert "Of 60, these are the 30 highest and the 10 lowest." in page.read_text(encoding="utf-8")


def test_systems_have_differences_and_ranks(read):
    columns = {"judge": ["yes"] * 90 + ["no"] * 100 + ["yes"] * 10, "bot": ["a"] * 100 + ["b"] * 100}
    text = read(study(columns, items={"system": "bot"}).interrogate())
    # Wilson's interval for 10 of 100 is 0.055 to 0.174.
    assert "a 90 in 100 83 to 94 b 10 in 100 6 to 17" in text.partition("Contents")[0]
    assert re.search("a minus b .*80 points in 100", text)
    assert "Name Place Plausible places a 1 1 b 2 2" in text


def test_compared_instruments_are_all_in_the_answer(read):
    columns = {"judge": PEOPLE, "other": ["yes"] * 20 + ["no"] * 180}
    other = vl.Ratings(name="rival", frame=pd.DataFrame(columns), id=None, raters="other", kind="model")
    run = study(columns | {"id": range(1, 201)}, compared=[other]).interrogate()
    assert "The rival 10 in 100" in read(run, first_screen=True)
    assert "the judge minus the rival" in read(run)


def test_a_signature_shows_whether_it_holds(read):
    run = study({"judge": PEOPLE}).interrogate()
    holds = read(signed(run), first_screen=True)
    assert "Signed ahead of the evidence by Gil Auditor, on 2 January 2020, who permits it" in holds
    assert "on their own judgement, for: triage." in holds
    assert "Draft" not in holds
    void = read(signed(run).replace(context=run.context.replace(purpose="blocking")), first_screen=True)
    assert "Draft, signature void" in void
    assert "triage" not in void
    assert "Draft, signature expired" in read(signed(run, expires=date(2021, 1, 1)), first_screen=True)
    refused = read(signed(run, conclusion="not_fit", permitted_uses=[]), first_screen=True)
    assert "Do not rely on this measurement. A signer found it not good enough to use." in refused


def test_evidence_from_elsewhere_is_not_checked_here(run, read):
    text = read(study({"judge": PEOPLE}, carried=[run.carry()]).interrogate())
    assert "Do other methods agree? Not checked here" in text
    assert "Its verdict was “Problem found”." in text


def test_a_bar_moved_after_locking_is_reported(read, tmp_path):
    def declared(bar):
        checks = [v.convergent.Agreement(reference="panel", expect=vl.AtLeast(bar))]
        return study({"judge": PEOPLE, "person": PEOPLE}, humans=["person"], checks=checks, lock=tmp_path / "lock.json")

    declared(0.9).freeze()
    run = declared(0.4).interrogate()
    assert "1 change made after the plan and its bars were locked." in read(run, first_screen=True)
    assert run.lock.changes[0].summary in read(run)


def test_a_notebook_shows_the_first_screen_and_styles_nothing_else(run):
    html = run._repr_html_()
    assert html == notebook_summary(run)
    assert "Worst problem:" in Page(html).text
    assert "<a " not in html
    rules = re.search("<style>(.*)</style>", html, re.DOTALL)[1].strip().splitlines()
    assert all(rule.startswith(".validlens-summary") for rule in rules)


def test_claims_follow_the_answer_with_each_figure_on_its_own_side_of_the_limit(read):
    # 99 and 101 of 5,000 are 1.98% and 2.02%, and 5 is 0.1%.
    harms = np.concatenate([np.arange(5000) < count for count in (99, 101, 5)]).astype(int)
    columns = {"judge": harms, "ann": harms, "bot": np.repeat(list("abc"), 5000)}
    claims = [vl.Claim(under=0.02, by="bot")]
    first = read(study(columns, humans=["ann"], claims=claims).interrogate(), first_screen=True)
    assert "The rate is under 2 in 100 for “c”. For “a” and “b” it is too close to tell." in first
    assert re.search("a Too close to tell +1.98 in 100 .* b Too close to tell +2.02 in 100", first)
    # The upper limit for “c” is about 0.2%, which misses of about 90% would raise to 2%.
    assert re.search("The verdict for “c” is lost if the raters missed more than (89|90) in 100 true cases", first)
    parts = ["Not yet settled.", "Claim: the rate is under 2 in 100", "We counted", "Not for", "Next:", "Required for"]
    assert sorted(parts, key=first.index) == parts


def test_a_verdict_that_no_share_of_misses_would_undo_has_no_sentence_on_losing_it(read):
    # The raters found no case in any of the items, and none stays none whatever share of cases they miss.
    columns = {"judge": [1] * 10 + [0] * 90, "ann": [0] * 100}
    claims, context = [vl.Claim(under=0.01), vl.Claim(under=0.02)], CONTEXT.replace(target="these items")
    run = study(columns, humans=["ann"], claims=claims, context=context).interrogate()
    assert [(each.verdict, each.tipping_point) for each in run.claims] == [("supports", 1)] * 2
    assert "lost if the raters" not in read(run).lower()


def test_a_claim_about_a_score_is_drawn_along_its_scale(tmp_path):
    scores = {"judge": [2, 3, 3, 4] * 10}
    declared = study(scores, scale=vl.Ordinal(options=[1, 2, 3, 4, 5]), claims=[vl.Claim(under=3.5)])
    page = vl.render(declared.interrogate(), tmp_path / "report.html").read_text(encoding="utf-8")
    assert re.findall(r'<text x="[\d.]+%" y="12">(.*?)</text>', page)[:5] == ["1", "2", "3", "4", "5"]
