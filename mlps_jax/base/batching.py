"""Running a kernel over a broadcast batch of games, on whatever device is at hand."""

import functools
import math
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from .blocks import Plan, run_blocks
from .devices import CORES, default_device, on_cpu
from .inputs import is_traced
from .memory import check_memory
from .precision import array_types, unseen
from .staging import staged
from .threads import ONE_CORE, run_threaded

MAX_GAMES = 2**31 - 1
"""The most games in one batch."""

# Sizes, counted in numbers of a kernel's largest array.
_CACHE_BLOCK = 2**13  # Stays in a core's own cache.
_CPU_BLOCK = 2**20  # May be filled to give vector instructions `_LANES` games.
_DEVICE_BLOCK = 2**24  # Fills a GPU, with room to spare in 16 GB.
_THREADED = 2**19  # Less work than this does not repay the threads.
_LANES, _BLOCKS_PER_CHUNK = 32, 64
_THREADED_ROUNDS = 2**25  # The same for numbers times rounds, each far less work than a solve.

with_options = functools.cache(functools.partial)
"""Bind a kernel's options. Equal ones give the same object, so its compiled code is found again."""


def batch_shapes(operands: Any, ranks: Any) -> list[tuple[int, ...]]:
    """Return the batch shape of each array, whose last `rank` axes describe one game."""
    pairs = zip(jax.tree.leaves(operands), jax.tree.leaves(ranks), strict=True)
    return [x.shape[: x.ndim - rank] for x, rank in pairs]


def _spanned(own: tuple[int, ...], batch: tuple[int, ...]) -> tuple[tuple[int, int], ...] | None:
    """An entry of `Plan.axes`."""
    if math.prod(own) == math.prod(batch):
        return None
    axes = zip(range(len(batch) - len(own), len(batch)), own, strict=True)
    return tuple((math.prod(batch[axis + 1 :]), size) for axis, size in axes if size != 1)


def _rows(arrays: list, shapes: Any) -> list:
    return [
        x.reshape(math.prod(s), *x.shape[len(s) :]) for x, s in zip(arrays, shapes, strict=True)
    ]


def _run(plan: Plan, shapes: tuple[tuple[int, ...], ...], arrays: list) -> Any:
    batch, results = np.broadcast_shapes(*shapes), run_blocks(plan, _rows(arrays, shapes), 0)
    return jax.tree.map(lambda y: y.reshape(batch + y.shape[1:]), results)


_whole = jax.jit(_run, static_argnums=(0, 1))
_tuned = jax.jit(_run, static_argnums=(0, 1), compiler_options=ONE_CORE)  # Not under a trace.


def _power_of_two(most: int) -> int:
    return 1 << max(most, 1).bit_length() - 1


def block_size(size: int) -> int:
    """How many games to work on at once, if each has `size` numbers in its largest array."""
    if not on_cpu():
        return _power_of_two(_DEVICE_BLOCK // size)
    return _power_of_two(max(_CACHE_BLOCK // size, min(_LANES, _CPU_BLOCK // size)))


def even_part(whole: int, most: int) -> int:
    """The least size of the fewest equal parts, of at most `most`, that cover `whole`."""
    return -(-whole // -(-whole // most)) if whole else 0


def _plain_call(arrays: list) -> bool:
    """Whether no transformation is under way, and no data is on another device."""
    probe = staged(np.int8(0))  # Even a constant comes back traced under `jit`.
    return not is_traced(probe, arrays) and all(
        x.devices() == {default_device()} for x in arrays if isinstance(x, jax.Array)
    )


@functools.lru_cache(maxsize=64)
def _result_bytes(plan: Plan, shapes: tuple, types: tuple[tuple, ...]) -> int:
    results = _whole.eval_shape(plan, shapes, [jax.ShapeDtypeStruct(*t) for t in types])
    return sum(y.size * y.dtype.itemsize for y in jax.tree.leaves(results))


def _check_room(plan: Plan, shapes: tuple, arrays: list) -> None:
    """Refuse a batch whose results, and inputs from the host, will not fit on the device."""
    types = array_types(arrays)
    pairs = zip(arrays, types, strict=True)
    sent = sum(x.size * dtype.itemsize for x, (_, dtype) in pairs if not isinstance(x, jax.Array))
    needed = sent + _result_bytes(plan, shapes, types)
    check_memory(needed, f"The results for {plan.games:,} games", on_device=True)


def _prepared(kernel: Callable[[Any], Any], operands: Any, ranks: Any) -> tuple[Plan, tuple, list]:
    """Return the plan that runs the whole batch as one block, the batch shapes and the arrays."""
    arrays, structure = jax.tree.flatten(operands)
    arrays, shapes = unseen(arrays), tuple(batch_shapes(arrays, ranks))
    batch = np.broadcast_shapes(*set(shapes))
    games = math.prod(batch)
    if games > MAX_GAMES:
        raise ValueError(f"A batch holds at most {MAX_GAMES:,} games, but this one has {games:,}.")
    axes = tuple(_spanned(shape, batch) for shape in shapes)
    return Plan(kernel, structure, axes, games, games), shapes, arrays


def _on_threads(plan: Plan, shapes: tuple, arrays: list) -> Any:
    rows = _rows([np.asarray(x) for x in arrays], shapes)
    return run_threaded(plan, rows, np.broadcast_shapes(*shapes))


def map_games(kernel: Callable[[Any], Any], operands: Any, ranks: Any, size: int) -> Any:
    """Apply `kernel` to the pytree `operands`, and give its results the batch as leading axes.

    `ranks` is a matching pytree that says how many trailing axes of each array are not batch, and
    `size` how many numbers a game has in the kernel's largest array. Equal kernels must compare
    equal, or each call compiles. The result is traceable and differentiable.
    """
    plan, shapes, arrays = _prepared(kernel, operands, ranks)
    games, block = plan.games, block_size(size)
    plain = (games > block or games >= _LANES) and _plain_call(arrays)
    tuned = plain and on_cpu()
    if tuned and games * size >= _THREADED and games >= 2 * block:
        blocks = _power_of_two(min(_BLOCKS_PER_CHUNK, games // (4 * CORES * block)))
        return _on_threads(plan._replace(games=blocks * block, block=block), shapes, arrays)
    # Blocks overlap rather than pad, so few of them are evened out, in whole vectors.
    block = min(games, block, -(-even_part(games, block) // _LANES) * _LANES)
    plan = plan._replace(block=block)
    if plain and games > block and not tuned:
        _check_room(plan, shapes, arrays)
    return (_tuned if tuned else _whole)(plan, shapes, arrays)


def map_runs(kernel: Any, operands: Any, ranks: Any, size: int, rounds: int, whole: bool) -> Any:
    """`map_games` for a kernel that loops over `rounds`, so that even a few runs repay threads.

    With `whole`, all the runs are one block.
    """
    plan, shapes, arrays = _prepared(kernel, operands, ranks)
    if whole:
        return _whole(plan, shapes, [jnp.asarray(x) for x in arrays])
    runs, most = plan.games, block_size(size)
    long = runs * size * rounds >= _THREADED_ROUNDS and runs >= 2 * CORES
    if not (long and on_cpu() and _plain_call(arrays)):
        return map_games(kernel, operands, ranks, size)
    blocks = CORES * math.ceil(runs / (CORES * most))
    lanes = min(_LANES // 2, runs // blocks, most)
    block = lanes * math.ceil(runs / (blocks * lanes))
    return _on_threads(plan._replace(games=block, block=block), shapes, arrays)
