"""Faster kernels for the same arithmetic.

On x86, PyTorch multiplies float32 matrices with MKL, which runs at half speed on AMD processors that have AVX-512.
PyTorch also ships oneDNN, which runs at full speed. `torch.backends.mkldnn.enabled = False` turns oneDNN off.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import torch
from transformers.activations import GELUActivation, NewGELUActivation
from transformers.pytorch_utils import Conv1D

_ROW_STEP = 32


def install(model: Any) -> None:
    """Route a model's linear layers and its GELU through this module."""
    for module in model.modules():
        if type(module) is torch.nn.Linear:
            module.forward = partial(linear, weight=module.weight, bias=module.bias)
        elif type(module) is Conv1D:
            # GPT-2 stores its matrices transposed, which oneDNN reads at as little as half its speed.
            module.weight.data = module.weight.T.contiguous().T
            module.forward = partial(linear, weight=module.weight.T, bias=module.bias)
        elif type(module) is GELUActivation:
            module.forward = _gelu
        elif type(module) is NewGELUActivation:  # GPT-2's, which transformers writes as eight operations.
            module.forward = partial(torch.nn.functional.gelu, approximate="tanh")
    for module in model.modules():
        if type(module).__name__ == "GPT2MLP" and type(module.act) is NewGELUActivation:
            module.c_fc.forward = partial(_linear_and_gelu, weight=module.c_fc.weight.T, bias=module.c_fc.bias)
            module.act = torch.nn.Identity()


def linear(x: Any, weight: Any, bias: Any) -> Any:
    """Return what `torch.nn.functional.linear` does."""
    if _may_use_onednn(x) and _onednn_suits():
        return _in_few_shapes(partial(_onednn, weight=weight, bias=bias), x)
    return torch.nn.functional.linear(x, weight, bias)


def _linear_and_gelu(x: Any, weight: Any, bias: Any) -> Any:
    """Apply a layer and GPT-2's GELU, which oneDNN does to each block of the product while that is in the cache."""
    if _may_use_onednn(x) and _onednn_suits():
        return _in_few_shapes(partial(_onednn, weight=weight, bias=bias, gelu=True), x)
    return torch.nn.functional.gelu(torch.nn.functional.linear(x, weight, bias), approximate="tanh")


def _gelu(x: Any) -> Any:
    """PyTorch itself gives this one to oneDNN."""
    gelu = torch.nn.functional.gelu
    return _in_few_shapes(gelu, x) if _may_use_onednn(x) else gelu(x)


def _in_few_shapes(kernel: Callable[[Any], Any], x: Any) -> Any:
    """Apply a kernel to each row, with the number of rows rounded up.

    oneDNN compiles and keeps code for each shape that it meets. That fragments the heap, which then grows all run long.
    """
    rows = x.reshape(-1, x.shape[-1])
    spare = -len(rows) % min(_ROW_STEP, 1 << (len(rows) - 1).bit_length())
    result = kernel(torch.nn.functional.pad(rows, (0, 0, 0, spare)) if spare else rows)
    return result[: len(rows)].view(*x.shape[:-1], -1)


def _may_use_onednn(x: Any) -> bool:
    return bool(x.is_cpu and x.dtype == torch.float32 and x.numel() and torch.backends.mkldnn.enabled)


def _onednn(x: Any, weight: Any, bias: Any, *, gelu: bool = False) -> Any:
    then: tuple[str, list[float], str] = ("gelu", [], "tanh") if gelu else ("none", [], "")
    return torch.ops.mkldnn._linear_pointwise(x, weight, bias, *then)


@cache
def _onednn_suits() -> bool:
    """Return whether oneDNN gains here. Its operator is private to PyTorch, so it must also pass a trial."""
    if torch.backends.cpu.get_cpu_capability() not in ("AVX512", "AVX2"):
        return False
    x = torch.arange(-8, 8, dtype=torch.float32).view(4, 4) / 8
    product = torch.nn.functional.linear(x, x, x[1])
    activated = torch.nn.functional.gelu(product, approximate="tanh")
    try:
        return bool(
            _onednn(x, x, x[1]).equal(product) and _onednn(x, x, x[1], gelu=True).allclose(activated, atol=1e-5)
        )
    except (AttributeError, RuntimeError):
        return False
