"""Rating tasks for Label Studio, made from the same guidelines as a judge's prompt."""

import json
from collections.abc import Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from validlens.errors import InputError
from validlens.files import check_replaceable, written_whole
from validlens.instruments.guidelines import guidelines
from validlens.instruments.operationalization import Operationalization
from validlens.instruments.scales import Categorical
from validlens.tables.items import Item, Items, ItemTable
from validlens.tables.logs.label_studio import ITEM_ID, SHOWN
from validlens.tables.parts import parts_of, transcript

_BEFORE = f"{SHOWN}parts"


def export_label_studio(plan: Operationalization, items: Items | ItemTable, folder: str | Path) -> None:
    """Write `tasks.json` to import into a Label Studio project, and `config.xml` for its labeling interface.

    Raters see the guidelines and every part of an item, and none of the items' other columns. `read_log` reads the
    project's JSON export.

    Args:
        plan: The concept and the indicators that raters answer.
        items: The items to rate.
        folder: Where the two files go.
    """
    table = items.load() if isinstance(items, Items) else items
    shown = [_fields(item) for item in table]
    # Label Studio refuses a task that lacks a field which its configuration names.
    used = [
        name for name in dict.fromkeys(name for data in shown for name in data) if any(data.get(name) for data in shown)
    ]
    images = [name for name in used if name.startswith(f"{SHOWN}image_")]
    shown = [dict.fromkeys(images, "") | data for data in shown]
    if not any(data["text"] for data in shown):
        raise InputError("Raters would have nothing to read. Name the items' column with text= or conversation=.")
    # Label Studio takes `$word` in its configuration for a field's name, so free text travels with the tasks.
    instructions = {f"{SHOWN}question_{i}": plan.question(name) for i, name in enumerate(plan.indicators, start=1)}
    instructions[f"{SHOWN}guidelines"] = guidelines(plan)
    files = {
        "tasks.json": json.dumps([{"data": data | instructions} for data in shown], ensure_ascii=False, indent=1),
        "config.xml": _config(plan, used, images),
    }
    for name in files:
        check_replaceable(Path(folder) / name, _is_ours)
    for name, text in files.items():
        with written_whole(Path(folder) / name) as draft:
            draft.write_text(text + "\n", encoding="utf-8")


def _is_ours(path: Path) -> bool:
    """Return whether a file is one that was written here, and not Label Studio's export with people's ratings."""
    text = path.read_text(encoding="utf-8")
    return f"{SHOWN}guidelines" in text and (path.suffix == ".xml" or set(json.loads(text)[0]) == {"data"})


def _fields(item: Item) -> dict[str, str]:
    """Return a task's fields. `text` is what is judged, and any parts before it but the prompt are a transcript."""
    parts = parts_of(item)
    fields = {f"{SHOWN}image_{part.number}": part.image.data_url() for part in parts if part.image}
    rest = [part for part in parts if part.kind not in ("prompt", "reply")]
    prompt = next((part.text for part in parts if part.kind == "prompt"), "")
    if item.text:
        return {ITEM_ID: item.id, "prompt": prompt, "text": item.text, _BEFORE: transcript(rest)} | fields
    return {ITEM_ID: item.id, "prompt": prompt, "text": transcript(rest), _BEFORE: ""} | fields


def _config(plan: Operationalization, fields: Sequence[str], images: Sequence[str]) -> str:
    view = Element("View")
    panel = SubElement(SubElement(view, "Collapse"), "Panel", value="Guidelines")
    SubElement(panel, "Text", name=f"{SHOWN}guidelines", value=f"${SHOWN}guidelines")
    for number, field in enumerate(images, start=1):
        SubElement(view, "Header", value=f"Image {number}")
        SubElement(view, "Image", name=field, value=f"${field}")
    for field, heading in {"prompt": "Prompt", _BEFORE: "What led to the text", "text": "Text"}.items():
        if field in fields:
            SubElement(view, "Header", value=heading)
            SubElement(view, "Text", name=SHOWN + field.removeprefix(SHOWN), value=f"${field}")
    for i, (name, indicator) in enumerate(plan.indicators.items(), start=1):
        SubElement(view, "Header", value=f"${SHOWN}question_{i}")
        control = {"name": name, "toName": f"{SHOWN}text", "required": "true"}
        if isinstance(indicator.scale, Categorical):
            choices = SubElement(view, "Choices", control, choice="single-radio", showInline="true")
            choices.extend(Element("Choice", value=option) for option in indicator.scale.options)
        else:
            limits = zip(("min", "max"), indicator.scale.limits, strict=True)
            SubElement(view, "Number", control | {end: f"{limit:g}" for end, limit in limits if limit is not None})
    SubElement(view, "TextArea", name=f"{SHOWN}comment", toName=f"{SHOWN}text", placeholder="Comment (optional)")
    indent(view)
    return tostring(view, encoding="unicode")
