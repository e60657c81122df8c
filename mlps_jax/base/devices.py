"""The device that a call computes on: JAX's default, which `jax.default_device` can change."""

import os
from typing import Any

import jax

CORES = os.cpu_count() or 1


def chosen_device() -> Any:
    """Return what this thread gave `jax.default_device`: a device, a platform's name or None."""
    return jax.config.jax_default_device  # pyright: ignore[reportAttributeAccessIssue]


def default_device() -> Any:
    """Return the device that new arrays go to."""
    chosen = chosen_device()
    return jax.local_devices(backend=chosen)[0] if isinstance(chosen, str | None) else chosen


def on_cpu() -> bool:
    """Whether that is a CPU."""
    return default_device().platform == "cpu"


def alike_devices() -> tuple[Any, ...]:
    """Return this process's devices of the same kind."""
    return tuple(jax.local_devices(backend=default_device().platform))
