"""Blocks, chunks and threads must be invisible in the results."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from numpy.testing import assert_allclose

from mlps_jax.base.batching import map_games
from mlps_jax.base.precision import float64


def kernel(operands):
    matrix, column, row, shared = operands
    return {"y": matrix[0] * column[None] + row[None] * shared, "flag": row > 0.5}


def run(*operands, size=64):
    return map_games(kernel, operands, (2, 0, 0, 1), size)


def by_numpy(matrix, column, row, shared):
    return matrix[..., 0, :] * column[..., None] + row[..., None] * shared


def operands(rows, columns):
    rng = np.random.default_rng(0)
    return [rng.random(s) for s in [(rows, columns, 2, 3), (rows, 1), (columns,), (3,)]]


@pytest.mark.parametrize("batch", [(1, 1), (3, 5), (7, 61), (211, 101)], ids=str)
def test_plain_and_compiled_calls_equal_numpy(batch):
    given = operands(*batch)
    for result in run(*given), jax.jit(run)(*given), jax.jit(lambda: run(*given))():
        assert isinstance(result["y"], jax.Array)
        assert_allclose(result["y"], by_numpy(*given), rtol=1e-15)
        assert (np.asarray(result["flag"]) == (given[2] > 0.5)).all()


def test_threads_keep_the_callers_precision():
    with float64(False):
        assert run(*operands(211, 101))["y"].dtype == np.float32


def test_gradients_pass_through_blocks():
    given = operands(7, 61)
    found = jax.grad(lambda xs: jnp.sum(run(*xs)["y"] ** 2))(given)
    with jax.numpy_rank_promotion("allow"):
        expected = jax.grad(lambda xs: jnp.sum(by_numpy(*xs) ** 2))(given)
    for a, b in zip(found, expected, strict=True):
        assert_allclose(a, b, rtol=1e-12)


def test_a_batch_that_a_gpu_cannot_hold_is_refused(monkeypatch):
    monkeypatch.setattr("mlps_jax.base.batching.on_cpu", lambda: False)
    monkeypatch.setattr("mlps_jax.base.memory.device_memory", lambda: (2**30, 2**29))
    with pytest.raises(ValueError, match=r"would take 0\.6 GiB, but 0\.5 GiB of memory is free"):
        run(np.ones((2, 3)), np.ones((5000, 1)), np.ones(5000), np.ones(3))


def test_a_batch_that_cannot_fit_is_refused_at_once():
    def spread(rows, columns, width):
        return np.ones((2, width)), np.ones((rows, 1)), np.ones(columns), np.ones(width)

    with pytest.raises(ValueError, match="at most 2,147,483,647 games"):
        run(*spread(10**5, 10**5, 3))
    with pytest.raises(ValueError, match="GiB of memory is free"):
        run(*spread(40_000, 40_000, 2048), size=2048)
