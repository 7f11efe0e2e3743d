"""The reference of the command line, from what `--help` prints."""

import html
import inspect
import textwrap
from contextlib import contextmanager

import typer.main

from validlens.cli import app
from validlens.cli.help import ByHeading


class _Tables:
    """Stands in for the terminal's help formatter, and keeps each section as a Markdown table."""

    def __init__(self):
        self.lines = []
        self.terms = []

    @contextmanager
    def section(self, heading):
        self.lines += [f"| {heading} | |", "|---|---|"]
        yield
        self.lines.append("")

    def write_dl(self, rows):
        for term, meaning in rows:
            self.terms.append(term.strip())
            self.lines.append(
                f"| {self.shown(term.strip())} | {html.escape(meaning, quote=False).replace('|', '&#124;')} |"
            )

    def shown(self, term):
        return f"`{term}`"


class _Contents(_Tables):
    """The same for a list of commands, each of which leads to its section."""

    def shown(self, term):
        return f"[`{term}`](#validlens-{term})"


def pages():
    """Return what follows the written part of the page, by the page's path."""
    root = typer.main.get_command(app)
    context = typer.Context(root, info_name="validlens")
    contents = _Contents()
    root.format_commands(context, contents)
    sections = [_section(root.commands[name], name, context) for name in dict.fromkeys(contents.terms)]
    return {"reference/command-line.md": "\n".join(["## Commands\n", *contents.lines, *sections])}


def _section(command, name, parent, level=2):
    context = typer.Context(command, info_name=name, parent=parent)
    lines = [f"{'#' * level} {context.command_path}\n"]
    for paragraph in inspect.cleandoc(command.help).split("\n\n"):
        if paragraph.startswith("\b"):
            paragraph = f"```text\n{textwrap.dedent(paragraph.removeprefix(chr(8))).strip()}\n```"
        lines.append(f"{paragraph}\n")
    if hasattr(command, "commands"):
        return "\n".join(lines + [_section(each, name, context, level + 1) for name, each in command.commands.items()])
    usage = " ".join([context.command_path, *command.collect_usage_pieces(context)])
    options = _Tables()
    command.add_help_option = False
    ByHeading.format_options(command, context, options)
    return "\n".join([*lines, f"```text\n{usage}\n```\n", *options.lines])
