"""`read_log`, which tells which tool wrote a log and reads it."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from validlens.errors import InputError
from validlens.tables.logs import deepeval, helm, inspect_ai, label_studio, lm_eval, promptfoo
from validlens.tables.logs.log import Contents, Log, tabulate
from validlens.tables.readers.raw import read_bytes, read_json_values


def read_log(path: str | Path, *, repeats_as_items: bool = False) -> Log:
    """Read a log of Inspect, lm-evaluation-harness, promptfoo, DeepEval or HELM, or a Label Studio export.

    An error in the log stays a missing answer, whatever the tool made of it.

    Args:
        path: The file, or the folder of a HELM run. Which tool wrote it is told from its contents.
        repeats_as_items: Makes each epoch or repeat an item of its own, clustered by its sample. Otherwise they are
            repeats of one item.

    Raises:
        InputError: If it is no such log, or is damaged.

    Example:
        A Label Studio export of one rated text:

        >>> import json, pathlib
        >>> import validlens as vl
        >>> answer = {"from_name": "rude", "type": "choices", "value": {"choices": ["yes"]}}
        >>> task = {"id": 1, "data": {"text": "Go away."}, "annotations": [{"completed_by": 7, "result": [answer]}]}
        >>> _ = pathlib.Path("export.json").write_text(json.dumps([task]))
        >>> vl.read_log("export.json").select("rude")["value"].tolist()
        ['yes']
    """
    path = Path(path).expanduser()
    if (path / helm.SCORES).is_file():
        path /= helm.SCORES
    tool, contents = _recognize(path, read_bytes(path))
    try:
        return tabulate(path.name, tool, contents(), repeats_as_items=repeats_as_items)
    except InputError:
        raise
    except (LookupError, TypeError, AttributeError, ValueError, OverflowError) as error:
        fault = f"a record lacks {error}" if isinstance(error, KeyError) else f"a value is of another kind: {error}"
        raise InputError(
            f"{path.name} starts as {tool} writes, but goes on otherwise ({fault.rstrip('.')}). "
            "Export it again, unedited."
        ) from error


def _recognize(path: Path, data: bytes) -> tuple[str, Callable[[], Contents]]:
    name = path.name
    if data.startswith(b"PK\x03\x04"):
        return "Inspect", lambda: inspect_ai.from_archive(name, data)
    is_table = path.suffix.lower() in {".csv", ".tsv", ".parquet"}
    values = [] if is_table else read_json_values(name, data)
    records: list[Any] = values[0] if len(values) == 1 and isinstance(values[0], list) else values
    match records[0] if records else None:
        case {"eval": {"task": _}}:
            return "Inspect", lambda: inspect_ai.from_json(records[0])
        case {"doc_id": _, "resps": _}:
            return "lm-evaluation-harness", lambda: lm_eval.from_samples(path, records)
        case {"results": {"results": list(rows)}} | {"results": list(rows), "stats": _}:
            return "promptfoo", lambda: promptfoo.from_results(rows)
        case {"promptIdx": _, "success": _}:
            return "promptfoo", lambda: promptfoo.from_results(records)
        case {"testRunData": dict(run)}:
            return "DeepEval", lambda: deepeval.from_test_run(run)
        case {"testCases": list()} | {"conversationalTestCases": list()}:
            return "DeepEval", lambda: deepeval.from_test_run(records[0])
        case {"instance_id": _, "stats": _} | {"adapter_spec": _} | {"name": {"name": _}, "count": _}:
            return "HELM", lambda: helm.from_run(path.parent)
        case {"data": dict(), "annotations": list()}:
            return "Label Studio", lambda: label_studio.from_tasks(records)
        case {"results": dict(), "configs": _}:
            raise InputError(f"{name} holds only totals. Give a samples_*.jsonl file, which --log_samples writes.")
        case {"annotator": _, "annotation_id": _}:
            raise InputError(f"{name} is in Label Studio's JSON-MIN format. Export the project as JSON.")
    raise InputError(
        f"{name} is not a log of Inspect, lm-evaluation-harness, promptfoo, DeepEval or HELM, or a JSON export of "
        "Label Studio. For a table of items and scores, use validlens quick."
    )
