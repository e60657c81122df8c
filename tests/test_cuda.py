"""What a GPU would run, checked without one: no TF32 product and no call to the host."""

import re

import jax
import numpy as np
import pytest

import mlps_jax as mj
from mlps_jax.base import fusing
from mlps_jax.sweeps import engine

GAME = mj.Game(*np.random.default_rng(0).random((2, 64, 2, 2), np.float32))
WIDE = mj.Learner([mj.GenerousTFT(k / 50) for k in range(40)])


def solved(*learners, **options):
    return lambda game: mj.solve(game, *learners, throw=False, **options).payoffs.sum()


def played(*players):
    return lambda game: mj.simulate(game, *players, rounds=50, runs=4, noise=0.1, throw=False).mean


FUNCTIONS = {
    "2 policies": solved(),
    "gradient, 2 policies": jax.grad(solved()),
    "gradient, 40 policies": jax.grad(solved(WIDE)),
    "logit": solved(mj.Learner("reactive", rule=mj.Logit(2))),
    "joint": solved(mj.Learner("reactive"), route="joint"),
    "traced noise": lambda game: solved(noise=game.payoffs[0][0, 0, 0], epoch_length=999)(game),
    "sensitivity": lambda game: mj.sensitivity(game, throw=False).beta.payoffs,
    "long run": lambda game: mj.long_run(game, throw=False).beta,
    "evolve": lambda game: mj.evolve(game, games=9, throw=False).beta,
    "nash": mj.nash,
    "explorers": played(mj.Explorer()),
    "reflective": played(mj.Reflective()),
    "bayesian": played(mj.Bayesian(depth=2)),
}


def check(function, argument):
    text = function.trace(argument).lower(lowering_platforms=("cuda",)).as_text()
    assert "stablehlo." in text
    assert "callback" not in text
    for product in re.findall(r"stablehlo\.(?:dot_general|convolution).*", text):
        assert "HIGHEST" in product or "f32" not in product, product


@pytest.mark.parametrize("name", FUNCTIONS)
def test_functions(name):
    check(jax.jit(FUNCTIONS[name]), GAME)


@pytest.mark.parametrize("name", ["2 policies", "explorers"])
def test_fused_functions(name, monkeypatch):
    monkeypatch.setattr(fusing, "on_cpu", lambda: False)
    monkeypatch.setattr(fusing, "LEAST_GAMES", 2)
    check(jax.jit(FUNCTIONS[name]), GAME[:3])
    jax.clear_caches()


def test_a_reduced_sweeps_tile(monkeypatch):
    def lowered(plan, numbers):
        program, inputs = plan[0].work(plan[1], 0)
        check(*engine._call(program, [inputs]))
        raise StopAsyncIteration

    monkeypatch.setattr(engine, "run_tiles", lowered)
    with pytest.raises(StopAsyncIteration):
        mj.sweep("rapoport-guyer", draws=1000, reduce="draw", dtype="float32")
