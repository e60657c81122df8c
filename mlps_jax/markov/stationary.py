"""Stationary distributions by Grassmann, Taksar and Heyman's (GTH) elimination.

GTH removes one state at a time, rerouting what flowed through it. It reads only off-diagonal
entries and never subtracts, so every probability keeps its relative accuracy, even when the
chain is nearly reducible. Source: Operations Research 33(5), 1985, 1107-1116.
"""

import functools
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Bool, Float

from ..base.products import summed
from ..base.staging import staged
from .arithmetic import LOGARITHMIC, PLAIN, AbstractArithmetic, some, total
from .classes import hubs

# Up to this many states the steps are unrolled. Beyond it they loop, to bound the compile time.
_UNROLLED = {PLAIN: 8, LOGARITHMIC: 4}


def _rerouted(arithmetic: AbstractArithmetic, into: Array, out: Array) -> Array:
    """The flow i → k → j that removing state k adds to i → j."""
    onward = staged(arithmetic.divide(out, arithmetic.sum(out)[None]))
    return arithmetic.multiply(into[:, None], onward[None])


def _restored(arithmetic: AbstractArithmetic, x: Array, into: Array, out: Array) -> tuple:
    """Put a removed state back: the others' new probabilities, and its own.

    Keeping the total at one, rather than x[0], means that nothing can overflow.
    """
    inflow, outflow = arithmetic.dot(x, into), arithmetic.sum(out)
    both = arithmetic.add(inflow, outflow)
    others = arithmetic.multiply(x, arithmetic.divide(outflow, both)[None])
    return others, arithmetic.divide(inflow, both)[None]


def _unrolled(arithmetic: AbstractArithmetic, chain: Array) -> Array:
    if len(chain) == 1:
        return jnp.full_like(chain[0], arithmetic.one)
    k = len(chain) - 1  # In JAX 0.7 an index of −1 is looked up at run time, which stops fusion.
    into, out = chain[:k, k], chain[k, :k]
    rest = staged(arithmetic.add(chain[:k, :k], _rerouted(arithmetic, into, out)))
    return staged(jnp.concatenate(_restored(arithmetic, _unrolled(arithmetic, rest), into, out)))


def _edges(chain: Array, k: Array, nothing: float) -> tuple[Array, Array]:
    """The flows into and out of state k from the states before it, padded with `nothing`."""
    before = (jnp.arange(len(chain), dtype=k.dtype) < k)[:, None]
    return jnp.where(before, chain[:, k], nothing), jnp.where(before, chain[k], nothing)


def _downward(step: Any, chain: Array) -> Array:
    """Run `step(corner, k)` for k = n − 1, ..., 1, on a corner that shrinks as k falls."""
    size = len(chain)
    while size > 1:
        rest = 1 if size <= 32 else size * 2 // 3
        ks = jnp.arange(size - 1, rest - 1, -1, dtype=jnp.int32)
        corner, _ = lax.scan(lambda c, k: (step(c, k), None), chain[:size, :size], ks)
        chain, size = chain.at[:size, :size].set(corner), rest
    return chain


@functools.partial(jax.custom_jvp, nondiff_argnums=(0,))
def _factors(arithmetic: AbstractArithmetic, chain: Array) -> Array:
    """Each state's row and column as they stand when it is removed."""

    def remove(corner: Array, k: Array) -> Array:
        return arithmetic.add(corner, _rerouted(arithmetic, *_edges(corner, k, arithmetic.zero)))

    return _downward(remove, chain)


@_factors.defjvp
def _factors_jvp(arithmetic: AbstractArithmetic, primals: Any, tangents: Any) -> tuple:
    # The factors are the fixed point of F = chain + Σₖ rerouted(F's column k, F's row k).
    # Differentiating that needs the finished factors alone, so reverse mode stores n² numbers
    # and not n³. Unlike a linear solve for dβ, it stays accurate on nearly reducible chains.
    factors = _factors(arithmetic, *primals)

    @jax.checkpoint  # pyright: ignore[reportPrivateImportUsage]
    def remove(tangent: Array, k: Array) -> Array:
        corner = factors[: len(tangent), : len(tangent)]
        flow, change = jax.jvp(
            functools.partial(_rerouted, arithmetic),
            _edges(corner, k, arithmetic.zero),
            _edges(tangent, k, 0.0),
        )
        return tangent + arithmetic.influence(flow, corner) * change

    return factors, _downward(remove, arithmetic.influence(primals[0], factors) * tangents[0])


def _looped(arithmetic: AbstractArithmetic, chain: Array) -> Array:
    factors = _factors(arithmetic, chain)
    states = jnp.arange(len(chain), dtype=jnp.int32)

    def restore(x: Array, row_and_column: tuple) -> tuple[Array, None]:
        k, into, out = row_and_column
        out = jnp.where(states[:, None] < k, out, arithmetic.zero)
        others, own = _restored(arithmetic, x, into, out)
        return jnp.where(states[:, None] == k, own, others), None

    start = jnp.full_like(chain[0], arithmetic.zero).at[0].set(arithmetic.one)
    x, _ = lax.scan(restore, start, (states[1:], factors.swapaxes(0, 1)[1:], factors[1:]))
    return arithmetic.divide(x, arithmetic.sum(x)[None])


def _exchange(x: Array, chosen: Bool[Array, "state batch"]) -> Array:
    """Exchange entry 0 of the first axis with the chosen one, in each chain of the batch."""
    chosen = jnp.expand_dims(chosen, range(1, x.ndim - 1))
    first = jnp.expand_dims(jnp.arange(len(x)) == 0, range(1, x.ndim))
    picked = staged(total(jnp.where(chosen, x, 0)))[None]
    old, new = (summed(row, shape=x.shape) for row in (x[:1], picked))
    return staged(jnp.where(chosen, old, jnp.where(first, new, x)))


def stationary(
    chain: Float[Array, "state state batch"],
    arithmetic: AbstractArithmetic = PLAIN,
    any_period: bool = True,
) -> tuple[Float[Array, "state batch"], Bool[Array, " batch"]]:
    """Solve x = x·chain, and say whether the chain has just one recurrent class.

    Transient states get zero, and periodic chains their long-run averages. Without `any_period`,
    a period above 2 counts as not unique. Where it is not unique, x is finite and meaningless.
    """
    size = len(chain)
    if size <= 2:  # Nothing is rerouted and no period exceeds 2, so there is nothing to search.
        x, unique = _unrolled(arithmetic, chain), True
    else:
        # Removing last a state that all can reach leaves each of the others a way out, so no
        # pivot is zero. Masking zero pivots instead gives right values and wrong derivatives.
        steps = chain > arithmetic.zero
        found = hubs(steps | jnp.eye(size, dtype=bool)[..., None] if any_period else steps)
        states = jnp.arange(size, dtype=jnp.int32)[:, None]
        last = states == jnp.argmax(found, axis=0).astype(jnp.int32)[None]
        chain = _exchange(_exchange(chain, last).swapaxes(0, 1), last).swapaxes(0, 1)
        x = (_unrolled if size <= _UNROLLED[arithmetic] else _looped)(arithmetic, chain)
        x, unique = _exchange(x, last), some(found)
    return x, unique & some(x > arithmetic.zero)
