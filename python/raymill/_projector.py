"""Forward and back-projection, for iterative solvers."""

from __future__ import annotations

import functools
import operator
from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Any

from . import _core
from ._arrays import Axes, Input, Result
from ._calls import ProgressLike, engine, run
from ._errors import InputError
from ._keywords import RUNNING, Keywords, Path
from ._libraries import Array, records_gradient
from ._scans import Recipe, job_from, recipe_of

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from . import _typed

_VIEWS = ("endpoint", "angle_unit", "rotation", "shifts", "pixel_size", "order", "center")
_PARALLEL = ("center_slope", "half_acquisition", "roi")
_CONE = ("geometry", "source_distance", "detector_distance", "center_row", "roll", "tilt")
_IMAGE = ("image_origin", "image_spacing", "image_direction")
_GRID = ("size", "spacing", "origin", "direction", "like")

PROJECTOR = Keywords(_core.ReconJob, (*_VIEWS, *_PARALLEL, *_CONE, *_IMAGE, *_GRID, "precision", *RUNNING))


@functools.cache
def _linear_map() -> Any:
    """A node of PyTorch's autograd: the gradient of a linear map is its transpose."""
    import torch

    class LinearMap(torch.autograd.Function):  # type: ignore[misc]
        @staticmethod
        def forward(context: Any, tensor: Array, function: Any, transpose: Any) -> Array:
            context.transpose = transpose
            return function(tensor)

        @staticmethod
        def backward(context: Any, gradient: Array) -> Any:
            return context.transpose(gradient), None, None

    return LinearMap


class Projector:
    """The linear map from a volume to its line integrals, and its transpose. Threads may share one.

    Attributes
    ----------
    projection_shape, volume_shape
        The volume is the one that `reconstruct` makes with the same keywords.
    """

    __module__ = "raymill"

    @PROJECTOR.document
    def __init__(self, shape: Sequence[int], angles: Path | Array = None, **options: Unpack[_typed.Projector]) -> None:
        """Plans for projections of `shape`: (view, row, column), or (view, column) for a single slice.

        `angles` are as for `reconstruct`. Without `center`, the axis is in the middle of the detector.
        """
        shape = tuple(map(operator.index, shape))
        if len(shape) not in (2, 3):
            raise InputError(f"shape must be (view, row, column) or (view, column), not {shape}")
        settings: dict[str, Any] = {**options, "order": options.get("order") if len(shape) == 3 else None}
        self.__setstate__((shape, recipe_of(PROJECTOR, angles, settings)))

    def __getstate__(self) -> tuple[tuple[int, ...], Recipe]:
        return self.projection_shape, self._recipe

    def __setstate__(self, state: tuple[tuple[int, ...], Recipe]) -> None:
        self.projection_shape, self._recipe = state
        rank, job = len(self.projection_shape), job_from(self._recipe)
        views = Axes(rank, lone=1)
        self._core = run(lambda watch: _core.Projector(engine(), views.three(self.projection_shape), job.core))
        self.volume_shape = Axes(rank).own(tuple(self._core.volume_shape()))  # type: ignore[arg-type]
        self._views, self._slices = views, Axes(len(self.volume_shape))
        self._quick: set[Hashable] = set()

    def forward(self, volume: Array, *, out: Array = None, progress: ProgressLike = None) -> Array:
        """Returns float32 line integrals, in the volume's library and on its device. PyTorch can differentiate it."""
        if out is None and records_gradient(volume):
            return _linear_map().apply(volume, functools.partial(self.forward, progress=progress), self.back)
        given = _input(volume, "volume", self.volume_shape, self._slices)
        return self._apply("forward", given, out, self.projection_shape, self._views, progress)

    def back(self, projections: Array, *, out: Array = None, progress: ProgressLike = None) -> Array:
        """The exact transpose of `forward`: there is no filter and no weight."""
        if out is None and records_gradient(projections):
            return _linear_map().apply(projections, functools.partial(self.back, progress=progress), self.forward)
        given = _input(projections, "projections", self.projection_shape, self._views)
        return self._apply("back", given, out, self.volume_shape, self._slices, progress)

    def _apply(
        self, direction: str, given: Input, out: Array, shape: tuple[int, ...], axes: Axes, progress: ProgressLike
    ) -> Array:
        result = Result(out, given, axes=axes, in_parts=False)
        work = functools.partial(getattr(self._core, direction), given.data, result.storage(axes.three(shape)))
        run(work, progress, self._quick, (direction, given.place.gpu), result.is_new)
        return result.finish()


def _input(value: Array, name: str, shape: tuple[int, ...], axes: Axes) -> Input:
    given = Input(value, name, lone=axes.lone, in_parts=False, dtype="float32")
    if tuple(given.array.shape) != shape:
        raise InputError(f"{name} has the shape {tuple(given.array.shape)}, and the projector is for {shape}")
    return given
