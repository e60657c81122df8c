"""Running a kernel over a flat batch of games, a block at a time, inside compiled code.

A kernel sees each array with the games on its last axis, or with a last axis of one if all games
share it. Blocks keep the working set in cache on a CPU, and bound the memory on a GPU. An array
that varies along only some axes of the batch is gathered block by block, so the full grid of
inputs is never built.
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from .staging import staged_if_real


class Plan(NamedTuple):
    """All that a compiled run depends on, besides its arrays' shapes."""

    kernel: Callable[[Any], Any]
    structure: Any
    """How the arrays make up the kernel's argument."""
    axes: tuple[tuple[tuple[int, int], ...] | None, ...]
    """For each array: None if it has a row per game, else (stride, size) of each axis it spans."""
    games: int
    block: int


@functools.partial(jax.jit, static_argnums=0, inline=True)
def _traced_once(kernel: Callable[[Any], Any], operands: Any) -> Any:
    return kernel(operands)


def _one_block(plan: Plan, arrays: list[Array], start: Any) -> Any:
    """Run the games from `start` on. Arrays with a row per game have been cut to them already."""
    positions = start + jnp.arange(plan.block, dtype=jnp.int32)

    def games_last(x: Array, axes: tuple[tuple[int, int], ...] | None) -> Array:
        if axes:
            rows = jnp.zeros_like(positions)
            for stride, size in axes:
                rows = rows * size + lax.rem(lax.div(positions, np.int32(stride)), np.int32(size))
            x = x.at[rows].get(mode="promise_in_bounds")
        return staged_if_real(jnp.moveaxis(x, 0, -1))

    def games_first(y: Array) -> Array:
        return jnp.moveaxis(jnp.broadcast_to(y, (*y.shape[:-1], plan.block)), -1, 0)

    operands = jax.tree.unflatten(plan.structure, map(games_last, arrays, plan.axes))
    return jax.tree.map(games_first, _traced_once(plan.kernel, operands))


@functools.partial(jax.custom_jvp, nondiff_argnums=(0,))
def _in_place(plan: Plan, arrays: list[Array], first: Any, into: Any) -> Any:
    """Loop without copying the batch: the last block overlaps the one before it."""

    def piece(start: Any) -> Any:
        cut = [
            lax.dynamic_slice_in_dim(x, start, plan.block) if axes is None else x
            for x, axes in zip(arrays, plan.axes, strict=True)
        ]
        return _one_block(plan, cut, first + start)

    def write(results: Any, start: Array) -> tuple[Any, None]:
        put = functools.partial(lax.dynamic_update_slice_in_dim, start_index=start, axis=0)
        return jax.tree.map(put, results, piece(start)), None

    starts = np.arange(0, plan.games, plan.block, dtype=np.int32).clip(0, plan.games - plan.block)
    if into is None:
        shapes = jax.eval_shape(piece, starts[0])
        into = jax.tree.map(lambda y: lax.empty((plan.games, *y.shape[1:]), y.dtype), shapes)
    return lax.scan(write, into, jnp.asarray(starts))[0]


@_in_place.defjvp
def _in_place_jvp(plan: Plan, primals: Any, tangents: Any) -> tuple[Any, Any]:
    # Reversed, the loop above would add up a whole batch of cotangents for every block. Stacked
    # blocks cost a copy, but reverse in one pass and store nothing except their inputs.
    first, starts = primals[1], np.arange(0, plan.games, plan.block, dtype=np.int32)

    def stack(x: Array) -> Array:
        padding = [(0, len(starts) * plan.block - plan.games)] + [(0, 0)] * (x.ndim - 1)
        return jnp.pad(x, padding).reshape(len(starts), plan.block, *x.shape[1:])

    def stacked(arrays: list[Array]) -> Any:
        @jax.checkpoint  # pyright: ignore[reportPrivateImportUsage]
        def piece(given: tuple) -> Any:
            cut = [x if c is None else c for x, c in zip(arrays, given[0], strict=True)]
            return _one_block(plan, cut, first + given[1])

        own = [stack(x) if a is None else None for x, a in zip(arrays, plan.axes, strict=True)]
        results = lax.map(piece, (own, starts))
        return jax.tree.map(lambda y: y.reshape(-1, *y.shape[2:])[: plan.games], results)

    return jax.jvp(stacked, primals[:1], tangents[:1])


def run_blocks(plan: Plan, arrays: list[Array], first: Any, into: Any = None) -> Any:
    """Return the kernel's results, `[game, ...]`, for `plan.games` games from number `first`.

    `into` may be results to write over.
    """
    if plan.games == plan.block:
        return _one_block(plan, arrays, first)
    return _in_place(plan, arrays, first, into)
