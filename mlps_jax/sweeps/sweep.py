"""`sweep`: one engine for every combination of games and settings."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from ..base.extras import require
from ..base.files import check_target
from ..base.inputs import as_count
from ..base.memory import check_memory
from ..base.precision import float64
from ..base.status import Status
from ..mlps.learner import Learner
from .engine import preview, regions
from .exact import ExactJob, exact_settings
from .games import as_games, listed, settable
from .grid import cut
from .job import AbstractJob
from .layout import Layout, as_reduced, status_counts
from .moments import count_name
from .reading import status_report
from .table import write_table

MAIN_GAMES, MAIN_EPSILON = "rapoport-guyer", np.arange(1, 51) / 100
"""What a sweep with no games covers."""

MAX_POINTS = 2**44
"""The most points in a sweep."""

_REMEDY = (
    "Reduce over an axis (reduce=, --reduce), keep fewer variables (keep=, --keep), or write to a "
    ".zarr store (out=, --out)"
)
_KEYWORDS = ("orientations", "draws", "seed", "reduce", "keep", "dtype", "out", "rounds")


class SweepWarning(UserWarning):
    """Some points of a sweep have no answer."""


def _target(out: Any, overwrite: bool) -> Any:
    """Refuse an output before the work starts. Return a `Store`, a table's path, or None."""
    if out is None:
        return None
    path = Path(out).expanduser()
    if path.suffix.lower() == ".zarr":
        from .store import Store

        return Store(path, overwrite)
    if path.suffix.lower() not in (".csv", ".parquet"):
        raise ValueError(f"The output's name must end in .csv, .parquet or .zarr, but is {path}.")
    if path.suffix.lower() == ".parquet":
        require("pyarrow", "store")
    check_target(path, overwrite)
    return path


def _in_memory(layout: Layout, scheduler: Any) -> xr.Dataset:
    check_memory(layout.nbytes, "The result", _REMEDY)
    arrays = {name: np.empty(v.shape, v.dtype) for name, v in layout.variables.items()}
    counts = np.zeros(len(Status), np.int64)
    for tile, summary, finished in regions(layout.job, layout.tiling, 0, None, scheduler):
        counts += layout.write(arrays, tile, summary) if finished else 0
    ds = layout.template().assign({k: (v.dims, arrays[k]) for k, v in layout.variables.items()})
    return ds.assign_attrs(status_counts(counts))


def sweep(
    games: Any = None,
    *players: Any,
    orientations: Any = None,
    draws: Any = None,
    symmetric: bool = False,
    seed: Any = 0,
    sensitivity: bool = False,
    elasticities: bool = False,
    tied: bool = False,
    reduce: Any = None,
    keep: Any = None,
    dtype: Any = "float64",
    out: Any = None,
    overwrite: bool = False,
    scheduler: Any = None,
    **settings: Any,
) -> xr.Dataset:
    """Solve or simulate every combination of games and settings, and label the results.

    A setting that is a sequence becomes an axis; any other holds throughout. A point with no
    answer gets NaN and a status, and the sweep carries on. It computes in `dtype` whatever JAX's
    own setting is. With no arguments, it sweeps the Rapoport–Guyer catalogue over 50 values of ε.

    Args:
        games: a catalogue or its name, a file, a `Game` or its name, or a list or dict of games.
        players: none, one for all, or one each. `Learner`s are solved exactly. Agents, policies,
            and classes or functions that make them from settings, are simulated.
        orientations: whether to add the four orientations; by default, for catalogue games only.
        draws: how many cardinal games to draw from each game's ordinal class, as `draw_games`
            does, with `symmetric` and the settings `low` and `high`.
        seed: the seed of the draws and of simulations.
        sensitivity: whether to add exact derivatives. `elasticities` and `tied` imply it, and are
            as for `sensitivity`.
        reduce: the axes to replace by their mean, spread and extremes; or "all".
        keep: the variables to compute, if not all of them.
        dtype: "float64" or "float32".
        out: a .csv, .parquet or .zarr path to write. A Zarr sweep need not fit in memory, and
            resumes if it is called again after being stopped.
        overwrite: whether `out` may be replaced.
        scheduler: a Dask scheduler's address, or a client, to compute on a cluster.
        settings: `epsilon`, `policies`, `rule`, `precision`, `epoch_length`, `noise` and
            `epoch_discount`; payoffs, as `r11` to `c22` or `R`, `S`, `T` and `P`; `rounds`, `runs`
            and `burn_in`, to simulate. With the prefix `row_` or `column_`, a player's own.

    >>> ds = sweep("prisoners-dilemma", epsilon=[0.1, 0.2], T=[4, 5, 6])
    >>> ds.payoffs.dims
    ('T', 'epsilon', 'player')
    >>> round(float(ds.payoffs.sel(T=5, epsilon=0.1, player="row")), 4)
    1.7673
    """
    target = _target(out, overwrite)
    if str(getattr(dtype, "__name__", dtype)) not in ("float32", "float64"):
        raise ValueError(f'dtype must be "float64" or "float32", not {dtype!r}.')
    if (seed := as_count(seed, "seed", least=0)) >= 2**63:
        raise ValueError(f"seed must be below 2**63, but got {seed}.")
    if symmetric and draws is None:
        raise ValueError("symmetric is about cardinal draws, so it needs draws.")
    settings = {name: value for name, value in settings.items() if value is not None}
    if "rounds" not in settings:
        players = tuple(Learner() if player is Learner else player for player in players)
    exact = "rounds" not in settings and all(isinstance(player, Learner) for player in players)
    if games is None and exact and not players and not {"epsilon", "row_epsilon"} & settings.keys():
        settings = {"epsilon": MAIN_EPSILON, **settings}
    keep = [keep] if isinstance(keep, str) else keep
    keep = keep and frozenset(name.strip() for names in keep for name in names.split(","))
    derivatives = sensitivity or elasticities or tied
    with float64():
        given = listed(MAIN_GAMES if games is None else games)
        family = as_games(given, settings, orientations, draws, seed, np.dtype(dtype))
        seats = family.base.players
        if len(players) not in (0, 1, seats):
            raise ValueError(
                f"Give one player for all {seats} seats or one each, not {len(players)}."
            )
        job: AbstractJob
        if exact:
            common = family, exact_settings(players, settings, family.base.actions), symmetric, keep
            job = ExactJob(*common, derivatives, elasticities, tied)
        elif derivatives:
            raise ValueError(
                "A simulation has no derivatives; leave out sensitivity or the agents."
            )
        else:
            from .simulated import SimulatedJob, simulated_settings

            common = family, simulated_settings(settings, seats), symmetric, keep
            job = SimulatedJob(*common, players)
        if job.points > MAX_POINTS:
            raise ValueError(f"A sweep has at most {MAX_POINTS:,} points, not {job.points:,}.")
        methods = job.tried_methods()
        job.settings.check_used([*_KEYWORDS, *settable(family.base.actions)])
        tiling = cut(job.axes, as_reduced(reduce, job.axes), job.budget(methods))
        layout = Layout(job, tiling, preview(job, tiling))
        if isinstance(target, Path | None):
            ds = _in_memory(layout, scheduler)
        else:
            if (begun := target.resumed(layout)) != tiling:
                layout = Layout(job, begun, preview(job, begun))
            ds = target.run(layout, scheduler)
    if isinstance(target, Path):
        write_table(ds, target, overwrite)
    if ds.attrs[count_name(Status.OK)] < job.points:
        warnings.warn(f"{status_report(ds)}. See the variable status.", SweepWarning, stacklevel=2)
    return ds
