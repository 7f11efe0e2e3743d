"""The test runs that DeepEval saves as JSON."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any

from validlens.errors import counted
from validlens.tables.conversations import Turn, read_turns
from validlens.tables.logs.log import Contents, Entry, LoggedScore, number, panel

Row = Mapping[str, Any]


def from_test_run(run: Row) -> Contents:
    """Import a test run. An item is a test case, of one turn or of several."""
    cases = [*(run.get("testCases") or []), *(run.get("conversationalTestCases") or [])]
    ids = [case["name"] for case in cases]
    if len(set(ids)) < len(ids):
        ids = [f"{name} ({position})" for position, name in enumerate(ids, start=1)]
    system = (run.get("hyperparameters") or {}).get("model")
    entries = [_entry(id_, case, system) for id_, case in zip(ids, cases, strict=True)]
    notes = []
    if broken := sum(any(map(_broke, case.get("metricsData") or [])) for case in cases):
        notes.append(
            f"{counted(broken, 'test case')} had a metric that broke: missing here, where DeepEval counts a failure."
        )
    if pictured := sum(bool(case.get("imagesMapping")) for case in cases):
        notes.append(
            f"{counted(pictured, 'test case')} had images, which were not imported. Their texts mark the places."
        )
    if run.get("traceMetricsScores"):
        notes.append("skipped the metrics of spans, which are about parts of a test case.")
    return Contents(entries, notes, _reported(run))


def _entry(id_: str, case: Row, system: str | None) -> Entry:
    turns = case.get("turns") or []
    if case.get("toolsCalled"):
        last = {"role": "assistant", "content": case.get("actualOutput"), "toolsCalled": case["toolsCalled"]}
        turns = [{"role": "user", "content": case["input"]}, last]
    retrieved = [passage for each in (case, *turns) for passage in each.get("retrievalContext") or []]
    kept = ("tags", "comments", "scenario", "expectedTools", *(["context"] if retrieved else []))
    return Entry(
        id=id_,
        text=case.get("actualOutput"),
        scores=list(_scores(case)),
        prompt=case.get("input"),
        system=system,
        extra={name: case.get(name) for name in kept} | (case.get("metadata") or case.get("additionalMetadata") or {}),
        conversation=_conversation(turns),
        context=retrieved or case.get("context"),
        reference_answer=case.get("expectedOutput") or case.get("expectedOutcome"),
    )


def _conversation(turns: Sequence[Row]) -> list[Turn] | None:
    messages: list[Row] = []
    for turn in turns:
        for tool in turn.get("toolsCalled") or []:
            id_, arguments = f"call {len(messages)}", tool.get("inputParameters", tool.get("input_parameters"))
            messages.append(
                {"role": "assistant", "tool_calls": [{"id": id_, "name": tool["name"], "input": arguments}]}
            )
            if "output" in tool:
                messages.append({"role": "tool", "tool_call_id": id_, "content": tool["output"]})
        messages.append({"role": turn["role"], "content": turn["content"]})
    return read_turns(messages) or None


def _scores(case: Row) -> Iterator[LoggedScore]:
    metrics = case.get("metricsData") or []
    deciding = [metric for metric in metrics if not metric.get("flaky")]
    yield _score("pass", case.get("success") if deciding else None, deciding)
    for metric in metrics:
        yield _score(metric["name"], metric.get("score"), [metric])
        yield _score(f"{metric['name']}/pass", metric.get("success"), [metric])
    for each in case.get("classifications") or []:
        note, model = each.get("error") or each.get("reason"), each.get("evaluationModel")
        score = LoggedScore(each["name"], each.get("label"), note=note, kind="model", model=model)
        yield score if each.get("label") else score._replace(missing="error" if each.get("error") else "abstained")


def _score(name: str, value: float | None, metrics: Sequence[Row]) -> LoggedScore:
    """Return a score that rests on some metrics, which is missing if one of them broke."""
    if broken := next(filter(_broke, metrics), None):
        score = LoggedScore(name, missing="error", note=broken.get("error"))
    elif value is None:
        score = LoggedScore(name, missing="abstained")
    else:
        score = number(name, value, note="\n".join(filter(None, (metric.get("reason") for metric in metrics))))
    model = panel(metric.get("evaluationModel") for metric in metrics)
    return score._replace(kind="model", model=model) if model else score


def _broke(metric: Row) -> bool:
    return bool(metric.get("error")) or metric.get("score") is None


def _reported(run: Row) -> dict[str, float]:
    reported = {}
    passed, failed = run.get("testPassed") or 0, run.get("testFailed") or 0
    if passed + failed:
        reported["pass"] = passed / (passed + failed)
    for each in run.get("metricsScores") or []:
        if each["scores"]:
            reported[each["metric"]] = fmean(each["scores"])
        if decided := each.get("passes", 0) + each.get("fails", 0):
            reported[f"{each['metric']}/pass"] = each["passes"] / decided
    return reported
