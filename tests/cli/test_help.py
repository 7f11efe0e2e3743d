"""The layout of `--help`."""

import re

import typer.main

from validlens.cli import app


def test_every_command_is_listed_and_the_path_comes_first(command):
    shown = command("--help").out
    listed = re.findall(r"^  ([a-z]+)  ", shown, re.MULTILINE)
    assert set(listed) == set(typer.main.get_command(app).commands)
    assert listed[:7] == ["quick", "import", "benchmark", "init", "audit", "label", "review"]


def test_quick_starts_with_five_options_and_lists_all(command):
    shown = command("quick", "--help").out
    first = shown.partition("Start with these five:")[2].partition("\n\n")[0]
    assert re.findall(r"^  (--\w+)", first, re.MULTILINE) == ["--concept", "--out", "--judge", "--humans", "--text"]
    flags = {each.opts[0] for each in typer.main.get_command(app).commands["quick"].params[1:]}
    assert set(re.findall(r"^  (--[\w-]+)", shown, re.MULTILINE)) == flags | {"--help"}
