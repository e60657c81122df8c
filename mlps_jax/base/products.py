"""Sums of products over short axes, which stay fast when differentiated.

XLA fuses a short sum into one vectorised loop if it is written out term by term, while its own
reductions over a leading axis are many times slower on a CPU. Written out in Python, though, the
sums would come back as reductions and paddings in reverse mode. `summed` is a primitive whose
derivatives are again `summed`. Nothing in it is a matrix product, so nothing runs as TF32.
"""

import functools
from typing import Any

import jax.core
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

from .staging import staged

WRITTEN_OUT = 32
"""The longest sum that is written out."""

_WRITTEN_OUT_ON_GPU = 8  # Its reductions are fast, and longer sums take many seconds to compile.

_summed = Primitive("summed")


def summed(*factors: Array, shape: tuple[int, ...]) -> Array:
    """Multiply arrays, sum the axes that are 1 in `shape`, and broadcast the result to `shape`.

    The factors have one type and as many axes as `shape`, and broadcast against each other.
    """
    return _summed.bind(*factors, shape=tuple(shape))


def product(a: Array, b: Array) -> Array:
    """`a * b`, for arrays that broadcast."""
    return summed(a, b, shape=np.broadcast_shapes(a.shape, b.shape))


def _written_out(*factors: Array, shape: tuple[int, ...], longest: int = WRITTEN_OUT) -> Array:
    full = np.broadcast_shapes(*(x.shape for x in factors))
    axes = [axis for axis, size in enumerate(shape) if size == 1 != full[axis]]
    if not axes:
        return jnp.broadcast_to(functools.reduce(jnp.multiply, factors), shape)
    axis = axes[0]

    def term(k: int) -> Array:
        cut = (x if x.shape[axis] == 1 else lax.index_in_dim(x, k, axis) for x in factors)
        return functools.reduce(jnp.multiply, cut)

    if 0 < full[axis] <= longest:
        result = functools.reduce(jnp.add, map(term, range(full[axis])))
    else:
        result = functools.reduce(jnp.multiply, factors).sum(axis, keepdims=True)
    return _written_out(staged(result) if axes[1:] else result, shape=shape, longest=longest)


def _jvp(primals: Any, tangents: Any, shape: tuple[int, ...]) -> tuple[Array, Array]:
    terms = [
        summed(*primals[:i], tangent, *primals[i + 1 :], shape=shape)
        for i, tangent in enumerate(tangents)
        if not isinstance(tangent, ad.Zero)
    ]
    return summed(*primals, shape=shape), functools.reduce(jnp.add, terms)


def _transpose(cotangent: Any, *factors: Any, shape: tuple[int, ...]) -> list[Array | None]:
    known = [
        ad.instantiate_zeros(cotangent),
        *(x for x in factors if not ad.is_undefined_primal(x)),
    ]
    full = np.broadcast_shapes(*(x.shape for x in known))

    def back(shape: tuple[int, ...]) -> Array:
        result = summed(*known, shape=shape)
        return result if np.broadcast_shapes(full, shape) == shape else staged(result)

    return [back(x.aval.shape) if ad.is_undefined_primal(x) else None for x in factors]


def _batch(factors: Any, axes: Any, shape: tuple[int, ...]) -> tuple[Array, int]:
    pairs = zip(factors, axes, strict=True)
    factors = [x[None] if axis is None else jnp.moveaxis(x, axis, 0) for x, axis in pairs]
    return summed(*factors, shape=np.broadcast_shapes(*(x.shape[:1] for x in factors)) + shape), 0


_summed.def_impl(_written_out)
_summed.def_abstract_eval(lambda *factors, shape: jax.core.ShapedArray(shape, factors[0].dtype))
ad.primitive_jvps[_summed] = _jvp
ad.primitive_transposes[_summed] = _transpose
batching.primitive_batchers[_summed] = _batch
for _platform, _longest in (None, _WRITTEN_OUT_ON_GPU), ("cpu", WRITTEN_OUT):
    _rule = functools.partial(_written_out, longest=_longest)
    mlir.register_lowering(_summed, mlir.lower_fun(_rule, multiple_results=False), _platform)
