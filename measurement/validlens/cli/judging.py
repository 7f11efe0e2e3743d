"""The options that `audit` and `quick` share where a judge is run."""

from typing import TYPE_CHECKING, Annotated
from urllib.parse import urlsplit

import typer

if TYPE_CHECKING:
    from validlens.instruments.judge import Judge

_PANEL = "Running a judge"

DryRun = Annotated[
    bool,
    typer.Option("--dry-run", help="Show the prompt and count the calls and tokens, and stop.", rich_help_panel=_PANEL),
]
MaxCalls = Annotated[
    int | None, typer.Option(min=0, metavar="N", help="Stop after this many calls.", rich_help_panel=_PANEL)
]
MaxTokens = Annotated[
    int | None, typer.Option(min=0, metavar="N", help="Stop after this many tokens in all.", rich_help_panel=_PANEL)
]
RayAddress = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Run models on this Ray cluster; 'local' starts one.", rich_help_panel=_PANEL),
]
JudgeModel = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="Run this model on --text, in place of --judge. Without --judge-url it runs on this machine.",
        rich_help_panel=_PANEL,
    ),
]
JudgeUrl = Annotated[
    str | None,
    typer.Option(metavar="URL", help="An OpenAI-compatible base URL, ending in /v1.", rich_help_panel=_PANEL),
]


def quick_judge(model: str, url: str | None) -> "Judge":
    """Return the judge that `--judge-model` and `--judge-url` describe."""
    from validlens.instruments.backends import AnthropicModel, OpenAIModel
    from validlens.instruments.judge import Judge
    from validlens.instruments.local.engine import LocalModel

    if url is None:
        return Judge(name="judge", model=LocalModel(id=model))
    hosted = OpenAIModel(id=model, url=url)
    if urlsplit(hosted.url).hostname == "api.anthropic.com":
        return Judge(name="judge", model=AnthropicModel(id=model))
    return Judge(name="judge", model=hosted)
