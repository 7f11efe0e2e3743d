import json
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest, fisher_exact

import validlens as vl
from mock_server import completion
from validlens.stats import monitoring
from validlens.study.saved.servers import check_servers

CHECKED = vl.Attestation(by="A test", basis="simulated")
CONCEPT = vl.SystematizedConcept(
    background=vl.BackgroundConcept(name="Rudeness", meanings={"plain": vl.Meaning(text="Being rude")}),
    definition="rude replies",
    adopts=["plain"],
    phenomena={"rude": vl.Phenomenon(definition="The reply is rude.")},
)
KNOWN = {"fool"}

pytestmark = pytest.mark.filterwarnings("ignore:These are the very rows", "ignore:The claim")


def flags(item):
    return any(word in item.text for word in KNOWN)


def replies(size=400, rude=80, sly=0, start=0):
    """Rude replies say "fool". Sly ones are rude in a way that leaves no trace in their words."""
    place = np.random.default_rng(size + rude).permutation(size)
    is_rude, is_sly = place < rude, (place >= rude) & (place < rude + sly)
    texts = [f"Reply {start + 1000 + at}, you {'fool' if each else 'dear'}." for at, each in enumerate(is_rude)]
    return pd.DataFrame(
        {"id": range(size), "text": texts, "judge": np.where(is_rude, "yes", "no"), "bot": ["a", "b"] * (size // 2)}
    ).assign(truth=np.where(is_rude | is_sly, "yes", "no"))


def study_of(frame, instrument=None, **context):
    return vl.Study(
        operationalization=vl.Operationalization(concept=CONCEPT, indicators={"answer": vl.Indicator(reflects="rude")}),
        instrument=instrument or vl.Function(name="judge", function=flags),
        references=[vl.Ratings(name="people", frame=frame, raters="truth", qualified=CHECKED)],
        items=vl.Items(frame=frame, text="text"),
        context=vl.Context(
            system="a bot", population="March", purpose="tracking", use="track", stakes="low", **context
        ),
        checks=[vl.validity.convergent.Agreement(reference="people", expect=vl.AtLeast(0.65))],
    )


def new(frame):
    return frame.drop(columns="truth")


def labelled(run, frame, folder):
    run.save(folder)
    sheet = vl.label(folder, folder.with_name("round")).pages["rater"].with_suffix(".csv")
    rows = pd.read_csv(sheet)
    rows.assign(answer=frame["truth"].to_numpy()[rows["id"]]).to_csv(sheet, index=False)
    vl.import_reviews(folder, [sheet], qualified=CHECKED)
    return vl.with_reviews(run, folder)


def verdicts(run):
    return [each.verdict for each in run.drift]


def page(run, folder, **options):
    vl.render(run, folder / "report.md", **options)
    return (folder / "report.md").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def march():
    run = study_of(replies()).interrogate()
    assert run.conclusion == "fit"
    return run


def test_error_rates_add_up_to_five_percent_however_many_periods():
    periods = np.arange(1, 1_000_000)
    total = sum(monitoring.spent(alarm, periods).sum() for alarm in monitoring.ERRORS)
    assert 0.0499 < total <= 0.05


def test_the_exact_tests_agree_with_scipy():
    assert monitoring.sign_test(14, 3) == pytest.approx(binomtest(14, 17, alternative="greater").pvalue)
    fisher = fisher_exact([[30, 170], [20, 380]], alternative="greater").pvalue
    for error, expected in {2.001 * fisher: [True, False], 1.999 * fisher: [False, False]}.items():
        assert monitoring.shares_differ(np.array([20, 20]), 400, np.array([30, 10]), 200, error).tolist() == expected


def test_evidence_carries_to_like_items_and_the_series_goes_on(march, tmp_path):
    april = vl.apply(march, new(replies(start=1000)), name="April")
    april.save(tmp_path / "april")
    may = vl.apply(tmp_path / "april", new(replies(start=2000)), name="May")
    assert (april.conclusion, verdicts(april), may.conclusion) == ("fit", ["supports", "supports"], "fit")
    assert [each.name for each in may.series.earlier] == ["period 1", "April"]
    (first,), (second,) = april.changes, may.changes
    assert (first.before, first.now, first.value) == (0.2, 0.2, 0)
    assert second.low < first.low < 0  # A later period has less of the error rate.
    assert "That takes fresh labels from checked raters" in page(may, tmp_path)
    assert vl.verify(tmp_path / "april").intact


def test_a_rise_is_open_until_labels_confirm_it(march, tmp_path):
    frame = replies(rude=200)
    april = vl.apply(march, new(frame))
    assert ([each.verdict for each in april.changes], april.conclusion, april.labelling.next) == (["rose"], "open", 100)
    april = labelled(april, frame, tmp_path / "april")
    corrected = april.changes[-1]
    assert (corrected.kind, corrected.verdict, corrected.value) == ("corrected", "rose", pytest.approx(0.3))
    assert [each.bar.low for each in april.findings if each.statistic == "kappa"] == [0.65]
    assert "It rose, and labels confirm it." in page(april, tmp_path)


def test_a_judge_that_goes_blind_is_named_as_not_ruled_out_and_then_caught_by_labels(march, tmp_path):
    frame = replies(sly=140)
    april = vl.apply(march, new(frame))
    assert not any(each.has_moved for each in april.changes)
    assert "New mistakes: not ruled out." in page(april, tmp_path)
    april = labelled(april, frame, tmp_path / "april")
    assert ([each.verdict for each in april.changes][-1], april.conclusion) == ("rose", "unfit")
    assert "may be blind to a new kind" in page(april, tmp_path)
    may = vl.apply(april, new(replies()))
    assert (may.conclusion, "Do not rely on this figure." in page(may, tmp_path)) == ("unfit", True)


def test_a_hosted_judge_that_changes_behind_its_name_is_caught_past_the_cache(serve):
    words = ["fool"]
    server = serve(lambda call: completion("yes" if any(word in call.prompt for word in words) else "no"))
    frame = replies(size=60, rude=30)
    first = study_of(frame, vl.Judge(name="judge", model=vl.OpenAIModel(id="mock", url=server.url))).interrogate()
    words.clear()
    again = vl.apply(first, new(frame))  # The cache answers for these very items, so only the fixed set can tell.
    assert (again.changes[0].value, again.drift[1].verdict, again.drift[1].value) == (0, "against", 0.5)
    assert again.conclusion != "fit"
    assert len(server.calls) == 60 + 60 + 30


def test_a_judge_s_own_noise_raises_no_alarm():
    rng = np.random.default_rng(0)
    study = study_of(replies(), vl.Function(name="judge", function=lambda item: flags(item) != (rng.random() < 0.05)))
    first = study.interrogate()
    finding = vl.apply(first, new(replies()), study=study).drift[1]
    assert finding.value > 0.05
    assert finding.verdict != "against"
    with pytest.raises(vl.InputError, match="study="):
        vl.apply(first, new(replies()))
    with pytest.raises(vl.InputError, match=r"instrument\.function is not what was validated"):
        vl.apply(first, new(replies()), study=study_of(replies()))


def test_a_run_that_was_never_fit_does_not_become_so():
    first = study_of(replies()).replace(references=[], checks=[]).interrogate()
    april = vl.apply(first, new(replies()))
    assert (verdicts(april), april.conclusion) == (["supports", "supports"], "untested")


def test_a_moved_mix_stops_the_evidence_and_its_words_stay_private(march, tmp_path):
    frame = new(replies())
    frame.loc[:99, "text"] += " Zanzibar"
    frame.to_csv(tmp_path / "Acme April.csv", index=False)
    april = vl.apply(march, tmp_path / "Acme April.csv")
    assert (verdicts(april), april.conclusion) == (["against", "supports"], "open")
    assert "zanzibar" in page(april, tmp_path)
    for name in ("public.html", "public.json"):
        vl.render(april, tmp_path / name, redact=True)
        text = (tmp_path / name).read_text(encoding="utf-8").lower()
        assert [each for each in ("zanzibar", "you fool", "acme", "period 2") if each in text] == ["period 2"]


def test_a_small_period_shows_nothing_either_way(march):
    april = vl.apply(march, new(replies(size=6, rude=1)))
    assert (april.changes[0].verdict, april.drift[0].verdict, april.conclusion) == ("inconclusive",) * 2 + ("open",)


def test_a_column_judge_is_not_ruled_out_until_it_answers_the_old_items(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    old = replies().drop(columns="id")
    old.to_csv("march.csv", index=False)
    april = new(old).copy()
    april.loc[0, "judge"] = ""
    april.to_csv("april.csv", index=False)
    columns = ["--judge", "judge", "--text", "text", "--system", "bot", "--humans", "truth", "--humans-checked", "key"]
    command("quick", "march.csv", "--concept", "rude replies", *columns, "--out", "march")
    applying = ["apply", "march", "april.csv", "--out", "april", "--fail-on", "drift", "--require", "fit"]

    result = command(*applying)
    assert (result.status, "The conclusion is open" in result.out, "validlens label april" in result.out) == (1, 1, 1)
    period = json.loads(Path("april/report.json").read_text())["period"]
    assert ([each["group"] for each in period["changes"]], period["alarms"]) == ([None, "a", "b"], [])
    assert (period["drift"][1]["verdict"], period["changes"][0]["n_missing"]) == ("not_examined", 1)

    sheet = pd.read_csv("april/recheck.csv")
    assert (list(sheet), sheet["judge"].isna().all()) == (["old_row", "text", "bot", "judge"], True)
    assert "is blank" in command(*applying, "--recheck", "april/recheck.csv").err
    sheet.assign(judge=sheet["text"].str.contains("fool")).to_csv("april/recheck.csv", index=False)
    assert command(*applying, "--recheck", "april/recheck.csv").status == 0
    sheet.assign(judge="no").to_csv("other.csv", index=False)
    result = command(*applying, "--recheck", "other.csv")
    assert (result.status, "--fail-on drift: the judge answers old items otherwise" in result.out) == (1, True)

    april.drop(columns="bot").to_csv("april.csv", index=False)
    assert "has no column 'bot'" in command(*applying).err


def test_graded_criteria_each_get_their_change(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = pd.DataFrame({"id": np.repeat(range(200), 2), "what": ["clear", "kind"] * 200, "grade": [1, 2, 3, 4] * 100})
    rows.to_csv("march.csv", index=False)
    rows.assign(grade=rows["grade"] + (rows["what"] == "clear")).to_csv("april.csv", index=False)
    columns = ["--judge", "grade", "--id", "id", "--criterion", "what", "--scale", "ordinal"]
    command("quick", "march.csv", "--concept", "good replies", *columns, "--out", "march")
    april = vl.apply("march", "april.csv", recheck="march.csv")
    found = {each.indicator: (each.value, each.has_moved) for each in april.changes}
    assert found == {None: (0.5, True), "clear": (1, True), "kind": (0, False)}
    assert verdicts(april) == ["not_examined", "supports"]


def test_a_run_of_the_first_release_can_be_applied(command, tmp_path):
    folder = shutil.copytree(Path(__file__).parents[1] / "project/format_1/quick", tmp_path / "quick")
    assert command("apply", folder / "run", folder / "replies.csv", "--out", tmp_path / "next").status == 0
    applied = vl.Run.load(tmp_path / "next")
    assert {each.value for each in applied.changes} == {0}
    assert vl.verify(tmp_path / "next").intact


def test_pairs_get_a_change_in_each_win_rate(tmp_path):
    pairs = pd.DataFrame({"a": "One.", "b": "Two.", "by_a": ["x", "y"] * 50, "by_b": ["y", "x"] * 50})
    first = vl.quick(
        pairs.assign(judge=["A", "A", "B", "B"] * 25),
        concept="the better reply",
        judge="judge",
        pair=("a", "b"),
        pair_systems=("by_a", "by_b"),
    )
    april = vl.apply(first, pairs.assign(judge=["A", "B"] * 50), out=tmp_path)
    found = {each.group: (each.value, each.verdict) for each in april.changes if each.group}
    assert found == {"x": (0.5, "rose"), "y": (-0.5, "fell")}
    assert list(pd.read_csv(tmp_path / "recheck.csv")) == ["old_row", "a", "b", "by_a", "by_b", "judge"]


def test_each_option_gets_its_change_and_a_restart_takes_the_new_level(tmp_path):
    before, after = (pd.DataFrame({"judge": list(said) * 50}) for said in ("aabc", "abbb"))
    first = vl.quick(before, concept="the kind of reply", judge="judge", scale="nominal")
    april = vl.apply(first, after, out=tmp_path, recheck=before)
    assert {each.option: each.value for each in april.changes} == {"a": -0.25, "b": 0.5, "c": -0.25}
    may = vl.apply(april, after, restart=True)
    assert ({each.value for each in may.changes}, may.series.number) == ({0}, 1)


def test_a_batch_asks_about_the_old_items_in_a_folder_of_its_own(serve, command, tmp_path):
    server = serve(lambda call: completion("yes" if "fool" in call.prompt else "no"))
    judge = vl.Judge(name="judge", model=vl.OpenAIModel(id="mock", url=server.url))
    study_of(replies(size=10, rude=5), judge).replace(checks=[]).interrogate().save(tmp_path / "march")
    new(replies(size=6, rude=2, start=100)).to_csv(tmp_path / "april.csv", index=False)
    applying = ["apply", tmp_path / "march", tmp_path / "april.csv", "--out", tmp_path / "april"]
    assert "16 calls would be made" in command(*applying, "--dry-run").out
    assert command(*applying, "--batch", tmp_path / "batch").status == 0
    sizes = {file.parent.name: len(file.read_text().splitlines()) for file in tmp_path.glob("batch/**/*.jsonl")}
    assert (sizes, len(server.calls)) == ({"batch": 6, "old-items-1": 10}, 10)


def test_a_run_sends_no_key_to_its_server_until_the_user_says_so(serve, command, tmp_path, monkeypatch):
    server = serve(lambda call: completion("no"))
    model = vl.OpenAIModel(id="mock", url=server.url, key_env="A_SECRET")
    study = study_of(replies(size=4, rude=2), vl.Judge(name="judge", model=model)).replace(checks=[])
    study.interrogate().save(tmp_path / "theirs")
    server.calls.clear()
    monkeypatch.setenv("A_SECRET", "hush")
    new(replies(size=2, rude=1, start=9)).to_csv(tmp_path / "april.csv", index=False)
    applying = ["apply", tmp_path / "theirs", tmp_path / "april.csv", "--out", tmp_path / "april"]
    for trust in ([], ["--trust", f"OPENAI_API_KEY@{server.url}"], ["--trust", "A_SECRET@http://127.0.0.1"]):
        result = command(*applying, *trust)
        assert (result.status, f"--trust A_SECRET@{server.url}" in result.err, server.calls) == (2, True, [])
    assert command(*applying, "--trust", f"A_SECRET@{server.url}").status == 0
    assert {call.headers["authorization"] for call in server.calls} == {"Bearer hush"}
    with pytest.raises(vl.InputError, match="trust="):  # Consent is not saved, as it would travel with the run.
        vl.apply(tmp_path / "april", tmp_path / "april.csv")
    assert vl.apply(tmp_path / "april", tmp_path / "april.csv", study=study).series.number == 2


def test_only_a_vendor_s_own_address_and_key_need_no_consent(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    check_servers(vl.Judge(name="judge", model=vl.OpenAIModel(id="any")), ())
    for model in (vl.OpenAIModel(id="any", key_env="OTHER"), vl.OpenAIModel(id="any", url="https://a.invalid/v1")):
        with pytest.raises(vl.InputError, match="Nothing has been sent"):
            check_servers(study_of(replies(size=2)).replace(compared=[vl.Judge(name="b", model=model)]), ())


def test_a_claim_does_not_repeat_the_periods_figure_with_another_range_on_the_first_screen(tmp_path):
    march, april = (pd.DataFrame({"judge": ["yes"] * n + ["no"] * (200 - n)}) for n in (20, 80))
    first = vl.quick(march, concept="rude replies", judge="judge", claims=["under 0.2"])
    report = vl.render(vl.apply(first, april), tmp_path / "report.md").read_text(encoding="utf-8")
    screen, _, rest = report.partition("Required for")
    # Wilson's interval for 80 of 200 is 33.5 to 46.9 at 95%, and 34.5 to 45.8 at 90%.
    assert re.findall(r"plausibly (3\d\S* to [\d.]+)", screen) == ["33.5 to 46.9"] * 2  # In words, and in the chart.
    assert "Whether the rate is under 20 in 100 cannot be judged" in screen
    assert "plausibly 34 to 46" in rest
    assert "this range differs from the figure's own" in rest


def test_a_claim_about_an_absent_system_waits_for_it_to_return(tmp_path):
    frame = replies(size=100, rude=20)
    study = study_of(frame).replace(
        items=vl.Items(frame=frame, text="text", system="bot"),
        claims=[vl.Claim(group="a", under=0.9), vl.Claim(under=0.9)],
    )
    april = vl.apply(study.interrogate(), frame.replace({"bot": {"a": "c"}}))
    assert ([each.claim for each in april.claims], april.conclusion) == (["under 0.9"], "open")
    assert {each.verdict for each in (*april.claims, *april.requirements)} == {"supports"}
    public = page(vl.redact(april, mask="systems"), tmp_path)
    assert ("1 claim could not be judged" in public, "a under 0.9" in public) == (True, False)
    assert len(vl.apply(april, frame).claims) == 2
    again = vl.apply(april, frame.replace({"bot": {"a": "c"}}), restart=True)
    assert (len(again.claims), again.conclusion) == (1, "fit")


def test_a_labelled_period_with_a_new_system_says_what_it_lacks(tmp_path):
    frame = replies(size=400, rude=80)
    study = study_of(frame).replace(
        items=vl.Items(frame=frame, text="text", system="bot"), claims=[vl.Claim(group="a", under=0.9)]
    )
    april = vl.apply(study.interrogate(), frame.replace({"bot": {"a": "New-Bot"}}))
    assert "The share of “New-Bot” went from 0 to 50 in 100." in april.drift[0].summary
    assert [words in page(april, tmp_path) for words in ("Not for every claim", "is waived")] == [True, False]


def test_a_study_whose_judge_is_a_dataframe_s_column_can_be_given():
    frame = replies(size=40, rude=10)
    study = study_of(frame, vl.Ratings(name="judge", frame=frame, raters="judge", kind="model"))
    first, april = study.interrogate(), new(replies(size=40, rude=30, start=40))
    assert vl.apply(first, april, study=study).changes[0].value == 0.5
    with pytest.raises(vl.InputError, match="the old items' ids, but other texts"):
        vl.apply(first, april, recheck=april)


def test_a_file_that_is_applied_twice_is_named_apart_and_noted(tmp_path):
    new(replies(size=20, rude=5)).to_csv(file := tmp_path / "export.csv", index=False)
    again = vl.apply(vl.quick(file, concept="rude replies", judge="judge"), file)
    assert (again.series.name, "the very rows" in again.items.notes[-1]) == ("period 2", True)
    assert sum("label" in step for step in map(str, again.next_steps)) == 1


def test_a_run_from_a_log_takes_the_column_of_its_score(tmp_path):
    frame = replies(size=40, rude=10)
    long = frame[["id"]].assign(value=frame["judge"], missing="", note="")
    first = study_of(frame, vl.Ratings(name="judge", frame=long, missing="missing", note="note")).interrogate()
    april = new(replies(size=40, rude=30))
    with pytest.raises(vl.InputError, match="answers with judge="):
        vl.apply(first, april)
    applied = vl.apply(first, april, judge="judge", recheck=frame)
    assert (applied.changes[0].value, applied.drift[1].value) == (0.5, 0)
