"""Playing many runs side by side. Inside the loop, every array has the runs on its last axis."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from .agent import AbstractActor


def call(actor: AbstractActor, method: str, *arguments: Any) -> Any:
    """Call one of an actor's methods for all the runs."""

    def one(actor: AbstractActor, *arguments: Any) -> Any:
        return jax.tree.map(jnp.asarray, getattr(actor, method)(*arguments))

    if actor.runs_last:
        return one(actor, *arguments)
    given = (actor, *arguments)
    runs = max(x.shape[-1] for x in jax.tree.leaves(given))
    if actor.on_host:
        given = jax.tree.map(lambda x: np.broadcast_to(x, (*x.shape[:-1], runs)), given)
        each = [
            one(*jax.tree.map(lambda x, r=r: jnp.asarray(x[..., r]), given)) for r in range(runs)
        ]
        return jax.tree.map(lambda *xs: jnp.asarray(np.stack(xs, -1)), *each)
    leaves, structure = jax.tree.flatten(given)
    axes = [None if x.shape[-1] == 1 else -1 for x in leaves]
    leaves = [x[..., 0] if axis is None else x for x, axis in zip(leaves, axes, strict=True)]
    mapped = jax.vmap(lambda *xs: one(*structure.unflatten(xs)), tuple(axes), -1, axis_size=runs)
    return mapped(*leaves)


def spread(tree: Any, runs: int) -> Any:
    """Give every run its own copy of what is shared."""
    return jax.tree.map(lambda x: jnp.broadcast_to(x, (*x.shape[:-1], runs)), tree)


def either(condition: Array, yes: Any, no: Any) -> Any:
    """Choose, run by run, between two pytrees."""

    def one(a: Array, b: Array) -> Array:
        return jnp.where(condition.reshape((1,) * (a.ndim - 1) + condition.shape), a, b)

    return jax.tree.map(one, yes, no)


def flat_index(indices: Any, sizes: Any) -> Any:
    """Number the combinations of indices, the last running fastest."""
    flat = indices[0]
    for index, size in zip(indices[1:], sizes[1:], strict=True):
        flat = flat * size + index
    return flat


def is_index(index: Array, size: int) -> Array:
    """Return flags `[size, run]` that are true at `index`."""
    return lax.broadcasted_iota(np.int32, (size, 1), 0) == index[None]
