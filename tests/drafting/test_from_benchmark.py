"""A benchmark's table, in every shape, through its checks to a conclusion."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr

import validlens as vl
from builders import finding
from planted.benchmarks import answers, audited, long

SCORES = answers(np.linspace(-2, 2, 6), 120)
LOGS = Path(__file__).parents[1] / "tables/logs"


def totals(run):
    return {each.group: each.value for each in run.measurements if each.group}


def test_long_wide_and_split_tables_give_the_same_totals(tmp_path):
    rows, expected = long(SCORES), {f"m{row:02}": mean for row, mean in enumerate(SCORES.mean(axis=1))}
    wide = rows.pivot(index="model", columns="task", values="score")
    saved = wide.assign(maker="a lab", Schnitt=wide.mean(axis=1).round(2))
    saved.loc["Gesamt"] = wide.sum()
    saved.to_excel(tmp_path / "wide.xlsx")
    for model, own in rows.groupby("model"):
        own.assign(score=own["score"].map({1: "true", 0: "false"})).to_csv(tmp_path / f"{model}.csv", index=False)
    shapes = [
        (tmp_path / "wide.xlsx", {"system": "model"}),
        (wide.T, {"question": "task"}),
        (sorted(tmp_path.glob("*.csv")), {"question": "task", "score": "score"}),
    ]
    runs = [vl.draft_benchmark(source, concept="sums", **columns).interrogate() for source, columns in shapes]
    assert [totals(run) for run in runs] == [pytest.approx(expected)] * 3
    assert ["maker" in " ".join(runs[0].notes), "Schnitt" in " ".join(runs[0].notes)] == [True, True]


@pytest.mark.parametrize("models", [2, 3, 4])
@pytest.mark.parametrize(("word", "how"), [("All", "mean"), ("Average", "mean"), ("Total", "sum")])
@pytest.mark.parametrize("saved", [True, False])
def test_a_pivots_margins_are_neither_models_nor_questions(tmp_path, models, word, how, saved):
    names = ["gpt", "claude", "llama", "qwen-max"][:models]
    rows = long(SCORES[:models]).replace({"model": {f"m{at:02}": name for at, name in enumerate(names)}})
    for down, across, key in ("task", "model", "question"), ("model", "task", "system"):
        pivot = rows.pivot_table("score", down, across, how, margins=True, margins_name=word)
        pivot.to_csv(tmp_path / "t.csv")
        run = vl.draft_benchmark(tmp_path / "t.csv" if saved else pivot, concept="sums", **{key: down}).interrogate()
        assert totals(run) == pytest.approx(dict(zip(names, SCORES.mean(axis=1), strict=False)))
        assert run.measurements[0].n == 120 * models


@pytest.mark.parametrize(("name", "scores"), [("All", SCORES[2]), ("Schnitt", SCORES[:2].mean(axis=0))])
def test_what_may_be_a_margin_of_two_models_is_kept_with_a_warning(name, scores):
    wide = long(SCORES[:2]).pivot(index="task", columns="model", values="score").assign(**{name: scores})
    run = vl.draft_benchmark(wide, concept="sums", question="task").interrogate()
    assert totals(run)[name] == pytest.approx(scores.mean())
    assert repr(name) in run.notes[0]


def test_a_log_of_several_systems_gives_its_own_means():
    log = vl.read_log(LOGS / "promptfoo.json")
    passed = log.select("pass", people=False).merge(log.outputs, on="id")
    run = vl.draft_benchmark(LOGS / "promptfoo.json", concept="capitals").interrogate()
    assert totals(run) == pytest.approx(passed["value"].astype(float).groupby(passed["system"]).mean().to_dict())


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (
            lambda rows: rows.assign(score=[-1, *rows["score"][1:]]),
            {},
            "'m00' has the score '-1.* for 'q000'.*limits=",
        ),
        (lambda rows: pd.concat([rows, rows[:1]]), {}, "more than one score for the question 'q000'.*repeat="),
        (lambda rows: rows.assign(task=rows["model"] + rows["task"]), {}, "share too few questions"),
        (lambda rows: rows[:120], {}, "at least two models"),
        (lambda rows: rows, {"baselines": ["m6"]}, "no model 'm6'"),
        (lambda rows: rows.assign(score=rows["score"] * 100), {"limits": (0, 100), "guess": 0.25}, "give 25"),
        (lambda rows: rows, {"score": None}, "name system=, question= and score="),
    ],
)
def test_a_table_that_could_mislead_is_refused(change, options, message):
    with pytest.raises(vl.InputError, match=message):
        audited(change(long(SCORES)), **options)


def test_absent_and_failed_answers_are_missing_and_cannot_separate_models():
    rows = long([[1] * 40 + [0] * 60, [0] * 100])
    assert [(each.best, each.worst) for each in audited(rows).ranks] == [(1, 1), (2, 2)]
    rows.loc[100:119, "score"] = -1
    run = audited(rows.drop(range(120, 140)), limits=(0, 1))
    assert [each.n_missing for each in run.measurements] == [40, 0, 40]
    assert [(each.best, each.worst) for each in run.ranks] == [(1, 2), (1, 2)]
    assert (finding(run, "separated_neighbours").value, run.conclusion) == (0, "unfit")


def repeated(times):
    """Two models that get the first 6 of 10 questions right, with `times[model]` answers to each question."""
    rows = [
        (model, f"q{task}", run, int(task < 6))
        for model, counts in times.items()
        for task, count in enumerate(counts)
        for run in range(count)
    ]
    return pd.DataFrame(rows, columns=["model", "task", "run", "score"])


def test_absent_repeats_are_missing_and_a_model_may_have_fewer_throughout():
    run = audited(repeated({"once": [1] * 10, "thrice": [3] * 7 + [2, 1, 0]}), repeat="run")
    once, thrice = run.measurements[1:]
    assert (once.value, once.n_missing) == (0.6, 0)
    assert (thrice.n, thrice.n_missing, thrice.worst_case) == (24, 6, pytest.approx((18 / 30, 24 / 30)))


def test_more_repeats_of_some_questions_are_refused():
    with pytest.raises(vl.InputError, match="'b' has 5 scores for the question 'q7', but 1 or fewer for most"):
        audited(repeated({"a": [1] * 10, "b": [1] * 7 + [5] * 3}), repeat="run")


def test_the_wordings_that_a_model_lacks_are_missing():
    rows = repeated({"easy only": [1] * 10, "all": [3] * 10})
    run = audited(rows, wording="run", claims=["easy only over all - 0.1"])
    assert [(each.group, each.n_missing) for each in run.measurements[1:]] == [("all", 0), ("easy only", 20)]
    assert (run.claims[0].verdict, "never met the wording '1'" in " ".join(run.notes)) == ("inconclusive", True)


def inspect_log(path, model, task, marks):
    """Write a log with a sample for each of `marks`, which holds its score in each epoch."""
    samples = [
        {"id": number, "epoch": epoch, "input": "?", "target": "!", "scores": {"match": {"value": mark}}}
        for number, epochs in enumerate(marks)
        for epoch, mark in enumerate(epochs, start=1)
    ]
    spec = {"model": model, "task": task, "config": {}, "dataset": {}}
    path.write_text(json.dumps({"version": 2, "status": "success", "eval": spec, "samples": samples}))
    return path


def test_a_task_with_more_epochs_counts_for_no_more_and_other_tasks_share_no_question(tmp_path):
    marks = {("a", "sums"): ["CCC"] * 2, ("a", "roots"): ["I"] * 6}
    marks |= {("b", "sums"): ["III"] * 2, ("b", "roots"): ["C"] * 6}
    logs = [inspect_log(tmp_path / f"{model}-{task}.json", model, task, each) for (model, task), each in marks.items()]
    assert totals(vl.draft_benchmark(logs, concept="sums").interrogate()) == {"a": 2 / 8, "b": 6 / 8}
    with pytest.raises(vl.InputError, match="share too few questions"):
        vl.draft_benchmark([logs[0], logs[3]], concept="sums")


def test_logs_of_several_tasks_keep_their_questions_apart(tmp_path):
    [source], logs = LOGS.glob("samples_written_*"), []
    row = json.loads(source.read_text().splitlines()[0]) | {"metrics": ["exact_match"]}
    for model, scores in {
        "small": {"sums": [1, 0], "roots": [0, 0]},
        "large": {"sums": [1, 1], "roots": [1, 0]},
    }.items():
        (folder := tmp_path / model).mkdir()
        (folder / "results_2026-01-02T03-04-05.json").write_text(json.dumps({"model_name": model}))
        for task, marks in scores.items():
            logs.append(folder / f"samples_{task}_2026-01-02T03-04-05.jsonl")
            lines = [json.dumps(row | {"doc_id": place, "exact_match": mark}) for place, mark in enumerate(marks)]
            logs[-1].write_text("\n".join(lines))
    run = vl.draft_benchmark(logs, concept="sums").interrogate()
    assert totals(run) == {"small": 0.25, "large": 0.75}
    assert set(run.items.cells("question")) == {"sums/0", "sums/1", "roots/0", "roots/1"}
    with pytest.raises(vl.InputError, match="one log for each model and task"):
        vl.draft_benchmark([*logs, logs[0]], concept="sums")


def test_the_command_flags_questions_judges_claims_and_verifies(tmp_path, command):
    strong = np.arange(6) >= 3
    scores = np.c_[answers(np.linspace(-2, 2, 6), 200), np.zeros(6), np.ones(6), ~strong]
    long(scores).replace("q200", "=1+1").to_csv(tmp_path / "scores.csv", index=False)
    options = ["--concept", "sums", "--system", "model", "--question", "task", "--score", "score", "--require", "fit"]
    result = command(
        "benchmark", tmp_path / "scores.csv", *options, "--claim", "m05 over m00", "--out", tmp_path / "run"
    )
    assert result.status == 0, result.err
    flags = pd.read_csv(tmp_path / "run/questions.csv").set_index("question")["flag"]
    assert flags[["'=1+1", "q201", "q202"]].tolist() == ["unsolved", "trivial", "backwards"]
    (claim,) = json.loads((tmp_path / "run/report.json").read_text())["claims"]
    assert (claim["verdict"], claim["value"]) == ("supports", pytest.approx(scores[5].mean() - scores[0].mean()))
    assert command("verify", tmp_path / "run").status == 0


def test_an_ai_grader_must_be_checked_before_a_yes_or_a_claim():
    run = audited(long(SCORES), graded_by="some-llm", claims=["m05 over m00"])
    assert (run.conclusion, run.claims[0].obstacle) == ("open", "unchecked")


def test_a_baseline_that_keeps_up_makes_it_unfit():
    names = [*"abcdef", "blind"]
    beaten, level = (audited(long([*SCORES, row], names), baselines=["Blind"]) for row in (np.zeros(120), SCORES[5]))
    assert (beaten.conclusion, finding(beaten, "baseline_gap").value) == ("fit", pytest.approx(SCORES[5].mean()))
    assert (level.conclusion, finding(level, "baseline_gap").value) == ("unfit", 0)
    assert finding(beaten, "score_reliability").value == finding(level, "score_reliability").value
    assert finding(audited(long(SCORES), guess=0.25), "baseline_gap").value == pytest.approx(SCORES[5].mean() - 0.25)


def test_a_variant_that_gains_and_a_saturated_benchmark_are_problems():
    scores = np.r_[answers([0, 0.5], 600), np.ones((1, 600))]
    run = audited(long(scores), variants={"m02": "m00"})
    gain, top = finding(run, "variant_gap"), finding(run, "top_score")
    assert (gain.verdict, gain.value) == ("against", pytest.approx(1 - scores[0].mean()))
    assert (top.verdict, top.value) == ("against", 1)


def test_wordings_and_repeats_are_sources_of_variance():
    # The second wording adds 0.4 to every score, and nothing else varies but the models and the questions.
    rows = long(np.add.outer([0, 0.1, 0.2], np.arange(10) / 30))
    rows = pd.concat([rows.assign(w=w, r=r, score=rows["score"] + 0.4 * w) for w in (0, 1) for r in (1, 2)])
    found = finding(audited(rows, wording="w", repeat="r"), "dependability")
    own, wording, question = 0.01, 0.08, np.var(np.arange(10) / 30, ddof=1)
    assert found.value == pytest.approx(own / (own + wording / 2 + question / 10))
    assert found.exhibits[0].rows[0][:2] == ("“wording”", "0.08")


def test_outside_figures_are_compared_over_the_models_in_common():
    scores = answers(np.linspace(-2, 2, 14), 150)
    outside = pd.DataFrame({"name": [f"M{row:02}" for row in range(2, 16)], "elo": np.arange(14)})
    run = audited(long(scores), other_benchmarks=outside, outcomes=outside.assign(elo=-outside["elo"]))
    expected = spearmanr(scores[2:].mean(axis=1), np.arange(12)).statistic
    found = [
        (each.lens, each.verdict, each.n, each.value) for each in run.findings if each.statistic == "model_spearman"
    ]
    assert found == [
        ("convergent", "supports", 12, pytest.approx(expected)),
        ("predictive", "against", 12, pytest.approx(-expected)),
    ]


def test_humaneval_has_its_known_figures_and_reversed_keys_are_flagged(data, tmp_path, command):
    def flags(rows, name):
        rows.to_csv(tmp_path / "scores.csv", index=False)
        columns = ["--system", "model", "--question", "example_id", "--score", "pass1"]
        assert command("benchmark", tmp_path / "scores.csv", "--concept", "coding", *columns, "--out", name).status == 0
        return pd.read_csv(name / "questions.csv", index_col="question")

    rows = pd.read_json(data / "eval_arena/humaneval_plus.jsonl", lines=True)
    questions = flags(rows, tmp_path / "run")
    assert questions["flag"].value_counts().to_dict() == {"unsolved": 7, "trivial": 3, "backwards": 2}
    assert finding(vl.Run.load(tmp_path / "run"), "score_reliability").value == pytest.approx(0.959, abs=5e-4)

    chosen = questions[questions["discrimination"] > 0.3].sample(10, random_state=0).index
    rows["pass1"] = rows["pass1"].mask(rows["example_id"].isin(chosen), 1 - rows["pass1"])
    assert (flags(rows, tmp_path / "reversed").loc[chosen, "flag"] == "backwards").sum() == 10


def test_a_baseline_is_told_from_a_model_whose_name_is_equal_as_a_number():
    run = audited(long([SCORES[5], SCORES[4], np.zeros(120)], ["3.1", "other", "3.10"]), baselines=["3.10"])
    assert finding(run, "baseline_gap").value == pytest.approx(SCORES[4:].mean(axis=1).max())


def test_models_called_3_1_and_3_10_are_never_taken_for_each_other():
    names = ["3.1", "3.10", "3.2", "3.20", "a", "b"]
    rows, means = long(SCORES), SCORES.mean(axis=1)
    rows["model"] = rows["model"].map({f"m{row:02}": name for row, name in enumerate(names)})
    outside = pd.DataFrame({"model": names, "arena": [2, 1, 3, 4, 6, 5]})
    run = audited(rows, claims=["3.10 over 3.1"], variants={"3.20": "3.2"}, other_benchmarks=outside)
    assert run.claims[0].value == pytest.approx(means[1] - means[0])
    assert finding(run, "variant_gap").value == pytest.approx(means[3] - means[2])
    assert finding(run, "model_spearman").value == pytest.approx(spearmanr(means, outside["arena"]).statistic)
    assert finding(audited(rows, baselines=["3.10"]), "baseline_gap").value == pytest.approx(means.max() - means[1])
    with pytest.raises(vl.InputError, match="with itself"):
        audited(rows, claims=["a over A."])


def test_a_blank_score_in_the_middle_of_a_table_is_a_missing_answer():
    rows = long(SCORES).astype({"score": object})
    rows.loc[5, "score"] = None
    run = audited(rows.drop(index=130))
    assert run.measurements[0].n_missing == 2
    assert "empty row" not in " ".join(run.notes)


def test_percentages_are_points_on_a_scale_to_100():
    rows = long(SCORES)
    run = audited(rows.assign(score=rows["score"].map({0: "20%", 1: "70 %"})), limits=(0, 100), claims=["m00 over 60%"])
    assert totals(run)["m00"] == pytest.approx(20 + 50 * SCORES[0].mean())
    assert (run.claims[0].limit, run.claims[0].verdict) == (60, "against")
    with pytest.raises(vl.InputError, match="leave out limits="):
        audited(rows.assign(score=0.2 + rows["score"] / 2), limits=(0, 100))


def test_an_open_claim_asks_for_questions_or_answers_and_never_for_labels():
    (step,) = audited(long([*SCORES, SCORES[-1]]), claims=["m06 over m05"]).next_steps
    assert "add questions" in step


def test_the_first_screen_bounds_the_score_of_a_model_that_lacks_answers(tmp_path, command):
    long([[1] * 30 + [0] * 70, [1] * 40 + [0] * 60])[:150].to_csv(tmp_path / "half.csv", index=False)
    columns = ["--system", "model", "--question", "task", "--score", "score"]
    command("benchmark", tmp_path / "half.csv", "--concept", "sums", *columns, "--out", tmp_path / "run")
    page = (tmp_path / "run/report.html").read_text()
    assert "“m01” lacks 50, so its score could be anywhere from 40 to 90 in 100." in page
    assert "The two models would keep their order" in page  # At worst it wins 10 questions and loses none.


def test_a_model_without_any_score_is_named_as_why_there_is_no_ranking(tmp_path, command):
    long([*SCORES[:2], [np.nan] * 120]).to_csv(tmp_path / "none.csv", index=False)
    columns = ["--system", "model", "--question", "task", "--score", "score"]
    command("benchmark", tmp_path / "none.csv", "--concept", "sums", *columns, "--out", tmp_path / "run")
    assert "There is no ranking, for lack of any score for “m02”." in (tmp_path / "run/report.html").read_text()


def test_several_logs_are_matched_question_by_question(tmp_path):
    samples = [json.loads(line) for line in next(LOGS.glob("samples_choice_*")).read_bytes().splitlines()]
    marks = {"able": [1.0, 1.0, 1.0, 0.0, 1.0], "weak": [0.0, 1.0, 0.0, 0.0, 0.0]}
    for model, scores in marks.items():
        lines = [json.dumps(sample | {"acc": score}) for sample, score in zip(samples, scores, strict=True)]
        (tmp_path / model).mkdir()
        (tmp_path / model / "samples.jsonl").write_text("\n".join(lines[::-1] if model == "weak" else lines))
    run = vl.draft_benchmark(sorted(tmp_path.glob("*/samples.jsonl")), concept="capitals", score="acc").interrogate()
    assert totals(run) == pytest.approx({"able": 0.8, "weak": 0.2})
    assert "nobody solved 1 and everybody solved 1. " in finding(run, "faulty_questions").summary


def test_a_benchmarks_sentences_give_no_zero_and_do_not_call_models_answers(tmp_path):
    marks = {"a": [1, 1, 0, 0, 1, 0], "b": [1, 0, 1, 0, 1, 0], "c": [0, 1, 0, 1, 0, 0]}
    rows = [(model, f"q{at}", score) for model, scores in marks.items() for at, score in enumerate(scores)]
    pd.DataFrame(rows, columns=["model", "question", "score"]).to_csv(tmp_path / "marks.csv", index=False)
    columns = {"system": "model", "question": "question", "score": "score"}
    run = vl.draft_benchmark(tmp_path / "marks.csv", concept="sums", **columns).interrogate()
    assert finding(run, "failure_rate").summary == "The benchmark gave a usable result for all 18 answers."
    assert "none of the 3 pairs of models, and for none of the 2 pairs" in finding(run, "separated_neighbours").summary
    assert not any(" 0 " in each.summary or " 0." in each.summary for each in run.findings)
    report = vl.render(run, tmp_path / "report.md").read_text(encoding="utf-8")
    assert "With 3 answers" not in report
