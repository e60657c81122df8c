"""Writing result files without losing anything that is already there."""

import contextlib
import itertools
import tempfile
from collections.abc import Iterator
from pathlib import Path


def check_target(path: Path, overwrite: bool, folder: bool = False) -> None:
    """Refuse a file, or a `folder`, that cannot or may not be written. Call it before the work."""
    if path.is_dir() and not folder:
        raise ValueError(f"{path} is a folder; name a file.")
    if not path.parent.is_dir():
        raise ValueError(f"Cannot write {path}: the folder {path.parent} does not exist.")
    if path.exists() and not overwrite:
        raise FileExistsError(f"{path} already exists. Choose another name, or pass --overwrite.")


def free_paths(stem: str, suffixes: tuple[str, ...], overwrite: bool) -> list[Path]:
    """Return a path for each suffix, numbered alike if one of the plain names is taken."""
    stems = (f"{stem}-{n}" if n > 1 else stem for n in itertools.count(1))
    groups = ([Path(name + suffix) for suffix in suffixes] for name in stems)
    return next(paths for paths in groups if overwrite or not any(map(Path.exists, paths)))


@contextlib.contextmanager
def whole_file(path: Path, overwrite: bool = False) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` only once the block has finished.

    A full disk or an interrupt therefore leaves neither half a file nor a damaged older one.
    """
    check_target(path, overwrite)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".mlps-") as folder:
        scratch = Path(folder) / path.name
        yield scratch
        check_target(path, overwrite)
        scratch.replace(path)
