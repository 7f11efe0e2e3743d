"""The options of `quick` that describe a judge: the model to run, and how its replies are read."""

import json
import sys
from collections.abc import Callable
from enum import StrEnum
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any
from urllib.parse import urlsplit

import typer

from validlens.errors import InputError, explain

if TYPE_CHECKING:
    from validlens.instruments.judge import Judge

Vendor = StrEnum("Vendor", ["openai", "anthropic"])


def _option(metavar: str | None, help: str, *names: str, **limits: Any) -> Any:
    return typer.Option(
        *names, metavar=metavar, help=help, rich_help_panel="A judge to run, and reading its replies", **limits
    )


Model = Annotated[
    str | None,
    _option(
        "NAME", "Run this model on --text, in place of --judge. Without a URL or a provider it runs on this machine."
    ),
]
Url = Annotated[str | None, _option("URL", "The API's base URL, ending in /v1.")]
Provider = Annotated[Vendor | None, _option(None, "Whose API the server speaks. Without a URL, that vendor's own.")]
KeyEnv = Annotated[str | None, _option("VARIABLE", "The environment variable that holds the key.")]
Temperature = Annotated[str | None, _option("NUMBER|none", "By default 0. With none, the model's own.")]
MaxTokens = Annotated[int | None, _option("N", "The longest reply, hidden reasoning included.", min=1)]
Options = Annotated[
    str | None,
    _option("JSON", "More fields for each request, or for a local model's chat template.", "--judge-options"),
]
Price = Annotated[str | None, _option("IN,OUT", "US dollars for a million tokens, in place of the list price.")]
Structured = Annotated[bool, _option(None, "Have the server hold replies to a schema.", "--judge-structured")]
Pattern = Annotated[str | None, _option("REGEX", "Its one group holds the answer in a reply, or in a cell of --judge.")]
Parser = Annotated[str | None, _option("FILE.py:NAME", "A function from a reply or a cell to its answer, or None.")]


def reply_parser(pattern: str | None, function: str | None) -> str | Callable[[str], Any] | None:
    """Return the parser that `--judge-pattern` or `--judge-parser` declares."""
    if pattern is not None and function is not None:
        raise InputError("Give either --judge-pattern or --judge-parser.")
    if pattern is not None:
        from validlens.instruments.judge.declared import check_pattern

        check_pattern(pattern)
    return pattern if function is None else _load(function)


def live_judge(
    model: str | None,
    *,
    url: str | None,
    provider: Vendor | None,
    key_env: str | None,
    temperature: str | None,
    max_tokens: int | None,
    options: str | None,
    price: str | None,
    structured: bool,
    parser: str | Callable[[str], Any] | None,
) -> "Judge | None":
    """Return the judge that the options describe, or None if no model is named."""
    for_servers = {"url": url, "provider": provider, "key-env": key_env, "price": price, "structured": structured}
    given = for_servers | {"temperature": temperature, "max-tokens": max_tokens, "options": options}
    if model is None:
        if flag := next((name for name, value in given.items() if value), None):
            raise InputError(f"--judge-{flag} needs --judge-model, the name of the model to run.")
        return None

    from validlens.instruments.backends import AnthropicModel, OpenAIModel
    from validlens.instruments.judge import Judge
    from validlens.instruments.local.engine import LocalModel

    fields: dict[str, Any] = {"name": "judge", "max_tokens": max_tokens, "structured": structured, "parser": parser}
    if temperature is not None:
        fields["temperature"] = None if temperature.lower() == "none" else temperature
    if url is None and provider is None:
        if flag := next((name for name, value in for_servers.items() if value), None):
            raise InputError(f"--judge-{flag} is for a server. Give --judge-url or --judge-provider too.")
        return Judge(model=LocalModel(id=model, template_options=_json(options)), **fields)

    server: dict[str, Any] = {"url": url, "key_env": key_env, "options": _json(options), "price": _price(price)}
    server = {name: value for name, value in server.items() if value is not None}
    if provider is None and urlsplit(OpenAIModel(id=model, **server).url).hostname == "api.anthropic.com":
        provider = Vendor.anthropic
        del server["url"]  # Cached answers are keyed by the usual spelling of that URL.
    return Judge(model=(AnthropicModel if provider == "anthropic" else OpenAIModel)(id=model, **server), **fields)


def _json(text: str | None) -> Any:
    try:
        return None if text is None else json.loads(text)
    except ValueError as error:
        raise InputError(f"""--judge-options is no JSON ({error}). Write it as '{{"top_p": 0.5}}'.""") from None


def _price(text: str | None) -> tuple[float, float] | None:
    if text is None:
        return None
    try:
        read, written = map(float, text.split(","))
    except ValueError:
        raise InputError("--judge-price takes the dollars for a million tokens in and out, such as 0.4,1.6.") from None
    return read, written


def _load(reference: str) -> Callable[[str], Any]:
    file, _, name = reference.rpartition(":")
    spec = spec_from_file_location(f"parser_in_{Path(file).stem}", file) if Path(file).is_file() else None
    if spec is None or spec.loader is None:
        raise InputError(f"--judge-parser takes a Python file that exists and a function in it, not {reference!r}.")
    module = sys.modules[spec.name] = module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except Exception as error:
        raise InputError(f"{file} could not be run. {explain(error)}") from error
    function: Callable[[str], Any] | None = getattr(module, name, None)
    if not callable(function):
        raise InputError(f"{file} has no function {name!r}.")
    return function
