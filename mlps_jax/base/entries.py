"""Evaluating one game's traced program for a block of games, an entry of each array at a time.

An array that differs between games is a NumPy array of objects, each a vector over the games.
Slices, transposes and joins then only rearrange objects, and all that is left to compile is
arithmetic on vectors of one length. An array that the games share stays an ordinary JAX array.
"""

import functools
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.extend.core import Literal

Split = np.ndarray
"""An array of entries. Each is `[game, 1]`, the shape that XLA gives a table's look-up too."""


def _broadcast(x: Any, shape: Any, broadcast_dimensions: Any, **_: Any) -> Any:
    new = [axis for axis in range(len(shape)) if axis not in broadcast_dimensions]
    return np.broadcast_to(np.expand_dims(x, new), shape)


def _reshape(x: Any, new_sizes: Any, dimensions: Any, **_: Any) -> Any:
    return x.transpose(dimensions or range(x.ndim)).reshape(new_sizes)


def _slice(x: Any, start_indices: Any, limit_indices: Any, strides: Any) -> Any:
    return x[*map(slice, start_indices, limit_indices, strides or [1] * x.ndim), ...]


_MOVES: dict[str, Callable[..., Any]] = {
    "broadcast_in_dim": _broadcast,
    "concatenate": lambda *xs, dimension: np.concatenate(xs, dimension),
    "reshape": _reshape,
    "reshard": lambda x, **_: x,
    "rev": lambda x, dimensions: np.flip(x, dimensions),
    "slice": _slice,
    "split": lambda x, sizes, axis: np.split(x, np.cumsum(sizes)[:-1], axis),
    "squeeze": lambda x, dimensions: x.squeeze(dimensions),
    "stack": lambda *xs, axis: np.stack(xs, axis),
    "staged": lambda x: x,
    "stop_gradient": lambda x: x,
    "tile": lambda x, reps: np.tile(x, reps),
    "transpose": lambda x, permutation: x.transpose(permutation),
    "unstack": lambda x, axis: [y.squeeze(axis) for y in np.split(x, x.shape[axis], axis)],
}
_FOLDS = {
    "reduce_and": lax.bitwise_and,
    "reduce_max": lax.max,
    "reduce_min": lax.min,
    "reduce_or": lax.bitwise_or,
    "reduce_sum": lax.add,
}
_ELEMENTWISE = frozenset(
    """abs add add_any and convert_element_type div eq exp expm1 ge gt
    integer_pow is_finite le log log1p logistic lt max min mul ne neg not or population_count pow
    rem select_n shift_left shift_right_arithmetic shift_right_logical sign sqrt square sub
    xor""".split()  # noqa: SIM905
)
# These get their operands as arrays. Each entry of a result takes as long to compile as many sums.
_WHOLE, _WHOLE_COST = frozenset({"argmax", "dynamic_slice", "gather"}), 16
_CALLS = {"jit": "jaxpr", "custom_jvp_call": "call_jaxpr"}


def _inner(equation: Any) -> tuple[Any, list[int]] | None:
    """The program that an equation calls, if any, and which operands it gets."""
    name, params = equation.primitive.name, equation.params
    if name in _CALLS:
        return params[_CALLS[name]], list(range(len(equation.invars)))
    if name == "custom_linear_solve":
        lengths = params["const_lengths"]
        first = lengths.matvec + lengths.vecmat
        taken = [*range(first, first + lengths.solve), *range(sum(lengths), len(equation.invars))]
        return params["jaxprs"].solve, taken
    return None


def operations(program: Any) -> int | float:
    """How many operations on entries a closed jaxpr makes: ∞ if it has one that is not known."""

    def count(equation: Any) -> int | float:
        name = equation.primitive.name
        if inner := _inner(equation):
            return operations(inner[0])
        if name == "while":  # Under `vmap` it may have several conditions for one game.
            test, body = equation.params["cond_jaxpr"], equation.params["body_jaxpr"]
            return operations(test) + operations(body) if test.out_avals[0].size == 1 else math.inf
        shapes = [v.aval.shape for v in (*equation.invars, *equation.outvars)]
        if any(0 in shape for shape in shapes if name not in _MOVES and name not in _WHOLE):
            return math.inf
        if name in _WHOLE:
            return _WHOLE_COST * math.prod(shapes[-1]) or math.inf
        if name in _FOLDS or (name == "bitcast_convert_type" and shapes[0] == shapes[1]):
            return math.prod(shapes[0])
        if name in _ELEMENTWISE or name == "summed":
            return math.prod(np.broadcast_shapes(*shapes))
        return 0 if name in _MOVES or name == "iota" else math.inf

    return sum(map(count, program.jaxpr.eqns))


def _objects(items: Sequence[Any], shape: tuple[int, ...]) -> Split:
    return np.fromiter(items, object, len(items)).reshape(shape)


def split(x: Array) -> Split:
    """Return the entries of `x[..., game]`."""
    own, games = x.shape[:-1], x.shape[-1]
    cuts = (lax.slice(x, (*i, 0), (*(k + 1 for k in i), games)) for i in np.ndindex(own))
    return _objects([lax.reshape(cut, (games, 1)) for cut in cuts], own)


def joined(entries: Iterable[Array], shape: tuple[int, ...]) -> Array:
    """Undo `split`, given the entries in order."""
    rows = lax.concatenate(list(entries), 1)
    return jnp.moveaxis(rows.reshape(len(rows), *shape), 0, -1)


def _spread(x: Any, games: int) -> Split:
    """Return the entries of an array, even if the games share it."""
    if isinstance(x, Split):
        return x
    flat = lax.reshape(x, (x.size,))
    cuts = (lax.slice(flat, (i,), (i + 1,)) for i in range(x.size))
    return _objects([lax.broadcast_in_dim(cut, (games, 1), (1,)) for cut in cuts], x.shape)


def _each(function: Callable[..., Array], *arrays: Split) -> Split:
    """Apply a function entry by entry, and once only where broadcasting repeats its operands."""
    arrays = np.broadcast_arrays(*arrays)
    cases = list(zip(*(x.flat for x in arrays), strict=True))
    distinct = {tuple(map(id, case)): case for case in cases}
    done = {key: function(*case) for key, case in distinct.items()}
    return _objects([done[tuple(map(id, case))] for case in cases], arrays[0].shape)


def _folded(function: Callable[..., Array], x: Split, axes: Sequence[int]) -> Split:
    for axis in axes:
        x = functools.reduce(functools.partial(_each, function), np.split(x, x.shape[axis], axis))
    return x


def _loop(params: dict[str, Any], values: list[Any], games: int) -> list[Split]:
    """Go on while any game does. Those that have finished keep what they have."""
    tested, read = params["cond_nconsts"], params["cond_nconsts"] + params["body_nconsts"]
    start = [_spread(x, games) for x in values[read:]]

    def arrays(carry: list[list[Array]]) -> list[Split]:
        return [_objects(own, x.shape) for own, x in zip(carry, start, strict=True)]

    def going(carry: list[list[Array]]) -> Array:
        (flag,) = evaluate(params["cond_jaxpr"], values[:tested] + arrays(carry), games)
        return _spread(flag, games).item()

    def body(carry: list[list[Array]]) -> list[list[Array]]:
        after = evaluate(params["body_jaxpr"], values[tested:read] + arrays(carry), games)
        after = [list(_spread(x, games).flat) for x in after]
        return jax.tree.map(functools.partial(lax.select, going(carry)), after, carry)

    return arrays(lax.while_loop(lambda c: going(c).any(), body, [list(x.flat) for x in start]))


def _apply(equation: Any, values: list[Any], games: int) -> Any:
    name, params = equation.primitive.name, equation.params
    bind = functools.partial(equation.primitive.bind, **params)
    if inner := _inner(equation):
        return evaluate(inner[0], [values[i] for i in inner[1]], games)
    if name == "while":
        return _loop(params, values, games)
    if not any(isinstance(x, Split) for x in values):
        return bind(*values)
    if name in _WHOLE:
        axes = [-1 if isinstance(x, Split) else None for x in values]
        arrays = [joined(x.flat, x.shape) if isinstance(x, Split) else x for x in values]
        return split(jax.vmap(bind, axes, -1)(*arrays))
    values = [_spread(x, games) for x in values]
    if name in _MOVES:
        return _MOVES[name](*values, **params)
    if name in _FOLDS:
        return _folded(_FOLDS[name], values[0], params["axes"]).squeeze(params["axes"])
    if name == "summed":
        terms = functools.reduce(functools.partial(_each, lax.mul), values)
        axes = [axis for axis, size in enumerate(params["shape"]) if size == 1]
        return np.broadcast_to(_folded(lax.add, terms, axes), params["shape"])
    return _each(bind, *values)


def evaluate(program: Any, arguments: Sequence[Any], games: int) -> list[Any]:
    """Run a closed jaxpr whose `operations` are finite. Arguments are `split`, or shared."""
    jaxpr = program.jaxpr
    given = *map(jnp.asarray, program.consts), *arguments
    known = dict(zip((*jaxpr.constvars, *jaxpr.invars), given, strict=True))

    def read(v: Any) -> Any:
        aval: Any = v.aval
        return jnp.asarray(v.val, aval.dtype) if isinstance(v, Literal) else known[v]

    for equation in jaxpr.eqns:
        results = _apply(equation, list(map(read, equation.invars)), games)
        results = results if equation.primitive.multiple_results else [results]
        known.update(zip(equation.outvars, results, strict=True))
    return list(map(read, jaxpr.outvars))
