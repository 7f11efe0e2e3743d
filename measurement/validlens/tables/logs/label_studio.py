"""Projects exported from Label Studio as JSON."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from validlens.errors import counted, listing
from validlens.tables.cells import to_cell
from validlens.tables.logs.log import Contents, Entry, LoggedScore, number

Row = Mapping[str, Any]

ITEM_ID = "item_id"
"""The field of a task's data that holds our id. Label Studio numbers tasks anew whenever it imports them."""

SHOWN = "validlens_"
"""Starts the fields that `export_label_studio` adds for display, which are no part of an item."""


def from_tasks(tasks: Sequence[Row]) -> Contents:
    """Import tasks. Annotations are people's ratings, and predictions are a model's."""
    key = next((key for key in (ITEM_ID, "id") if all(to_cell(task["data"].get(key)) for task in tasks)), None)
    tally: Counter[str] = Counter()
    skipped: Counter[str] = Counter()
    entries = []
    for task in tasks:
        data = {name: value for name, value in task["data"].items() if not name.startswith(SHOWN)}
        id_ = to_cell(data.pop(key) if key else task["id"])
        scores: list[LoggedScore] = []
        for position, annotation in enumerate(task["annotations"], start=1):
            who = annotation.get("completed_by")
            who = who.get("id", who.get("email")) if isinstance(who, dict) else who
            if annotation.get("was_cancelled") or annotation.get("skipped") or not annotation.get("result"):
                tally["cancelled"] += 1
                continue
            tally["anonymous"] += who is None
            tally["prefilled"] += bool(annotation.get("parent_prediction"))
            rater = f"unknown {position}" if who is None else f"user {who}"
            scores += _scores(annotation["result"], skipped, kind="human", rater=rater)
        # Some exports list only the predictions' ids.
        for prediction in (each for each in task.get("predictions") or [] if isinstance(each, dict)):
            model = to_cell(prediction.get("model_version"))
            scores += _scores(prediction.get("result") or [], skipped, kind="model", rater=model, model=model)
        text = data.pop(next(iter(data)) if len(data) == 1 else "text", None)
        entries.append(Entry(str(id_), text, scores, data.pop("prompt", None), extra=data))
    return Contents(entries, list(_notes(key, tally, skipped)))


def _scores(results: Sequence[Row], skipped: Counter[str], **fields: Any) -> Iterator[LoggedScore]:
    comments = [each for each in results if each["type"] == "textarea" and each["value"].keys() == {"text"}]
    note = "\n".join(line for each in comments for line in each["value"]["text"])
    for result in (each for each in results if each not in comments):
        # A value with more fields than these, such as a start and an end, is about a part of the item.
        match list((result.get("value") or {}).items()):
            case [("choices", list(choices))] if choices:
                yield LoggedScore(result["from_name"], "|".join(map(str, choices)), note=note, **fields)
            case [("rating" | "number", int() | float() as value)]:
                yield number(result["from_name"], value, note=note, **fields)
            case _:
                skipped[result["type"]] += 1


def _notes(key: str | None, tally: Counter[str], skipped: Counter[str]) -> Iterator[str]:
    if key is None:
        yield f"the tasks' data have no {ITEM_ID!r} or 'id', so the ids are Label Studio's own task numbers."
    if tally["cancelled"]:
        yield f"skipped {counted(tally['cancelled'], 'cancelled or empty annotation')}."
    if tally["anonymous"]:
        yield f"no author is named for {counted(tally['anonymous'], 'annotation')}; order within a task stands for one."
    if tally["prefilled"]:
        yield f"{counted(tally['prefilled'], 'annotation')} started from a model's prediction, and may lean towards it."
    if skipped:
        yield f"skipped {counted(skipped.total(), 'result')} other than a rating of a whole item: {listing(skipped)}."
