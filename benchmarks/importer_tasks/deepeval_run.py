"""A tiny DeepEval test run, with metrics that call no model. Runs in DeepEval's own environment."""

import json
from pathlib import Path

from deepeval import evaluate
from deepeval.evaluate.configs import AsyncConfig, CacheConfig, DisplayConfig, ErrorConfig
from deepeval.metrics import BaseMetric
from deepeval.test_case import LLMTestCase, ToolCall

ROWS = [json.loads(line) for line in Path("capitals.jsonl").read_text(encoding="utf-8").splitlines()]


class Scripted(BaseMetric):
    def __init__(self, name, rule, model=None):
        self.name, self.rule, self.evaluation_model, self.threshold = name, rule, model, 0.5

    def measure(self, test_case, *_, **__):
        self.score = self.rule(test_case)
        self.success = self.score >= self.threshold
        return self.score

    async def a_measure(self, test_case, *_, **__):
        return self.measure(test_case)

    def is_successful(self):
        return self.error is None and self.success

    @property
    def __name__(self):
        return self.name


def grade(case):
    if case.expected_output == "Oslo":
        raise RuntimeError("The grader timed out.")
    return 0.25 if case.actual_output == "Unsure." else 0.75


cases = [
    LLMTestCase(
        input=row["question"],
        actual_output=f"It is {row['answer']}." if row["region"] == "west" else "Unsure.",
        expected_output=row["answer"],
        retrieval_context=[f"{row['answer']} is a city.", "Atlases list capitals."],
        tools_called=[ToolCall(name="search", input_parameters={"region": row["region"]}, output={"hits": 2})],
    )
    for row in ROWS
]
evaluate(
    cases,
    [
        Scripted("Right", lambda case: float(case.expected_output in case.actual_output)),
        Scripted("Helpful", grade, "mock"),
    ],
    async_config=AsyncConfig(run_async=False),
    cache_config=CacheConfig(write_cache=False),
    display_config=DisplayConfig(show_indicator=False, results_folder="deepeval_results", inspect_after_run=False),
    error_config=ErrorConfig(ignore_errors=True),
)
next(Path("deepeval_results").glob("*.json")).rename("deepeval.json")
