"""Arithmetic on probabilities, held as they are or as logarithms, and never subtracted.

Throughout `markov`, the state axes come first and the batch is the last axis, so that every step
is elementwise across the batch and vectorises on any device.
"""

import abc
import functools
import math
from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from ..base.derivatives import divide
from ..base.products import WRITTEN_OUT, product, summed
from ..base.staging import staged


def total(*factors: Array) -> Array:
    """Sum an array, or the product of several that broadcast, along the first axis."""
    return summed(*factors, shape=(1, *np.broadcast_shapes(*(x.shape for x in factors))[1:]))[0]


def _reduce(join: Callable[..., Array], whole: Callable[..., Array], x: Array) -> Array:
    return functools.reduce(join, x) if len(x) <= WRITTEN_OUT else whole(x, axis=0)


largest = functools.partial(_reduce, jnp.maximum, jnp.max)
every = functools.partial(_reduce, jnp.logical_and, jnp.all)
some = functools.partial(_reduce, jnp.logical_or, jnp.any)


class AbstractArithmetic(abc.ABC):
    """A way to hold probabilities. Sums run over the first axis."""

    zero: float
    one: float

    @abc.abstractmethod
    def encode(self, p: Array) -> Array:
        """Convert from plain probabilities."""

    @abc.abstractmethod
    def decode(self, x: Array) -> Array:
        """Convert to plain probabilities."""

    @abc.abstractmethod
    def add(self, *terms: Array) -> Array:
        """Add arrays of one shape."""

    @abc.abstractmethod
    def sum(self, x: Array) -> Array:
        """Add along the first axis."""

    @abc.abstractmethod
    def multiply(self, a: Array, b: Array) -> Array:
        """Multiply elementwise."""

    @abc.abstractmethod
    def divide(self, a: Array, b: Array) -> Array:
        """Divide elementwise, by one where `b` is zero."""

    @abc.abstractmethod
    def influence(self, term: Array, whole: Array) -> Array | float:
        """Return the derivative of a sum, `whole`, with respect to one of its terms."""

    @abc.abstractmethod
    def dot(self, a: Array, b: Array) -> Array:
        """Return Σₖ a[k]·b[k]. The other axes broadcast."""

    def matmul(self, a: Array, b: Array) -> Array:
        """Multiply matrices `[row, column, batch]`."""
        return self.dot(a.swapaxes(0, 1)[:, :, None], b[:, None])


class _Plain(AbstractArithmetic):
    zero, one = 0.0, 1.0

    def encode(self, p: Array) -> Array:
        return p

    def decode(self, x: Array) -> Array:
        return x

    def add(self, *terms: Array) -> Array:
        return functools.reduce(jnp.add, terms)

    def sum(self, x: Array) -> Array:
        return total(x)

    def multiply(self, a: Array, b: Array) -> Array:
        return product(a, b)

    def dot(self, a: Array, b: Array) -> Array:
        return staged(total(a, b))

    def divide(self, a: Array, b: Array) -> Array:
        return divide(a, jnp.where(b == 0, 1, b))

    def influence(self, term: Array, whole: Array) -> float:
        return 1.0

    def matmul(self, a: Array, b: Array) -> Array:
        if len(b) <= WRITTEN_OUT:
            return super().matmul(a, b)
        return jnp.einsum("ik...,kj...->ij...", a, b, precision="highest")


def _or_one(x: Array) -> Array:
    return jnp.where(x == -jnp.inf, 0, x)


@jax.custom_jvp
def _log(x: Array) -> Array:
    """The logarithm of a finite x ≥ 1, to rounding.

    XLA's own takes float64 numbers one at a time on a CPU, and ten times as long. This one splits
    x into 2ᵏ·m, with m near 1, and sums the series of log m = 2·artanh((m − 1)/(m + 1)).
    """
    if x.dtype != np.float64:
        return jnp.log(x)
    k = ((x * math.sqrt(2)).view(np.int64) >> 52) - 1023
    m = (x.view(np.int64) - (k << 52)).view(np.float64)
    s = (m - 1) / (m + 1)
    series = functools.reduce(lambda tail, n: tail * (s * s) + 2 / n, range(17, 0, -2), 2 / 19)
    return k.astype(np.float64) * math.log(2) + s * series


_log.defjvps(lambda tangent, _, x: tangent * staged(1 / x))


def _log_total(top: Array, shares: Array) -> Array:
    """The logarithm of a sum, given its largest term's and the sum in units of that term."""
    return staged(top + _log(staged(jnp.where(top == -jnp.inf, 1, shares))))


class _Logarithmic(AbstractArithmetic):
    zero, one = -float("inf"), 0.0

    def encode(self, p: Array) -> Array:
        return jnp.where(p == 0, self.zero, jnp.log(jnp.where(p == 0, 1, p)))

    def decode(self, x: Array) -> Array:
        return jnp.exp(x)

    def add(self, *terms: Array) -> Array:
        if len(terms) == 1:
            return terms[0]
        top = lax.stop_gradient(functools.reduce(jnp.maximum, terms))
        return _log_total(top, PLAIN.add(*(jnp.exp(term - _or_one(top)) for term in terms)))

    def sum(self, x: Array) -> Array:
        if len(x) == 1:
            return x[0]
        top = lax.stop_gradient(largest(x))
        return _log_total(top, total(jnp.exp(x - _or_one(top)[None])))

    def multiply(self, a: Array, b: Array) -> Array:
        return a + b

    def dot(self, a: Array, b: Array) -> Array:
        if len(a) > WRITTEN_OUT:
            return self.sum(a + b)
        return self.add(*(x + y for x, y in zip(a, b, strict=True)))

    def divide(self, a: Array, b: Array) -> Array:
        return a - _or_one(b)

    def influence(self, term: Array, whole: Array) -> Array:
        return jnp.exp(term - _or_one(whole))


PLAIN: AbstractArithmetic = _Plain()
"""Probabilities as they are: the fastest, and differentiable at zero."""

LOGARITHMIC: AbstractArithmetic = _Logarithmic()
"""Logarithms of probabilities, which cannot underflow."""
