"""Logs of Inspect, as `.eval` archives or JSON."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from validlens.errors import InputError, counted
from validlens.tables.cells import YES_OR_NO, to_cell, to_number
from validlens.tables.logs.inspect_transcript import stopped_by, transcript
from validlens.tables.logs.log import Contents, Entry, LoggedScore, number, panel
from validlens.tables.observations import Reason
from validlens.tables.readers.raw import open_archive, read_json_values, read_member

_GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
_FAILURES: dict[str, Reason] = {"grader_failed": "unparseable", "scoring_failed": "error", "excluded": "abstained"}
_SAMPLE = re.compile(r"samples/.*_epoch_\d+\.json", re.DOTALL)


def from_archive(name: str, data: bytes) -> Contents:
    """Import an `.eval` file, one sample at a time."""
    archive = open_archive(name, data)
    members = dict.fromkeys(archive.namelist())  # A retried sample is there twice, and the later one counts.

    def load(member: str) -> Any:
        return read_json_values(f"{name}, {member}", read_member(name, archive, member))[0]

    header = next((member for member in ("header.json", "_journal/start.json") if member in members), None)
    if header is None:
        raise InputError(f"{name} is an archive, but no Inspect log. For a spreadsheet, use validlens quick.")
    if any(member.startswith("samples/") and member.endswith("/sample.json") for member in members):
        raise InputError(f"{name} stores its samples in chunks. Import the log that it was converted from.")
    return _contents(load(header), map(load, filter(_SAMPLE.fullmatch, members)))


def from_json(log: Mapping[str, Any]) -> Contents:
    """Import a JSON log."""
    return _contents(log, log.get("samples") or [])


def _contents(header: Mapping[str, Any], samples: Iterable[Mapping[str, Any]]) -> Contents:
    spec = header["eval"]
    found: dict[str, dict[int, Entry]] = {}
    failures: dict[tuple[str, int], str] = {}
    tally: Counter[str] = Counter()
    for sample in samples:
        entry = _entry(sample, spec["model"], tally)
        found.setdefault(entry.id, {})[sample["epoch"]] = entry
        if failure := _failure(sample):
            failures[entry.id, sample["epoch"]] = failure
    logged = [entry for epochs in found.values() for entry in epochs.values()]
    names = list(dict.fromkeys(score.name for entry in logged for score in entry.scores))
    # A scorer that gives several values has no names for them when it fails as a whole.
    whole = {name.partition("/")[0] for name in names if "/" in name} & set(names)
    names = [name for name in names if name not in whole]
    labelled = _scores_of_labels(logged)
    epochs = range(1, max([spec["config"].get("epochs") or 1, *(max(each) for each in found.values())]) + 1)
    entries = []
    for id_ in sorted(found, key=lambda id_: (not id_.isdecimal(), len(id_) if id_.isdecimal() else 0, id_)):
        for epoch in epochs:
            failure = failures.get((id_, epoch)) if epoch in found[id_] else "The log lacks this epoch."
            entry = found[id_].get(epoch) or next(iter(found[id_].values()))._replace(text=None, conversation=None)
            given = {score.name: score for score in entry.scores}
            scores = [
                LoggedScore(name, missing="error", note=failure) if failure else _final(name, given, labelled, tally)
                for name in names
            ]
            entries.append(entry._replace(scores=scores))
    tally["failed"] = len(failures)
    tally["absent"] = len(set(map(to_cell, spec["dataset"].get("sample_ids") or [])) - set(found))
    notes = list(_notes(header.get("status", "started"), tally))
    return Contents(entries, notes, _reported(header), spec.get("task"))


def _entry(sample: Mapping[str, Any], model: str, tally: Counter[str]) -> Entry:
    attachments = sample.get("attachments") or {}

    def text(content: Any) -> str:
        if isinstance(content, list):
            parts = (part for part in content if part["type"] != "reasoning")
            return "\n".join(text(part["text"]) if part["type"] == "text" else f"[{part['type']}]" for part in parts)
        scheme, _, key = (content or "").partition("://")
        return str(attachments.get(key, content) if scheme == "attachment" else content or "")

    prompt = sample["input"]
    if isinstance(prompt, list):
        turns = [(f"{turn['role']}: " if len(prompt) > 1 else "") + text(turn["content"]) for turn in prompt]
        prompt = "\n\n".join(turns)
    choices = [f"{chr(ord('A') + i)}) {choice}" for i, choice in enumerate(sample.get("choices") or [])]
    output = sample.get("output") or {}
    reply = output.get("completion") or next((each["message"]["content"] for each in output.get("choices") or []), "")
    graders = _graders(sample.get("events") or [])
    scores = []
    for scorer, score in (sample.get("scores") or {}).items():
        tally["edited"] += len(score.get("history") or []) > 1
        model_graded = scorer in graders or scorer.startswith("model_graded")
        for each in _scores(scorer, score, text(score.get("explanation"))):
            scores.append(
                each._replace(kind="model", model=panel(sorted(graders.get(scorer, ())))) if model_graded else each
            )
    prompt, conversation = "\n".join([text(prompt), *choices]), transcript(sample)
    if conversation and all(turn["content"] != prompt for turn in conversation):
        prompt = None  # The transcript has the question in the form in which the model got it.
    metadata = sample.get("metadata") or {}
    if stop := stopped_by(sample):
        tally["stopped"] += 1
        metadata = {**metadata, "stopped by": stop}
    return Entry(
        id=to_cell(sample["id"]) or "",
        text=text(reply),
        scores=scores,
        prompt=prompt,
        target=sample.get("target"),
        system=model,
        extra=metadata,
        conversation=conversation,
    )


def _graders(events: Iterable[Mapping[str, Any]]) -> dict[str, list[str]]:
    """Return the models that each scorer called. Scorers run last, one after another."""
    graders: dict[str, list[str]] = {}
    scorer = None
    for event in events:
        if event["event"] in {"span_begin", "step"} and event.get("type") == "scorer":
            scorer = event["name"]
        elif event["event"] == "model" and scorer:
            graders.setdefault(scorer, []).append(event["model"])
    return graders


def _failure(sample: Mapping[str, Any]) -> str | None:
    if sample.get("error"):
        return sample["error"].get("message") or "The sample failed."
    return "The sample was marked invalid." if sample.get("invalidation") else None


def _scores(scorer: str, score: Mapping[str, Any], note: str) -> Iterator[LoggedScore]:
    """Yield a scorer's values, with words as they are: what they mean depends on the other samples."""
    value = score["value"]
    reason = _FAILURES.get(score.get("reason") or (score.get("metadata") or {}).get("unscored_reason") or "")
    if note.startswith("Grade not found in model output"):  # Older versions record this as incorrect.
        reason = "unparseable"
    parts = dict(enumerate(value, start=1)) if isinstance(value, list) else value
    named = {f"{scorer}/{key}": part for key, part in parts.items()} if isinstance(parts, dict) else {scorer: value}
    for name, part in named.items():
        if reason or to_cell(part) is None:
            yield LoggedScore(name, missing=reason or "abstained", note=note)
        else:
            yield number(name, part, note=note) if isinstance(part, int | float) else LoggedScore(name, part, note=note)


def _as_number(word: str) -> float | None:
    return _GRADES.get(word, YES_OR_NO.get(word.lower(), to_number(word)))


def _scores_of_labels(entries: Iterable[Entry]) -> set[str]:
    """Return the scores whose values are labels of their own, such as the grades A to D."""
    balance: Counter[str] = Counter()
    for score in (score for entry in entries for score in entry.scores if score.value is not None):
        balance[score.name] += 1 if isinstance(score.value, str) and _as_number(score.value) is None else -1
    return {name for name, excess in balance.items() if excess > 0}


def _final(name: str, given: Mapping[str, LoggedScore], labelled: set[str], tally: Counter[str]) -> LoggedScore:
    score = given.get(name) or given.get(name.partition("/")[0])
    if score is None or (score.name != name and not score.missing):
        return LoggedScore(name, missing="abstained", note="The sample was not given this score.")
    if not isinstance(score.value, str) or name in labelled:
        return score._replace(name=name)
    tally["no answer"] += score.value == "N"
    if (value := _as_number(score.value)) is None:
        tally["unknown"] += 1
        return score._replace(value=None, missing="unparseable", note=score.value)
    return score._replace(value=value)


def _notes(status: str, tally: Counter[str]) -> Iterator[str]:
    if status != "success":
        yield f"the run did not finish (its status is {status!r}), so its samples may not stand for the whole."
    if count := tally["absent"]:
        yield f"the log lacks {counted(count, 'planned sample')}, left out of the items."
    if count := tally["failed"]:
        yield f"{counted(count, 'sample run')} failed or had been marked invalid: the scores are missing."
    if count := tally["stopped"]:
        yield (
            f"a limit or a content filter stopped {counted(count, 'sample run')}, scored as they stood, as in Inspect. "
            "The column 'stopped by' says which."
        )
    if count := tally["no answer"]:
        yield f"{counted(count, 'score')} said N, that the model gave no answer: 0 here, as in Inspect."
    if count := tally["unknown"]:
        yield f"{counted(count, 'score')} gave neither a grade nor a number: missing here, where Inspect counts 0."
    if count := tally["edited"]:
        yield f"{counted(count, 'score')} had been edited after the run: the latest values were imported."


def _reported(header: Mapping[str, Any]) -> dict[str, float]:
    reported: dict[str, float] = {}
    for score in (header.get("results") or {}).get("scores") or []:
        scorer = score.get("scorer", score["name"])
        name = scorer if scorer == score["name"] else f"{scorer}/{score['name']}"
        metric = score["metrics"].get("accuracy") or score["metrics"].get("mean")
        if metric and metric["value"] is not None:
            reported.setdefault(name, float(metric["value"]))
    return reported
