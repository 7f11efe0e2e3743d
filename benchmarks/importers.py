"""Have the current evaluation tools write logs, and check that imported means equal each tool's own.

    python -m benchmarks.importers [--tools FOLDER] [--fixtures]

The tools are installed from their registries into FOLDER, once; promptfoo needs a Node.js that it supports on the
PATH. No model is called. With --fixtures, the logs replace those in tests/tables/logs.
"""

import argparse
import json
import math
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import validlens as vl
from validlens.instruments.ratings.label_studio import export_label_studio
from validlens.tables.logs import read_log

TASKS = Path(__file__).parent / "importer_tasks"
FIXTURES = Path(__file__).parents[1] / "tests" / "tables" / "logs"
PACKAGES = ["inspect-ai", "lm-eval", "label-studio-sdk"]
SWITCHES = [
    *(f"PROMPTFOO_DISABLE_{name}" for name in ("TELEMETRY", "UPDATE", "SHARING", "REMOTE_GENERATION")),
    *("HF_HUB_OFFLINE", "HF_DATASETS_OFFLINE", "HF_HUB_DISABLE_TELEMETRY", "DO_NOT_TRACK"),
    *("DEEPEVAL_TELEMETRY_OPT_OUT", "DEEPEVAL_DISABLE_DOTENV"),  # DeepEval looks for updates only if it is asked to.
]


def run(*command, cwd=None, accept=(0,)):
    private = {"PROMPTFOO_CONFIG_DIR": "promptfoo-home", "HF_HOME": "hf-home"} if cwd else {}
    environment = os.environ | dict.fromkeys(SWITCHES, "1") | private
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, check=False)
    if done.returncode not in accept:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stdout[-2000:]}{done.stderr[-4000:]}")
    return done.stdout.strip()


def environment(folder, packages):
    python = folder / "bin/python"
    if not python.exists():
        run(sys.executable, "-m", "venv", folder)
    run(python, "-m", "pip", "install", "--no-compile", *packages)
    return python


def install(tools):
    python, promptfoo = environment(tools / "python", PACKAGES), tools / "promptfoo/node_modules/.bin/promptfoo"
    if not promptfoo.exists():
        run("npm", "install", "--prefix", tools / "promptfoo", "--ignore-scripts", "--no-audit", "promptfoo")
    return python, promptfoo


def version(python, package):
    return run(python, "-c", f"from importlib.metadata import version; print(version({package!r}))")


def load(path):
    return json.loads(path.read_text(encoding="utf-8"))


def means(path):
    return read_log(path).summary().set_index("score")["mean"]


def inspect(python, work):
    run(python, "capitals.py", cwd=work)
    run(python, "agent.py", cwd=work)
    tool = f"Inspect {version(python, 'inspect-ai')}"
    # The first are the logs as the run wrote them; the others were saved again without this machine's folders.
    for file in [*sorted(work.glob("raw/*.eval")), *sorted(work.glob("inspect*.*"))]:
        header = json.loads(run(python.with_name("inspect"), "log", "dump", "--header-only", file, cwd=work))
        ours = means(file)
        for score in header["results"]["scores"]:
            name = "/".join(dict.fromkeys([score["scorer"], score["name"]]))
            theirs = (score["metrics"].get("accuracy") or score["metrics"]["mean"])["value"]
            label = header["eval"]["task"] + file.suffix + " (as run)" * (file.parent != work)
            yield tool, label, name, ours[name], theirs


def lm_eval(python, work):
    options = "--model dummy --tasks choice,written --include_path . --log_samples --output_path lm_eval/results.json"
    run(python, "-m", "lm_eval", *options.split(), cwd=work)
    tool = f"lm-evaluation-harness {version(python, 'lm-eval')}"
    for task, figures in load(next(work.glob("lm_eval/results_*.json")))["results"].items():
        ours = means(next(work.glob(f"lm_eval/samples_{task}_*.jsonl")))
        for key in (key for key in figures if "," in key and "_stderr" not in key):
            name = key.removesuffix(",none").replace(",", "/")
            yield tool, task, name, ours[name], figures[key]


def promptfoo(command, work):
    for name, repeats in [("promptfoo", "2"), ("promptfoo_errors", "1")]:
        options = f"-c {name}.yaml -o {name}.json -o {name}.jsonl --repeat {repeats} --no-cache --no-table"
        run(command, "eval", *options.split(), cwd=work, accept=(0, 100))  # 100 says that a test failed.
    output = load(work / "promptfoo.json")
    tool = f"promptfoo {output['metadata']['promptfooVersion']}"
    totals = [prompt["metrics"] for prompt in output["results"]["prompts"]]
    tests = sum(each["testPassCount"] + each["testFailCount"] for each in totals)
    theirs = {
        "pass": sum(each["testPassCount"] for each in totals) / tests,
        "score": sum(each["score"] for each in totals) / tests,
    }
    for metric in totals[0]["namedScores"]:
        total, weight = (sum(each[key][metric] for each in totals) for key in ("namedScores", "namedScoreWeights"))
        theirs[f"metric/{metric}"] = total / weight
    for file in ("promptfoo.json", "promptfoo.jsonl"):
        yield from ((tool, file, name, means(work / file)[name], value) for name, value in theirs.items())


def deepeval(python, work):
    run(python, "deepeval_run.py", cwd=work)
    tool, ours = f"DeepEval {version(python, 'deepeval')}", means(work / "deepeval.json")
    for each in load(work / "deepeval.json")["metricsScores"]:
        name, passes = each["metric"], each["passes"] / (each["passes"] + each["fails"])
        yield tool, "test run", name, ours[name], sum(each["scores"]) / len(each["scores"])
        yield tool, "test run", f"{name}/pass", ours[f"{name}/pass"], passes


def label_studio(python, work):
    scales = {"right": vl.Binary(), "words": vl.Ratio(high=100)}
    concept = vl.SystematizedConcept(
        background=vl.BackgroundConcept(name="Answers", meanings={"plain": vl.Meaning(text="A reply")}),
        definition="replies worth $5 <or> more",
        adopts=["plain"],
        phenomena={name: vl.Phenomenon(definition=f"How {name} it is.") for name in scales},
    )
    indicators = {name: vl.Indicator(reflects=name, scale=scale) for name, scale in scales.items()}
    items = vl.Items(path=work / "capitals.jsonl", id=None, prompt="question", text="answer")
    export_label_studio(vl.Operationalization(concept=concept, indicators=indicators), items, work)
    run(python, "check_label_studio.py", cwd=work)
    tool, scores = f"Label Studio SDK {version(python, 'label-studio-sdk')}", read_log(work / "label_studio.json")
    yield tool, "round trip", "right", (scores.select("right")["value"] == "yes").mean(), 2 / 5
    yield tool, "round trip", "words", scores.select("words")["value"].mean(), 3


def keep_as_fixtures(work, tools):
    shutil.rmtree(FIXTURES, ignore_errors=True)
    FIXTURES.mkdir(parents=True)
    for file in work.glob("inspect*.eval"):
        shutil.copy(file, FIXTURES)
    for file in [
        work / "promptfoo.json",
        work / "promptfoo_errors.jsonl",
        work / "deepeval.json",
        *work.glob("lm_eval/*"),
    ]:
        text = file.read_text(encoding="utf-8").replace(str(work), ".").replace(str(tools), "tools")
        if file.suffix == ".json":
            text = json.dumps({key: value for key, value in json.loads(text).items() if key != "pretty_env_info"})
        (FIXTURES / file.name).write_text(text, encoding="utf-8")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--tools", type=Path, default=Path.home() / ".cache" / "validlens-importer-tools")
    parser.add_argument("--fixtures", action="store_true")
    options = parser.parse_args()
    tools = options.tools.resolve()
    python, command = install(tools)
    with tempfile.TemporaryDirectory() as folder:
        work = shutil.copytree(TASKS, Path(folder).resolve() / "tasks")
        rows = [*inspect(python, work), *lm_eval(python, work), *promptfoo(command, work), *label_studio(python, work)]
        rows += deepeval(environment(tools / "deepeval", ["deepeval"]), work)
        if options.fixtures:
            keep_as_fixtures(work, tools)
    print("| Tool | Log | Score | Imported mean | Tool's own | Equal |\n|---|---|---|---|---|---|")
    equal = [math.isclose(ours, theirs, abs_tol=1e-9) for *_, ours, theirs in rows]
    for (tool, log, score, ours, theirs), same in zip(rows, equal, strict=True):
        print(f"| {tool} | {log} | {score} | {ours:.4f} | {theirs:.4f} | {'yes' if same else 'NO'} |")
    print(f"\n{sum(equal)} of {len(rows)} means are equal. Target: all.")
    sys.exit(not all(equal))


if __name__ == "__main__":
    main()
