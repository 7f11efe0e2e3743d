"""What the engine asks of a network, and what it answers."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple, TypeVar

T = TypeVar("T")
U = TypeVar("U")

Prompt = str | Sequence[Mapping[str, str]]
"""Plain text, or chat messages with a `role` and a `content`."""


class Continuation(NamedTuple):
    """Asks for the log-probability of each token from `start` on, given those before it."""

    tokens: list[int]
    start: int


class Cloze(NamedTuple):
    """Asks, for each `(at, end)` in `gaps`, for the log-probability of token `at` with `tokens[at:end]` masked."""

    tokens: list[int]
    gaps: list[tuple[int, int]]

    def masked(self, mask: int) -> list[list[int]]:
        """Return one copy of the tokens for each gap."""
        return [self.tokens[:at] + [mask] * (end - at) + self.tokens[end:] for at, end in self.gaps]


class Decoding(NamedTuple):
    """How tokens are drawn. The default is the model's own distribution, and `top_k=1` is greedy decoding."""

    temperature: float = 1.0
    top_k: int | None = None


PLAIN = Decoding()


class Score(NamedTuple):
    """The summed natural log-probability of some tokens, their number, and how many windows they took."""

    logprob: float
    tokens: int
    windows: int

    @property
    def perplexity(self) -> float:
        """Exp of the mean negative log-probability."""
        return math.exp(-self.logprob / self.tokens)


class Unscored(NamedTuple):
    """Why a text has no score: a missing reason, and a sentence for the reader."""

    reason: Literal["empty", "too_long"]
    note: str


class Generation(NamedTuple):
    """A reply. It is not `finished` if the limit on tokens cut it off."""

    text: str
    finished: bool
    tokens: int


def shared_length(a: Sequence[int], b: Sequence[int]) -> int:
    """Return the length of the longest common prefix."""
    return next((i for i, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b)))


def chunks(things: Iterable[T], size: Callable[[T], int], budget: int) -> Iterator[list[T]]:
    """Yield runs of things whose sizes add up to at most the budget. One that is larger goes alone."""
    chunk: list[T] = []
    used = 0
    for thing in things:
        if chunk and used + size(thing) > budget:
            yield chunk
            chunk, used = [], 0
        chunk.append(thing)
        used += size(thing)
    if chunk:
        yield chunk


def by_length(lengths: Sequence[int], budget: int, *, padding: float = 0.1) -> Iterator[list[int]]:
    """Yield batches of positions, longest first, that fit the budget once padded by at most the given share."""
    batch: list[int] = []
    for i in sorted(range(len(lengths)), key=lambda i: -lengths[i]):
        if batch and ((len(batch) + 1) * lengths[batch[0]] > budget or lengths[i] < (1 - padding) * lengths[batch[0]]):
            yield batch
            batch = []
        batch.append(i)
    if batch:
        yield batch


def in_groups(
    answer: Callable[[Iterable[T]], Iterator[U]], groups: Iterable[list[T] | Unscored]
) -> Iterator[tuple[list[T], list[U]] | Unscored]:
    """Stream groups of queries through a function that answers a flat stream, and yield each with its answers."""
    waiting: deque[list[T] | Unscored] = deque()

    def flat() -> Iterator[T]:
        for group in groups:
            waiting.append(group)
            if not isinstance(group, Unscored):
                yield from group

    answers: list[U] = []
    for result in answer(flat()):
        while isinstance(first := waiting[0], Unscored):
            waiting.popleft()
            yield first
        answers.append(result)
        if len(answers) == len(first):
            waiting.popleft()
            yield first, answers
            answers = []
    yield from (group for group in waiting if isinstance(group, Unscored))
