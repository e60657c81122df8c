"""Keeping a small kernel's intermediate results in a GPU's registers.

XLA starts a new GPU kernel wherever shapes change, so a solve written on small matrices moves ten
times its inputs and results through memory. Evaluated entry by entry, the same function is
arithmetic on arrays of one shape, which XLA joins into one kernel or a few. On a CPU it would
repeat the shared work for each result instead; there, blocks keep the matrices in cache.
"""

import math
from collections.abc import Callable
from typing import Any

import equinox as eqx
import jax
from jax import lax

from .devices import on_cpu
from .entries import Split, evaluate, joined, operations, split

LEAST_GAMES = 2**12
"""Fewer games do not repay the longer compilation."""

_MOST_OPERATIONS = 4000  # About ten seconds of compiling.
_MOST_ENTRIES = 128  # In and out. XLA gives one kernel at most 96 arrays, and splits it beyond.


def fuses(games: int) -> bool:
    """Whether `fused` tries to fuse a block of so many games."""
    return games >= LEAST_GAMES and not on_cpu()


def fused(kernel: Callable[[Any], Any], operands: Any) -> Any:
    """Return `kernel(operands)`, for independent games on the last axis of every array."""
    games = max(x.shape[-1] for x in jax.tree.leaves(operands))
    return _by_entries(operands, kernel=kernel, games=games) if fuses(games) else kernel(operands)


@eqx.filter_custom_jvp
def _by_entries(operands: Any, *, kernel: Callable[[Any], Any], games: int) -> Any:
    arrays, structure = jax.tree.flatten(operands)
    one = [jax.ShapeDtypeStruct((*x.shape[:-1], 1), x.dtype, weak_type=x.weak_type) for x in arrays]
    program, shapes = jax.make_jaxpr(kernel, return_shape=True)(structure.unflatten(one))
    own = [x for x in arrays if x.shape[-1] > 1] + program.out_avals
    sizes = [math.prod(x.shape[:-1]) for x in own]
    if 0 in sizes or sum(sizes) > _MOST_ENTRIES or operations(program) > _MOST_OPERATIONS:
        return kernel(operands)
    given = [split(x)[..., None] if x.shape[-1] > 1 else x for x in arrays]
    results = evaluate(program, given, games)
    # Without a barrier, XLA repeats much of the work in the kernels that join the entries.
    stored = lax.optimization_barrier([[*x.flat] if isinstance(x, Split) else x for x in results])
    return jax.tree.structure(shapes).unflatten(
        joined(entries, x.shape[:-1]) if isinstance(x, Split) else entries
        for entries, x in zip(stored, results, strict=True)
    )


@_by_entries.def_jvp
def _by_entries_jvp(primals: Any, tangents: Any, *, kernel: Callable[[Any], Any], **_: Any) -> Any:
    # Entries have lost the kernel's own rules of differentiation.
    return eqx.filter_jvp(kernel, primals, tangents)
