"""One row of the benchmark table: a feature's first call, its warm calls and its peak memory.

Run `python experiments/benchmarks/cases.py "NAME"`. Each case wants a process of its own. Times
leave out importing JAX and Equinox.
"""

import contextlib
import functools
import io
import itertools
import shlex
import sys
import tempfile
import time

import jax
import numpy as np
from timing import GPU, peak_memory, random_games

import mlps_jax as mj
from mlps_jax.cli.app import run

POLICIES = {2: "TFT, ALLD", 3: "TFT, ALLD, ALLC", 8: "reactive", 32: "memory-one"}
LARGE = (
    {2: 2**24, 3: 2**23, 8: 2**20, 32: 2**15} if GPU else {2: 2**22, 3: 2**20, 8: 2**17, 32: 2**11}
)
MORE = 64 if GPU else 1  # Times as many runs and draws.
RULES = {"proportional": mj.Proportional, "logit": mj.Logit, "greedy": mj.Greedy}
DTYPES = ("float64", "float32")


def batched(function, sizes, dtype="float64", **options):
    """A case yields pairs: how much work, and the call that does it."""
    return lambda: (
        (n, functools.partial(function, random_games(n, dtype), **options)) for n in sizes
    )


def solved(function, n, rule):
    return lambda game: function(game, learner(n, rule), throw=False)


@functools.cache
def learner(n, rule):
    return mj.Learner(POLICIES[n], rule=RULES[rule]())


def played(player, rounds, sizes, dtype="float64", **options):
    def calls():
        play = functools.partial(
            mj.simulate, random_games(1, dtype), player(), rounds=rounds, **options
        )
        return [(runs * rounds, functools.partial(play, runs=runs)) for runs in sizes]

    return calls


def inferred():
    prior, rng = mj.Prior("memory-one", tremble=0.05), np.random.default_rng(0)
    histories = [rng.integers(0, 2, (n, 300, 2)) for n in (1, 4096)]
    return [(32 * 300 * len(h), functools.partial(mj.infer, h, prior, player=1)) for h in histories]


def swept(points, *arguments, **options):
    return lambda: [(points, functools.partial(mj.sweep, *arguments, **options))]


def command(line):
    def call():
        quiet = contextlib.redirect_stdout(io.StringIO())
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), quiet:
            assert run(shlex.split(line)) == 0

    return lambda: [(1, call)]


CASES = {
    f"solve, {n} policies, {rule}, {dtype}": batched(
        solved(mj.solve, n, rule), (1, LARGE[n]), dtype
    )
    for n, rule, dtype in itertools.product(POLICIES, RULES, DTYPES)
}
CASES |= {
    f"Jacobian, {n} policies, {rule}, {dtype}": batched(
        solved(mj.sensitivity, n, rule), (LARGE[n] // 16,), dtype
    )
    for n, rule, dtype in [
        *itertools.product(POLICIES, ["proportional"], DTYPES),
        *itertools.product((2, 8), ["logit"], DTYPES[:1]),
    ]
}
for dtype in DTYPES:
    CASES |= {
        f"Nash, {dtype}": batched(mj.nash, (1, 2**22), dtype),
        f"design, {dtype}": batched(mj.design, (1, 256), dtype, at_least=0.6, throw=False),
        f"noisy TFT rounds, {dtype}": played(
            lambda: "TFT", 5000, (1, 8192 * MORE), dtype, noise=0.01
        ),
        f"Explorer rounds, {dtype}": played(mj.Explorer, 60_000, (64, 2048 * MORE), dtype),
        f"reflective rounds, {dtype}": played(mj.Reflective, 300, (1, 4096 * MORE), dtype),
        f"sweep of draws, reduced, {dtype}": swept(
            312 * 10**5 * MORE, "rapoport-guyer", draws=10**5 * MORE, reduce="draw", dtype=dtype
        ),
    }
CASES |= {
    "mixture updates": inferred,
    "oracle": lambda: [
        (1, lambda: mj.oracles.solve(mj.oracles.best_responses("matching-pennies")))
    ],
    "sweep of ε": swept(312 * 10**4, "rapoport-guyer", epsilon=np.linspace(0, 1, 10**4)),
    "sweep of Explorer rounds": swept(312 * 8 * 60_000, "rapoport-guyer", mj.Explorer, runs=8),
}
CASES |= {
    f"mlps {line}": command(line)
    for line in (
        "solve prisoners-dilemma",
        "solve rg57 --policies memory-one",
        "games rg57",
        "sweep",
        "atlas",
        "sensitivity prisoners-dilemma",
        "design prisoners-dilemma --at-least 0.6",
        "simulate prisoners-dilemma",
        "learn poisoned-cup",
        "oracle liar",
    )
}
HEADER = f"{'Case':<46}{'Work':>12}{'First, s':>10}{'Warm, s':>11}{'Per second':>12}  Peak memory"


def seconds(call):
    start = time.perf_counter()
    jax.block_until_ready(call())
    return time.perf_counter() - start


def main(name):
    jax.config.update("jax_enable_x64", not name.startswith("mlps"))
    for work, call in CASES[name]():
        first, warm = seconds(call), seconds(call)
        warm = min([warm, *(seconds(call) for _ in range(min(int(1 / warm), 200)))])
        print(
            f"{name:<46}{work:>12,}{first:>10.2f}{warm:>11.3g}{work / warm:>12.3g}  {peak_memory()}"
        )


if __name__ == "__main__":
    main(sys.argv[1])
