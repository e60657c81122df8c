"""Choosing the floating-point type, without touching JAX's global setting."""

from contextlib import AbstractContextManager
from typing import Any

import jax
import jax.experimental
import numpy as np


def float64(enabled: bool = True) -> AbstractContextManager[Any]:
    """Switch JAX's 64-bit types on (or off) for the length of a `with` block."""
    # The switch moved to the top level in JAX 0.8, and Colab has 0.7.2.
    home: Any = jax if hasattr(jax, "enable_x64") else jax.experimental
    return home.enable_x64(enabled)


def working_dtype(*payoffs: Any) -> np.dtype:
    """Return the type to compute in: that of the payoffs under JAX's rules, float32 at least."""
    narrow = all(p.dtype.kind not in "iub" and p.dtype.itemsize < 8 for p in payoffs)
    return np.dtype(jax.dtypes.canonicalize_dtype(np.float32 if narrow else np.float64))


def array_types(arrays: list) -> tuple[tuple[tuple[int, ...], np.dtype], ...]:
    """Return each array's shape, and the type that JAX would give it."""
    return tuple((x.shape, jax.dtypes.canonicalize_dtype(x.dtype)) for x in arrays)


def unseen(tree: Any) -> Any:
    """Return `tree` with new views of its NumPy arrays, to hand to JAX.

    Once a trace has captured a NumPy array, JAX (0.10 to 0.12) keeps its converted form under the
    array's identity, even after 64-bit types are switched. Games and cached tables outlive that.
    """
    return jax.tree.map(lambda x: x.view() if type(x) is np.ndarray else x, tree)
