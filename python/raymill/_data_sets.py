"""What can be learnt of the data sets of h5py, Zarr and their like, without importing them."""

from __future__ import annotations

import os
from typing import Any

import numpy as np


def is_data_set(value: Any) -> bool:
    """Whether a value is not in memory, and gives its values by slices, as those of h5py and Zarr do."""
    return (
        not isinstance(value, np.generic)
        and not hasattr(value, "__dlpack__")
        and hasattr(value, "shape")
        and isinstance(getattr(value, "dtype", None), np.dtype)
        and hasattr(value, "__getitem__")
    )


def chunks_of(data_set: Any, *, to_write: bool = False) -> tuple[int, ...] | None:
    """The shape that is best read or written whole, if there is one."""
    chunks = (to_write and getattr(data_set, "shards", None)) or getattr(data_set, "chunks", None)
    return chunks if isinstance(chunks, tuple) and all(isinstance(length, int) for length in chunks) else None


def _home(data_set: Any) -> object | None:
    """Equal for all handles of the same values. None where they may lie anywhere, as a wrapper's do."""
    library = type(data_set).__module__.partition(".")[0]
    if library == "h5py" and hasattr(data_set, "is_virtual"):
        return None if data_set.is_virtual or data_set.external else data_set.id
    if library != "zarr":
        return None
    store = data_set.store
    root = getattr(store, "root", None) or getattr(store, "path", None)
    if isinstance(root, str | os.PathLike):
        return os.path.realpath(os.path.join(root, data_set.path))
    return (str(store), data_set.path) if str(store).startswith("memory://") else None


def may_be_same(one: Any, other: Any) -> bool:
    if tuple(one.shape) != tuple(other.shape):
        return False
    homes = _home(one), _home(other)
    return homes[0] is None or homes[1] is None or homes[0] == homes[1]
