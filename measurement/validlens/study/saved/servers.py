"""Keeps a saved run, which may be somebody else's, from choosing where the user's keys and items go."""

import os
from collections.abc import Iterator, Sequence
from urllib.parse import urlsplit

from validlens.errors import InputError, option
from validlens.instruments.backends.hosted import HostedModel
from validlens.spec import Spec


def check_servers(declared: Spec, trust: Sequence[str]) -> None:
    """Refuse any hosted model, in something that a saved run declared, that the user has not agreed to call.

    Two kinds need no consent: a vendor's own address with its own key, and this machine with no key at all.

    Args:
        declared: A study or an instrument.
        trust: Each variable that the user lets a server have, written `VARIABLE@URL`.
    """
    for model in _hosted(declared):
        is_vendors = all(getattr(model, at) == type(model).model_fields[at].default for at in ("url", "key_env"))
        is_local = urlsplit(model.url).hostname in ("localhost", "127.0.0.1", "::1")
        has_key, consent = bool(os.environ.get(model.key_env, "").strip()), f"{model.key_env}@{model.url}"
        if is_vendors or (is_local and not has_key) or consent in (each.rstrip("/") for each in trust):
            continue
        sent = f"your items, and the value of your variable {model.key_env}," if has_key else "your items"
        raise InputError(
            f"This run would send {sent} to {model.url!r}. Nothing has been sent. "
            f"If that is what you want, add {option('trust', consent)}."
        )


def _hosted(value: object) -> Iterator[HostedModel]:
    if isinstance(value, HostedModel):
        yield value
    elif isinstance(value, Spec | dict):
        yield from _hosted(list(dict(value).values()))
    elif isinstance(value, tuple | list):
        for each in value:
            yield from _hosted(each)
