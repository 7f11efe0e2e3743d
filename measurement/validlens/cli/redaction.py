"""The options of every command that can write a redacted page, and the list that it then prints."""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import Annotated, Any

import typer

from validlens.cli.console import say

Maskable = StrEnum("Maskable", ["groups", "systems"])

Redact = Annotated[
    bool, typer.Option("--redact", help="Leave out texts, ids, files and people, and list the words that stay.")
]
Mask = Annotated[list[Maskable] | None, typer.Option(help="Redact, and number these too. Repeatable.")]
Withhold = Annotated[
    list[str] | None, typer.Option(metavar="TEXT", help="Redact, and take out these words too. Repeatable.")
]


def further(mask: Sequence[Maskable] | None, withhold: Sequence[str] | None) -> dict[str, Any]:
    """Return `--mask` and `--withhold` as Python's arguments."""
    return {"mask": [each.value for each in mask or ()], "withhold": withhold or ()}


def say_kept(kept: Mapping[str, Sequence[str]] | None) -> None:
    """Print, whole, every piece of the user's own text that a redacted page may hold."""
    if kept is None:
        return
    say("\nThe redacted edition keeps these words of yours. Read them before you publish.")
    for heading, texts in kept.items():
        say("\n".join(["", heading, *(f"  - {' '.join(text.split())}" for text in texts)]))
    say("\nTo take out more, add --mask groups, --mask systems or --withhold TEXT.")
