"""Tiny Inspect tasks, answered and graded by its mock model. Runs in Inspect's own environment."""

import json
import sys
from pathlib import Path

import inspect_ai
from inspect_ai import Epochs, Task
from inspect_ai.dataset import Sample
from inspect_ai.log import EvalLog, write_eval_log
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import Score, includes, mean, model_graded_qa, scorer
from inspect_ai.solver import solver

ROWS = [json.loads(line) for line in Path("capitals.jsonl").read_text(encoding="utf-8").splitlines()]


def reply(text):
    """Return an output with its usage, without which the mock model downloads a tokenizer to count it."""
    return ModelOutput.from_content("mockllm/model", text).model_copy(update={"usage": ModelUsage()})


@solver
def scripted(fails):
    async def solve(state, generate):
        if fails and (state.sample_id, state.epoch) in {("002", 1), ("002", 2), ("003", 2)}:
            raise RuntimeError("The sandbox is gone.")
        state = await generate(state)
        knows = state.metadata["region"] == "west" or (state.epoch == 1 and state.sample_id != "004")
        state.output = reply(f"It is {state.target.text}." if knows else "Unsure.")
        return state

    return solve


@scorer(metrics={"*": [mean()]})
def shape():
    async def score(state, target):
        return Score(value={"letters": len(state.output.completion), "sure": "Unsure" not in state.output.completion})

    return score


def run(name, *, fails):
    def grade(messages, *_):
        verdict = "GRADE: P" if "Unsure" in messages[-1].text else "GRADE: C"
        return reply("Hmm." if fails and "Oslo" in messages[-1].text else verdict)

    grader = get_model("mockllm/grader", custom_outputs=grade, memoize=False)
    task = Task(
        name=name,
        dataset=[
            Sample(id=f"{i:03}", input=row["question"], target=row["answer"], metadata={"region": row["region"]})
            for i, row in enumerate(ROWS, start=1)
        ],
        solver=scripted(fails),
        scorer=[includes(), shape(), model_graded_qa(model=grader, partial_credit=True)],
        epochs=Epochs(2),
        fail_on_error=False,
    )
    model = get_model("mockllm/model", custom_outputs=lambda *_: reply("Thinking."), memoize=False)
    (log,) = inspect_ai.eval(task, model=model, log_dir="raw", display="none")
    save(log, name)


def save(log, name):
    """Write a log without the folders of whoever ran this, which tracebacks name."""
    text = log.model_dump_json().replace(sys.prefix, "env").replace(sys.base_prefix, "python")
    log = EvalLog.model_validate(json.loads(text.replace(str(Path.cwd()), ".")))
    for ending in ("eval", "json"):
        write_eval_log(log, f"{name}.{ending}")


if __name__ == "__main__":
    run("inspect", fails=False)
    run("inspect_errors", fails=True)
