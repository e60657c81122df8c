"""Telling XLA's CPU compiler where to keep an intermediate result.

On a CPU, XLA inlines cheap arithmetic into its consumers however often they read it, which makes
a chain of small matrix steps ten or more times slower. `staged` is the identity, and compiles to
nothing on other devices. It is a primitive so that it also holds under `vmap` and for derivatives.
"""

from typing import Any

import jax.numpy as jnp
from jax import Array, lax
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

_staged = Primitive("staged")


def staged(x: Any) -> Any:
    """Return the array of numbers `x`, computed once and stored for all that read it."""
    return _staged.bind(x)


def staged_if_real(x: Array) -> Array:
    """`staged` for floating-point numbers. Flags and indices cost little to work out again."""
    return staged(x) if jnp.issubdtype(x.dtype, jnp.floating) else x


def _on_cpu(x: Array) -> Array:
    # XLA drops a barrier before it fuses loops, but it never repeats a division. The barrier hides
    # the ones until then, and LLVM removes the division afterwards.
    x, ones = lax.optimization_barrier((x, jnp.ones_like(x)))
    return lax.div(x, ones)


_staged.def_impl(lambda x: x)
_staged.def_abstract_eval(lambda x: x)
ad.deflinear2(_staged, lambda cotangent, _: [staged(ad.instantiate_zeros(cotangent))])
batching.primitive_batchers[_staged] = lambda arrays, axes: (staged(*arrays), axes[0])
mlir.register_lowering(_staged, lambda _, x: [x])
mlir.register_lowering(_staged, mlir.lower_fun(_on_cpu, multiple_results=False), platform="cpu")
