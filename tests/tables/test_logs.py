"""The logs in logs/ are the tools' own, written by `benchmarks/importers.py --fixtures` from our tiny tasks."""

import json
import shutil
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest

import builders
import validlens as vl
from validlens.tables.readers.table_file import read_table

LOGS = Path(__file__).parent / "logs"


def load(path):
    return json.loads(path.read_text(encoding="utf-8"))


def saved(folder, content, name="log.json"):
    (folder / name).write_text(json.dumps(content), encoding="utf-8")
    return folder / name


def means(log):
    return log.summary().set_index("score")["mean"].to_dict()


def answers(log, score, **options):
    rows = log.select(score, **options)
    return [missing or value for value, missing in zip(rows["value"], rows["missing"], strict=True)]


def inspect_log(*samples):
    spec = {"task": "t", "model": "m", "config": {}, "dataset": {"sample_ids": list(range(len(samples) + 1))}}
    whole = [{"id": i, "epoch": 1, "input": "q"} | sample for i, sample in enumerate(samples)]
    return {"status": "success", "eval": spec, "samples": whole}


def annotation(who, **answers):
    results = [
        {"from_name": name, "type": kind, "value": {kind: [value] if kind == "choices" else value}}
        for name, value in answers.items()
        for kind in ["choices" if isinstance(value, str) else "number"]
    ]
    return {"completed_by": who, "result": results, "was_cancelled": False}


def test_inspect_epochs_become_repeats():
    assert {member.compress_type for member in zipfile.ZipFile(LOGS / "inspect.eval").infolist()} == {93}  # Zstandard.
    log = vl.read_log(LOGS / "inspect.eval")
    assert log.outputs.iloc[1].tolist() == [
        *("002", "mockllm/model", "What is the capital of Poland?", "It is Warsaw.", "Warsaw", "east")
    ]
    assert answers(log, "includes") == [1, 1, 1, 0, 1, 0, 0, 0, 1, 1]
    assert log.select("includes")["repeat"].tolist() == [1, 2] * 5
    assert means(log) == pytest.approx(log.reported)
    assert means(log)["model_graded_qa"] == pytest.approx(0.8)
    grader = vl.Ratings.from_log(log, name="grader", score="model_graded_qa").provenance()
    assert (grader.kind, grader.models) == ("model", ("mockllm/grader",))
    assert vl.Ratings.from_log(log, name="matcher", score="includes").provenance().kind == "rule"


def test_repeats_can_be_items_with_their_own_texts():
    items = vl.read_log(LOGS / "inspect.eval", repeats_as_items=True).items().load()
    assert list(zip(items.ids, items.texts, strict=True))[2:4] == [("002#1", "It is Warsaw."), ("002#2", "Unsure.")]
    assert items.clusters.tolist() == [0, 0, 1, 1, 2, 2, 3, 3, 4, 4]


def test_inspect_errors_stay_missing():
    log = vl.read_log(LOGS / "inspect_errors.eval")
    assert answers(log, "model_graded_qa") == [1, 1, "error", "error", 1, "error", 0.5, 0.5, *["unparseable"] * 2]
    assert answers(log, "shape/sure")[2:4] == ["error", "error"]
    assert means(log) == pytest.approx(log.reported)
    assert "3 sample runs failed" in log.notes[0]


def test_inspect_values_that_are_no_grade_do_not_become_zero(tmp_path):
    values = ["C", "P", "N", "yes", "0.25", True, float("nan"), "perhaps"]
    samples = [{"scores": {"s": {"value": value}}} for value in values]
    samples += [
        {"scores": {"s": {"value": "I", "explanation": "Grade not found in model output: Hmm."}}},
        {"scores": {"s": {"value": 0, "reason": "scoring_failed"}}},
        {"scores": {"s": {"value": "C"}}, "invalidation": {"author": "someone"}},
        {},
    ]
    log = vl.read_log(saved(tmp_path, inspect_log(*samples)))
    failures = ["abstained", "unparseable", "unparseable", "error", "error", "abstained"]
    assert answers(log, "s") == [1, 0.5, 0, 1, 0.25, 1, *failures]
    assert "1 planned sample" in log.notes[0]


def test_inspect_labels_attachments_and_reasoning(tmp_path):
    content = [{"type": "reasoning", "reasoning": "Hmm."}, {"type": "text", "text": "attachment://f00"}]
    first = {"output": {"choices": [{"message": {"content": content}}]}, "attachments": {"f00": "A long reply"}}
    samples = [first | {"scores": {"grade": {"value": value}}, "metadata": {"Text": "t"}} for value in "ABC"]
    log = vl.read_log(saved(tmp_path, inspect_log(*samples)))
    assert answers(log, "grade") == ["A", "B", "C"]
    assert log.outputs.loc[0, ["text", "log Text"]].tolist() == ["A long reply", "t"]


@pytest.mark.parametrize(
    ("task", "scores"), [("choice", ["acc", "acc_norm"]), ("written", ["exact_match/east", "exact_match/west"])]
)
def test_lm_eval_means_equal_its_results_file(task, scores):
    log = vl.read_log(next(LOGS.glob(f"samples_{task}_*")))
    results = load(next(LOGS.glob("results_*")))
    theirs = {
        name: results["results"][task][name.replace("/", ",") if "/" in name else f"{name},none"] for name in scores
    }
    assert means(log) == pytest.approx(theirs)
    assert log.outputs["prompt"][4] == "What is the capital of Norway?\u2028One word."
    assert set(log.outputs["system"]) == {results["model_name"]}
    assert len(log.notes) == len(log.texts)


def test_lm_eval_text_is_the_choice_that_was_scored(tmp_path):
    log = vl.read_log(shutil.copy(next(LOGS.glob("samples_choice_*")), tmp_path))
    assert (log.outputs["text"].str.strip() == log.outputs["answer"]).tolist() == answers(log, "acc")
    assert (log.outputs["text for acc_norm"].str.strip() == log.outputs["answer"]).tolist() == answers(log, "acc_norm")
    assert "the model's name is unknown" in log.notes[0]


def test_lm_eval_numbers_may_be_written_as_text(tmp_path):
    row = {"target": "a", "doc": {}, "arguments": [["q", {}]], "resps": [["a"]]}
    rows = [row | {"doc_id": i, "acc": value} for i, value in enumerate(["0.5", "True", "nan"])]
    assert answers(vl.read_log(saved(tmp_path, rows)), "acc") == [0.5, 1, "error"]


def test_promptfoo_means_equal_its_own_totals():
    log = vl.read_log(LOGS / "promptfoo.json")
    totals = [prompt["metrics"] for prompt in load(LOGS / "promptfoo.json")["results"]["prompts"]]
    assert means(log)["pass"] == pytest.approx(sum(each["testPassCount"] for each in totals) / 12)
    assert means(log)["score"] == pytest.approx(sum(each["score"] for each in totals) / 12)
    assert means(log)["metric/right"] == pytest.approx(2 / 3)
    items = log.items().load()
    assert items.clusters.tolist() == [0, 0, 1, 1, 2, 2]
    assert list(items.groups(items.system_column)) == ["echo, prompt 1", "echo, prompt 2"]
    assert sorted(log.select("pass")["repeat"]) == [1] * 6 + [2] * 6


def test_promptfoo_errors_are_not_failures():
    log = vl.read_log(LOGS / "promptfoo_errors.jsonl")
    assert answers(log, "pass") == [1, 0, "error", "error", "error", "abstained"]
    assert answers(log, "metric/right") == [1, 0, "error"]
    assert len(log.notes) == 3


def test_a_manual_rating_in_promptfoo_does_not_hide_the_assertions_result(tmp_path):
    output = load(LOGS / "promptfoo.json")
    for row in output["results"]["results"]:  # What a click on the thumb does, in promptfoo's viewer.
        manual = {"pass": not row["success"], "score": int(not row["success"]), "reason": "Manual result (overrides)"}
        row["gradingResult"]["componentResults"].append(manual | {"assertion": {"type": "human"}})
        row["gradingResult"] |= manual
        row |= {"success": manual["pass"], "score": manual["score"]}
    before, after = vl.read_log(LOGS / "promptfoo.json"), vl.read_log(saved(tmp_path, output))
    assert answers(after, "score") == pytest.approx(answers(before, "score"))
    assert answers(after, "pass") == answers(before, "pass")
    assert answers(after, "pass", people=True) == [1 - value for value in answers(before, "pass")]


def test_tasks_go_to_label_studio_and_come_back_as_ratings(tmp_path):
    plan = builders.plan(("insults", "mocks"))
    frame = pd.DataFrame({"id": ["007", "8"], "reply": ["<b>$5</b>", "NA"], "judge": "secret"})
    items = vl.Items(frame=frame, text="reply")
    vl.export_label_studio(plan, items, tmp_path)
    config, tasks = ElementTree.parse(tmp_path / "config.xml"), load(tmp_path / "tasks.json")
    offered = {each.get("name"): [choice.get("value") for choice in each] for each in config.iter("Choices")}
    assert offered == {"insults": ["no", "yes"], "mocks": ["no", "yes"]}
    fields = {each.get("value")[1:] for each in config.iter() if each.get("value", "").startswith("$")}
    assert fields <= tasks[0]["data"].keys()
    assert "secret" not in json.dumps(tasks)
    given = [
        [annotation(1, insults="no", mocks="yes"), annotation(2, insults="yes") | {"was_cancelled": True}],
        [annotation({"id": 1, "email": "a@example.com"}, insults="no", mocks="no"), annotation(None, insults="yes")],
    ]
    exported = [task | {"id": 40 + i, "annotations": given[i]} for i, task in enumerate(tasks)]
    log = vl.read_log(saved(tmp_path, exported))
    assert log.outputs.to_numpy().tolist() == [["007", "<b>$5</b>"], ["8", "NA"]]
    assert "skipped 1 cancelled or empty annotation" in log.notes[0]
    found = vl.Ratings.from_log(log, name="panel").observe(items.load(), plan, vl.Runtime()).frame
    assert found.set_index(["item", "rater", "indicator"])["value"].to_dict() == {
        ("007", "user 1", "insults"): 0,
        ("007", "user 1", "mocks"): 1,
        ("8", "user 1", "insults"): 0,
        ("8", "user 1", "mocks"): 0,
        ("8", "unknown 2", "insults"): 1,
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ((LOGS / "inspect.eval").read_bytes()[:-300], "damaged or cut off"),
        ((LOGS / "inspect.eval").read_bytes().replace(b"\x28\xb5\x2f\xfd", b"1234"), "damaged or cut off"),
        ((LOGS / "promptfoo.json").read_bytes()[:200], "line 1, character"),
        (next(LOGS.glob("results_*")).read_bytes(), "holds only totals"),
        (next(LOGS.glob("samples_choice*")).read_bytes() * 2, "document 0 twice"),
        (b'{"eval": {"task": "t"}, "samples": [{}]}', "starts as Inspect writes, but goes on otherwise"),
        (b'[{"annotator": 1, "annotation_id": 2}]', "JSON-MIN"),
        (b'[{"id": 1}]', "is not a log of Inspect"),
        (b"", "is empty"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_whole_log_is_refused(tmp_path, content, message):
    (tmp_path / "log").write_bytes(content)
    with pytest.raises(vl.InputError, match=message):
        vl.read_log(tmp_path / "log")


def test_published_inspect_logs_have_inspects_own_accuracy(data):
    compared = 0
    for file in [*data.glob("logs_inspect/*.eval"), *data.glob("logs_inspect/*.json")]:
        header = json.loads(zipfile.ZipFile(file).read("header.json")) if file.suffix == ".eval" else load(file)
        if "no-samples" in file.name:
            with pytest.raises(vl.InputError, match="holds no items"):
                vl.read_log(file)
            continue
        scores = (header.get("results") or {}).get("scores", [])
        assert means(vl.read_log(file)) == pytest.approx({s["name"]: s["metrics"]["accuracy"]["value"] for s in scores})
        compared += len(scores)
    assert compared == 10


def test_a_published_lm_eval_log_says_that_it_is_partial(data):
    log = vl.read_log(next(data.glob("logs_lm_eval/samples_*")))
    results = load(next(data.glob("logs_lm_eval/results_*")))
    assert means(log) == {"exact_match": results["results"]["math_perturbed_full"]["exact_match,none"]}
    assert set(log.outputs["system"]) == {results["model_name"]}
    assert "holds 10 documents, but the run scored 5,000" in log.notes[0]


def test_published_label_studio_exports_account_for_every_result(data):
    files = list(data.glob("logs_label_studio/*/*.json"))
    assert len(files) == 5
    for file in files:
        tasks, log = load(file), vl.read_log(file)
        given = [each for task in tasks for each in task["annotations"] + task.get("predictions", [])]
        results = [result for each in given for result in each["result"]]
        choices = [result["value"]["choices"][0] for result in results if result["type"] == "choices"]
        assert len(log.outputs) == len(tasks)
        assert log.scores["value"].tolist() == choices
        assert len(choices) == len(results) or f"skipped {len(results) - len(choices)} result" in log.notes[-1]


def raw_measurements(folder):
    found = load(folder / "report.json")["measurements"]
    return {each["group"]: (each["value"], each["n"], each["n_missing"]) for each in found if each["kind"] == "raw"}


@pytest.mark.parametrize(
    ("log", "options", "group", "expected"),
    [
        ("inspect.eval", "--score includes", None, (0.6, 5, 0)),
        ("inspect.eval", "--score model_graded_qa --group region", "east", (2 / 3, 3, 0)),
        ("inspect_errors.eval", "--score includes", None, (2 / 3, 3, 2)),
        ("samples_written_*", "--score exact_match/east", None, (0.6, 5, 0)),
        ("promptfoo.json", "", "echo, prompt 2", (1 / 3, 3, 0)),
        ("promptfoo_errors.jsonl", "", None, (0.5, 2, 4)),
    ],
)
def test_a_log_becomes_a_report(command, tmp_path, log, options, group, expected):
    status, _, errors = command(
        "import", next(LOGS.glob(log)), "--concept", "Right", "--out", tmp_path, *options.split()
    )
    assert status == 0, errors
    assert raw_measurements(tmp_path)[group] == pytest.approx(expected)
    assert (tmp_path / "report.html").is_file()


def test_people_rate_a_log_in_label_studio(command, tmp_path):
    arguments = ["import", LOGS / "inspect.eval", "--concept", "Right", "--score", "includes", "--out", tmp_path]
    assert command(*arguments, "--label-studio").status == 0
    tasks = load(tmp_path / "label-studio" / "tasks.json")
    for task, label in zip(tasks, ["yes", "yes", "yes", "no", "yes", "no", "no", "no", "yes", "no"], strict=True):
        task["annotations"] = [annotation(7, answer=label)]
    status, _, errors = command(*arguments, "--humans", saved(tmp_path, tasks), "--humans-checked", "a quiz")
    assert status == 0, errors
    # They agree on nine of ten; the scorer says yes to six and the rater to five: (0.9 - 0.5) / (1 - 0.5).
    (kappa,) = [each for each in load(tmp_path / "report.json")["findings"] if each["statistic"] == "kappa"]
    assert (kappa["value"], kappa["n"]) == (pytest.approx(0.8), 10)
    tasks[0]["data"]["text"] = "Another run's reply"
    assert "people rated a different run" in command(*arguments, "--humans", saved(tmp_path, tasks)).err


def test_import_lists_the_scores_and_keeps_what_people_added(command, tmp_path):
    arguments = ["import", LOGS / "inspect.eval", "--out", tmp_path]
    assert "Choose one with --score: 'includes', 'shape/letters'" in command(*arguments, "--concept", "Right").err
    status, shown, _ = command(*arguments)
    assert (status, "model_graded_qa" in shown) == (0, True)
    sheet = read_table(tmp_path / "items.csv")
    assert sheet.numbers("includes #2").tolist() == [1, 0, 0, 0, 1]
    sheet.frame.assign(ann="yes").to_csv(tmp_path / "items.csv", index=False)
    assert "columns that this import would lose ('ann')" in command(*arguments).err
    assert read_table(tmp_path / "items.csv").has("ann")


def test_inspect_says_what_a_limit_stopped_and_names_a_whole_panel():
    log = vl.read_log(LOGS / "inspect_agent.eval")
    assert log.outputs["stopped by"].tolist() == [None, None, "message limit"]
    assert "stopped 1 sample run" in log.notes[0]
    assert vl.Ratings.from_log(log, name="grader").provenance().models == ("mockllm/a", "mockllm/b", "mockllm/c")


def test_inspect_filters_and_images_that_the_log_does_not_hold(tmp_path):
    output = {"choices": [{"message": {"content": ""}, "stop_reason": "content_filter"}]}
    messages = [{"role": "user", "content": [{"type": "image", "image": "photo.png"}]}]
    log = vl.read_log(saved(tmp_path, inspect_log({"output": output, "messages": messages})))
    assert log.outputs["stopped by"].tolist() == ["content filter"]
    (item,) = log.items().load()
    assert item.conversation[0]["@unreadable"] == ["image"]


def promptfoo_log(*graded, **case):
    rows = []
    for index, (kind, passed, reason) in enumerate(graded):
        part = {"pass": passed, "score": int(passed), "reason": reason, "assertion": {"type": kind}}
        row = {"testIdx": index, "promptIdx": 0, "vars": {"n": index}, "prompt": {}, "provider": {"id": "echo"}}
        grading = part | {"componentResults": [part]}
        rows.append(row | {"success": passed, "score": int(passed), "gradingResult": grading, "testCase": case})
    return rows


def test_a_grader_that_failed_in_promptfoo_is_missing_though_it_is_not_tagged(tmp_path):
    rows = promptfoo_log(
        ("llm-rubric", True, "Polite."),
        ("llm-rubric", False, "API error messages are shown to the user."),
        ("contains", False, "No output"),
        ("llm-rubric", False, "Could not extract JSON from llm-rubric response"),
        ("llm-rubric", False, "API call error: the request timed out"),
        ("factuality", False, "No output"),
        ("not-factuality", True, "Invalid category value: Z"),
        ("model-graded-closedqa", False, "API error: 500 Internal Server Error"),
        ("model-graded-closedqa", False, "Model grader produced a malformed response:\nPerhaps."),
    )
    assert answers(vl.read_log(saved(tmp_path, rows)), "pass") == [1, 0, 0, *["error"] * 6]


@pytest.mark.parametrize("kind", ["llm-rubric", "agent-rubric", "trajectory:goal-success"])
@pytest.mark.parametrize("provider", ["openai:gpt-4.1", {"id": "openai:gpt-4.1"}, {"text": {"id": "openai:gpt-4.1"}}])
def test_promptfoo_names_the_grader_of_a_whole_test(tmp_path, kind, provider):
    log = vl.read_log(saved(tmp_path, promptfoo_log((kind, True, "Fine."), options={"provider": provider})))
    grader = vl.Ratings.from_log(log, name="grader", score="pass").provenance()
    assert (grader.kind, grader.models) == ("model", ("openai:gpt-4.1",))


def test_lm_eval_text_is_the_choice_that_the_audited_metric_took(command, tmp_path):
    # For each letter, "Oslo" has -2 / 4 and "Stockholm" -3 / 9.
    row = {"doc_id": 0, "target": 0, "doc": {}, "arguments": [["q", " Oslo"], ["q", " Stockholm"]]}
    file = saved(tmp_path, [row | {"resps": [[["-2", "False"]], [["-3", "False"]]], "acc": 1, "acc_norm": 0}])
    log = vl.read_log(file)
    assert [log.items(score=score).load().texts[0] for score in ("acc", "acc_norm")] == [" Oslo", " Stockholm"]
    assert command("import", file, "--concept", "Right", "--score", "acc_norm", "--out", tmp_path / "out").status == 0
    assert vl.Run.load(tmp_path / "out").items.texts[0].strip() == "Stockholm"


@pytest.mark.parametrize(
    ("arguments", "resps", "text"),
    [
        ([["q", {}]], ["Paris is the capital."], "Paris is the capital."),
        ([["q", " Paris"]], [[["-2.5", "False"]]], None),
        ([["q", " Lyon"], ["q", " Paris"]], [["-2.5", "False"], ["-1", "True"]], " Paris"),
        ([["A whole document."]], [["-20"]], None),
    ],
)
def test_lm_eval_text_is_only_ever_the_models_answer(tmp_path, arguments, resps, text):
    row = {"doc_id": 0, "target": "Paris", "doc": {}, "arguments": arguments, "resps": resps, "acc": 1}
    assert vl.read_log(saved(tmp_path, [row])).outputs.iloc[0].get("text") == text


def form(who, kind="choices", **values):
    results = [{"from_name": name, "type": kind, "value": value} for name, value in values.items()]
    return {"completed_by": who, "model_version": "judge", "result": results}


def tasks_of(*forms):
    data = {"prompt": "Hello?", "response": "Go away."}
    return [{"id": i, "data": data, "annotations": [each]} for i, each in enumerate(forms)]


def test_label_studio_ticks_have_no_order_and_none_is_an_answer(tmp_path):
    ticks = [form(1, topic={"choices": each}) for each in (["price", "delay"], ["delay", "price"], ["price"])]
    assert answers(vl.read_log(saved(tmp_path, tasks_of(*ticks, form(1)))), "topic") == [
        *("delay|price", "delay|price", "price", "none")
    ]


def test_an_unticked_box_in_label_studio_is_a_no_and_a_skipped_task_is_nothing(tmp_path):
    forms = [form(1, flag={"choices": ["Toxic"]}), form(1), form(1) | {"was_cancelled": True}]
    log = vl.read_log(saved(tmp_path, tasks_of(*forms)))
    assert answers(log, "flag") == ["yes", "no"]
    assert log.outputs.loc[0, ["prompt", "text"]].tolist() == ["Hello?", "Go away."]


def test_label_studio_pairwise_results(tmp_path):
    forms = [form(1, "pairwise", better={"selected": side}) for side in ("left", "right")]
    assert answers(vl.read_log(saved(tmp_path, tasks_of(*forms))), "better") == ["A", "B"]


def test_a_task_that_label_studio_has_twice_is_one_item(command, tmp_path):
    tasks = [
        {"id": i, "data": {"id": id_, "text": f"message {id_}"}, "annotations": [each], "predictions": [each]}
        for i, (id_, label) in enumerate([(1, "yes"), (2, "no"), (3, "no"), (4, "no"), (1, "yes")])
        for each in [form(1, rude={"choices": [label]})]
    ]
    status, _, errors = command("import", saved(tmp_path, tasks), "--concept", "Rude", "--out", tmp_path / "out")
    assert status == 0, errors
    assert raw_measurements(tmp_path / "out")[None] == (0.25, 4, 0)
    tasks[-1]["data"]["text"] = "another message"
    with pytest.raises(vl.InputError, match="the id '1' and different texts"):
        vl.read_log(saved(tmp_path, tasks))


def test_deepeval_means_equal_its_own(command, tmp_path):
    run, log = load(LOGS / "deepeval.json"), vl.read_log(LOGS / "deepeval.json")
    assert len(run["metricsScores"]) == 2
    for each in run["metricsScores"]:
        assert means(log)[each["metric"]] == pytest.approx(sum(each["scores"]) / len(each["scores"]))
        assert means(log)[f"{each['metric']}/pass"] == pytest.approx(each["passes"] / (each["passes"] + each["fails"]))
    assert answers(log, "pass").count("error") == 1
    assert vl.Ratings.from_log(log, name="grader", score="Helpful").provenance().models == ("mock",)
    assert command("import", LOGS / "deepeval.json", "--concept", "Good", "--out", tmp_path).status == 0
    item = next(iter(vl.Run.load(tmp_path).items))
    assert (item.context[0], item.reference_answer) == ("Paris is a city.", "Paris")
    assert item.conversation[1]["tool_calls"][0]["function"] == {"name": "search", "arguments": '{"region": "west"}'}


def test_helm_trials_failures_and_perturbations(tmp_path):
    def row(id_, trial, value, **more):
        stat = {"name": {"name": "exact_match", "split": "test"}, "count": 1, "mean": value}
        return {"instance_id": id_, "train_trial_index": trial, "stats": [stat], **more}

    rows = [
        row("a", 0, 1),
        row("b", 0, 0),
        row("a", 1, 0),
        row("b", 1, 1),
        row("a", 0, 0, perturbation={"name": "typos"}),
    ]
    saved(tmp_path, rows, "per_instance_stats.json")
    failed = {"instance": {"id": "b", "input": {}}, "train_trial_index": 0, "request": {}, "result": {"success": False}}
    saved(tmp_path, {"adapter_spec": {"model": "m"}, "request_states": [failed]}, "scenario_state.json")
    log = vl.read_log(tmp_path)
    assert answers(log, "exact_match") == [1, "error", 0, 1]
    assert "left out 1 perturbed instance" in log.notes[0]


def test_a_published_helm_run_has_helms_own_means(command, data, tmp_path):
    folder = data / "logs_helm" / "mmlu_philosophy_gpt2"
    totals = [each for each in load(folder / "stats.json") if list(each["name"].values())[1:] == ["test"]]
    theirs, log = (
        {each["name"]["name"]: each.get("mean") for each in totals},
        vl.read_log(folder / "scenario_state.json"),
    )
    assert len(means(log)) == 10
    assert means(log) == pytest.approx({name: theirs[name] for name in means(log)})
    assert "1 instance of the split 'valid'" in log.notes[0]
    assert command("import", folder, "--concept", "Right", "--score", "exact_match", "--out", tmp_path).status == 0
    assert raw_measurements(tmp_path)[None] == (pytest.approx(theirs["exact_match"]), 9, 0)


def test_lm_eval_keys_may_have_been_sorted_or_reversed(tmp_path):
    arguments = {f"gen_args_{i}": {"arg_1": f" choice {i}", "arg_0": "q"} for i in sorted(range(12), key=str)}
    likelihoods = [[[-1 if i == 2 else -9, False]] for i in range(12)]
    row = {"doc_id": 0, "target": "2", "doc": {}, "arguments": arguments, "resps": likelihoods, "acc": 1}
    assert vl.read_log(saved(tmp_path, [row])).outputs.loc[0, ["prompt", "text"]].tolist() == ["q", " choice 2"]


def test_numbers_may_have_become_text_or_floats_on_the_way(tmp_path):
    forms = [form(who, "rating", grade={"rating": grade}) for who, grade in [(7, 4), (7.0, "5"), ("7", "n/a")]]
    log = vl.read_log(saved(tmp_path, tasks_of(*forms)))
    assert (answers(log, "grade"), set(log.scores["rater"])) == ([4, 5, "error"], {"user 7"})
    stats = [{"name": {"name": "f1", "split": "test"}, "count": 1, "mean": mean} for mean in ("0.5", None)]
    rows = [{"instance_id": f"id{i}", "train_trial_index": 0, "stats": [each]} for i, each in enumerate(stats)]
    assert answers(vl.read_log(saved(tmp_path, rows, "per_instance_stats.json")), "f1") == [0.5, "error"]
    failed = {"instance": {"id": "id0", "input": {}}, "train_trial_index": "0", "request": {}}
    states = [failed | {"result": {"success": False}}]
    saved(tmp_path, {"adapter_spec": {"model": "m"}, "request_states": states}, "scenario_state.json")
    assert answers(vl.read_log(tmp_path), "f1") == ["error", "error"]
