"""Tests run in float64, with JAX's silent rank and dtype promotions turned into errors."""

import json
import os

import jax
import pytest

# By default each process takes three quarters of a GPU's memory, and tests run in several.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
jax.config.update("jax_enable_x64", True)
jax.config.update("jax_numpy_rank_promotion", "raise")
jax.config.update("jax_numpy_dtype_promotion", "strict")


class Command:
    """Runs `mlps` in this process, in an empty folder, with 64-bit types off as users have it."""

    def __init__(self, capsys):
        self.capsys = capsys

    def __call__(self, *arguments, status=0):
        from mlps_jax.base.precision import float64
        from mlps_jax.cli.app import run

        with float64(False):
            returned = run([str(argument) for argument in arguments])
        out, self.err = self.capsys.readouterr()
        assert returned == status, self.err
        return out

    def json(self, *arguments):
        return json.loads(self(*arguments, "--json"))

    def error(self, *arguments):
        """Return the one line that bad input gets."""
        self(*arguments, status=2)
        assert len(self.err.splitlines()) == 1, self.err
        return self.err


@pytest.fixture
def mlps(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Command(capsys)


@pytest.fixture
def users_settings():
    """JAX as users have it: 32-bit types, and NumPy's promotions."""
    from mlps_jax.base.precision import float64

    with float64(False), jax.numpy_rank_promotion("allow"), jax.numpy_dtype_promotion("standard"):
        yield
