"""What only a GPU is measured on: its memory's bandwidth, and batches large enough to fill it.

Run `python experiments/benchmarks/gpu.py`. Payoffs start on the device unless a line says not.
"""

import functools

import jax
import jax.numpy as jnp
import numpy as np
from peers import solvers
from timing import GPU, best_times, peak_memory, random_games, report

import mlps_jax as mj


def against_copying(games, dtype):
    game = random_games(games, dtype)
    on_host = mj.Game(*jax.device_get(game[: games // 16].payoffs))
    copy = jax.jit(lambda game: jax.tree.map(jnp.copy, game))
    compiled = jax.jit(functools.partial(mj.solve, throw=False))
    times = best_times(
        {
            "copy": lambda: copy(game),
            "solve": lambda: mj.solve(game),
            "solve inside jit": lambda: compiled(game),
            "solve, NumPy payoffs": lambda: mj.solve(on_host),
        }
    )
    times["solve, NumPy payoffs"] *= 16
    read, written = (sum(x.nbytes for x in jax.tree.leaves(t)) for t in (game, mj.solve(game)))
    bandwidth = 2 * read / times.pop("copy")
    print(f"2 policies, {games:,} games, {dtype}; a copy moves {bandwidth / 1e9:,.0f} GB/s")
    for name, seconds in times.items():
        share = (read + written) / seconds / bandwidth
        print(f"  {name:<44}{games / seconds:>10.3g} games/s {share:>8.0%} of that")


def against_batched_lu(games, sample):
    learner, game = mj.Learner("reactive"), random_games(games)
    shares = mj.outcome_frequencies(["reactive"] * 2, (2, 2), 10).reshape(8, 8, 4)
    peers = {
        name: functools.partial(peer, *game[:sample].payoffs)
        for name, peer in solvers(shares, 0.1).items()
    }
    ours = mj.solve(game, learner).beta[:sample]
    for peer in peers.values():
        np.testing.assert_allclose(ours, peer()[0], rtol=1e-9)
    times = best_times(peers | {"solve": lambda: mj.solve(game, learner)}, repeats=5)
    times |= {name: times[name] * games / sample for name in peers}
    report(f"8 policies, {games:,} games", times, min(peers, key=times.get), games, "games")


def explorers(runs, rounds):
    play = functools.partial(mj.simulate, "prisoners-dilemma", runs=runs, rounds=rounds)
    job = f"Explorers, {runs:,} runs of {rounds:,} rounds"
    report(job, best_times({"simulate": play}, repeats=2), "simulate", runs * rounds, "rounds")


if __name__ == "__main__" and GPU:
    jax.config.update("jax_enable_x64", True)
    against_copying(2**25, "float64")
    against_copying(2**26, "float32")
    against_batched_lu(2**20, 2**14)
    explorers(2**20, 10_000)
    print(f"Peak memory {peak_memory()}")
