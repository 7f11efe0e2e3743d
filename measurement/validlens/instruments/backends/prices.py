"""What calls cost, in US dollars. The list prices ship with genai-prices, so nothing is fetched."""

from collections.abc import Sequence
from functools import lru_cache

from validlens.instruments.backends.base import Backend, Request
from validlens.instruments.backends.hosted import HostedModel, Usage
from validlens.instruments.backends.local import LocalBackend

_MILLION = 1_000_000
_BATCH_SHARE = 0.5


def cost_of(backend: Backend, usage: Usage, *, batched: bool = False) -> float | None:
    """Return what one call costs, or None if the model's price is unknown. Nobody charges for a local model."""
    if isinstance(backend, LocalBackend):
        return 0.0
    if not isinstance(backend, HostedModel):
        return None
    if backend.price is not None:
        cost = (usage.input * backend.price[0] + usage.output * backend.price[1]) / _MILLION
    elif _is_listed(backend.url, backend.id):
        cost = _list_price(backend.url, backend.id, usage)
    else:
        return None
    return cost * _BATCH_SHARE if batched else cost


def cost_range(
    backend: Backend, requests: Sequence[Request], tokens: Sequence[int], *, batched: bool
) -> tuple[float, float] | None:
    """Return what requests of so many tokens cost with one-word replies, and with the longest allowed."""
    least = most = 0.0
    for request, sent in zip(requests, tokens, strict=True):
        low, high = (cost_of(backend, Usage(sent, written), batched=batched) for written in (1, request.max_tokens))
        if low is None or high is None:
            return None
        least, most = least + low, most + high
    return least, most


def has_price(backend: Backend) -> bool:
    """Return whether a model's calls can be priced."""
    return cost_of(backend, Usage()) is not None


@lru_cache
def _is_listed(url: str, model: str) -> bool:
    try:
        # The list gives zero for a model whose prices it lacks, as it does for a free one.
        return _list_price(url, model, Usage(input=1)) > 0
    except LookupError:
        return False


@lru_cache(maxsize=4096)
def _list_price(url: str, model: str, usage: Usage) -> float:
    import genai_prices

    tokens = genai_prices.Usage(
        input_tokens=usage.input,
        output_tokens=usage.output,
        cache_read_tokens=usage.cache_read,
        cache_write_tokens=usage.cache_write,
    )
    return float(genai_prices.calc_price(tokens, model, provider_api_url=url).total_price)
