"""Answers each distinct request once, and keeps the answers as they come so that an interrupted run resumes."""

import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from validlens.instruments.cache import Cache
from validlens.spec import fingerprint

T = TypeVar("T")

_SECONDS_BETWEEN_SAVES = 0.5


def memoized(
    requests: Sequence[T],
    compute: Callable[[list[T]], Iterator[Any]],
    *,
    order: Callable[[T], Any],
    cache: Cache,
    scope: str,
    progress: Callable[[int, int], None],
) -> list[Any]:
    """Return the answer to each request.

    Args:
        requests: JSON values.
        compute: Yields a JSON answer for each request that is not in the cache. It is not called if all are.
        order: The key by which those requests are sorted first.
        cache: Where answers are kept.
        scope: A fingerprint of everything else that an answer depends on.
        progress: Called with the number of distinct requests answered, and their number in all.
    """
    keys = [fingerprint(scope, request) for request in requests]
    distinct = dict(zip(keys, requests, strict=True))
    answers = cache.get(distinct)
    todo = sorted((key for key in distinct if key not in answers), key=lambda key: order(distinct[key]))
    unsaved: dict[str, Any] = {}

    def save() -> float:
        cache.put(unsaved)
        answers.update(unsaved)
        unsaved.clear()
        progress(len(answers), len(distinct))
        return time.monotonic()

    if todo:
        saved = save()
        try:
            for key, answer in zip(todo, compute([distinct[key] for key in todo]), strict=True):
                unsaved[key] = answer
                if time.monotonic() - saved > _SECONDS_BETWEEN_SAVES:
                    saved = save()
        finally:
            save()
    return [answers[key] for key in keys]
