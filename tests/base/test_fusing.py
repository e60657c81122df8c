"""A kernel that is evaluated entry by entry, as on a GPU, gives what it gives as written."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import xarray as xr
from jax import lax
from numpy.testing import assert_allclose, assert_array_equal

import mlps_jax as mj
from mlps_jax.base import fusing
from mlps_jax.base.products import summed

MANY, FEW = 23, 21  # Only the first is fused.


@pytest.fixture(autouse=True)
def evaluated(monkeypatch):
    """Fuse on any device, and list the programs that were."""
    programs, evaluate = [], fusing.evaluate
    monkeypatch.setattr(fusing, "on_cpu", lambda: False)
    monkeypatch.setattr(fusing, "LEAST_GAMES", MANY)
    monkeypatch.setattr(fusing, "evaluate", lambda *a: programs.append(a[0]) or evaluate(*a))
    yield programs
    jax.clear_caches()


def assert_starts_with(fused, plain, rtol=1e-13):
    for a, b in zip(jax.tree.leaves(fused), jax.tree.leaves(plain), strict=True):
        assert a.dtype == b.dtype
        assert_allclose(a[: len(b)], b, rtol=rtol, atol=1e-15)


def games(dtype=float):
    """Some have negative payoffs, ties or zeros."""
    rng = np.random.default_rng(0)
    payoffs = rng.random((2, MANY, 2, 2)) - 0.05
    payoffs[:, :8] = rng.integers(0, 2, (2, 8, 2, 2))
    return mj.Game(*payoffs.astype(dtype))


def halved(x):
    def step(both):
        return jnp.where(both[0] > 0.1, both[0] / 2, both[0]), both[1] + (both[0] > 0.1) * 1.0

    with jax.numpy_dtype_promotion("standard"):
        return lax.while_loop(lambda both: (both[0] > 0.1).any(), step, (x, 0 * x))


def toggled(times):
    """Count down from the block's largest number, and flip in each game's last `times` steps."""
    top = times.max()
    return lax.fori_loop(0, top, lambda i, odd: odd ^ (top - 1 - i < times), times < 0)


KERNELS = {
    "moves": lambda x, table: [
        jnp.concatenate([x[::-1, 1:], x[:, ::2]], 1).swapaxes(0, 1).reshape(8, -1),
        jnp.stack(list(jnp.tile(x, (2, 1, 1))), 1) * table[None, :4],
        lax.reshape(x, (6, x.shape[-1]), (1, 0, 2)),
        jnp.split(x, [1], 1),
        lax.dynamic_slice_in_dim(x, 2, 2, 1),
    ],
    "sums": lambda x, table: [
        (x.sum((0, 1)), x.max(1), x.min(0), (x > 0.5).all(0), (x > 0.5).any(1)),
        summed(x, table[None, :3], shape=(2, 1, x.shape[-1])),
        table.sum(0),
    ],
    "look-ups": lambda x, table: [table[:, 0][(9 * x).astype(np.int32)], x.argmax(1)],
    "loops": lambda x, table: [halved(x), toggled((9 * x[0, 0]).astype(int))],
}


@pytest.mark.parametrize("name", KERNELS)
def test_each_kind_of_operation(name, evaluated):
    rng = np.random.default_rng(0)
    operands = rng.random((2, 3, MANY)), rng.random((9, 1))
    found = jax.jit(lambda x: fusing.fused(lambda x: KERNELS[name](*x), x))(operands)
    assert evaluated
    assert_starts_with(found, KERNELS[name](*map(jnp.asarray, operands)))


LEFT_AS_WRITTEN = {
    "an unknown operation": lambda x: jnp.sort(x, 0),
    "an empty sum": lambda x: x[3:].sum(0),
    "a cast to two halves": lambda x: lax.bitcast_convert_type(x[0], np.uint32).T,
    "a long look-up": lambda x: jnp.eye(3, 900)[(3 * x[0]).astype(np.int32)][:, 1],
    "a loop for each entry": lambda x: jax.vmap(halved)(x)[0],
}


@pytest.mark.parametrize("name", LEFT_AS_WRITTEN)
def test_what_cannot_be_fused(name, evaluated):
    kernel, x = LEFT_AS_WRITTEN[name], jnp.asarray(np.random.default_rng(0).random((3, MANY)))
    assert_array_equal(fusing.fused(kernel, x), kernel(x))
    assert not evaluated


@pytest.mark.parametrize(
    ("policies", "rule", "dtype"),
    [("TFT, ALLD", "proportional", np.float32), ("TFT, ALLD", "logit", float)],
)
def test_solutions(policies, rule, dtype, evaluated):
    def solved(count):
        learner = mj.Learner(policies, np.resize([0, 0.1, 0.3], count), rule)
        return mj.compare(games(dtype)[:count], learner, throw=False)

    assert_starts_with(solved(MANY), solved(FEW), 100 * np.finfo(dtype).eps)
    assert len(evaluated) == 1


def test_chains_with_several_classes_or_a_period(evaluated):
    learner = mj.Learner("TFT, ALLD, WSLS", 0, "greedy")
    fused, plain = (mj.solve(games()[:n], learner, throw=False) for n in (MANY, FEW))
    assert evaluated
    assert set(plain.status.tolist()) == {mj.Status.OK, mj.Status.NOT_UNIQUE}
    assert_starts_with(fused, plain)


def test_derivatives_keep_the_kernels_own_rules():
    def welfare(game):
        return jnp.nansum(mj.solve(game, throw=False).payoffs)

    assert_starts_with(*(jax.grad(welfare)(games()[:n]) for n in (MANY, FEW)))


class Collatz(mj.AbstractAgent):
    """Loops for as long as its own run's number takes to reach one."""

    def init(self, stage, chance):
        return (chance.words[0] % 50 + 1).astype(np.int32)

    def act(self, stage, state):
        def step(both):
            return jnp.where(both[0] % 2 == 1, 3 * both[0] + 1, both[0] // 2), ~both[1]

        odd = lax.while_loop(lambda both: both[0] > 1, step, (state, False))[1]
        return jnp.stack([odd, ~odd]).astype(stage.dtype)

    def observe(self, stage, state, played, chance):
        return state + played.actions[1] + 1


@pytest.mark.parametrize(
    ("player", "noise"),
    [(mj.Explorer("TFT, ALLD"), 0), ("WSLS", 0.1), (Collatz(), 0.1)],
    ids=["leaps", "steps", "a loop of its own"],
)
def test_runs(player, noise, evaluated, monkeypatch):
    monkeypatch.setattr("mlps_jax.simulation.loop._FUSED_LEAPS", 2)  # To compile sooner.
    fused, plain = (
        mj.simulate("stag-hunt", player, "TFT", rounds=301, runs=n, noise=noise)
        for n in (MANY, FEW)
    )
    assert evaluated
    assert_array_equal(fused.counts[:FEW], plain.counts)
    assert_starts_with(fused.policies, plain.policies)


@pytest.mark.parametrize(
    "job",
    [
        lambda: mj.simulate("stag-hunt", runs=MANY),
        lambda: mj.solve(games(), mj.Learner("TFT, ALLD, WSLS", rule="logit")),
        lambda: mj.sweep("rapoport-guyer", draws=1000, reduce="draw"),
    ],
    ids=["explorers", "logit", "sweep"],
)
def test_the_main_jobs_are_small_enough(job, monkeypatch):
    def reached(*_):
        raise StopAsyncIteration  # Compiling them this way takes a CPU too long.

    monkeypatch.setattr(fusing, "evaluate", reached)
    with pytest.raises(StopAsyncIteration):
        job()


def test_a_sweep(monkeypatch, evaluated):
    def swept():
        return mj.sweep("rg57", draws=MANY, keep="payoffs")

    fused = swept()
    assert evaluated
    monkeypatch.setattr(fusing, "LEAST_GAMES", np.inf)
    jax.clear_caches()
    xr.testing.assert_allclose(fused, swept(), rtol=1e-13)
