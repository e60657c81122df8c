"""Where the learners end up: the limiting distribution of the MLPS model, and what it pays."""

import math
from collections.abc import Callable
from typing import Any, Unpack

import equinox as eqx
from jax import Array

from ..base.batching import map_games, with_options
from ..base.fusing import fused
from ..base.names import look_up
from ..games.evaluate import as_game
from ..games.game import Game
from .failure import raise_unless_ok
from .model import EPOCH_LENGTH, Model, Settings, build_model
from .routes import ROUTES, baseline_block, chain_block, solve_block


class Solution(eqx.Module):
    """A distribution over the learners' states, and what is played and earned under it."""

    beta: Any
    """`[..., state]`: the probability of each combination of focal policies. The last player's
    policy runs fastest."""
    payoffs: Any
    """`[..., player]`: the mean payoff per round, exploration included."""
    outcomes: Any
    """`[..., row, column]`: how often each cell of the stage game is played."""
    status: Any
    """`[...]`: a `Status` code. The other fields are NaN where it is not OK."""


def run_kernel(
    kernel: Callable[..., Any], model: Model, size: int, throw: bool, *extra: tuple[Any, Any]
) -> tuple[Any, Array]:
    """Run `kernel(model, *operands)` on every game. Each extra is (operand, its ranks)."""
    operands, ranks = zip((model, model.ranks()), *extra, strict=True)
    results, status = map_games(with_options(_unpacked, kernel), operands, ranks, size)
    return raise_unless_ok(model, results, status) if throw else (results, status)


def _unpacked(kernel: Callable[..., Any], operands: tuple) -> Any:
    return fused(lambda given: kernel(*given), operands)


def choose_route(game: Game, route: Any) -> str:
    """Return the route to take: the one named, or the fastest that the game allows."""
    if route is None:
        return "factorised" if game.players == 2 else "joint"
    route = look_up("route", str(route), {name: name for name in ROUTES})
    if route == "factorised" and game.players != 2:
        raise ValueError('Only the chain of two players factorises; use route="joint".')
    return route


def working_size(model: Model, route: str) -> int:
    """How many numbers one game has in the largest array of a route."""
    cells = math.prod(model.shares.shape[-len(model.players) :])
    chain = model.states**2 if route == "joint" else model.states
    return max(chain, cells * max(model.sizes))


def solve(
    game: Any,
    *learners: Any,
    epoch_length: Any = EPOCH_LENGTH,
    noise: Any = 0.0,
    epoch_discount: Any = 1.0,
    route: Any = None,
    throw: bool = True,
) -> Solution:
    """Solve β·P = β for the chain P of the players' focal policies (Kimbrough 2004, section 3).

    Leading axes of the payoffs, of ε, of `noise`, of `epoch_discount` and of the parameters of
    rules and policies broadcast into one batch. The payoffs' type sets the precision. It composes
    with `jit`, `vmap` and JAX's derivatives.

    Args:
        game: a `Game`, or a game's name.
        learners: none for the paper's (TFT and ALLD, ε = 0.1), one for all players, or one each.
        epoch_length: the rounds in an epoch, a plain integer.
        noise: the probability that an intended action is replaced by another.
        epoch_discount: round t of an epoch, counted from 0, has weight `epoch_discount**t`.
        route: "factorised" (two players, and their default) or "joint" (the whole chain).
        throw: whether to raise for a game with no answer, or give it NaN and a status. A chain
            with one recurrent class has an answer, even with transient states or a period.

    >>> [round(float(p), 4) for p in solve("stag-hunt").beta]
    [0.4779, 0.2134, 0.2134, 0.0953]
    """
    game = as_game(game)
    route = choose_route(game, route)
    model = build_model(game, learners, route == "joint", epoch_length, noise, epoch_discount)
    kernel = with_options(solve_block, route=route)
    results, status = run_kernel(kernel, model, working_size(model, route), throw)
    return Solution(*results, status=status)


def transition_matrix(
    game: Any, *learners: Any, throw: bool = True, **settings: Unpack[Settings]
) -> Array:
    """Return P, `[..., state, next state]`, the paper's Table 5. Arguments are as for `solve`.

    >>> round(float(transition_matrix("stag-hunt")[0, 0]), 4)
    0.5741
    """
    model = build_model(as_game(game), learners, True, **settings)
    return run_kernel(chain_block, model, working_size(model, "joint"), throw)[0]


def baseline(game: Any, *learners: Any, throw: bool = True, **settings: Unpack[Settings]) -> Array:
    """Return the payoffs per round, `[..., player]`, of players who pick policies at random.

    MLPS payoffs less these are what learning adds. Arguments are as for `solve`.

    >>> [round(float(x), 4) for x in baseline("prisoners-dilemma")]
    [1.575, 1.575]
    """
    model = build_model(as_game(game), learners, False, **settings)
    return run_kernel(baseline_block, model, working_size(model, "factorised"), throw)[0]
