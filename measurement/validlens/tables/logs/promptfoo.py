"""The results that promptfoo writes as JSON or JSON Lines."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from validlens.errors import counted
from validlens.tables.logs.log import Contents, Entry, LoggedScore, number, panel

Row = Mapping[str, Any]

_ERROR = 2
_CRASHES = ("Custom function threw error", "Python code execution failed", "Ruby code execution failed")
_MODEL_GRADED = (
    *("llm-rubric", "model-graded", "g-eval", "factuality", "answer-relevance", "context-", "conversation-relevance"),
    *("search-rubric", "select-best", "similar", "classifier", "moderation", "promptfoo:redteam"),
    *("agent-rubric", "trajectory:goal-success", "pi"),
)
# promptfoo tags only some failures of a grader. The rest show by the reasons that it and its providers give.
_GRADER_FAILED = re.compile(
    r"(?:No output|No embedding|Embedding not found)\Z|API (?:call |response )?error(?::| \d)|API returned invalid JSON"
    r"|Rate limit exceeded|Request timed out|Malformed response data|Error (?:parsing|calling) |Unknown error fetching"
    r"|Could not (?:extract JSON from|perform remote grading)|(?:Model grader|\S+) produced (?:a )?malformed"
    r"|Invalid (?:category value|select-best verdict|similarity score)|Factuality checker output did not match"
    r"|LLM does not propose|LLM-proposed evaluation|G-Eval (?:result|steps|\w+ call) |Moderation API error"
)
_NOTES = {
    "error": "ended in an error: missing here, where promptfoo counts 0",
    "crash": "had an assertion or a grader that broke: missing here, where promptfoo counts a failure",
    "ungraded": "had no assertion: missing here, where promptfoo counts a pass",
    "manual": "had a manual rating in place of the assertions' result, which was worked out again from them",
}


def from_results(rows: Sequence[Row]) -> Contents:
    """Import results. An item is a test with one prompt and provider; the items of one test are a cluster."""
    tests: dict[str, int] = {}
    tally: Counter[str] = Counter()
    entries = []
    for row in sorted(rows, key=lambda row: (row["testIdx"], row["promptIdx"])):
        case = row.get("testCase") or {}
        # Each repeat has a test index of its own. Older versions do not say which belong together.
        same = row.get("repeatGroupId") or json.dumps([row.get("vars"), case], sort_keys=True)
        test = tests.setdefault(same, len(tests) + 1)
        metadata = {key: value for key, value in (case.get("metadata") or {}).items() if not key.startswith("_")}
        entries.append(
            Entry(
                id=f"t{test}p{int(row['promptIdx']) + 1}",
                text=(row.get("response") or {}).get("output"),
                scores=list(_scores(row, tally)),
                prompt=row["prompt"].get("raw"),
                system=row["provider"].get("label") or row["provider"]["id"],
                cluster=f"t{test}",
                extra={"description": case.get("description"), **metadata, **(row.get("vars") or {})},
            )
        )
    if len({row["promptIdx"] for row in rows}) > len({entry.system for entry in entries}):
        entries = [entry._replace(system=f"{entry.system}, prompt {entry.id.partition('p')[2]}") for entry in entries]
    notes = [f"{counted(tally[key], 'result')} {fate}." for key, fate in _NOTES.items() if tally[key]]
    reported = {"pass": sum(row["success"] for row in rows) / len(rows)} if rows else {}
    return Contents(entries, notes, reported)


def _scores(row: Row, tally: Counter[str]) -> Iterator[LoggedScore]:
    grading = row.get("gradingResult") or {}
    parts = grading.get("componentResults") or []
    for part in filter(_is_manual, parts):
        yield LoggedScore("pass", float(part["pass"]), note=part.get("comment"), kind="human", rater="manual rating")
    parts = [part for part in parts if not _is_manual(part)]
    if row.get("failureReason") == _ERROR or (row.get("error") and not grading):
        tally["error"] += 1
        metrics = dict.fromkeys(_metrics((row.get("testCase") or {}).get("assert") or []))
        for name in ("pass", "score", *(f"metric/{metric}" for metric in metrics)):
            yield LoggedScore(name, missing="error", note=_first_line(row.get("error")))
        return
    if not parts:
        tally["ungraded"] += 1
        yield from (LoggedScore(name, missing="abstained", note="No assertions") for name in ("pass", "score"))
        return
    passed, score, reason = row["success"], row["score"], grading.get("reason") or ""
    if reason.startswith("Manual result") or len(parts) < len(grading["componentResults"]):
        tally["manual"] += 1
        (passed, score), reason = _before_override(parts, (row.get("testCase") or {}).get("threshold")), ""
    tally["crash"] += any(map(_broke, parts))
    grader = ((row.get("testCase") or {}).get("options") or {}).get("provider")
    yield _graded("pass", passed, parts, reason, grader)
    yield _graded("score", score, parts, reason, grader)
    for metric, value in (row.get("namedScores") or {}).items():
        own = [part for part in parts if _assertion(part).get("metric") == metric]
        yield _graded(f"metric/{metric}", value, own or parts, own[0].get("reason") if own else None, grader)


def _graded(name: str, value: float, parts: Sequence[Row], reason: str | None, grader: Any) -> LoggedScore:
    """Return a score that rests on some assertions, which is missing if one of them broke."""
    broken = next(filter(_broke, parts), None)
    score = (
        LoggedScore(name, missing="error", note=_first_line(broken["reason"]))
        if broken
        else number(name, value, note=reason)
    )
    graded = [_assertion(part) for part in _with_members(parts) if _is_model_graded(part)]
    if not graded:
        return score
    models = (model for assertion in graded for model in _models(assertion.get("provider") or grader))
    return score._replace(kind="model", model=panel(models))


def _with_members(parts: Sequence[Row]) -> Iterator[Row]:
    for part in parts:
        yield part
        yield from _with_members(part.get("componentResults") or [])


def _is_model_graded(part: Row) -> bool:
    return bool(_assertion(part).get("type", "").removeprefix("not-").startswith(_MODEL_GRADED))


def _models(provider: Any) -> list[str]:
    """Return the models of a provider, which is a name, an object, or one of those for each kind of grading."""
    match provider:
        case str(name) | {"id": str(name)} | {"modelName": str(name)}:
            return [name]
        case dict():
            kinds = ("text", "embedding", "classification", "moderation")
            return [model for kind in kinds for model in _models(provider.get(kind))]
    return []


def _before_override(parts: Sequence[Row], threshold: float | None) -> tuple[bool, float]:
    outer, position = [], 0
    while position < len(parts):  # A set of assertions is followed by its members.
        outer.append(parts[position])
        position += 1 + len(parts[position].get("componentResults") or [])
    weights = [_assertion(part).get("weight", 1) for part in outer]
    score = sum(weight * part["score"] for weight, part in zip(weights, outer, strict=True)) / (sum(weights) or 1)
    return all(part["pass"] for part in outer) if threshold is None else score >= threshold, score


def _assertion(part: Row) -> Row:
    return part.get("assertion") or (part.get("metadata") or {}).get("assertionSet") or {}


def _is_manual(part: Row) -> bool:
    return _assertion(part).get("type") == "human"


def _broke(part: Row) -> bool:
    if (part.get("metadata") or {}).get("graderError") or (part.get("reason") or "").startswith(_CRASHES):
        return True
    if _is_model_graded(part) and _GRADER_FAILED.match(part.get("reason") or ""):
        return True
    return any(map(_broke, part.get("componentResults") or []))


def _metrics(assertions: Sequence[Row]) -> Iterator[str]:
    for assertion in assertions:
        if assertion.get("metric") and "{{" not in assertion["metric"]:
            yield assertion["metric"]
        yield from _metrics(assertion.get("assert") or [])


def _first_line(message: str | None) -> str:
    """Leave out the stack trace, which says nothing of the item and names the folders of whoever ran it."""
    return (message or "").partition("\n")[0]
