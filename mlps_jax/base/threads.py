"""Running a large batch on all the cores of a CPU.

XLA runs a loop of small blocks on one core. So the batch is cut into chunks of one size, which
threads take in turn. That also means one compilation for every large batch, and results in NumPy's
huge pages, which cost far fewer page faults.
"""

import collections
import functools
import math
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import jax
import numpy as np

from .blocks import Plan, run_blocks
from .devices import CORES, default_device
from .memory import aligned, check_memory
from .precision import array_types, float64

ONE_CORE: Any = {
    "xla_cpu_prefer_vector_width": 512,
    "xla_disable_hlo_passes": "cpu-parallel-task-assigner",
}
"""How to compile a loop of small blocks for a CPU. By default XLA leaves half of a wide vector unit
idle, and splits steps of a few microseconds among threads, which costs more than the step."""

_SMALL = 2**16  # Bytes.
_helpers = ThreadPoolExecutor(CORES)  # Its threads start when first needed, and stay.


@functools.lru_cache(maxsize=64)
def _compiled(plan: Plan, types: tuple[tuple, ...], *settings: Any) -> Any:
    """Compile once, before the threads start. JAX's `settings` tell the cache's entries apart.

    A chunk's results are written over the last one's, since fresh memory costs as much as a solve.
    """
    arguments = [jax.ShapeDtypeStruct(*t) for t in types], np.int32(0)
    results = jax.jit(run_blocks, static_argnums=0).eval_shape(plan, *arguments)
    reuse = jax.jit(functools.partial(run_blocks, plan), donate_argnums=2, keep_unused=True)
    return reuse.lower(*arguments, results).compile(ONE_CORE)


@functools.lru_cache(maxsize=1)
def _spares(chunk: Any) -> list:
    """The buffers that threads have finished with, kept for the next call of the same kernel."""
    return []


def run_threaded(plan: Plan, arrays: list[np.ndarray], batch: tuple[int, ...]) -> Any:
    """Run `plan`, which is for one chunk, over the whole batch."""
    games, size = math.prod(batch), plan.games
    wide = bool(jax.dtypes.canonicalize_dtype(np.float64) == np.float64)
    # What every chunk reads is handed to JAX once, unless that costs more than its copies would.
    pairs = [
        (x if axes is None or x.nbytes < _SMALL else jax.device_put(x), axes)
        for x, axes in zip(arrays, plan.axes, strict=True)
    ]

    def cut(start: int) -> list:
        return [x[start : start + size] if axes is None else x for x, axes in pairs]

    chunk = _compiled(plan, array_types(cut(0)), wide, default_device())
    shapes, structure = jax.tree.flatten(chunk.out_info)
    per_game = sum(math.prod(y.shape[1:]) * y.dtype.itemsize for y in shapes)
    check_memory(games * per_game, f"The results for {games:,} games")
    results = [aligned((games, *y.shape[1:]), y.dtype) for y in shapes]
    starts, spares = collections.deque(range(0, games, size)), _spares(chunk)

    def work() -> None:
        try:
            pieces = spares.pop()
        except IndexError:
            pieces = structure.unflatten(np.empty(y.shape, y.dtype) for y in shapes)
        while True:
            try:
                start = starts.popleft()
            except IndexError:
                return spares.append(pieces)
            first = min(start, games - size)  # The last chunk overlaps the one before it.
            with float64(wide):  # The caller's setting does not reach other threads.
                pieces = chunk(cut(first), np.int32(first), pieces)
            for result, piece in zip(results, jax.tree.leaves(pieces), strict=True):
                result[start : start + size] = np.asarray(piece)[start - first :]

    try:
        helpers = [_helpers.submit(work) for _ in range(min(CORES, len(starts)) - 1)]
        work()
        for helper in helpers:
            if not helper.cancel():  # It may still be queued behind another caller's.
                helper.result()
    finally:
        starts.clear()  # After an interrupt, the threads finish only the chunks that they hold.
    shaped = [y.reshape(batch + y.shape[1:]) for y in results]
    return structure.unflatten(jax.device_put(shaped, may_alias=True))
