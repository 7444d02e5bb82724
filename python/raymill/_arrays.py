"""Gives the engine the caller's arrays and data sets as three-dimensional inputs and results."""

from __future__ import annotations

import math
import threading
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from . import _core
from ._calls import on_callers_thread
from ._data_sets import chunks_of, is_data_set, may_be_same
from ._errors import InputError, warn
from ._libraries import NUMPY, ON_HOST, Array, Place, place_of, records_gradient, working_type

Shape: TypeAlias = tuple[int, int, int]
Part: TypeAlias = tuple[slice, slice, slice]

# A larger host array that the engine cannot read where it lies is gathered in parts, not copied whole.
LARGEST_COPY = 32 << 20

PER_THREAD_STREAM = 2  # cudaStreamPerThread


class Axes(NamedTuple):
    """How an array's axes make the engine's three."""

    rank: int = 3
    lone: int = 0  # The axis that a two-dimensional array lacks.
    points: int = 1  # The second axis of a four-dimensional one, which is merged with the first.

    def three(self, values: Sequence[int]) -> Shape:
        if self.rank == 4:
            return values[0] * values[1], values[2], values[3]
        if self.rank == 3:
            return values[0], values[1], values[2]
        if self.rank == 2:
            return (values[0], 1, values[1]) if self.lone else (1, values[0], values[1])
        return 1, 1, values[0]

    def own(self, shape: Shape) -> tuple[int, ...]:
        if self.rank == 4:
            return shape[0] // self.points, self.points, shape[1], shape[2]
        return (shape[1 - self.lone], shape[2]) if self.rank == 2 and shape[self.lone] == 1 else shape

    def indices(self, part: Part) -> Iterator[tuple[slice, ...]]:
        """Those of the array that hold a part, in order."""
        if self.rank < 4:
            yield {3: part, 2: (part[1 - self.lone], part[2]), 1: part[2:]}[self.rank]
            return
        at, end = part[0].start, part[0].stop
        while at < end:
            line, first = divmod(at, self.points)
            lines = max((end - at) // self.points, 1) if first == 0 else 1
            last = min(first + end - at, self.points)
            yield slice(line, line + lines), slice(first, last), part[1], part[2]
            at += lines * (last - first)

    def unit(self, data_set: Any, chunks: tuple[int, ...] | None) -> Shape:
        if chunks is None:
            return 1, 1, 1
        if self.rank < 4:
            return self.three(chunks)
        # A chunk's frames are not neighbours once the lines are merged. Whole lines hold them, if those are small.
        lines = chunks[0] * self.points
        is_small = lines * math.prod(data_set.shape[2:]) * data_set.dtype.itemsize <= LARGEST_COPY
        return lines if is_small else chunks[1], chunks[2], chunks[3]


def describe(array: Array, place: Place, axes: Axes, dtype: str | None = None) -> _core.Array | None:
    """The array where it lies, unless the engine cannot use it there, or it is not of `dtype`."""
    address, name, size, strides = place.layout(array)
    if name is None or name != (dtype or name):
        return None
    shape = array.shape
    if axes.rank == 4:
        if shape[0] > 1 and shape[1] > 1 and strides[0] != shape[1] * strides[1]:
            return None
        strides = (strides[1] if shape[1] > 1 else strides[0], *strides[2:])
    elif axes.rank < 3:
        strides = axes.three(strides)
    frames, rows, columns = shape = axes.three(shape)
    # Libraries give any stride to an axis of one element.
    row_stride = strides[1] if rows > 1 else columns * size
    frame_stride = strides[0] if frames > 1 else rows * row_stride
    if (columns > 1 and strides[2] != size) or min(row_stride, frame_stride) < columns * size:
        return None
    if place.stream == PER_THREAD_STREAM:
        place.wait()  # The job may run on another thread, where that handle means another stream.
    return _core.Array(
        array, address, name, shape, (frame_stride // size, row_stride // size, 1), place.gpu, place.stream
    )


def describe_dense(array: Array, place: Place, axes: Axes) -> _core.Array:
    described = describe(array, place, axes)
    assert described is not None
    return described


def _reader(data_set: Any, axes: Axes) -> _core.Reader:
    dtype = working_type(data_set.dtype)

    def read(part: Part) -> _core.Array:
        pieces = [NUMPY.adopt(data_set[index]) for index in axes.indices(part)]
        pieces = [piece.reshape(axes.three(piece.shape)) for piece in pieces]
        array = np.require(np.concatenate(pieces) if len(pieces) > 1 else pieces[0], dtype, ["C", "A"])
        return describe_dense(array, NUMPY, Axes())

    shape = axes.three(data_set.shape)
    return _core.Reader(shape, dtype, axes.unit(data_set, chunks_of(data_set)), read)


def _writer(data_set: Any, axes: Axes, dtype: str) -> _core.Writer:
    lock = threading.Lock()  # Zarr loses one of two writes to the same chunk.

    def write(part: Part, values: bytearray) -> None:
        rest = np.frombuffer(values, dtype)
        for index in axes.indices(part):
            shape = [cut.stop - cut.start for cut in index]
            piece, rest = np.split(rest, [math.prod(shape)])
            with lock:
                data_set[index] = piece.reshape(shape)

    return _core.Writer(axes.unit(data_set, chunks_of(data_set, to_write=True)), write)


def on_host(value: Any) -> Array:
    """All of a value, as a NumPy array."""
    place = place_of(value)
    return place.to_host(place.adopt(value[...] if place is NUMPY and is_data_set(value) else value))


class Input:
    """An array or data set that a job reads. `data` is what the compiled module takes."""

    data: Any

    def __init__(
        self,
        value: Any,
        name: str,
        ranks: tuple[int, ...] = (2, 3),
        *,
        lone: int = 0,
        in_parts: bool = True,
        dtype: str | None = None,
    ) -> None:
        self.place = place = place_of(value)
        self.is_lazy = in_parts and place is NUMPY and is_data_set(value)
        self.array = array = value if self.is_lazy else place.adopt(value)
        self.has_gradient = place is not NUMPY and records_gradient(value)
        shape = tuple(array.shape)
        if not shape and not np.isscalar(value) and not hasattr(value, "shape"):
            raise TypeError(f"{name} must be an array, not {type(value).__name__}")
        if len(shape) not in ranks or 0 in shape:
            wanted = " or ".join(map(str, ranks))
            raise InputError(f"{name} must have {wanted} axes and not be empty, and its shape is {shape}")
        self.axes = axes = Axes(len(shape), lone, shape[1] if len(shape) == 4 else 1)
        self.shape = axes.three(shape)
        self.data = None if self.is_lazy else describe(array, place, axes, dtype)
        if self.data is not None:
            return
        if self.is_lazy or (in_parts and place.gpu == ON_HOST and array.nbytes > LARGEST_COPY):
            self.data = _reader(array, axes)
        else:
            self.data = describe_dense(place.dense(array, dtype), place, axes)


def _extent(array: Array, place: Place) -> range:
    low, _, size, strides = place.layout(array)
    high = low + size
    for length, stride in zip(array.shape, strides, strict=True):
        if stride < 0:
            low += (length - 1) * stride
        else:
            high += (length - 1) * stride
    return range(low, high)


class Result:
    """Where a job's result goes: into `out`, or into a new array of the same library and device as `like`."""

    def __init__(
        self,
        out: Any,
        like: Input | None,
        *,
        axes: Axes | None = None,
        dtype: str = "float32",
        inputs: Sequence[Input | None] = (),
        in_parts: bool = True,
    ) -> None:
        self._out = out
        self.is_new = out is None
        self._in_parts = in_parts
        self._inputs = (like, *inputs)
        self.axes = axes or (like.axes if like else Axes())
        self.dtype = dtype
        self._spare: Array = None
        if like and like.has_gradient:
            warn("the result carries no gradient, since only a Projector is differentiable; detach the input")
        if out is None:
            self.place = like.place if like else NUMPY
            return
        self.place = place_of(out)
        self._is_lazy = self.place is NUMPY and is_data_set(out)
        self._target = out if self._is_lazy else self.place.adopt_out(out)
        self.out_type = self.place.type_name(self._target)

    def _meets(self, other: Input) -> bool:
        if self._is_lazy or other.is_lazy:
            return self._is_lazy and other.is_lazy and may_be_same(self._target, other.array)
        mine, theirs = _extent(self._target, self.place), _extent(other.array, other.place)
        return mine.start < theirs.stop and theirs.start < mine.stop

    def _check_out(self, shape: tuple[int, ...]) -> None:
        if tuple(self._target.shape) != shape:
            raise InputError(f"out has the shape {tuple(self._target.shape)}, and the result {shape}")
        if self.out_type != self.dtype and not (self.out_type.startswith("float") and self.dtype.startswith("float")):
            raise TypeError(f"out is {self.out_type}, and the result {self.dtype}")

    def _provide(self, shape: tuple[int, ...], axes: Axes) -> Any:
        data: Any = None
        if self._out is not None:
            self._check_out(shape)
            if not any(other and self._meets(other) for other in self._inputs):
                if not self._is_lazy:
                    data = describe(self._target, self.place, axes, self.dtype)
                elif self._in_parts:
                    data = _writer(self._target, axes, self.dtype)
        if data is None:
            self._spare = self.place.empty(shape, self.dtype)
            data = describe_dense(self._spare, self.place, axes)
        self._data = data  # The engine only borrows it.
        return data

    def storage(self, shape: Shape) -> Any:
        """What the engine is to write into."""
        own = self.axes.own(shape)
        return self._provide(own, self.axes if len(own) == self.axes.rank else Axes(len(own)))

    def rows(self, shape: tuple[int, ...]) -> Any:
        """The same for a result of any shape that the engine sees as one frame of rows. None if it is empty."""
        if len(shape) <= 2 and 0 not in shape:
            return self._provide(shape, Axes(len(shape)))
        if self._out is not None:
            self._check_out(shape)
        self._spare = self.place.empty(shape, self.dtype)
        return None if 0 in shape else describe_dense(self._spare.reshape(-1, shape[-1]), self.place, Axes(2))

    def make(self, shape: Shape) -> Any:
        """`storage`, for a job to call once it knows the shape."""
        return on_callers_thread(lambda: self.storage(shape))

    def take(self, values: Array) -> Array:
        """In place of the engine's writing: finishes with these values from the host."""
        if self._out is not None:
            self._check_out(values.shape)
        self._spare = self.place.from_host(values)
        return self.finish()

    def finish(self) -> Array:
        if self._out is None:
            return self.place.present(self._spare)
        if self._spare is not None:
            self.place.copy(self._spare, self._target)
            self.place.wait()
        return self._out
