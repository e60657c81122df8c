"""The interfaces that players implement: alone as an agent, or together as a profile."""

import abc
from typing import Any, ClassVar

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ..base.status import Status
from ..games.game import Game
from .chance import Chance
from .stage import Round, Setting, Stage


class AbstractActor(eqx.Module):
    """What agents and profiles share. Subclass `AbstractAgent` or `AbstractProfile`.

    The methods from `init` on are pure JAX functions for one game and one run; `simulate` batches
    and compiles them. A state is any pytree of arrays that keeps its shapes and types. Parameters
    are array fields (Python numbers become arrays, and floats take the simulation's type), so new
    values do not recompile. Sizes and names go in static fields.
    """

    on_host: ClassVar[bool] = False
    """Set it if the methods need concrete values, say for SciPy. They are then called run by run
    from Python, which is slow and cannot be traced."""

    runs_last: ClassVar[bool] = False
    """Set it to take over the batching, for speed. Every array that the methods take and return
    then has a last axis of runs, which has length 1 where all the runs share a value."""

    def prepare(self, setting: Setting) -> Any:
        """Return the object that will play: by default, this one.

        It is called once, before compiling, with the whole batch of games. It is the place to
        refuse a game with a `ValueError`, to turn policies into tables, or to solve on the host.
        """
        return self

    def ranks(self) -> Any:
        """Return this pytree with, for each array, how many of its last axes are not batch.

        Axes before those broadcast with the batch of games. By default no array has any. If every
        parameter is one number per game, return `jax.tree.map(lambda _: 0, self)`.
        """
        return jax.tree.map(np.ndim, self)

    @property
    def size(self) -> int:
        """About how many numbers one run has in its largest array. It sets the size of a block."""
        return 8

    @property
    def failure(self) -> str:
        """The cause of, and remedy for, a status that is not OK."""
        return (
            f"{type(self).__name__} reported a failure, or its act returned something other than "
            "probabilities that sum to 1"
        )

    @abc.abstractmethod
    def init(self, stage: Stage, chance: Chance) -> Any:
        """Return the state before the first round."""

    @abc.abstractmethod
    def act(self, stage: Stage, state: Any) -> Any:
        """Return the probabilities of the intended actions. The simulator draws, and adds noise."""

    @abc.abstractmethod
    def observe(self, stage: Stage, state: Any, played: Round, chance: Chance) -> Any:
        """Return the state after a round."""

    def measure(self, stage: Stage, before: Any, played: Round, after: Any) -> dict[str, Any]:
        """Return what to record of a round, given the states before and after it.

        Each value is an array of any shape, a `Category`, or a pytree of them. `Simulation` has
        its mean in `measures`, its value in the last round in `final`, and both over time in
        `trajectory`.
        """
        return {}

    def status(self, stage: Stage, state: Any) -> Array:
        """Return a `Status` code from the last state, which must remember any failure."""
        return jnp.full(stage.noise.shape, int(Status.OK), np.int8)


class AbstractAgent(AbstractActor):
    """A player who decides alone, and so can meet any other. Define `init`, `act` and `observe`.

    An agent always sees itself as the first player, followed by the others in order:
    `stage.payoffs[0][own, other]` are its payoffs, and `played.actions[0]` is its action. `act`
    returns one array, `[action]`. Its measures reach `Simulation` as tuples with one entry per
    player; a `Category` named "policy" becomes `Simulation.policies`.

    >>> class Copycat(AbstractAgent):
    ...     def init(self, stage, chance):
    ...         return jnp.int32(0)
    ...     def act(self, stage, state):
    ...         return jax.nn.one_hot(state, stage.actions[0])
    ...     def observe(self, stage, state, played, chance):
    ...         return played.actions[1]
    >>> from mlps_jax.simulation.simulate import simulate
    >>> simulate("prisoners-dilemma", Copycat(), "ALLD", rounds=10, runs=1).payoffs.tolist()
    [[1.0, 1.0]]
    """


class AbstractProfile(AbstractActor):
    """All the players at once, for those whose play is solved jointly.

    It sees the game as given, and `act` returns a tuple with each player's `[action]`. Given those,
    the players draw independently. Pass it to `simulate` as the only argument after the game.

    Two names of measures are special. "policy", a tuple with a `Category` or None per player,
    becomes `Simulation.policies`. "payoffs", `[player]`, takes the place of the stage game's
    payoffs, for a profile that carries an environment with a state or random rewards.
    """


class AbstractJointPlayer(eqx.Module):
    """One seat of a profile: it is passed to `simulate` like an agent, but cannot play alone."""

    @abc.abstractmethod
    def profile(self, players: tuple[Any, ...]) -> AbstractProfile:
        """Join `players`, one per seat, or raise a `ValueError` if one of them is an outsider.

        `simulate` asks the first joint player, and passes the others just as it got them.
        """


class AbstractWorld(eqx.Module):
    """A game with a state of its own. It is passed to `simulate` in the place of a `Game`."""

    @abc.abstractmethod
    def seated(self, players: tuple[Any, ...]) -> tuple[Game, AbstractProfile]:
        """Return a stage game of its size, and the profile that plays `players` in this world."""
