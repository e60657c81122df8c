"""Writing a sweep to Zarr as it runs, so that it can be larger than memory and can resume.

An unfinished sweep lives in the folder NAME.zarr.partial, which is not itself a Zarr store. It
holds the store, and a checkpoint that is replaced in one step. Only a finished store is moved to
NAME.zarr.
"""

import hashlib
import json
import shutil
import time
from pathlib import Path
from typing import Any

import jax
import numpy as np
import xarray as xr

from ..base.extras import require
from ..base.files import check_target, whole_file
from ..base.status import Status
from .engine import regions
from .grid import Axis, Tiling
from .job import AbstractJob
from .layout import Layout, status_counts
from .settings import described

CHECKPOINT_SECONDS = 2.0
"""The most work that a kill can lose, besides the tiles under way."""

LOADED_BYTES = 2**30
"""A result up to this size is returned in memory, where a later sweep cannot replace it."""


def _digest(tree: Any) -> str:
    digest = hashlib.sha256()
    for leaf in map(np.asarray, jax.tree.leaves(tree)):
        digest.update(repr(leaf.tolist() if leaf.dtype == object else leaf.shape).encode())
        digest.update(b"" if leaf.dtype == object else leaf.tobytes())
    return digest.hexdigest()


def _fingerprint(layout: Layout) -> dict[str, str]:
    """All that the result depends on, by the name that a user knows it by."""
    job = layout.job
    given = job.games.changes | job.settings.given
    found = {name: described(x) for name, x in given.items() if not isinstance(x, Axis)}
    for axis in job.axes:
        found[axis.name] = len(axis) if isinstance(axis.labels, range) else _digest(axis.labels)
    found |= layout.record | {"keep": list(layout.variables), "payoffs": _digest(job.games.base)}
    found["the order of the axes"] = [axis.name for axis in job.axes]
    # Names do not show what a user's own policy or function does, but the inputs they make do.
    probes = [tile for _, tile in job.probes()]
    made = [(described(job.players(tile)), *job.inputs(tile)) for tile in probes]
    found["the players"] = _digest([(text, repr(method), arrays) for text, method, arrays in made])
    return {name: str(value) for name, value in found.items()}


class Store:
    """The folder of one sweep, finished or not."""

    def __init__(self, path: Path, overwrite: bool) -> None:
        self.zarr = require("zarr", "store")
        self.path, self.overwrite = path, overwrite
        self.folder = path.with_name(f"{path.name}.partial")
        self.checkpoint = self.folder / "checkpoint.npz"
        self._check_target()
        own = {"store", "replaced", self.checkpoint.name}
        names = [p.name for p in self.folder.iterdir()] if self.folder.exists() else []
        if any(name not in own and not name.startswith(".") for name in names):
            raise FileExistsError(f"{self.folder} is in the way. Move it, or choose another name.")
        self.saved: dict[str, Any] = {}
        if self.checkpoint.exists():
            with np.load(self.checkpoint) as saved:
                self.saved = dict(saved)

    def _check_target(self) -> None:
        if self.path.exists() and not (self.path / "zarr.json").exists():
            raise FileExistsError(
                f"{self.path} exists and is not a Zarr store. Choose another name."
            )
        check_target(self.path, self.overwrite, folder=True)

    def resumed(self, layout: Layout) -> Tiling:
        """Return the tiles to use: those that the sweep began with, on whatever device."""
        if not self.saved:
            return layout.tiling
        before, now = json.loads(str(self.saved["settings"])), _fingerprint(layout)
        if differ := [name for name in now | before if before.get(name) != now.get(name)]:
            if not self.overwrite:
                raise FileExistsError(
                    f"{self.folder} holds an unfinished sweep with other settings: {differ[0]} "
                    "differs. Repeat its settings to resume it, or pass --overwrite to discard it."
                )
            self.saved = {}
            return layout.tiling
        lanes, steps = map(tuple, self.saved["tiling"].tolist())
        return layout.tiling._replace(lanes=lanes, steps=steps)

    def _create(self, layout: Layout) -> None:
        self.checkpoint.unlink(missing_ok=True)
        shutil.rmtree(self.folder, ignore_errors=True)
        if layout.nbytes > (free := shutil.disk_usage(self.path.parent).free):
            raise ValueError(
                f"The result would take {layout.nbytes / 2**30:,.1f} GiB, but the disk has "
                f"{free / 2**30:,.1f} GiB free. Reduce over an axis, or keep fewer variables."
            )
        self.folder.mkdir()
        template = layout.template()
        template.to_zarr(self.folder / "store", zarr_format=3, consolidated=False)
        group = self.zarr.open_group(self.folder / "store")
        extents = dict(zip(layout.tiling.axes, layout.tiling.extents, strict=True))
        for name, variable in layout.variables.items():
            group.create_array(
                name,
                shape=variable.shape,
                dtype=variable.dtype,
                chunks=(*(extents[axis] for axis in variable.axes), *variable.own.values()),
                dimension_names=variable.dims,
            )

    def run(self, layout: Layout, scheduler: Any) -> xr.Dataset:
        """Compute what is missing, and open the finished store."""
        job: AbstractJob = layout.job
        tiling, store = layout.tiling, self.folder / "store"
        fixed: dict[str, Any] = {"settings": json.dumps(_fingerprint(layout))}
        fixed["tiling"] = np.array([tiling.lanes, tiling.steps], int)
        done, counts, partial = 0, np.zeros(len(Status), np.int64), None

        def save() -> None:
            with whole_file(self.checkpoint, overwrite=True) as scratch:
                np.savez(scratch, *jax.tree.leaves(partial), done=done, counts=counts, **fixed)

        if self.saved and store.exists():
            done, counts = int(self.saved["done"]), self.saved["counts"]
            if done % tiling.per_region:
                structure = jax.tree.structure(layout.sample)
                partial = structure.unflatten(
                    self.saved[f"arr_{i}"] for i in range(structure.num_leaves)
                )
        else:
            self._create(layout)
            save()
        group = self.zarr.open_group(store)
        arrays, due = {name: group[name] for name in layout.variables}, 0.0
        for tile, summary, finished in regions(job, tiling, done, partial, scheduler):
            counts = counts + (layout.write(arrays, tile, summary) if finished else 0)
            done, partial = done + 1, None if finished else summary
            if time.monotonic() >= due:
                save()
                due = time.monotonic() + CHECKPOINT_SECONDS
        group.update_attributes(status_counts(counts))
        self._check_target()
        if self.path.exists():
            self.path.rename(self.folder / "replaced")
        store.rename(self.path)
        shutil.rmtree(self.folder)
        ds = xr.open_zarr(self.path, chunks=None, consolidated=False)
        return ds.load() if layout.nbytes <= LOADED_BYTES else ds
