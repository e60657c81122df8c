"""Looking deterministic play up, from one switch of policy to the next, instead of stepping it.

Random numbers are addressed by round, so leaping gives the very same run as stepping.
"""

import abc
import math
from typing import Any, ClassVar

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jax import Array

from ..policies.sets import from_seat
from .agent import AbstractAgent
from .chance import Chance
from .lanes import flat_index
from .machines import Machines
from .stage import Round, Stage

_BITS = 4
LONGEST = 2**_BITS - 1
"""The most rounds in a leap, so that a cell's count fits in `_BITS` bits."""

MAX_CELLS = 16
"""The most cells of a game whose play is looked up."""

_MAX_PLACES = 2**14  # Of all the players together.
_PER_WORD = 32 // _BITS


class AbstractLeaper(AbstractAgent):
    """An agent who follows an automaton, and knows for how long it will keep to it."""

    runs_last: ClassVar[bool] = True

    @property
    @abc.abstractmethod
    def automata(self) -> Machines:
        """Its policies, once prepared."""

    @property
    def size(self) -> int:
        # A run holds many arrays of this size, and at least 16 keeps a block of them in the cache.
        return max(self.automata.policies, self.automata.states * self.automata.random_moves, 16)

    @abc.abstractmethod
    def position(self, state: Any) -> tuple[Any, Array, Any]:
        """Return the policy, its automaton's state, and the rounds until it may switch."""

    @abc.abstractmethod
    def advance(
        self, stage: Stage, state: Any, at: Array, counts: Array, rounds: Any, chance: Chance
    ) -> Any:
        """Return the state after `rounds` rounds, maybe none, that left the automaton in `at`.

        `counts` is `[cell]`, and `chance` that of the last of these rounds.
        """

    def describe(self, state: Any) -> dict[str, Any]:
        """Return the measures of any round that is played from this state."""
        return {}

    def measure(self, stage: Stage, before: Any, played: Round, after: Any) -> dict[str, Any]:
        return self.describe(before)


class Leaps(eqx.Module):
    """What follows from every combination of the players' places, over 0 to `LONGEST` rounds."""

    words: tuple[Any, ...]
    """Each is `[places × rounds]`. Together they hold the cells' counts, then the new states."""

    @staticmethod
    def of(machines: list[Machines], actions: tuple[int, ...]) -> "Leaps | None":
        """Build the table, or return None if chance has a part or it would be too large."""
        sizes, cells = [m.policies * m.states for m in machines], math.prod(actions)
        certain = all(m.deterministic for m in machines)
        if not certain or cells > MAX_CELLS or math.prod(sizes) > _MAX_PLACES:
            return None
        # One round from every combination: the cell that is played, and where that leads.
        places = np.indices(sizes).reshape(len(sizes), -1)
        played = tuple(m.action.argmax(-1)[at] for m, at in zip(machines, places, strict=True))
        moved = [
            m.moves[flat_index([at, *from_seat(played, p)], [0, *from_seat(actions, p)])]
            for p, (m, at) in enumerate(zip(machines, places, strict=True))
        ]
        firsts = [at - at % m.states for m, at in zip(machines, places, strict=True)]
        onward = flat_index(np.add(firsts, moved), sizes)
        paths = np.tile(np.arange(len(onward))[:, None], LONGEST + 1)
        for t in range(LONGEST):
            paths[:, t + 1] = onward[paths[:, t]]
        hits = flat_index(played, actions)[paths] == np.arange(cells)[:, None, None]
        states = [at[paths] % m.states for m, at in zip(machines, places, strict=True)]
        layout = _layout(machines, cells)
        words = np.zeros((layout[-1][0] + 1, paths.size), np.uint32)
        for (word, shift, _), field in zip(layout, [*hits.cumsum(-1) - hits, *states], strict=True):
            words[word] |= field.ravel().astype(np.uint32) << np.uint32(shift)
        return Leaps(tuple(words))

    def look_up(
        self, machines: list[Machines], stage: Stage, places: list[Array], rounds: Array
    ) -> tuple[list[Array], list[Array]]:
        """Return, for each player, the counts of the cells as it numbers them and its new state."""
        sizes, cells = [m.policies * m.states for m in machines], math.prod(stage.actions)
        index = flat_index([*places, rounds], [*sizes, LONGEST + 1])
        words = [w[:, 0].at[index].get(mode="promise_in_bounds") for w in self.words]
        layout = _layout(machines, cells)

        def counts(player: int) -> Array:
            order = np.moveaxis(np.arange(cells).reshape(stage.actions), player, 0).reshape(-1, 1)
            word = words[0][None]
            if cells > _PER_WORD:
                word = jnp.where(order < _PER_WORD, word, words[1][None])
            shifts = (order % _PER_WORD * _BITS).astype(np.uint32)
            return ((word >> shifts) & np.uint32(LONGEST)).astype(np.int32)

        states = [
            ((words[word] >> np.uint32(shift)) & np.uint32(2**bits - 1)).astype(np.int32)
            for word, shift, bits in layout[cells:]
        ]
        return [counts(p) for p in range(len(machines))], states


def _layout(machines: list[Machines], cells: int) -> list[tuple[int, int, int]]:
    """Return the word, shift and width of each cell's count and each player's state."""
    layout, word, shift = [], 0, 0
    for bits in [_BITS] * cells + [max(m.states - 1, 1).bit_length() for m in machines]:
        if shift + bits > 32:
            word, shift = word + 1, 0
        layout.append((word, shift, bits))
        shift += bits
    return layout
