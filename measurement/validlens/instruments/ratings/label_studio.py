"""Rating tasks for Label Studio, made from the same guidelines as a judge's prompt."""

import json
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from validlens.errors import InputError
from validlens.files import check_replaceable, written_whole
from validlens.instruments.guidelines import guidelines
from validlens.instruments.operationalization import Operationalization
from validlens.instruments.scales import Categorical
from validlens.tables.items import Item, Items, ItemTable
from validlens.tables.logs.label_studio import ITEM_ID, SHOWN


def export_label_studio(plan: Operationalization, items: Items | ItemTable, folder: str | Path) -> None:
    """Write `tasks.json` to import into a Label Studio project, and `config.xml` for its labeling interface.

    Raters see the guidelines, the prompt and the text, and none of the items' other columns. `read_log` reads the
    project's JSON export.

    Args:
        plan: The concept and the indicators that raters answer.
        items: The items to rate.
        folder: Where the two files go.
    """
    table = items.load() if isinstance(items, Items) else items
    shown = [{ITEM_ID: item.id, "prompt": item.prompt or "", "text": _text(item)} for item in table]
    if not any(data["text"] for data in shown):
        raise InputError("Raters would have nothing to read. Name the items' column with text= or conversation=.")
    # Label Studio takes `$word` in its configuration for a field's name, so free text travels with the tasks.
    instructions = {f"{SHOWN}question_{i}": plan.question(name) for i, name in enumerate(plan.indicators, start=1)}
    instructions[f"{SHOWN}guidelines"] = guidelines(plan)
    files = {
        "tasks.json": json.dumps([{"data": data | instructions} for data in shown], ensure_ascii=False, indent=1),
        "config.xml": _config(plan, has_prompts=any(data["prompt"] for data in shown)),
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


def _text(item: Item) -> str:
    turns = [f"{turn['role']}: {turn['content']}" for turn in item.conversation or []]
    return "\n\n".join(filter(None, [*turns, item.text]))


def _config(plan: Operationalization, *, has_prompts: bool) -> str:
    view = Element("View")
    panel = SubElement(SubElement(view, "Collapse"), "Panel", value="Guidelines")
    SubElement(panel, "Text", name=f"{SHOWN}guidelines", value=f"${SHOWN}guidelines")
    for field in ("prompt", "text") if has_prompts else ("text",):
        SubElement(view, "Header", value=field.capitalize())
        SubElement(view, "Text", name=f"{SHOWN}{field}", value=f"${field}")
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
