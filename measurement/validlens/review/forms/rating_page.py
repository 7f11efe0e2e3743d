"""Sets a rater's share as a labelling tool: one item at a time, with a key for each answer."""

from collections.abc import Sequence
from typing import Any

from validlens.instruments.scales import Categorical, Preference, Scale
from validlens.reports.document import printable
from validlens.review.form_file import key_text
from validlens.review.forms.direction import directed
from validlens.review.forms.layout import Form, Passage
from validlens.review.forms.page import rendered
from validlens.review.forms.passages import item_passages
from validlens.review.forms.rating import KEYED_ADVICE, Share, options_of
from validlens.tables.cells import to_number
from validlens.wording import sentence

_DIGITS = "123456789"
_LETTERS = "ADEFGHIJKNOPQRTUVWXYZ"  # B, C, L, M and S are the page's commands.
_NUMBER_KEYS = {str(digit): str(digit) for digit in range(10)} | {"10": "T"}


def to_rating_page(share: Share, form: Form, sheet: str) -> str:
    """Return the page, given the share, its `rating_form` and the name of its workbook."""
    passages = {key: list(item_passages(item)) for key, item in share.items.items()}
    images = {each.image.digest: each.image for shown in passages.values() for each in shown if each.image}
    data = {
        "questions": [_question(name, share.questions[name], scale) for name, scale in share.header.scales.items()],
        "items": [{"key": key_text(key), "passages": list(map(_passage, shown))} for key, shown in passages.items()],
        "images": {digest: image.data_url() for digest, image in images.items()},
    }
    # No item enters the name of the storage, so a page written again with more or fewer items finds the same answers.
    return rendered("rating", form, [], sheet, data, share=share, keyed_advice=KEYED_ADVICE)


def _passage(passage: Passage) -> dict[str, Any]:
    style = "judged" if passage.judged else "quoted" if passage.quoted else "advice"
    if passage.code:
        style += " code"
    if passage.paired:
        style += " paired"
    if passage.image:
        image = {"alt": printable(passage.text), "digest": passage.image.digest}
        return {"caption": passage.caption, "style": style, "lines": [], "image": image}
    return {"caption": passage.caption, "style": style, "lines": directed(printable(passage.text))}


def _question(name: str, label: str, scale: Scale) -> dict[str, Any]:
    question = {"name": name, "label": label, "limits": scale.limits}
    if not isinstance(scale, Categorical):
        return question | {"options": [], "hint": f"{sentence(str(scale))}. Type it, and press Enter."}
    labels = options_of(scale)
    keys = ["Y", "N"] if scale.level == "binary" else _keys(scale.options)
    options = [
        {"value": value, "label": labels[value], "anchor": scale.anchors.get(value), "key": key}
        for value, key in zip(labels, keys, strict=True)
    ]
    hint, layout = "", "anchored" if scale.anchors else "named"
    if _are_steps(scale.options):
        hint = "Press the number's key, or T for 10." if "10" in scale.options else "Press the number's key."
        layout = "anchored" if scale.anchors else "steps"
    if isinstance(scale, Preference):
        hint = "Press 1 for A, 2 for B or 3 for a tie."
    return question | {"options": options, "hint": hint, "layout": layout}


def _are_steps(options: Sequence[str]) -> bool:
    return all(option in _NUMBER_KEYS for option in options)


def _keys(options: Sequence[str]) -> list[str | None]:
    """Return the key of each option. A digit never stands for another number."""
    if _are_steps(options):
        return [_NUMBER_KEYS[option] for option in options]
    numbered = any(to_number(option.split()[0]) is not None for option in options)
    keys = _LETTERS if numbered else _DIGITS + _LETTERS
    return [keys[place] if place < len(keys) else None for place in range(len(options))]
