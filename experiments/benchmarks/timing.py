"""Side-by-side timing for the benchmarks."""

import resource
import sys
import time

import jax
import numpy as np

import mlps_jax as mj

GPU = jax.default_backend() != "cpu"


def random_games(count, dtype="float64"):
    """2×2 games with payoffs from 0.1 to 1.1: made on the GPU if there is one, else by NumPy."""
    shape = (count, 2, 2)
    if GPU:
        keys = jax.random.split(jax.random.key(count))
        return mj.Game(*(jax.random.uniform(key, shape, dtype, 0.1, 1.1) for key in keys))
    return mj.Game(*(0.1 + np.random.default_rng(count).random((2, *shape), dtype)))


def best_times(contenders, repeats=9):
    """Return each contender's fastest warm run in seconds, with its results blocked on.

    Runs alternate between contenders, so that a busy spell of the machine hits them all.
    """
    times = {name: [] for name in contenders}
    for _ in range(repeats + 1):
        for name, run in contenders.items():
            time.sleep(0.02)  # Let the last contender's worker threads stop spinning.
            start = time.perf_counter()
            jax.block_until_ready(run())
            times[name].append(time.perf_counter() - start)
    return {name: min(seconds[1:]) for name, seconds in times.items()}


def report(job, times, peer, work, unit):
    """Print one line per contender: its rate, and its speed as a multiple of `peer`'s."""
    print(job)
    for name, seconds in times.items():
        print(f"  {name:<44}{work / seconds:>10.3g} {unit}/s {times[peer] / seconds:>8.1f}×")


def peak_memory():
    """Word the most memory that this process has held, and its device if that is not the host."""
    host = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss  # In KiB, but in bytes on macOS.
    text = f"{host / (2**20 if sys.platform == 'darwin' else 2**10):,.0f} MiB"
    if device := jax.local_devices()[0].memory_stats():
        text += f", device {device['peak_bytes_in_use'] / 2**20:,.0f} MiB"
    return text
