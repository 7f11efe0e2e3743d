"""The layout of `--help`: commands by the step of an audit that they serve, and options under headings."""

from typing import Any

from typer.core import TyperCommand, TyperGroup

_PATH = {
    "1. Start from what you have": ("quick", "import", "benchmark", "init", "audit"),
    "2. Get the evidence that is missing": ("label", "review"),
    "3. Mend the instrument": ("improve", "compare", "diff"),
    "4. Sign and publish": ("review", "verify", "report"),
    "5. Use it": ("apply",),
}


class ByStep(TyperGroup):
    """Lists the commands in the order in which an audit needs them."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        """Write a section for each step, and one for the commands that are on none."""
        on_path = {name for names in _PATH.values() for name in names}
        steps = _PATH | {"Other tools": tuple(name for name in self.commands if name not in on_path)}
        width = max(map(len, self.commands))
        for step, names in steps.items():
            if present := [name for name in names if name in self.commands]:
                with formatter.section(step):
                    formatter.write_dl(
                        [(name.ljust(width), self.commands[name].get_short_help_str(200)) for name in present]
                    )


class ByHeading(TyperCommand):
    """Lists a command's options under their `rich_help_panel`, which Typer itself does only in its slower boxes."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        """Write the arguments, and then a section for each heading in the order of its first option."""
        sections: dict[str, list[tuple[str, str]]] = {}
        for parameter in self.get_params(ctx):
            if record := parameter.get_help_record(ctx):
                usual = "Arguments" if parameter.param_type_name == "argument" else "Options"
                sections.setdefault(getattr(parameter, "rich_help_panel", None) or usual, []).append(record)
        for heading, records in sections.items():
            with formatter.section(heading):
                formatter.write_dl(records)
