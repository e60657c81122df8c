"""Bayes-optimal action values, by a search that updates the posterior inside the tree."""

import functools
import math
from collections.abc import Sequence

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ..base.devices import CORES, on_cpu
from ..base.memory import device_memory
from ..base.staging import staged
from ..simulation.stage import Stage
from .beliefs import Opponents
from .measures import against, executed
from .mixture import Belief

MAX_DEPTH = 30
"""The deepest search in any game. Memory sets a lower limit in all but trivial ones."""

_BYTES_PER_NUMBER = 32  # Log weights, weights and states at the leaves, and the levels above.
_NUMBERS_PER_NODE = 4  # Forecasts and values, whatever the number of hypotheses.


def tree_size(opponents: Opponents, depth: int) -> int:
    """How many numbers the last level of one search holds."""
    cells = math.prod(opponents.mixtures[0].actions)
    return (opponents.size + _NUMBERS_PER_NODE * (depth > 1)) * cells ** (depth - 1)


def check_depth(opponents: Opponents, depth: int) -> None:
    """Refuse a search that cannot fit in memory, naming the deepest that can."""
    free = device_memory()[1] // (CORES if on_cpu() else 1)  # Each core may search its own tree.
    fitting = [
        d for d in range(MAX_DEPTH) if _BYTES_PER_NUMBER * tree_size(opponents, d + 1) <= free
    ]
    if depth > len(fitting):
        hypotheses = sum(mixture.hypotheses for mixture in opponents.mixtures)
        raise ValueError(
            f"A search of depth {depth:,} over {hypotheses:,} hypotheses does not fit in memory. "
            f"The largest depth that would is {len(fitting)}; fewer hypotheses allow more."
        )


def _search(
    opponents: Opponents, beliefs: Sequence[Belief], stage: Stage, discount: Array, depth: int
) -> Array:
    """Each level of the tree is one array, with its nodes between the hypotheses and the runs."""
    cells = math.prod(stage.actions)
    outcomes = np.indices(stage.actions, np.int32).reshape(-1, cells, 1, 1)
    beliefs = jax.tree.map(lambda x: x[..., None, :], tuple(beliefs))
    forecasts = [[belief.forecast for belief in beliefs]]
    for level in range(1, depth):
        parents = jax.tree.map(lambda x: x[..., None, :, :], beliefs)
        beliefs = jax.tree.map(
            lambda x, nodes=cells**level: x.reshape(*x.shape[:-3], nodes, x.shape[-1]),
            opponents.update(parents, [jnp.asarray(actions) for actions in outcomes]),
        )
        forecasts.append([belief.forecast for belief in beliefs])

    payoffs, noise = stage.payoffs[0][..., None, :], stage.noise[None]
    values = executed(against(payoffs, forecasts.pop()), noise)
    for forecast in reversed(forecasts):
        later = staged(values.max(0) * discount[None])
        later = later.reshape(*stage.actions, -1, later.shape[-1])
        values = executed(against(payoffs + later, forecast), noise)
    return values[:, 0]


def payoff_range(stage: Stage) -> tuple[Array, Array]:
    """Return the first player's least payoff, `[run]`, and how far above it the greatest is."""
    own = stage.payoffs[0].reshape(-1, stage.payoffs[0].shape[-1])
    return own.min(0), own.max(0) - own.min(0)


def expectimax(
    opponents: Opponents, beliefs: Sequence[Belief], stage: Stage, discount: Array, depth: int
) -> tuple[Array, Array]:
    """Return each intended action's optimal discounted total over `depth` rounds, and the best.

        Q_d(h, a) = Σ_b ξ(b | h) [u(a, b) + γ max_a′ Q_(d−1)(h a b, a′)],    Q_0 = 0,

    where a slip under noise is averaged over, and then seen. The player is the stage's first, and
    all arrays have a last axis of runs. The totals are `[action, run]`. The best action is the
    first whose total is the largest up to rounding, on the scale of the payoffs' range.
    """
    (least, span), (own, *others) = payoff_range(stage), stage.payoffs
    shifted = stage._replace(payoffs=(own - least[(None,) * (own.ndim - 1)], *others))
    totals = _search(opponents, beliefs, shifted, discount, depth)
    enough = totals.max(0) - 8 * depth * float(jnp.finfo(own.dtype).eps) * span
    action = jnp.zeros(totals.shape[1:], np.int32)
    for candidate in reversed(range(len(totals))):
        action = jnp.where(totals[candidate] >= enough, candidate, action)
    floor = functools.reduce(jnp.add, [least * discount**t for t in range(depth)])
    return totals + floor[None], action
