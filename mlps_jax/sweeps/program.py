"""The compiled program of a tile: evaluate its points, and reduce them before they leave."""

import abc
import dataclasses
import functools
import itertools
import math
import operator
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.sharding import Mesh, PartitionSpec

from ..base.fusing import fused
from ..base.names import look_up
from ..base.staging import staged, staged_if_real
from ..base.status import Status
from ..base.threads import ONE_CORE
from .moments import Summary, merged, no_moments, updated

OF_GAME = ("cells", "nash_worst", "nash_best")
"""The variables that depend on the stage game alone."""

_MOST_FOLD, _LEAST_WIDTH = 8, 64


@dataclasses.dataclass(frozen=True)
class AbstractMethod(abc.ABC):
    """What is computed at each point. Equal methods share one compilation."""

    size: int
    """How many numbers a point has in the kernel's largest array."""
    dtype: np.dtype

    @property
    def cost(self) -> int:
        """About how many times the work of a solve one point takes."""
        return 1

    @property
    def held(self) -> int:
        """How many runs of each point `stage` holds for the whole tile at once."""
        return 0

    @abc.abstractmethod
    def stage(self, inputs: Any) -> tuple[Any, Any]:
        """Do the work that takes a whole tile. Return operands and ranks as for `map_games`."""

    @abc.abstractmethod
    def kernel(self, block: Any) -> dict[str, Array]:
        """Return the variables, "status" among them, with the points on the last axis."""


class Program(NamedTuple):
    """All that a tile's compiled code depends on, besides the shapes of its inputs."""

    method: AbstractMethod
    keep: frozenset[str] | None
    lanes: tuple[int, ...]
    steps: tuple[int, ...]
    reduced: tuple[int, ...]
    """The positions of the reduced axes."""
    of_game: tuple[int, ...]
    """Those of the axes along which the stage game changes."""

    @property
    def order(self) -> list[int]:
        """The axes as lanes and steps are numbered: the reduced ones slowest."""
        return sorted(range(len(self.lanes)), key=lambda k: k not in self.reduced)

    @property
    def fold(self) -> int:
        """How many points a block adds to each of its running statistics."""
        gone, whole = math.prod(self.lanes[k] for k in self.reduced), math.prod(self.lanes)
        most = min(max(whole // _LEAST_WIDTH, 1), _MOST_FOLD)
        return max(n for n in range(1, most + 1) if gone % n == 0)


def _laid_out(program: Program, x: Array, rank: int) -> Array:
    """`[*tile, *own]` as `[*steps, *own, *lanes]`. An axis of length 1 stays so in both."""
    n, own = len(program.lanes), x.shape[x.ndim - rank :]
    tile = (1,) * (n + rank - x.ndim) + x.shape[: x.ndim - rank]
    pairs = zip(tile, program.steps, program.lanes, strict=True)
    x = x.reshape(*itertools.chain(*((1, 1) if t == 1 else pair for t, *pair in pairs)), *own)
    steps, lanes = ([2 * k + i for k in program.order] for i in range(2))
    return x.transpose(*steps, *range(2 * n, x.ndim), *lanes)


def _block(program: Program, operands: Any, step: Array) -> Any:
    """Return the operands of one step, with its points on their last axis."""
    n, lanes = len(program.lanes), [program.lanes[k] for k in program.order]
    place = jnp.unravel_index(step, [program.steps[k] for k in program.order])

    def taken(x: Array) -> Array:
        x = x[tuple(0 if size == 1 else i for size, i in zip(x.shape, place, strict=False))]
        own, spans = x.shape[: x.ndim - n], x.shape[x.ndim - n :]
        x = jnp.broadcast_to(x, (*own, *lanes)) if math.prod(spans) > 1 else x
        return staged_if_real(x).reshape(*own, -1)

    return jax.tree.map(taken, operands)


@functools.partial(jax.jit, static_argnums=0)
def _variables(program: Program, block: Any) -> dict[str, Array]:
    found = fused(program.method.kernel, block)
    table = {name: name for name in found}
    wanted = {"status", "cells", *(look_up("variable", x, table) for x in program.keep or found)}
    if set(program.reduced) & set(program.of_game):
        wanted.remove("cells")
    return {
        name: jnp.broadcast_to(x, (*x.shape[:-1], math.prod(program.lanes)))
        for name, x in found.items()
        if name in wanted
    }


def _reduced(program: Program, operands: Any, steps: Array) -> Summary:
    """Take a block through these steps. Each of its last axes is `fold` times shorter."""
    fixed = () if set(program.reduced) & set(program.of_game) else OF_GAME
    width, dtype = math.prod(program.lanes) // program.fold, program.method.dtype

    def at(step: Array) -> tuple[dict[str, Array], Array]:
        block, inside = _block(program, operands, step)
        found = dict(_variables(program, block))
        found["status"] = jnp.where(functools.reduce(jnp.logical_and, inside), found["status"], -1)
        found = {name: x.reshape(*x.shape[:-1], -1, width) for name, x in found.items()}
        return found, staged(found.pop("status").astype(dtype))

    def add(before: Summary, step: Array) -> tuple[Summary, None]:
        found, status = at(step)
        codes = lax.broadcasted_iota(dtype, (len(Status), 1), 0)
        counts = staged(before.counts + sum((row[None] == codes).astype(dtype) for row in status))
        weights = status == 0, before.counts[0], staged(1 / jnp.maximum(counts[0], 1))
        moments = {name: updated(m, found[name], *weights) for name, m in before.moments.items()}
        return Summary(counts, moments, {k: found[k][..., 0, :] for k in before.values}), None

    shapes = {name: (*x.shape[:-2], width) for name, x in jax.eval_shape(at, steps[0])[0].items()}
    start = Summary(
        jnp.zeros((len(Status), width), dtype),  # Exact: a tile has far fewer than 2²⁴ steps.
        {name: no_moments(name, s, dtype) for name, s in shapes.items() if name not in fixed},
        {name: jnp.zeros(s, dtype) for name, s in shapes.items() if name in fixed},
    )
    summary = lax.scan(add, start, steps)[0]
    return summary._replace(counts=summary.counts.astype(np.int32))


def _tile(program: Program, inputs: Any, inside: tuple[Array, ...]) -> Summary:
    """Return results with one leading axis for each of the grid's, of length 1 if it is gone."""
    operands, ranks = program.method.stage(inputs)
    operands = jax.tree.map(
        functools.partial(_laid_out, program), (operands, inside), (ranks, (0,) * len(inside))
    )
    n = len(program.lanes)
    steps, lanes = (
        [1 if k in program.reduced else sizes[k] for k in range(n)]
        for sizes in (program.steps, program.lanes)
    )

    def work(numbers: Array) -> Summary:
        if program.reduced:
            return _reduced(program, operands, numbers)
        return Summary(None, {}, _variables(program, _block(program, operands[0], numbers[0])))

    def arranged(y: Array) -> Array:
        """`[step, *own, lane]` as `[part, *tile, *own]`, where the parts are yet to be merged."""
        own = y.shape[1:-1]
        y = y.reshape(*steps, math.prod(own), -1, *lanes)
        y = y.transpose(n + 1, *itertools.chain(*((k, n + 2 + k) for k in range(n))), n)
        return y.reshape(-1, *map(operator.mul, steps, lanes), *own)

    numbers = np.arange(math.prod(program.steps), dtype=np.int32).reshape(-1, math.prod(steps)).T
    summary = jax.tree.map(arranged, lax.map(work, numbers))
    summary = merged(summary) if program.reduced else jax.tree.map(lambda y: y[0], summary)
    once = tuple(slice(None if k in program.of_game else 1) for k in range(n))
    values = {name: x[once] if name in OF_GAME else x for name, x in summary.values.items()}
    return summary._replace(values=values)


@functools.lru_cache(maxsize=32)
def compiled(program: Program, devices: tuple[Any, ...]) -> Any:
    """Return the function that takes a stack of tiles' inputs, and gives each device one."""

    def shard(stack: Any) -> Summary:
        summary = _tile(program, *jax.tree.map(lambda x: x[0], stack))
        return jax.tree.map(lambda x: x[None], summary)

    each = PartitionSpec("tile")
    mesh = Mesh(np.array(devices), ("tile",))
    sharded = jax.shard_map(shard, mesh=mesh, in_specs=each, out_specs=each, check_vma=False)
    return jax.jit(sharded, compiler_options=ONE_CORE)
