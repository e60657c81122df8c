"""Raising an error, with its cause and remedy, for a game that has no answer."""

from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ..base.devices import on_cpu
from ..base.inputs import at_index, first_index, is_traced
from ..base.status import Status
from ..games.game import player_name
from .model import Model
from .rules import Proportional

_OTHERWISE = "With throw=False such a game gets NaN and a status instead."
_NEGATIVE = (
    "proportional choice is undefined where a policy's value is negative. Use logit choice "
    "(Logit(precision), or --rule logit), or add a constant to the payoffs, which changes the "
    "answer"
)
_NOT_UNIQUE = (
    "the chain has several recurrent classes, so where it ends up depends on where it starts. "
    "long_run (or mlps solve --start) gives the answer from a given start; proportional or "
    "logit choice with 0 < epsilon < 1 always has just one"
)
_ANY_INVALID = (
    "a payoff is not finite, a parameter is out of range, or a choice rule is undefined; "
    + _NEGATIVE
)


def _why_invalid(model: Model, batch: tuple[int, ...], index: tuple[int, ...], dtype: Any) -> str:
    """Look at one game's inputs for the reason that it is INVALID."""

    def pick(x: Any, rank: int) -> np.ndarray:
        return np.broadcast_to(x, batch + x.shape[x.ndim - rank :])[*index, ...]

    one = jax.tree.map(pick, model, model.ranks())
    named = {player_name(p, len(one.players)): player for p, player in enumerate(one.players)}
    for name, player in named.items():
        if not (abs(player.payoffs) <= float(np.finfo(dtype).max)).all():
            return f"{name}'s payoffs must be finite in {dtype}, but are {player.payoffs.tolist()}"
        if not 0 <= player.epsilon <= 1:
            return f"{name}'s epsilon must be between 0 and 1, but got {player.epsilon}"
        if player.considered is not None and not player.considered.any():
            return f"{name}'s considered leaves no policy"
    if not (one.shares >= 0).all():
        return "noise, epoch_discount or a policy's parameter is out of range"
    signed = [
        name
        for name, p in named.items()
        if isinstance(p.rule, Proportional) and p.payoffs.min() < 0
    ]
    if signed:
        return f"with the negative payoffs of {' and '.join(signed)}, {_NEGATIVE}"
    return "a choice rule is undefined for these values, or its parameter is out of range"


def raise_unless_ok(model: Model, results: Any, status: Array) -> tuple[Any, Array]:
    """Return `results` and `status`, or raise for the first game that is not OK."""
    dtype = jax.tree.leaves(results)[0].dtype
    if is_traced(status):
        guarded = (jnp.ones((), dtype), status)
        for bad, cause in (Status.INVALID, _ANY_INVALID), (Status.NOT_UNIQUE, _NOT_UNIQUE):
            message = f"{bad.name}: {cause}. {_OTHERWISE}"
            guarded = eqx.error_if(guarded, jnp.any(status == int(bad)), message)
        # A factor reaches the derivatives too, so the check survives jit(grad(...)).
        return jax.tree.map(lambda x: x * guarded[0], results), guarded[1]
    if not (np.asarray(status) if on_cpu() else status).any():
        return results, status
    codes = np.asarray(status)
    index = first_index(codes != Status.OK)
    bad = Status(codes[index])
    if bad is Status.NOT_UNIQUE:
        cause = _NOT_UNIQUE
    else:
        cause = _ANY_INVALID if is_traced(model) else _why_invalid(model, codes.shape, index, dtype)
    raise ValueError(f"The game{at_index(index)} is {bad.name}: {cause}. {_OTHERWISE}")
