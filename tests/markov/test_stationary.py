"""GTH elimination against rational arithmetic, unrolled and looped, plain and in logarithms."""

import functools
from fractions import Fraction

import jax
import jax.numpy as jnp
import mpmath
import numpy as np
import pytest
import rational
from numpy.testing import assert_allclose

from mlps_jax.markov.arithmetic import LOGARITHMIC, PLAIN
from mlps_jax.markov.stationary import stationary

arithmetics = pytest.mark.parametrize("arithmetic", [PLAIN, LOGARITHMIC], ids=["plain", "logs"])


@functools.partial(jax.jit, static_argnums=1)
def solved(chains, arithmetic=PLAIN):
    x, unique = stationary(arithmetic.encode(jnp.moveaxis(chains, 0, -1)), arithmetic)
    return arithmetic.decode(x).T, unique


def exactly(chain):
    """GTH ignores the diagonal, so any non-negative matrix stands for a chain."""
    rows = [[Fraction(x) for x in row] for row in chain]
    for i, row in enumerate(rows):
        row[i] += 1 - sum(row)
    return rational.stationary(rows)


@arithmetics
@pytest.mark.parametrize("n", [1, 2, 3, 5, 10])
def test_sparse_and_nearly_reducible_chains(n, arithmetic):
    rng = np.random.default_rng(n)
    chains = 2.0 ** rng.integers(-60, 0, (40, n, n)) * (rng.random((40, n, n)) < 0.8 / n**0.6)
    x, unique = map(np.asarray, solved(chains, arithmetic))
    for chain, found, flag in zip(chains, x, unique, strict=True):
        exact = exactly(chain)
        assert flag == (exact is not None)
        if flag:
            assert_allclose(found, np.array(exact, float), rtol=1e-12)
    assert unique.any()
    assert n == 1 or not unique.all()


@pytest.mark.parametrize("period", [1, 2, 3, 4, 7])
def test_only_periods_one_and_two_pass_when_the_period_matters(period):
    steps = np.zeros((7, 7))
    steps[np.arange(7), np.r_[1:7, 7 - period]] = 1  # A path that ends in a cycle.
    chain = jnp.asarray(steps[..., None])
    x, unique = jax.jit(stationary)(chain)
    assert unique[0]
    assert_allclose(x[:, 0], (np.arange(7) >= 7 - period) / period)
    assert jax.jit(lambda c: stationary(c, any_period=False))(chain)[1][0] == (period <= 2)


def test_a_steep_chain_does_not_overflow():
    n = 40
    chain = (np.eye(n, k=1) + 1e-3 * np.eye(n, k=-1)).astype(np.float32)
    assert_allclose(solved(chain[None])[0][0, -3:], [0.999e-6, 0.999e-3, 0.999], rtol=1e-5)


@pytest.mark.parametrize("n", [4, 10])
def test_derivatives_with_transient_states_and_weak_links(n):
    rng = np.random.default_rng(n)
    chain = rng.integers(1, 9, (n, n)) / 64
    chain[:, 0] = 0
    chain[: n // 2, n // 2 :] *= 2.0**-50
    chain[n // 2 :, : n // 2] *= 2.0**-50
    step = rng.integers(1, 9, (n, n)) * np.where(chain > 0, chain, 2.0**-50)
    h = Fraction(1, 10**40)
    moved = exactly(
        [
            [Fraction(c) + h * Fraction(s) for c, s in zip(*r, strict=True)]
            for r in zip(chain, step, strict=True)
        ]
    )
    expected = [float((a - b) / h) for a, b in zip(moved, exactly(chain), strict=True)]

    def f(t):
        return solved((chain + t * step)[None])[0][0]

    assert_allclose(jax.jacfwd(f)(0.0), expected, rtol=1e-9)
    assert_allclose(jax.jacrev(f)(0.0), expected, rtol=1e-9)


@arithmetics
def test_reverse_mode_does_not_store_every_step(arithmetic):
    n = 96
    chain = np.random.default_rng(0).random((1, n, n))
    gradient = jax.jit(jax.grad(lambda c: solved(c, arithmetic)[0][0, 0])).lower(chain).compile()
    assert gradient.memory_analysis().temp_size_in_bytes < 20 * chain.nbytes
    step = np.random.default_rng(1).normal(size=chain.shape) * chain
    up, down = (solved(chain + h * step, arithmetic)[0][0, 0] for h in (1e-5, -1e-5))
    assert_allclose((gradient(chain) * step).sum(), (up - down) / 2e-5, rtol=1e-6)


def test_sums_of_logarithms_are_right_to_rounding():
    rng = np.random.default_rng(0)
    terms = np.log(rng.random((40, 500))) * 10.0 ** rng.uniform(-3, 2, 500)
    terms[1:, 0], terms[:, 1], terms[:, 2] = -np.inf, -np.inf, 0
    for count in (1, 2, 3, 40):
        with mpmath.workdps(40):
            exact = [float(mpmath.log(sum(map(mpmath.exp, x)))) for x in terms[:count].T]
        given = jnp.asarray(terms[:count])
        for found in jax.jit(LOGARITHMIC.sum)(given), jax.jit(LOGARITHMIC.add)(*given):
            assert_allclose(found, exact, rtol=5e-16, atol=1e-15)
