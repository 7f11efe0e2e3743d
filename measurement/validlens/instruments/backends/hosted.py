"""What all models behind an HTTP API share: the address, the key, the limits, and the meaning of an error."""

import os
import re
from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, NamedTuple
from urllib.parse import parse_qs, urlsplit

from pydantic import Field, JsonValue, NonNegativeFloat, field_validator
from typing_extensions import override

from validlens.errors import InputError, InstrumentError, listing
from validlens.instruments.backends.base import Backend, Deliver, Reply, Request
from validlens.instruments.runtime import Runtime
from validlens.tables.images import Image


class Usage(NamedTuple):
    """The tokens of one call. Those read from the server's cache, or written to it, are among the input."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0


class HostedModel(Backend):
    """A model behind an HTTP API.

    Attributes:
        id: The model's name on the server. A dated version keeps an audit repeatable.
        url: The API's base URL.
        key_env: The name of the environment variable that holds the key. The key itself is never saved.
        options: More fields for the body of each request, such as `{"reasoning_effort": "low"}`.
        concurrency: The most requests in flight.
        requests_per_minute: A rate limit, which counts retries too.
        retries: How often a request is tried again after a time-out, a rate limit or a server's error.
        timeout: The seconds to wait for one reply.
        price: US dollars for a million tokens in and for a million out, in place of the list price.
    """

    url: str
    key_env: str
    options: dict[str, JsonValue] = Field(default_factory=dict)
    concurrency: int = Field(default=8, ge=1, le=1024)
    requests_per_minute: float | None = Field(default=None, gt=0)
    retries: int = Field(default=6, ge=0)
    timeout: float = Field(default=120, gt=0)
    price: tuple[NonNegativeFloat, NonNegativeFloat] | None = None

    path: ClassVar[str]
    """What follows the base URL."""

    # A mistaken URL or variable name may be a key, and pydantic would quote it.
    model_config = Backend.model_config | {"hide_input_in_errors": True}

    @field_validator("url")
    @classmethod
    def _check_url(cls, url: str) -> str:
        parts = urlsplit(url.strip())
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise InputError(
                "The URL must start with http:// or https:// and a host, as http://localhost:8000/v1 does."
            )
        if parts.username or parts.password or parse_qs(parts.query).keys() - {"api-version"}:
            raise InputError(
                "The URL is saved with the run, so it may hold no password, and no query but api-version. "
                "Put the key in an environment variable, and name that in key_env."
            )
        return parts._replace(path=parts.path.rstrip("/").removesuffix(cls.path), fragment="").geturl()

    @field_validator("key_env")
    @classmethod
    def _check_key_env(cls, name: str) -> str:
        if not re.fullmatch(r"[A-Z_][A-Z0-9_]*", name):
            raise InputError("key_env is the name of an environment variable, in capitals, and not the key itself.")
        return name

    @field_validator("options")
    @classmethod
    def _check_options(cls, options: dict[str, JsonValue]) -> dict[str, JsonValue]:
        if taken := sorted(
            options.keys() & {"model", "messages", "system", "stream", "n", "temperature", "max_tokens"}
        ):
            raise InputError(f"options cannot set {listing(taken)}, which the judge or the chatbot sets.")
        return options

    @property
    def endpoint(self) -> str:
        """The URL to which requests go."""
        parts = urlsplit(self.url)
        return parts._replace(path=parts.path + self.path).geturl()

    @override
    def identity(self, runtime: Runtime) -> Any:
        return [self.endpoint, self.id, self.options]

    @override
    def answer(self, requests: Sequence[Request], deliver: Deliver, runtime: Runtime) -> None:
        from validlens.instruments.backends.exchange import Exchange

        Exchange(self, self._read_key(), runtime).run(requests, deliver)

    def _read_key(self) -> str:
        key = os.environ.get(self.key_env, "").strip()
        if not key and self.url == type(self).model_fields["url"].default:
            raise InstrumentError(f"{self.url} needs a key. Set the environment variable {self.key_env} to it.")
        if not (key.isascii() and key.isprintable()):
            raise InstrumentError(f"{self.key_env} holds a line break or another character that no key has.")
        return key

    @abstractmethod
    def headers(self, key: str) -> dict[str, str]:
        """Return the headers of every request. The key is empty if none is set."""

    @abstractmethod
    def body(self, request: Request) -> dict[str, Any]:
        """Return a request in the API's format."""

    @abstractmethod
    def read(self, request: Request, payload: Any) -> tuple[Reply, int | None]:
        """Return the reply in a successful response, and the tokens used if it says.

        A `LookupError`, `TypeError` or `AttributeError` means that the payload is not in the API's format.
        """

    def usage(self, payload: Any) -> Usage:
        """Return the tokens that a successful response says it used, by the prices that they have."""
        return Usage()


def token_count(usage: Any, name: str) -> int:
    """Return a count from a response's `usage`, or 0 if it is absent or malformed: the reply is good all the same."""
    try:
        return max(0, int(usage[name]))
    except (LookupError, TypeError, ValueError, OverflowError):
        return 0


def with_images(request: Request, block: Callable[[Image], dict[str, Any]]) -> list[dict[str, Any]]:
    """Return a request's messages, the last of which starts with any images, each after its number."""
    messages = [message._asdict() for message in request.messages]
    if request.images:
        blocks = []
        for number, image in enumerate(request.images, start=1):
            blocks += [{"type": "text", "text": f"Image {number}:"}, block(image)]
        messages[-1]["content"] = [*blocks, {"type": "text", "text": messages[-1]["content"]}]
    return messages
