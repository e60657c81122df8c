"""A reduced sweep against a bare `solve` of random games, and its peak memory.

Run `python experiments/benchmarks/sweep.py [POINTS [DTYPE]]`. The sweep does more at each point: it
draws the game, finds the baseline and the Nash payoffs, and keeps statistics of every variable.
"""

import sys
import time

import jax
from timing import GPU, best_times, peak_memory, random_games, report

import mlps_jax as mj

GAMES = 78 * 4


def per_point(points, dtype, **options):
    draws, start = round(points / GAMES), time.perf_counter()
    ds = mj.sweep("rapoport-guyer", draws=draws, reduce="draw", dtype=dtype, **options)
    seconds = time.perf_counter() - start
    assert ds.attrs["count_ok"] == GAMES * draws
    print(f"{GAMES * draws:,} points in {seconds:.1f} s: peak memory {peak_memory()}")
    return seconds / (GAMES * draws)


def main(points=1e10 if GPU else 1e9, dtype="float64"):
    jax.config.update("jax_enable_x64", True)
    points = float(points)
    per_point(points / (10 if GPU else 1000), dtype)  # The least that fills the device's tiles.
    times = {}
    for name, options in {"sweep": {}, "sweep of β and payoffs": {"keep": "beta, payoffs"}}.items():
        times[f"{name}, compiling included"] = per_point(points, dtype, **options)
        if GPU:  # There, compiling takes longer than the sweep.
            times[f"{name}, again"] = per_point(points, dtype, **options)
    games = 2**25 if GPU else 2**20
    game = jax.device_put(random_games(games, dtype))
    times["solve"] = best_times({"solve": lambda: mj.solve(game)})["solve"] / games
    report(f"Draws of the Rapoport–Guyer games, reduced, {dtype}", times, "solve", 1, "points")


if __name__ == "__main__":
    main(*sys.argv[1:])
