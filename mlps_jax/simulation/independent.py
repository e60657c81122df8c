"""The profile of agents who each decide alone."""

import dataclasses
import functools
import math
from typing import Any, ClassVar

import jax
import jax.numpy as jnp
from jax import Array

from ..games.game import player_name
from .agent import AbstractAgent, AbstractProfile
from .chance import Chance
from .lanes import call, flat_index
from .leaps import LONGEST, AbstractLeaper, Leaps
from .stage import Category, Round, Setting, Stage

MAX_STATES = 2**12
"""The most combinations of focal policies whose frequencies, β, are recorded."""


class Independent(AbstractProfile):
    """One agent per player, each with its own state, view of the game and random numbers."""

    agents: tuple[AbstractAgent, ...]
    leaps: Leaps | None = None
    """Set by `prepare` if play between switches of policy can be looked up."""

    runs_last: ClassVar[bool] = True

    def prepare(self, setting: Setting) -> "Independent":
        agents = tuple(a.prepare(setting.seen_by(p)) for p, a in enumerate(self.agents))
        if setting.noisy or not all(isinstance(agent, AbstractLeaper) for agent in agents):
            return Independent(agents)
        return Independent(agents, Leaps.of([a.automata for a in agents], setting.game.actions))

    def ranks(self) -> "Independent":
        leaps = jax.tree.map(lambda _: 1, self.leaps)
        return Independent(tuple(agent.ranks() for agent in self.agents), leaps)

    @property
    def on_host(self) -> bool:  # pyright: ignore[reportIncompatibleVariableOverride]
        return any(agent.on_host for agent in self.agents)

    @property
    def size(self) -> int:
        return max(agent.size for agent in self.agents)

    @property
    def failure(self) -> str:
        causes = [agent.failure for agent in self.agents]
        if len(set(causes)) == 1:
            return causes[0]
        return "; or ".join(f"for {player_name(p, len(causes))}, {c}" for p, c in enumerate(causes))

    def _each(self, method: str, stage: Stage, *arguments: Any) -> tuple:
        """Call a method of every agent. Each of `arguments` has one entry per player."""
        return tuple(
            call(agent, method, stage.seen_by(p), *own)
            for p, (agent, *own) in enumerate(zip(self.agents, *arguments, strict=True))
        )

    def _chances(self, chance: Chance) -> list[Chance]:
        return [chance.branch(p) for p in range(len(self.agents))]

    def _views(self, played: Round) -> list[Round]:
        return [played.seen_by(p) for p in range(len(self.agents))]

    def init(self, stage: Stage, chance: Chance) -> tuple:
        return self._each("init", stage, self._chances(chance))

    def act(self, stage: Stage, state: tuple) -> tuple:
        return self._each("act", stage, state)

    def observe(self, stage: Stage, state: tuple, played: Round, chance: Chance) -> tuple:
        return self._each("observe", stage, state, self._views(played), self._chances(chance))

    def measure(self, stage: Stage, before: tuple, played: Round, after: tuple) -> dict[str, Any]:
        return joined(self._each("measure", stage, before, self._views(played), after))

    def leap(
        self, stage: Stage, state: tuple, most: Array, chance: Chance
    ) -> tuple[tuple, Array, Array, dict[str, Any]]:
        """Play from `chance.round` until someone may switch policy, but `most` rounds at most.

        Return the new state, the number of rounds, the counts of the cells and the measures.
        """
        agents: Any = self.agents
        machines = [agent.automata for agent in agents]
        policies, ats, lefts = zip(*map(lambda a, s: a.position(s), agents, state), strict=True)
        rounds = functools.reduce(jnp.minimum, lefts, jnp.minimum(most, LONGEST))
        places = [i * m.states + at for m, i, at in zip(machines, policies, ats, strict=True)]
        assert self.leaps is not None
        counts, ats = self.leaps.look_up(machines, stage, places, rounds)
        chances = self._chances(dataclasses.replace(chance, round=chance.round + rounds - 1))
        after = self._each("advance", stage, state, ats, counts, [rounds] * len(agents), chances)
        measures = joined([agent.describe(own) for agent, own in zip(agents, state, strict=True)])
        return after, rounds, counts[0], measures

    def status(self, stage: Stage, state: tuple) -> Array:
        codes = [code.astype(jnp.int8) for code in self._each("status", stage, state)]
        return functools.reduce(jnp.maximum, codes)


def joined(each: Any) -> dict[str, Any]:
    """Turn each player's measures into tuples by name, and add β if all have a focal policy."""
    if any("payoffs" in own for own in each):
        raise ValueError('Only a profile may have a measure named "payoffs"; rename the agent\'s.')
    measures: dict[str, Any] = {
        name: tuple(own.get(name) for own in each) for names in each for name in names
    }
    focal = measures.get("focal", (None,))
    if all(isinstance(own, Category) for own in focal):
        sizes = [own.size for own in focal]
        if math.prod(sizes) <= MAX_STATES:
            index = flat_index([own.index for own in focal], sizes)
            measures["beta"] = Category(index, math.prod(sizes))
    return measures
