"""Running a sweep's tiles, on local devices or a Dask cluster, and merging them in order."""

import collections
import contextlib
import itertools
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import jax
import numpy as np
from tqdm import tqdm

from ..base.devices import CORES, alike_devices, chosen_device, on_cpu
from ..base.extras import require
from ..base.precision import float64
from .grid import Tile, Tiling
from .job import AbstractJob
from .moments import Summary, merged
from .program import compiled

_QUIET_SECONDS = 1  # A shorter sweep shows no progress bar.
_TILES_PER_TASK = 8  # On a cluster, where a task costs some milliseconds to schedule.


def _stacked(trees: Any) -> Any:
    return jax.tree.map(lambda *leaves: np.stack(leaves), *trees)


def _call(program: Any, inputs: list[Any]) -> tuple[Any, Any]:
    """Return a program's function, and its argument: one tile for each device, repeated if few."""
    devices = alike_devices()
    return compiled(program, devices), _stacked(inputs + inputs[-1:] * (len(devices) - len(inputs)))


def preview(job: AbstractJob, tiling: Tiling) -> Summary:
    """Return zeros in the shapes and types of a tile's results, without computing any."""
    program, inputs = job.work(tiling, 0)
    function, stack = _call(program, [inputs])
    shapes = function.eval_shape(stack)
    return jax.tree.map(lambda x: np.broadcast_to(np.zeros((), x.dtype), x.shape[1:]), shapes)


def run_tiles(plan: tuple[AbstractJob, Tiling], numbers: range) -> list[Summary]:
    """Compute some tiles on this process's devices."""

    def kind(work: tuple) -> Any:
        leaves, structure = jax.tree.flatten(work[1])
        return work[0], structure, [(x.shape, x.dtype) for x in leaves]

    job, tiling = plan
    results, devices = [], len(alike_devices())
    with float64():
        for (program, *_), alike in itertools.groupby((job.work(tiling, n) for n in numbers), kind):
            while inputs := [work[1] for work in itertools.islice(alike, devices)]:
                function, stack = _call(program, inputs)
                stack = jax.device_get(function(stack))
                results += [jax.tree.map(lambda x, i=i: x[i], stack) for i in range(len(inputs))]
    return results


class _Workers(NamedTuple):
    submit: Callable[[range], Any]
    tiles_per_task: int
    busy: Callable[[], int]
    """Returns how many tasks to keep under way."""


@contextlib.contextmanager
def _threads(plan: tuple) -> Iterator[_Workers]:
    """XLA gives a tile one core of a CPU. On a GPU, one thread prepares while the other waits."""
    device, devices = chosen_device(), len(alike_devices())
    threads = max(CORES // devices, 2) if on_cpu() else 2

    def run(numbers: range) -> list[Summary]:
        with jax.default_device(device):  # The caller's choice does not reach other threads.
            return run_tiles(plan, numbers)

    pool = ThreadPoolExecutor(threads)
    try:
        yield _Workers(lambda numbers: pool.submit(run, numbers), devices, lambda: 2 * threads)
    finally:
        pool.shutdown(cancel_futures=True)


@contextlib.contextmanager
def _cluster(plan: tuple, scheduler: Any) -> Iterator[_Workers]:
    distributed = require("distributed", "cluster")
    if not isinstance(scheduler, str | distributed.Client):
        raise ValueError(f"scheduler must be an address or a Dask Client, not {scheduler!r}.")
    with contextlib.ExitStack() as stack:
        client = scheduler
        if isinstance(scheduler, str):
            client = stack.enter_context(distributed.Client(scheduler, set_as_default=False))
        # As a task rather than as scattered data, the plan outlives the worker that holds it.
        shared = client.submit(lambda: plan, pure=False)
        yield _Workers(
            lambda numbers: client.submit(run_tiles, shared, numbers, pure=False),
            _TILES_PER_TASK,
            lambda: 2 * max(sum(client.nthreads().values()), 1),
        )


def _in_order(workers: _Workers, first: int, tiles: int) -> Iterator[Summary]:
    """Yield every tile's results. Only a few are ever held, so memory stays flat."""
    step, pending = workers.tiles_per_task, collections.deque()
    busy = 1  # The first task compiles for the rest.
    for start in range(first, tiles, step):
        pending.append(workers.submit(range(start, min(start + step, tiles))))
        while len(pending) >= busy:
            yield from pending.popleft().result()
            busy = workers.busy()
    while pending:
        yield from pending.popleft().result()


def _widened(summary: Summary) -> Summary:
    """Totals over many tiles are kept in 64 bits, whatever the tiles were computed in."""
    moments = jax.tree.map(lambda x: x.astype(np.float64), summary.moments)
    return Summary(summary.counts.astype(np.int64), moments, summary.values)


def regions(
    job: AbstractJob, tiling: Tiling, done: int, partial: Summary | None, scheduler: Any
) -> Iterator[tuple[Tile, Summary, bool]]:
    """For each tile after the first `done`, yield its region's results so far, and if that is all.

    `partial` is what the first `done` tiles left of an unfinished region.
    """
    plan, each = (job, tiling), job.points / tiling.tiles
    watched = sys.stderr.isatty() or "ipykernel" in sys.modules
    bar = tqdm(
        total=job.points,
        initial=done * each,
        unit=" points",
        unit_scale=True,
        delay=_QUIET_SECONDS,
        leave=False,
        disable=not watched or tiling.tiles == 1,
    )
    with bar, _threads(plan) if scheduler is None else _cluster(plan, scheduler) as workers:
        for number, summary in enumerate(_in_order(workers, done, tiling.tiles), done):
            if summary.counts is not None:
                summary = _widened(summary)
            if number % tiling.per_region:
                summary = merged(_stacked([partial, summary]))
            partial = summary
            yield tiling.tile(number), summary, (number + 1) % tiling.per_region == 0
            bar.update(min(each, job.points - bar.n))
