"""What differs between NumPy, CuPy and PyTorch. Neither of the last two is imported unless the caller has done so."""

from __future__ import annotations

import itertools
import math
import sys
from collections.abc import Iterator
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ._data_sets import chunks_of
from ._errors import InputError

# A NumPy, CuPy or PyTorch array, or anything that NumPy can convert.
Array: TypeAlias = Any

ON_HOST = -1

# Python handles Ctrl-C only between copies, and one of this many values is short with any strides.
SLAB_VALUES = 1 << 18

_TYPE_NAMES = {np.dtype(code): np.dtype(code).name for code in "bBhHiIlLqQefd"}
TYPES = frozenset(_TYPE_NAMES.values())


class Layout(NamedTuple):
    address: int
    type: str | None  # None where the engine cannot read the values as they lie.
    item_size: int
    strides: tuple[int, ...]  # In bytes.


def working_type(dtype: Any) -> str:
    """The nearest type that the engine reads."""
    dtype = np.dtype(dtype)
    if dtype.kind not in "biuf":
        raise TypeError(f"raymill works on real numbers, not on arrays of {dtype}")
    return "uint8" if dtype.kind == "b" else str(dtype.name) if dtype.name in TYPES else "float64"


def _slabs(shape: tuple[int, ...], chunks: tuple[int, ...] | None) -> Iterator[tuple[slice, ...]]:
    """Indices that cover a shape by whole chunks. All axes are cut alike, which makes a transpose quick."""
    chunks = chunks or (1,) * len(shape)
    steps = [math.ceil(length / chunk) * chunk for length, chunk in zip(shape, chunks, strict=True)]
    while math.prod(steps) > max(SLAB_VALUES, math.prod(chunks)):
        axes = [axis for axis, step in enumerate(steps) if step > chunks[axis]]
        axis = max(axes, key=lambda axis: steps[axis])
        steps[axis] = math.ceil(steps[axis] / chunks[axis] / 2) * chunks[axis]
    cuts = zip(shape, steps, strict=True)
    return itertools.product(*([slice(at, min(at + step, end)) for at in range(0, end, step)] for end, step in cuts))


class Place:
    """Where arrays lie, and the library that results belong to. This one is NumPy's."""

    gpu = ON_HOST
    stream = 0

    def adopt(self, value: Any) -> Array:
        """The array that the other methods take. It shares the value's memory, if that has any."""
        if type(value) is np.ndarray:
            return value
        if hasattr(value, "mask") and np.ma.is_masked(value):
            raise InputError("a masked array would lose its mask; fill it first, as with .filled(numpy.nan)")
        return np.asarray(value)

    def present(self, array: Array) -> Array:
        return array

    def layout(self, array: Array) -> Layout:
        name = _TYPE_NAMES.get(array.dtype) if array.flags.aligned else None
        return Layout(array.ctypes.data, name, array.itemsize, array.strides)

    def empty(self, shape: tuple[int, ...], dtype: str) -> Array:
        return np.empty(shape, dtype)

    def dense(self, array: Array, dtype: str | None = None) -> Array:
        copy = self.empty(array.shape, dtype or working_type(array.dtype))
        self.copy(array, copy)
        return copy

    def copy(self, source: Array, target: Array) -> None:
        """On a GPU, it is only queued on the current stream."""
        if source.size <= SLAB_VALUES:
            target[...] = source
            return
        for index in _slabs(source.shape, chunks_of(target, to_write=True)):
            target[index] = source[index]

    def wait(self) -> None:
        """Returns once the current stream has done its work."""

    def to_host(self, array: Array) -> Array:
        return array

    def from_host(self, array: Array) -> Array:
        return array

    def adopt_out(self, out: Any) -> Array:
        if not isinstance(out, np.ndarray):
            raise TypeError(f"out must be a NumPy, CuPy or PyTorch array or a data set, not {type(out).__name__}")
        if not out.flags.writeable:
            raise InputError("out is read-only")
        return np.asarray(out)

    def type_name(self, array: Array) -> str:
        return _TYPE_NAMES.get(array.dtype) or str(array.dtype.name)


class CuPy(Place):
    def __init__(self, gpu: int) -> None:
        self._cupy = sys.modules["cupy"]
        self.gpu = gpu
        self.stream = self._cupy.cuda.get_current_stream(gpu).ptr

    def adopt(self, value: Any) -> Array:
        return value if isinstance(value, self._cupy.ndarray) else self._cupy.asarray(value)

    def adopt_out(self, out: Any) -> Array:
        return self.adopt(out)

    def layout(self, array: Array) -> Layout:
        return Layout(array.data.ptr, _TYPE_NAMES.get(array.dtype), array.itemsize, array.strides)

    def empty(self, shape: tuple[int, ...], dtype: str) -> Array:
        with self._cupy.cuda.Device(self.gpu):
            return self._cupy.empty(shape, dtype)

    def copy(self, source: Array, target: Array) -> None:
        with target.device:
            target[...] = source

    def wait(self) -> None:
        with self._cupy.cuda.Device(self.gpu):
            self._cupy.cuda.get_current_stream().synchronize()

    def to_host(self, array: Array) -> Array:
        with array.device:
            return array.get()

    def from_host(self, array: Array) -> Array:
        with self._cupy.cuda.Device(self.gpu):
            copy = self._cupy.asarray(array)
        self.wait()
        return copy


def _readable(tensor: Array) -> Array:
    torch = sys.modules["torch"]
    tensor = tensor.detach().resolve_conj().resolve_neg()
    is_exotic = tensor.is_floating_point() and tensor.dtype not in (torch.float16, torch.float32, torch.float64)
    return tensor.float() if is_exotic else tensor


def _writable(tensor: Array) -> Array:
    if tensor.requires_grad:
        raise InputError("out requires a gradient, which writing into it would spoil")
    readable = _readable(tensor)
    if readable.data_ptr() != tensor.data_ptr():
        raise TypeError(f"out cannot be of {tensor.dtype}")
    # Autograd then notices if it had saved the old values.
    sys.modules["torch"].autograd.graph.increment_version(tensor)
    return readable


class TorchHost(Place):
    def adopt(self, value: Any) -> Array:
        return _readable(value).numpy()

    def adopt_out(self, out: Any) -> Array:
        return _writable(out).numpy()

    def present(self, array: Array) -> Array:
        return sys.modules["torch"].from_numpy(array)


class TorchGpu(Place):
    def __init__(self, device: Any) -> None:
        self._torch = sys.modules["torch"]
        self._device = device
        self.gpu = device.index
        self.stream = self._torch.cuda.current_stream(device).cuda_stream

    def adopt(self, value: Any) -> Array:
        return _readable(value)

    def adopt_out(self, out: Any) -> Array:
        return _writable(out)

    def type_name(self, array: Array) -> str:
        return str(array.dtype).removeprefix("torch.")

    def layout(self, array: Array) -> Layout:
        name, size = self.type_name(array), array.element_size()
        return Layout(array.data_ptr(), name if name in TYPES else None, size, tuple(size * n for n in array.stride()))

    def empty(self, shape: tuple[int, ...], dtype: str) -> Array:
        return self._torch.empty(shape, dtype=getattr(self._torch, dtype), device=self._device)

    def dense(self, array: Array, dtype: str | None = None) -> Array:
        own = working_type(self.type_name(array))
        return super().dense(array, dtype or own)

    def copy(self, source: Array, target: Array) -> None:
        target[...] = source

    def wait(self) -> None:
        self._torch.cuda.current_stream(self._device).synchronize()

    def to_host(self, array: Array) -> Array:
        return array.cpu().numpy()

    def from_host(self, array: Array) -> Array:
        copy = self._torch.from_numpy(array).to(self._device)
        self.wait()
        return copy


NUMPY = Place()


def _is_a(value: Any, module: str, name: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def records_gradient(value: Any) -> bool:
    return bool(_is_a(value, "torch", "Tensor") and value.requires_grad and sys.modules["torch"].is_grad_enabled())


def place_of(value: Any) -> Place:
    if isinstance(value, np.ndarray):
        return NUMPY
    if _is_a(value, "torch", "Tensor"):
        if not value.is_cuda and value.device.type != "cpu":
            raise TypeError(f"raymill cannot reach a tensor on {value.device}")
        return TorchGpu(value.device) if value.is_cuda else TorchHost()
    if _is_a(value, "cupy", "ndarray"):
        return CuPy(value.device.id)
    if hasattr(value, "__cuda_array_interface__"):
        import cupy  # It takes the GPU arrays of JAX, Numba and others without a copy, and follows their streams.

        return CuPy(cupy.asarray(value).device.id)
    return NUMPY
