"""A CT scan as the caller gives it: paths, arrays or both."""

from __future__ import annotations

import functools
import math
import numbers
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple, TypeVar

import numpy as np

from . import _core
from ._arrays import Axes, Input, Result, on_host
from ._calls import ProgressLike, engine, run
from ._errors import InputError
from ._keywords import PATH_TYPES, Keywords, Texts
from ._libraries import ON_HOST, Place

T = TypeVar("T")


def _numbers(value: Any) -> Any:
    return np.asarray(on_host(value), np.float64)


def _degrees(angles: bytes, unit: str | None) -> Any:
    values = np.frombuffer(angles)
    if unit is None and values.size > 1 and np.ptp(values) < 1.1 * math.tau:
        raise InputError(
            f"the angles run from {values.min():g} to {values.max():g}, and look like radians; "
            "give angle_unit='radians' or angle_unit='degrees'"
        )
    return np.degrees(values) if unit == "radians" else values


class Recipe(NamedTuple):
    """All that a job is made from."""

    core: Any
    texts: Texts
    angles: bytes | None
    unit: str | None
    shifts: bytes | None
    logarithm: bool


class Job(NamedTuple):
    core: Any
    quick: set[Hashable]  # As `run` takes it.


@functools.lru_cache(maxsize=64)
def _quick_sizes(texts: Texts) -> set[Hashable]:
    return set()


@functools.lru_cache(maxsize=64)
def job_from(recipe: Recipe) -> Job:
    """Parsing takes as long as a small call, so it is done once."""
    job = recipe.core(recipe.texts)
    recon = job.recon if isinstance(job, _core.CenterJob) else job
    if recipe.angles is not None:
        recon.set_angles(_degrees(recipe.angles, recipe.unit))
    if recipe.shifts is not None:
        recon.set_shifts(np.frombuffer(recipe.shifts))
    if not recipe.logarithm:
        recon.skip_logarithm()
    # A job with another centre or other angles takes as long.
    texts = tuple((name, b"" if name == "center" and text[-1:].isdigit() else text) for name, text in recipe.texts)
    return Job(job, _quick_sizes(texts))


def _take_angles(angles: Any, options: dict[str, Any]) -> tuple[bytes | None, str | None]:
    """Leaves in `options` what their parsers take, and returns the rest with its unit."""
    is_span = isinstance(angles, tuple) and len(angles) == 2
    if angles is None or isinstance(angles, PATH_TYPES):
        options["angles"] = angles
        return None, None
    unit = options.pop("angle_unit", None)
    if unit not in (None, "degrees", "radians"):
        raise InputError(f"angle_unit: {unit!r} is neither degrees nor radians")
    if is_span:
        ends = _degrees(np.array(angles, np.float64).tobytes(), unit) if unit or max(angles) < 7 else angles
        options["angles"] = tuple(ends)
        return None, None
    values = _numbers(angles)
    if values.ndim != 1:
        raise InputError(f"angles must have one axis, and its shape is {values.shape}")
    return values.tobytes(), unit


def _take_shifts(options: dict[str, Any]) -> bytes | None:
    if options.get("shifts") is None or isinstance(options["shifts"], PATH_TYPES):
        return None
    shifts = _numbers(options.pop("shifts"))
    if shifts.ndim == 1:
        shifts = np.column_stack([np.zeros_like(shifts), shifts])
    if shifts.ndim != 2 or shifts.shape[1] != 2 or not shifts.size:
        raise InputError(f"shifts must hold dx, or dy and dx, for each view, and its shape is {shifts.shape}")
    return bytes(shifts[:, ::-1].tobytes())


def recipe_of(
    keywords: Keywords[Any], angles: Any, options: dict[str, Any], logarithm: bool = True, **own: Any
) -> Recipe:
    """Takes from `options` those that are arrays."""
    values, unit = _take_angles(angles, options)
    shifts = _take_shifts(options)
    own["angles"] = options.pop("angles", None)
    return Recipe(keywords.core, keywords.texts(options, **own), values, unit, shifts, logarithm)


class Scan:
    """Projections, flats and darks. Those that are files or levels become options."""

    def __init__(self, scan: Any, angles: Any, flats: Any, darks: Any, options: dict[str, Any], lone: int = 1) -> None:
        self.options = options
        self._angles = angles
        self.path = scan if isinstance(scan, PATH_TYPES) else None
        self.projections = None if self.path is not None else Input(scan, "the scan", lone=lone)
        self.is_flat = self.projections is not None and self.projections.axes.rank == 2
        if self.is_flat:
            options.pop("order", None)
        self._lone = lone if self.is_flat else 0
        self._named: dict[str, Any] = {}
        self.fields = (self._field(flats, "flat"), self._field(darks, "dark"))
        self.data = tuple([part and part.data for part in (self.projections, *self.fields)])

    def _field(self, value: Any, word: str) -> Input | None:
        if value is None:
            return None
        if isinstance(value, numbers.Real) or getattr(value, "shape", None) == ():
            self._named[f"{word}_level"] = float(value)
            return None
        if isinstance(value, PATH_TYPES):
            self._named[f"{word}s"] = value
            return None
        return Input(value, f"{word}s", (1, 2, 3), lone=self._lone)

    def job(self, keywords: Keywords[Any], logarithm: bool = True, **own: Any) -> Job:
        return job_from(
            recipe_of(keywords, self._angles, self.options, logarithm, input=self.path, **self._named, **own)
        )

    def run(self, work: Callable[..., T], result: Result, job: Job, progress: ProgressLike) -> T:
        """Calls one of the compiled module's jobs that fill an array."""
        call = functools.partial(work, engine(), self.data, result.make, job.core)
        if self.projections is None or self.projections.is_lazy:
            return run(call, progress, is_private=result.is_new)
        return run(call, progress, job.quick, (work, self.projections.shape), result.is_new)

    def follow(self, place: Place) -> None:
        """A result on a GPU is made by that GPU."""
        if place.gpu != ON_HOST and self.options.get("devices") in (None, "auto"):
            self.options["devices"] = f"cuda:{place.gpu}"

    @property
    def volume_axes(self) -> Axes:
        return Axes(2 if self.is_flat else 3)
