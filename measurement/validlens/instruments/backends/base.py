"""`Backend`, the protocol for a chat model, with its `Request` and `Reply`."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Literal, NamedTuple

from validlens.instruments.runtime import Runtime
from validlens.spec import Kind, Text
from validlens.tables.images import Image

_BYTES_PER_TOKEN = 4
_TOKENS_PER_IMAGE = 1600  # About what a large image costs, once the server has scaled it down.

Failure = Literal["refused", "filtered", "too_long", "error"]


class Message(NamedTuple):
    """One turn of a conversation. The role is `system`, `user` or `assistant`."""

    role: str
    content: str


class Request(NamedTuple):
    """One call to a model. Every field is part of the cache key.

    Attributes:
        messages: The conversation to continue.
        max_tokens: The longest reply allowed.
        temperature: 0 for the likeliest reply. None leaves it to the model.
        labels: The answers whose probabilities are wanted, if any are.
        seed: Seeds a local model's sampling.
        repeat: Tells apart calls that are otherwise the same, so that a repeat never comes from the cache.
        schema: A JSON schema, as text, to which the reply is to be held.
        images: The images that go with the last message, which refers to them by number. Only their content counts
            for the cache.
    """

    messages: tuple[Message, ...]
    max_tokens: int
    temperature: float | None = None
    labels: tuple[str, ...] = ()
    seed: int = 0
    repeat: int = 0
    schema: str | None = None
    images: tuple[Image, ...] = ()

    def text(self) -> str:
        """Return the conversation for a person to read."""
        return "\n\n".join(f"[{role}]\n{content}" for role, content in self.messages)


class Reply(NamedTuple):
    """What a model returned, before any reading of it.

    Attributes:
        text: What it wrote.
        cut_off: Whether the limit on tokens ended it.
        failure: Why there is no answer, if there is none.
        note: What the server said about the failure.
        probabilities: The probability of each requested label, from a model that scores labels. Not renormalised.
        logprobs: From a server: each token written, with the log-probabilities of the tokens that could stand there.
        model: The version that the server says it used.
    """

    text: str = ""
    cut_off: bool = False
    failure: Failure | None = None
    note: str = ""
    probabilities: Sequence[float] = ()
    logprobs: Sequence[tuple[str, Sequence[tuple[str, float]]]] = ()
    model: str = ""


Deliver = Callable[[int, Reply], None]
"""Takes a request's position and its reply, and stores the reply before it returns."""


class Backend(Kind):
    """A chat model. A subclass needs only `answer`; caching and dry runs are done for it.

    Attributes:
        id: The model's name. Instruments that share one are not independent of each other.
    """

    id: Text

    takes_images: ClassVar[bool] = False
    """Whether `answer` sends a request's images. If not, a judge refuses items that have any."""

    @abstractmethod
    def answer(self, requests: Sequence[Request], deliver: Deliver, runtime: Runtime) -> None:
        """Deliver one reply to each request, in any order, as soon as it is there.

        Call `runtime.meter.admit` before each call, so that caps hold. A fault of one request is a reply with a
        `failure`. A fault that would spoil them all is an `InstrumentError`.
        """

    def identity(self, runtime: Runtime) -> Any:
        """Return, as JSON values or specs, all that could change a reply apart from the request."""
        return self

    def count_tokens(self, requests: Sequence[Request], runtime: Runtime) -> list[int]:
        """Return the length of each request's messages, or an estimate of it."""
        return [
            sum(len(content.encode(errors="replace")) // _BYTES_PER_TOKEN + 4 for _, content in request.messages)
            + len(request.schema or "") // _BYTES_PER_TOKEN
            + len(request.images) * _TOKENS_PER_IMAGE
            for request in requests
        ]
