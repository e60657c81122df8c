"""Memory: refusing what will not fit, and arrays that JAX can use without a copy."""

import math
from typing import Any

import numpy as np
import psutil

from .devices import default_device, on_cpu

_NEGLIGIBLE = 2**24
_UNREPORTED = 12 * 2**30  # JAX's share of a T4. Its "platform" allocator keeps no figures.


def device_memory() -> tuple[int, int]:
    """Return how many bytes JAX may use on the default device, and how many of them are free."""
    if on_cpu():
        host = psutil.virtual_memory()
        return host.total, host.available
    stats = default_device().memory_stats() or {}
    limit = stats.get("bytes_limit", _UNREPORTED)
    return limit, limit - stats.get("bytes_in_use", 0)


def check_memory(
    needed: int,
    what: str,
    remedy: str = "Ask for fewer points, or work through them in parts",
    on_device: bool = False,
) -> None:
    """Refuse results of `needed` bytes that the host, or the default device, cannot hold."""
    if needed < _NEGLIGIBLE:
        return
    available = device_memory()[1] if on_device else psutil.virtual_memory().available
    if needed > available:
        where = " on the GPU" if on_device and not on_cpu() else ""
        raise ValueError(
            f"{what} would take {needed / 2**30:,.1f} GiB, but {available / 2**30:,.1f} GiB of "
            f"memory is free{where}. {remedy}."
        )


def aligned(shape: tuple[int, ...], dtype: Any) -> np.ndarray:
    """An empty array on a 64-byte boundary, which JAX can adopt without a copy."""
    size = math.prod(shape) * dtype.itemsize
    spare = np.empty(size + 64, np.uint8)
    return spare[-spare.ctypes.data % 64 :][:size].view(dtype).reshape(shape)
