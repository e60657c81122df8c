"""`solve` against its peers: payoffs in, β and mean payoffs out, in float64, on random games.

Run `python experiments/benchmarks/solve.py [POLICIES ...]`. A plain `solve` does more than the
peers: it also checks its input and returns outcome frequencies and statuses.
"""

import sys

import jax
import numpy as np
from peers import quantecon_solver, solvers
from timing import GPU, best_times, report

import mlps_jax as mj

# Policies, our batch sizes, and how many of those games the peers solve if not all of them.
JOBS = {
    2: (("TFT", "ALLD"), [2**20, 3_000_017, 50_021], None),
    3: (("TFT", "ALLD", "ALLC"), [2**19], None),
    8: ("reactive", [2**16, 2**14, 200_003], 2**12),
    32: ("memory-one", [2**11], 16),
}


def compare(n, games):
    policies, _, sample = JOBS[n]
    learner = mj.Learner(policies)
    shares = mj.outcome_frequencies([policies] * 2, (2, 2), 10).reshape(n, n, 4)
    row, column = np.random.default_rng(games).random((2, games, 2, 2))
    on_host, on_device = mj.Game(row, column), mj.Game(*jax.device_put((row, column)))
    row, column = (payoffs[:sample] for payoffs in (on_device if GPU else on_host).payoffs)
    peers = solvers(shares, 0.1)
    ours = mj.solve(on_host, learner)
    if n == 2 and "QuantEcon under Numba" in peers:
        peers["the same, with outcomes as well"] = quantecon_solver(shares, 0.1, outcomes=True)
    for peer in peers.values():
        beta, payoffs, *outcomes = peer(row, column)
        for played in outcomes:
            np.testing.assert_allclose(ours.outcomes.reshape(-1, 4), played, rtol=1e-9)
        np.testing.assert_allclose(ours.beta[:sample], beta, rtol=1e-9)
        np.testing.assert_allclose(ours.payoffs[:sample], payoffs, rtol=1e-9)

    @jax.jit
    def compiled(game):
        solution = mj.solve(game, learner, throw=False)
        return solution.beta, solution.payoffs

    times = best_times(
        {name: lambda peer=peer: peer(row, column) for name, peer in peers.items()}
        | {
            "solve, NumPy payoffs": lambda: mj.solve(on_host, learner),
            "solve, JAX payoffs": lambda: mj.solve(on_device, learner),
            "solve inside jit (one core on a CPU)": lambda: compiled(on_device),
        }
    )
    times |= {name: times[name] * games / len(row) for name in peers}
    report(f"{n} policies, {games:,} games", times, min(peers, key=times.get), games, "games")


if __name__ == "__main__":
    jax.config.update("jax_enable_x64", True)
    for n in map(int, sys.argv[1:] or JOBS):
        for games in JOBS[n][1]:
            compare(n, games)
