"""What the one-shot solution concepts share: taking a game, and running a closed form on it."""

import contextlib
import functools
import math
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import jax
import jax.core
import jax.numpy as jnp
import numpy as np

from ..base.batching import map_games
from ..base.fusing import fused
from ..base.inputs import Numbers, namespace
from ..base.precision import float64, unseen, working_dtype
from .foreign import from_library
from .game import Game
from .typed import read_game

T = TypeVar("T")

_WORTH_COMPILING = 2**17
"""From this many games, compiling a closed form and running it in blocks pays off."""


def as_game(game: Any) -> Game:
    """Return a `Game` for anything that stands for one.

    That is a `Game`; a name, an id or typed cells; the path of a file with one game; or a game of
    Nashpy, QuantEcon, Axelrod or pygambit.

    >>> as_game("3,3 0,5; 5,0 1,1").actions
    (2, 2)
    """
    if isinstance(game, Game):
        return game
    if isinstance(game, str):
        return read_game(game)
    if isinstance(game, os.PathLike):
        return read_game(str(Path(game).absolute()))
    if (converted := from_library(game)) is None:
        raise ValueError(
            f"Expected a Game or a game's name, but got a {type(game).__name__}. Use "
            "Game(row, column), Game.from_cells(cells), or a catalogue's .game."
        )
    return converted


def as_two_by_two(game: Any, caller: str, instead: str = "") -> Game:
    """As `as_game`, refusing all but two players with two actions each."""
    game = as_game(game)
    if game.actions != (2, 2):
        size = "×".join(map(str, game.actions))
        raise ValueError(f"{caller} is for 2×2 games, but this one is {size}. {instead}".strip())
    return game


def _cast(formula: Callable[..., Any], *arrays: Any) -> Any:
    dtype = working_dtype(*arrays)
    return formula(*(a.astype(dtype, copy=False) for a in arrays))


_compiled = jax.jit(_cast, static_argnums=0)


@contextlib.contextmanager
def _on_host() -> Iterator[None]:
    """Keep float64, and give concrete results even if the caller is under a trace."""
    with float64(), jax.core.eval_context():
        yield


def apply(formula: Callable[..., T], *arrays: Numbers) -> T:
    """Call `formula` on arrays of one floating type. It is jitted, or written for `namespace`.

    JAX arrays give JAX arrays. Host data gives NumPy arrays in its own precision whatever JAX's
    setting is, since rounding payoffs to float32 could create ties and so change the answer.
    """
    arrays = unseen(arrays)
    if namespace(arrays) is not np:
        return _compiled(formula, *arrays)
    with _on_host():
        return jax.tree.map(np.asarray, _cast(formula, *arrays))


@functools.cache
def _as_kernel(formula: Callable[..., Any]) -> Callable[[Any], Any]:
    def kernel(payoffs: Any) -> Any:
        results = _cast(formula, *(jnp.moveaxis(p, -1, 0) for p in payoffs))
        return jax.tree.map(lambda y: jnp.moveaxis(y, 0, -1), results)

    return functools.partial(fused, kernel)


def evaluate(formula: Callable[..., T], game: Game) -> T:
    """`apply` a formula to the players' payoffs; to a large batch, compiled and in blocks."""
    if math.prod(game.batch_shape) < _WORTH_COMPILING:
        return apply(formula, *game.payoffs)
    ranks, size = (game.players,) * game.players, game.players * math.prod(game.actions)
    run = functools.partial(map_games, _as_kernel(formula), game.payoffs, ranks, size)
    if namespace(game.payoffs) is not np:
        return run()
    with _on_host():
        return jax.tree.map(np.asarray, run())
