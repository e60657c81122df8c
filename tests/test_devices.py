"""The default device agrees with a CPU. Without a GPU, that compares only the two precisions."""

import jax
import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

import mlps_jax as mj
from mlps_jax.base.devices import on_cpu
from mlps_jax.base.fusing import LEAST_GAMES

CPU = jax.devices("cpu")[0]
GAMES = 64 if on_cpu() else LEAST_GAMES + 1
needs_gpu = pytest.mark.skipif(on_cpu(), reason="There is no GPU")


def games(dtype, count=GAMES):
    return mj.Game(*np.random.default_rng(0).random((2, count, 2, 2), np.float32).astype(dtype))


@pytest.mark.parametrize(
    ("policies", "rule"),
    [
        ("TFT, ALLD", "proportional"),
        *(
            pytest.param(*case, marks=needs_gpu)
            for case in [
                ("TFT, ALLD", "logit"),
                ("TFT, ALLD, ALLC", "proportional"),
                ("reactive", "proportional"),
                ("memory-one", "proportional"),
            ]
        ),
    ],
)
def test_float32_values_and_jacobians_match_a_cpus_float64(policies, rule):
    learner = mj.Learner(policies, rule=rule)
    count = 16 if policies == "memory-one" else GAMES
    with jax.default_device(CPU):
        exact = mj.sensitivity(games(np.float64, count), learner)
    assert exact.status.devices() == {CPU}
    solution, slopes = (f(games(np.float32, count), learner) for f in (mj.solve, mj.sensitivity))
    assert solution.beta.dtype == np.float32
    assert solution.beta.devices() == {jax.devices()[0]}
    for name in ("beta", "payoffs", "outcomes"):
        assert_allclose(getattr(solution, name), getattr(exact.solution, name), rtol=1e-5)
        found, wanted = (np.asarray(getattr(d, name).payoffs) for d in (slopes, exact))
        error, size = (abs(x).reshape(count, -1).max(1) for x in (found - wanted, wanted))
        assert (error <= 1e-5 * size).all()


@needs_gpu
@pytest.mark.parametrize(("player", "noise"), [(mj.Explorer(), 0), ("WSLS", 0.05)])
def test_a_key_gives_the_same_runs(player, noise):
    def counts():
        return mj.simulate("chicken", player, rounds=500, runs=GAMES, noise=noise).counts

    with jax.default_device(CPU):
        expected = counts()
    assert_array_equal(counts(), expected)


@needs_gpu
def test_a_reduced_sweep():
    def swept():
        return mj.sweep("rapoport-guyer", draws=3000, reduce="draw")

    with jax.default_device(CPU):
        expected = swept()
    xr.testing.assert_allclose(swept(), expected, rtol=1e-9)
