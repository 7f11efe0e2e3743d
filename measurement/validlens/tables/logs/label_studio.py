"""Projects exported from Label Studio as JSON."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from validlens.errors import InputError, counted, listing
from validlens.tables.cells import YES_OR_NO, fold, to_cell
from validlens.tables.logs.log import Contents, Entry, LoggedScore, number

Row = Mapping[str, Any]

ITEM_ID = "item_id"
"""The field of a task's data that holds our id. Label Studio numbers tasks anew whenever it imports them."""

SHOWN = "validlens_"
"""Starts the fields that `export_label_studio` adds for display, which are no part of an item."""

_REPLIES = ("response", "reply", "answer", "output", "completion")
_SIDES = {"left": "A", "right": "B", "none": "tie"}


class _Form(NamedTuple):
    """What one person or model submitted for a task."""

    kind: Literal["human", "model"]
    rater: str | None
    results: Sequence[Row]

    @property
    def source(self) -> str | None:
        """Who shares its questions: all people do, and each model has its own."""
        return "" if self.kind == "human" else self.rater


def from_tasks(tasks: Sequence[Row]) -> Contents:
    """Import tasks. Annotations are people's ratings, and predictions are a model's."""
    key = next((key for key in (ITEM_ID, "id") if all(to_cell(task["data"].get(key)) for task in tasks)), None)
    tally: Counter[str] = Counter()
    skipped: Counter[str] = Counter()
    items: dict[str, Entry] = {}
    forms: dict[str, list[_Form]] = {}
    for task in tasks:
        entry = _entry(task, key)
        first = items.setdefault(entry.id, entry)
        if (first.text, first.prompt) != (entry.text, entry.prompt):
            raise InputError(
                f"Two of the tasks have the id {entry.id!r} and different texts. Give each its own {key!r}."
            )
        tally["repeated"] += first is not entry
        _add_forms(task, forms.setdefault(entry.id, []), tally)
    boxes = _Boxes([form for each in forms.values() for form in each])
    entries = []
    for id_, entry in items.items():
        scores: list[LoggedScore] = []
        for form in forms[id_]:
            answers = list(_scores(form, boxes, skipped))
            tally["cancelled"] += form.kind == "human" and not form.results and not answers
            scores += answers
        entries.append(entry._replace(scores=scores))
    return Contents(entries, [*_notes(key, tally, skipped), *boxes.notes()])


def _entry(task: Row, key: str | None) -> Entry:
    data = {name: value for name, value in task["data"].items() if not name.startswith(SHOWN)}
    id_ = to_cell(data.pop(key) if key else task["id"])
    text = data.pop(next(iter(data)) if len(data) == 1 else "text", None)
    if text is None:
        text = next((data[name] for name in _REPLIES if name in data), None)
    return Entry(str(id_), text, [], data.pop("prompt", None), extra=data)


def _add_forms(task: Row, forms: list[_Form], tally: Counter[str]) -> None:
    """Add a task's annotations and predictions to those of its item."""
    for position, annotation in enumerate(task["annotations"], start=1):
        who = annotation.get("completed_by")
        who = to_cell(who.get("id", who.get("email")) if isinstance(who, dict) else who)
        if annotation.get("was_cancelled") or annotation.get("skipped"):
            tally["cancelled"] += 1
            continue
        tally["anonymous"] += who is None
        tally["prefilled"] += bool(annotation.get("parent_prediction"))
        rater = f"unknown {position}" if who is None else f"user {who}"
        forms.append(_Form("human", rater, annotation.get("result") or []))
    earlier = {form.rater for form in forms if form.kind == "model"}
    # Some exports list only the predictions' ids.
    for prediction in (each for each in task.get("predictions") or [] if isinstance(each, dict)):
        if (model := to_cell(prediction.get("model_version"))) not in earlier:
            forms.append(_Form("model", model, prediction.get("result") or []))


def _ticks(form: _Form) -> dict[str, list[str]]:
    """Return the choices in each control that is about the whole item, in a fixed order."""
    whole = (each for each in form.results if (each.get("value") or {}).keys() == {"choices"})
    return {each["from_name"]: sorted(map(str, each["value"]["choices"])) for each in whole if each["value"]["choices"]}


class _Boxes:
    """The controls that are tick boxes. Label Studio writes nothing for one that is left empty, which is an answer too.

    An export does not hold the interface, so they are told by their answers: several ticks at once, or one label only.
    """

    def __init__(self, forms: Sequence[_Form]) -> None:
        ticked = [(form.source, _ticks(form)) for form in forms]
        self._asked = {(source, name) for source, ticks in ticked for name in ticks}
        answers: dict[str, set[tuple[str, ...]]] = {}
        for name, labels in (each for _, ticks in ticked for each in ticks.items()):
            answers.setdefault(name, set()).add(tuple(labels))
        self._blank: dict[str, str] = {}
        for name, given in answers.items():
            if all(name in ticks or (source, name) not in self._asked for source, ticks in ticked):
                continue
            if any(len(labels) > 1 for labels in given):
                self._blank[name] = "none"
            elif len(given) == 1 and fold(next(iter(given))[0]) not in YES_OR_NO:
                self._blank[name] = "no"

    def answers(self, form: _Form) -> dict[str, str]:
        """Return a form's answer to each control of choices."""
        given = {
            name: "yes" if self._blank.get(name) == "no" else "|".join(each) for name, each in _ticks(form).items()
        }
        return given | {
            name: blank
            for name, blank in self._blank.items()
            if name not in given and (form.source, name) in self._asked
        }

    def notes(self) -> Iterator[str]:
        """Yield how each was read."""
        for name, blank in self._blank.items():
            if blank == "no":
                yield f"{name!r} has one label only, so it was read as a tick box: yes if ticked, and no if left empty."
            else:
                yield f"{name!r} takes several ticks, so a form without any was read as the answer 'none'."


def _scores(form: _Form, boxes: _Boxes, skipped: Counter[str]) -> Iterator[LoggedScore]:
    comments = [each for each in form.results if each["type"] == "textarea" and each["value"].keys() == {"text"}]
    note = "\n".join(line for each in comments for line in each["value"]["text"])
    fields: dict[str, Any] = {"note": note, "kind": form.kind, "rater": form.rater, "model": form.source or None}
    yield from (LoggedScore(name, answer, **fields) for name, answer in boxes.answers(form).items())
    for result in (each for each in form.results if each not in comments):
        # A value with more fields than these, such as a start and an end, is about a part of the item.
        match list((result.get("value") or {}).items()):
            case [("choices", list())]:
                pass
            case [("selected", str(side))] if side in _SIDES:
                yield LoggedScore(result["from_name"], _SIDES[side], **fields)
            case [("rating" | "number", int() | float() | str() as value)]:
                yield number(result["from_name"], value, **fields)
            case _:
                skipped[result["type"]] += 1


def _notes(key: str | None, tally: Counter[str], skipped: Counter[str]) -> Iterator[str]:
    if key is None:
        yield f"the tasks' data have no {ITEM_ID!r} or 'id', so the ids are Label Studio's own task numbers."
    if tally["cancelled"]:
        yield f"skipped {counted(tally['cancelled'], 'cancelled or empty annotation')}."
    if tally["repeated"]:
        yield f"{counted(tally['repeated'], 'task')} repeated an id: its ratings were joined, and one prediction kept."
    if tally["anonymous"]:
        yield f"no author is named for {counted(tally['anonymous'], 'annotation')}; order within a task stands for one."
    if tally["prefilled"]:
        yield f"{counted(tally['prefilled'], 'annotation')} started from a model's prediction, and may lean towards it."
    if skipped:
        yield f"skipped {counted(skipped.total(), 'result')} other than a rating of a whole item: {listing(skipped)}."
