"""The folder that HELM writes for one run."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from validlens.errors import InputError, counted
from validlens.tables.logs.log import Contents, Entry, LoggedScore, number
from validlens.tables.readers.raw import read_bytes, read_json_values

Row = Mapping[str, Any]

SCORES = "per_instance_stats.json"
_REQUESTS, _TOTALS = "scenario_state.json", "stats.json"
_BOOKKEEPING = ("num_", "finish_reason_", "training_", "inference_", "batch_size", "prompt_truncated")
_RULES = ("exact_match", "f1_", "rouge", "bleu", "logprob", "max_prob")


def from_run(folder: Path) -> Contents:
    """Import a run. An item is an unperturbed instance of the split that is reported; training trials are repeats."""
    if not (folder / SCORES).is_file():
        raise InputError(f"{folder} has no {SCORES}, which holds HELM's scores. Give the whole folder of one run.")
    stats, splits, perturbed = _by_instance(_load(folder / SCORES))
    state = _load(folder / _REQUESTS) if (folder / _REQUESTS).is_file() else {}
    requests: dict[tuple[str, int], Row] = {}
    for request in state.get("request_states", []):
        if not request["instance"].get("perturbation"):
            requests.setdefault((request["instance"]["id"], int(request["train_trial_index"])), request)
    # HELM never pools its splits, and its leaderboards show the test split where there is one.
    split = "test" if "test" in splits.values() else next(iter(splits.values()), None)
    system = state.get("adapter_spec", {}).get("model")
    entries = [
        _entry(id_, stats[id_, trial], requests.get((id_, trial)), system)
        for id_, trial in sorted(stats, key=lambda key: key[1])
        if splits.get(id_, split) == split
    ]
    others = Counter(each for each in splits.values() if each != split)
    notes = [
        f"left out {counted(count, 'instance')} of the split {other!r}, which HELM reports apart from {split!r}."
        for other, count in others.items()
    ]
    if perturbed:
        notes.append(f"left out {counted(perturbed, 'perturbed instance')}, which HELM reports apart.")
    if failed := sum(any(score.missing == "error" for score in entry.scores) for entry in entries):
        notes.append(
            f"{counted(failed, 'request')} failed or had no finite score: missing here, where HELM gives a score."
        )
    if not state:
        notes.append(f"its {_REQUESTS} is not beside it, so the prompts, the replies and the model's name are unknown.")
    totals = _load(folder / _TOTALS) if (folder / _TOTALS).is_file() else []
    whole = (each for each in totals if each["name"] == {"name": each["name"]["name"], "split": split})
    return Contents(entries, notes, {each["name"]["name"]: each["mean"] for each in whole if "mean" in each})


def _load(path: Path) -> Any:
    return read_json_values(path.name, read_bytes(path))[0]


def _by_instance(rows: Sequence[Row]) -> tuple[dict[tuple[str, int], list[Row]], dict[str, str | None], int]:
    """Return the statistics of each instance and trial, each instance's split, and how many are perturbed."""
    stats: dict[tuple[str, int], list[Row]] = {}
    splits: dict[str, str | None] = {}
    perturbed = set()
    for row in rows:  # Each of a run's metrics writes a row of its own.
        if row.get("perturbation"):
            perturbed.add((row["instance_id"], str(row["perturbation"])))
            continue
        stats.setdefault((row["instance_id"], int(row["train_trial_index"])), []).extend(row["stats"])
        if row["stats"]:
            splits[row["instance_id"]] = row["stats"][0]["name"].get("split")
    return stats, splits, len(perturbed)


def _entry(id_: str, stats: Sequence[Row], request: Row | None, system: str | None) -> Entry:
    if request is None:
        return Entry(id_, None, list(_scores(stats, {})), system=system)
    instance, completions = request["instance"], (request.get("result") or {}).get("completions") or []
    letters = {text: f"{letter}. {text}" for letter, text in (request.get("output_mapping") or {}).items()}
    right = [each["output"]["text"] for each in instance.get("references") or [] if "correct" in each["tags"]]
    wrote = completions and not request["request"].get("echo_prompt")  # Otherwise it scored a given text.
    return Entry(
        id=id_,
        text=completions[0]["text"] if wrote else None,
        scores=list(_scores(stats, request)),
        prompt=request["request"].get("prompt") if wrote else instance["input"].get("text"),
        system=system,
        extra={"sub_split": instance.get("sub_split")},
        reference_answer="\n".join(letters.get(text, text) for text in right),
    )


def _scores(stats: Sequence[Row], request: Row) -> Iterator[LoggedScore]:
    result = request.get("result") or {}
    for name, stat in {stat["name"]["name"]: stat for stat in stats}.items():
        if name.startswith(_BOOKKEEPING):
            continue
        if result.get("success") is False:
            score = LoggedScore(name, missing="error", note=result.get("error"))
        else:
            score = number(name, stat["mean"]) if float(stat["count"]) else LoggedScore(name, missing="abstained")
        # A run does not say which scores come from its annotators, which are mostly models.
        is_graded = request.get("annotations") and not any(rule in name for rule in _RULES)
        yield score._replace(kind="model") if is_graded else score
