"""Sweeps in other processes: on several devices, killed and resumed, and on a Dask cluster."""

import os
import subprocess
import sys
import threading
import time

import jax
import pytest
import xarray as xr
from distributed import Client, LocalCluster

import mlps_jax as mj

GIVEN = {"draws": 40_000, "epsilon": [0.1, 0.3], "reduce": "draw", "keep": "payoffs,beats_nash"}
PLAYED = {"noise": [0.01, 0.1, 0.2, 0.3, 0.4], "rounds": 20_000, "runs": 16}


def on_cpu(*arguments, **options):
    """The other processes use the CPU too, since a GPU would round differently."""
    with jax.default_device(jax.devices("cpu")[0]):
        return mj.sweep(*arguments, **options)


@pytest.fixture(scope="module")
def alone():
    return on_cpu("rapoport-guyer", **GIVEN)


def python(code, folder, **environment):
    command = [sys.executable, "-c", f"import jax, mlps_jax as mj\n{code}"]
    environment = os.environ | {"JAX_PLATFORMS": "cpu"} | environment
    return subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True)


def test_a_sweep_killed_on_one_device_resumes_on_three_and_ends_identical(alone, tmp_path):
    sweep = f"mj.sweep('rapoport-guyer', out='a.zarr', **{GIVEN})"
    # The first process dies without warning as it saves a checkpoint for the fourth time.
    fatal = f"""
import os, numpy as np, mlps_jax.sweeps.store as store
store.CHECKPOINT_SECONDS, savez, calls = 0, np.savez, []
np.savez = lambda *a, **k: (savez(*a, **k), calls.append(1), len(calls) < 4 or os._exit(9))
{sweep}
"""
    assert python(fatal, tmp_path).wait() == 9
    assert not (tmp_path / "a.zarr").exists()
    more = f"""
assert jax.local_device_count() == 3
{sweep}
mj.sweep('chicken', 'TFT', 'WSLS', out='b.zarr', **{PLAYED})
"""
    assert python(more, tmp_path, JAX_NUM_CPU_DEVICES="3").wait() == 0
    stored = [xr.open_zarr(tmp_path / f"{name}.zarr", consolidated=False) for name in "ab"]
    xr.testing.assert_identical(stored[0], alone)
    xr.testing.assert_identical(stored[1], on_cpu("chicken", "TFT", "WSLS", **PLAYED))


def test_memory_does_not_grow_with_a_reduced_sweep(tmp_path):
    code = """
import resource
for draws in (10**6 // 312, 10**8 // 312):
    ds = mj.sweep("rapoport-guyer", draws=draws, reduce="draw", keep="beats_nash")
    assert ds.attrs["count_ok"] == 312 * draws
    print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""
    small, large = map(int, python(code, tmp_path).communicate()[0].split())
    assert large < 1.2 * small


def test_a_cluster_that_loses_a_worker_gives_the_same_result(alone, monkeypatch):
    monkeypatch.setattr("mlps_jax.sweeps.engine._TILES_PER_TASK", 1)
    monkeypatch.setenv("JAX_PLATFORMS", "cpu")
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        pids, killed = client.run(os.getpid), []

        def kill_a_busy_worker():
            deadline = time.monotonic() + 120
            while not killed and time.monotonic() < deadline:
                for address, tasks in client.processing().items():
                    if not killed and any(task.startswith("run_tiles") for task in tasks):
                        os.kill(pids[address], 9)
                        killed.append(address)
                time.sleep(0.01)

        killer = threading.Thread(target=kill_a_busy_worker)
        killer.start()
        ds = on_cpu("rapoport-guyer", scheduler=cluster.scheduler_address, **GIVEN)
        killer.join()
    assert killed
    xr.testing.assert_identical(ds, alone)
