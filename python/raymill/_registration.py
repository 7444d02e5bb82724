"""How far frames have moved against a base image."""

from __future__ import annotations

import dataclasses
import functools
import numbers
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core
from ._arrays import Axes, Input, Result, on_host
from ._calls import ProgressLike, engine, run
from ._errors import InputError
from ._keywords import PATH_TYPES, RUNNING, Keywords, Path, options_of
from ._libraries import NUMPY, ON_HOST, Array, place_of
from ._reports import Report, report_of

if TYPE_CHECKING:
    from collections.abc import Hashable

    from typing_extensions import Unpack

    from . import _typed

REGISTER = Keywords(_core.RegisterJob)
REGISTRAR = Keywords(_core.RegisterJob, (*options_of(_core.MatchOptions), *RUNNING))

_FRAME_SHIFT = np.dtype([("shift", "f4", 2), ("confidence", "f4"), ("flag", "i4")])


@dataclasses.dataclass(frozen=True, eq=False)
class Registration:
    """Arrays in the frames' library and on their device, with the frames' leading axes.

    Attributes
    ----------
    shifts
        (dy, dx) in pixels, such that frame[y, x] = base[y - dy, x - dx]. NaN where `flag` is not 0.
    confidence
        The correlation's peak over its RMS.
    flag
        0 for a good shift, 1 for a blank frame, 2 for no match, 3 for a shift beyond `max_shift`.
    aligned, mean
        The frames moved back onto the base, and their mean, if they were asked for as arrays.
    """

    shifts: Array
    confidence: Array
    flag: Array
    aligned: Array = None
    mean: Array = None
    report: Report | None = None


def _registration(packed: bytes, frames: Input | None, shifts: Result, **more: Any) -> Registration:
    table = np.frombuffer(packed, _FRAME_SHIFT)
    if frames and frames.axes.rank != 3:
        table = table.reshape(frames.array.shape[:-2])
    place = frames.place if frames else NUMPY
    confidence, flag = (place.present(place.from_host(np.array(table[name]))) for name in ("confidence", "flag"))
    return Registration(shifts.take(np.array(table["shift"])), confidence, flag, **more)


def _image(value: Any, name: str, in_parts: bool = True) -> Any:
    if value is None:
        return None
    return Input(value if place_of(value).gpu == ON_HOST else on_host(value), name, in_parts=in_parts).data


def _is_named(value: Any) -> bool:
    return isinstance(value, (*PATH_TYPES, numbers.Integral))


@REGISTER.document
def register(
    frames: Path | Array,
    base: Path | int | Array = None,
    *,
    darks: Path | Array = None,
    flats: Path | Array = None,
    mask: Path | Array = None,
    kernel: _typed.Kernel | Array = None,
    aligned: Path | bool | Array = None,
    mean: Path | bool | Array = None,
    out: Array = None,
    progress: ProgressLike = None,
    **options: Unpack[_typed.Register],
) -> Registration:
    """Measures how far each frame has moved, to a fraction of a pixel.

    Parameters
    ----------
    frames
        A file or folder, or an array or data set of (frame, row, column) or (line, point, row, column).
    base
        An image, a file or a frame's number. Without one, it is built from the frames.
    darks, flats, mask
        Arrays or files.
    kernel
        A name, or an array with which both images are convolved.
    aligned, mean
        True for a new array, or an array or data set to fill, or a file.
    out
        An array to fill with the shifts.
    progress
        True for a tqdm bar, or a bar of your own, or a function that takes a `Progress`.
    """
    settings: dict[str, Any] = dict(options)
    given = None if isinstance(frames, PATH_TYPES) else Input(frames, "frames", (2, 3, 4))
    if given and given.axes.rank == 4:
        if any(settings.get(name) for name in ("scan_shape", "skip", "flyback")):
            raise InputError("frames with four axes are a whole scan, so scan_shape, skip and flyback do not apply")
        settings["scan_shape"] = tuple(given.array.shape[:2])

    images = {"base": base, "darks": darks, "flats": flats, "mask": mask, "kernel": kernel}
    data = [None if _is_named(value) else _image(value, name) for name, value in images.items()]
    settings |= {name: value for name, value in images.items() if _is_named(value)}

    results: dict[str, Result] = {}
    for name, value in (("aligned", aligned), ("mean", mean)):
        if isinstance(value, PATH_TYPES):
            settings[name] = value
        elif value is not None and value is not False:
            results[name] = Result(None if value is True else value, given)
    if "aligned" in results and results["aligned"].place.gpu != ON_HOST and settings.get("devices") in (None, "auto"):
        settings["devices"] = f"cuda:{results['aligned'].place.gpu}"
    summed = Result(None, None, axes=Axes(2))  # The mean is made on the host.
    shifts = Result(out, given)

    job = REGISTER.parse(settings, input=None if given else frames)
    makers = (results["aligned"].make if "aligned" in results else None, summed.make if "mean" in results else None)
    work = functools.partial(_core.register, engine(), (given and given.data, *data, *makers), job)
    # Any path among the keywords may be an output.
    has_path = any(
        isinstance(value, PATH_TYPES) and "FILE" in REGISTER.options[name].hint for name, value in settings.items()
    )
    report = run(work, progress, is_private=not has_path and all(result.is_new for result in results.values()))
    made = {
        name: result.take(summed.finish()) if name == "mean" else result.finish() for name, result in results.items()
    }
    return _registration(report.shifts(), given, shifts, report=report_of(report), **made)


class Registrar:
    """Prepares a base once, for frames that come one or many at a time. Threads may share it."""

    __module__ = "raymill"

    @REGISTRAR.document
    def __init__(
        self,
        base: Array,
        *,
        darks: Array = None,
        flats: Array = None,
        mask: Array = None,
        kernel: _typed.Kernel | Array = None,
        **options: Unpack[_typed.Registrar],
    ) -> None:
        """`base` is one frame, or several to align and average. The rest are as for `register`."""
        is_named = isinstance(kernel, str)
        job = REGISTRAR.parse(options, kernel=kernel if is_named else None)
        images = {"base": base, "darks": darks, "flats": flats, "mask": mask, "kernel": None if is_named else kernel}
        data = tuple(_image(value, name, in_parts=False) for name, value in images.items())
        self._core = run(lambda watch: _core.Registrar(engine(), data, job), is_private=True)
        self._quick: set[Hashable] = set()

    def measure(self, frames: Array, *, out: Array = None, progress: ProgressLike = None) -> Registration:
        """Takes one frame or a stack. `out` gets the shifts."""
        given = Input(frames, "frames", (2, 3, 4), in_parts=False)
        shifts = Result(out, given)
        packed = run(lambda watch: self._core.measure(given.data, watch), progress, self._quick, given.shape)
        return _registration(packed, given, shifts)
