"""Redacts what was worked out from several whole runs, such as a comparison, which redacted runs could not give."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

from pydantic import BaseModel

from validlens.errors import InputError
from validlens.reports.redaction.allowed import CHECKS, GROUPS, holds_text
from validlens.reports.redaction.masks import Mask, Masks, checked_masks
from validlens.reports.redaction.private import screen_for, settings_in, texts_of
from validlens.reports.redaction.redacted_run import RedactedRun
from validlens.reports.redaction.redactor import by_heading, chosen_texts, redact
from validlens.reports.redaction.screen import WITHHELD, Finder
from validlens.study.run import Run

_Result = TypeVar("_Result", bound=BaseModel)
_FIRST_WORDS = 4
"""A sentence may respell the rest of a text, as by escaping its quotation marks."""


def refuse_redacted(runs: Iterable[Run]) -> None:
    """Raise an InputError if a run is redacted, since its items' numbers match those of no other."""
    if any(isinstance(run, RedactedRun) for run in runs):
        raise InputError("Redacted runs cannot be compared. Give the originals, with redact=True.")


def redact_result(
    result: _Result,
    runs: Sequence[Run],
    given: Sequence[str],
    mask: Mask | Sequence[Mask],
    withhold: str | Sequence[str],
) -> _Result:
    """Return a result with every text screened, each `item` numbered, and the user's words that stay in `kept`.

    Args:
        result: A record with the field `kept`, from which any quoted items have been removed.
        runs: Those that it was worked out from.
        given: Any words of the user's that it holds and they do not.
        mask: See `redact`.
        withhold: The same.
    """
    texts = set().union(*map(texts_of, runs))
    masks = Masks(runs, screen_for(runs, texts, withhold), checked_masks(mask))

    def screened(value: Any, field: str = "") -> Any:
        match value:
            case str() if field == "item":
                return masks.ids.get(value, WITHHELD)
            case str():
                return (field == "group" and masks.group(value)) or masks.sentence(value)
            case BaseModel():
                fields = type(value).model_fields
                names = [
                    name
                    for name in fields
                    if holds_text(fields[name].annotation) or not isinstance(getattr(value, name), str)
                ]
                return value.model_copy(update={name: screened(getattr(value, name), name) for name in names})
            case tuple():
                return tuple(screened(each, field) for each in value)
            case dict():
                return {key: screened(each, field) for key, each in value.items()}
        return value

    public = screened(result)
    pieces = dict.fromkeys(given, "Given with the runs")
    for run in runs:
        pieces |= {text: heading for heading, listed in redact(run).kept.items() for text in listed}
        steps = [
            part for part in run.declaration["operationalization"].values() if isinstance(part, dict) and "type" in part
        ]
        pieces |= dict.fromkeys(chosen_texts(steps), CHECKS)
    pieces |= {name: GROUPS for name in masks.named if any(map(str.isalpha, name))}
    pieces = {masks.sentence(text): heading for text, heading in pieces.items()}
    openings = {text: " ".join(text.split()[:_FIRST_WORDS]).rstrip(".") for text in pieces}
    finder = Finder(openings.values(), any_case=True)
    seen = {found.lower() for _, text in settings_in(public) for _, found in finder.matches(" ".join(text.split()))}
    kept = {text: heading for text, heading in pieces.items() if openings[text].lower() in seen}
    return public.model_copy(update={"kept": by_heading(kept)})  # type: ignore[no-any-return]
