"""The samples that lm-evaluation-harness writes with `--log_samples`."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from validlens.errors import InputError, listing
from validlens.tables.cells import to_number
from validlens.tables.logs.log import Contents, Entry, LoggedScore, number
from validlens.tables.readers.raw import read_bytes, read_json_values

_FILE_NAME = re.compile(r"samples_(.+)_(\d{4}-\d\d-\d\dT[\d.-]+)\.jsonl")
_NOT_METRICS = {"doc_id", "doc", "target", "arguments", "resps", "filtered_resps", "filter", "metrics"}


def from_samples(path: Path, rows: Sequence[Mapping[str, Any]]) -> Contents:
    """Import one task's samples, which have a row for each document and filter."""
    task, results = _results(path)
    documents: dict[int, dict[str, Mapping[str, Any]]] = {}
    for row in rows:
        filters = documents.setdefault(int(row["doc_id"]), {})
        # Older versions do not name the filters, but write them in order.
        name = row.get("filter") or (f"filter {len(filters) + 1}" if filters else "none")
        if name in filters:
            raise InputError(f"{path.name} has document {row['doc_id']} twice. Import one task of one run at a time.")
        filters[name] = row
    delimiter = results.get("configs", {}).get(task, {}).get("target_delimiter", " ")
    entries = []
    pooled: Counter[str] = Counter()
    for id_, filters in sorted(documents.items()):
        scores = []
        for name, row in filters.items():
            for metric in row.get("metrics") or [key for key in row if key not in _NOT_METRICS and "_hash" not in key]:
                score, value = _name(metric, name), row[metric]
                if isinstance(value, str):  # The harness writes the NumPy scalars that JSON lacks as text.
                    value = {"True": 1.0, "False": 0.0}.get(value, to_number(value))
                if isinstance(value, int | float):
                    scores.append(number(score, value))
                elif value is None:
                    scores.append(LoggedScore(score, missing="error"))
                else:
                    pooled[score] += 1
        row = next(iter(filters.values()))
        prompt, text, chosen = _exchange(row, delimiter)
        texts = {_name(metric, name): choice for metric, choice in chosen.items() for name in filters}
        entries.append(
            Entry(
                str(id_), text, scores, prompt, row["target"], results.get("model_name"), extra=row["doc"], texts=texts
            )
        )
    contents = Contents(entries, task=task or None)
    if pooled:
        contents.notes.append(f"skipped {listing(pooled, most=12)}, which give no number for a single document.")
    if all(entry.text is None for entry in entries):
        contents.notes.append("the model only scored the target and wrote nothing, so the items have no text.")
    if not results:
        contents.notes.append("its results file is not beside it, so the model's name is unknown.")
    planned = results.get("n-samples", {}).get(task, {}).get("effective", len(entries))
    if planned != len(entries):
        contents.notes.append(f"it holds {len(entries):,} documents, but the run scored {planned:,}.")
    for key, value in results.get("results", {}).get(task, {}).items():
        if "," in key and isinstance(value, int | float):
            contents.reported[_name(*key.split(",", 1))] = value
    return contents


def _name(metric: str, filter_name: str) -> str:
    return metric if filter_name == "none" else f"{metric}/{filter_name}"


def _results(path: Path) -> tuple[str, Mapping[str, Any]]:
    """Return the task's name and the run's results file, which shares the samples' timestamp."""
    named = _FILE_NAME.match(path.name)
    if named and (files := sorted(path.parent.glob(f"*_{named[2]}.json"))):
        return named[1], read_json_values(files[0].name, read_bytes(files[0]))[0]
    return named[1] if named else "", {}


def _exchange(row: Mapping[str, Any], delimiter: str) -> tuple[Any, Any, dict[str, str]]:
    """Return the prompt, the model's answer if it gave one, and the choice that each metric took for its answer."""
    arguments = row["arguments"]
    requests = [_in_order(each) for each in _in_order(arguments)] if isinstance(arguments, dict) else arguments
    replies = list(map(_first, row["resps"]))
    if len(requests[0]) == 1:  # The likelihood of a whole document.
        return None, None, {}
    if not isinstance(requests[0][1], str):  # Settings for writing, and no continuation to score.
        return requests[0][0], replies[0], {}
    if len(requests) == 1:  # The likelihood of the target.
        return requests[0][0], None, {}
    picks = _picks(requests, list(map(float, replies)), delimiter)
    used = {metric: picks[metric] for metric in picks if metric in row}
    prompt, continuation, *_ = requests[next(iter(used.values()), picks["acc"])]
    return prompt, continuation, {metric: requests[pick][1] for metric, pick in used.items()}


def _in_order(numbered: Mapping[str, Any]) -> list[Any]:
    """Return the values of keys such as `arg_2` and `arg_10` by their numbers. A tool may have sorted them as text."""
    return [numbered[key] for key in sorted(numbered, key=lambda key: (len(key), key))]


def _first(reply: Any) -> Any:
    """Return a request's first text or log-likelihood, however deeply it is nested."""
    return _first(reply[0]) if isinstance(reply, list) else reply


def _picks(requests: Sequence[Sequence[str]], likelihoods: Sequence[float], delimiter: str) -> dict[str, int]:
    """Return the position of the best choice by each of the harness's rules."""
    # For acc_mutual_info, each choice is scored once more without its context.
    count = sum(bool(request[0]) for request in requests) or len(requests)
    choices = [request[1] for request in requests[:count]]
    if all(choice.startswith(delimiter) for choice in choices):
        choices = [choice.removeprefix(delimiter) for choice in choices]
    scored = list(zip(likelihoods[:count], choices, strict=True))
    merits = {
        "acc": likelihoods[:count],
        "acc_norm": [value / len(choice) if choice else -math.inf for value, choice in scored],
        "acc_bytes": [value / len(choice.encode()) if choice else -math.inf for value, choice in scored],
    }
    if len(requests) == 2 * count:
        merits["acc_mutual_info"] = [likelihoods[i] - likelihoods[count + i] for i in range(count)]
    return {metric: values.index(max(values)) for metric, values in merits.items()}
