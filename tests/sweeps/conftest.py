import pytest

from mlps_jax.sweeps.grid import Budget
from mlps_jax.sweeps.job import AbstractJob


@pytest.fixture
def small_tiles(monkeypatch):
    """Cut even a small sweep into many tiles, with ragged edges."""
    monkeypatch.setattr(AbstractJob, "budget", lambda *_: Budget(block=8, cells=16, points=48))
