"""A sweep as data: its grid, and how to get each tile's inputs. It can be sent to a worker."""

import abc
import dataclasses
import math
from collections.abc import Iterator
from typing import Any

import jax
import numpy as np

from ..base.batching import block_size
from ..base.devices import on_cpu
from ..base.memory import device_memory
from .games import Games
from .grid import Axis, Budget, Tile, Tiling, point
from .program import AbstractMethod, Program
from .settings import Settings

# Sizes, counted in numbers of a point's largest array.
_HOST_CELLS, _HOST_WORK = 2**19, 2**24
_BYTES_PER_NUMBER = 1024  # All that is alive per number, twice over: two tiles are under way.
_DEVICE_STEPS = 64
_SHARED_WORK, _SHARES = 2**20, 8  # More work than the one is cut into at least the other.


@dataclasses.dataclass(frozen=True, eq=False)
class AbstractJob(abc.ABC):
    """What to compute, and where."""

    games: Games
    settings: Settings
    symmetric: bool
    keep: frozenset[str] | None

    @property
    @abc.abstractmethod
    def name(self) -> str:
        """What is computed, for the record."""

    @abc.abstractmethod
    def players(self, tile: Tile) -> tuple[Any, ...]:
        """Build a tile's players."""

    @abc.abstractmethod
    def inputs(self, tile: Tile) -> tuple[AbstractMethod, Any]:
        """Return a tile's method, and the arrays that its `stage` takes."""

    def labels(self, tile: Tile) -> dict[str, list[str]]:
        """Return the labels of the result's dimensions that depend on the players."""
        return {}

    def ready(self, tile: Tile) -> tuple[AbstractMethod, Any]:
        """As `inputs`, with the work done that has to be done on the host."""
        return self.inputs(tile)

    @property
    def axes(self) -> tuple[Axis, ...]:
        """The grid."""
        return self.games.axes + self.settings.axes

    @property
    def points(self) -> int:
        """How many points the grid has."""
        return math.prod(map(len, self.axes))

    def probes(self) -> Iterator[tuple[str, Tile]]:
        """Yield the first point, then each looped value and each range's ends, with their names."""
        yield "", point(self.axes)
        for axis in self.settings.axes:
            for i in range(len(axis)) if axis.looped else _extremes(axis):
                yield f"At {axis.name}={axis.labels[i]}: ", point(self.axes, **{axis.name: i})

    def tried_methods(self) -> list[AbstractMethod]:
        """Return each probe's method, so that a bad setting is refused before the work starts."""
        labels, methods = self.labels(point(self.axes)), []
        for where, tile in self.probes():
            try:
                methods.append(self.inputs(tile)[0])
            except ValueError as error:
                raise ValueError(f"{where}{error}") from None
            if self.labels(tile) != labels:
                raise ValueError(
                    f"{where}the results have other states or parameters than at the first "
                    "value. Sweep them separately or, if these are not sizes, write them as floats."
                )
        return methods

    def budget(self, methods: list[AbstractMethod]) -> Budget:
        """Size the tiles for the largest of `methods`, on this machine's kind of device."""
        size, cost, held = (max(getattr(m, x) for m in methods) for x in ("size", "cost", "held"))
        if on_cpu():
            room, points = _HOST_CELLS, _HOST_WORK // (size * cost)
            cells = room // size
        else:
            room = device_memory()[0] // _BYTES_PER_NUMBER
            cells = min(room // size, block_size(size))
            points = _DEVICE_STEPS * cells // -(-cost // _DEVICE_STEPS)
        if self.points * size * cost > _SHARED_WORK:
            points = min(points, -(-self.points // _SHARES))
        cells, points = max(cells, 1), max(min(points, room // held) if held else points, 1)
        return Budget(min(block_size(size), cells), cells, points)

    def work(self, tiling: Tiling, number: int) -> tuple[Program, Any]:
        """Return a tile's program, and the arrays that it runs on."""
        tile = tiling.tile(number)
        method, inputs = self.ready(tile)
        reduced = tuple(k for k, gone in enumerate(tiling.reduced) if gone)
        of_game = tuple(k for k, axis in enumerate(self.axes) if axis.of_game)
        inside = tuple(tile.positions(self.axes[k]) < len(self.axes[k]) for k in reduced)
        program = Program(method, self.keep, tiling.lanes, tiling.steps, reduced, of_game)
        return program, jax.tree.map(np.asarray, (inputs, inside))


def check_unbatched(batch: tuple[int, ...], tile: Tile) -> None:
    """Refuse players who bring a batch of their own, which would have no labels."""
    if math.prod(batch) > math.prod(tile.extents):
        raise ValueError(
            "A policy or an agent holds an array of parameters. To sweep one, pass a function or "
            "a class and name its argument, as in policies=lambda g: [GenerousTFT(g), 'ALLD'], "
            "g=[0.1, 0.2]; or Explorer, epsilon=[0.1, 0.2]."
        )


def _extremes(axis: Axis) -> tuple[int, ...]:
    numeric = isinstance(axis.values, np.ndarray)
    return (int(axis.values.argmin()), int(axis.values.argmax())) if numeric else ()
