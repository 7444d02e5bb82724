"""What is done to projections before they are filtered, together or a step at a time."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal

from . import _core
from ._arrays import Result
from ._calls import ProgressLike
from ._keywords import RUNNING, Keywords, Path, options_of
from ._libraries import Array
from ._reports import report_from
from ._scans import Scan

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from . import _typed

_STEPS = options_of(_core.StepOptions)
_COMMON = ("order", "rows", *RUNNING)

CORRECT = Keywords(_core.ReconJob, (*options_of(_core.ScanOptions), *_STEPS, *_COMMON))
PLAIN = Keywords(_core.ReconJob, _COMMON)
STRIPES = Keywords(_core.ReconJob, (*(name for name in _STEPS if "stripe_" in name or "wavelet" in name), *_COMMON))
PHASE = Keywords(
    _core.ReconJob,
    ("delta_beta", "energy", "distance", "pixel_size", "paganin_length", "unsharp", "unsharp_sigma", *_COMMON),
)

Values = Literal["transmission", "line-integrals", "line_integrals"]

# The axis that an array of two lacks: it is one image, or one sinogram.
IMAGE, SINOGRAM = 0, 1


def _apply(
    keywords: Keywords[Any], scan: Scan, out: Array, progress: ProgressLike, logarithm: bool = False, **own: Any
) -> tuple[Array, _core.CorrectReport]:
    result = Result(out, scan.projections, inputs=scan.fields)
    scan.follow(result.place)
    report = scan.run(_core.correct, result, scan.job(keywords, logarithm, **own), progress)
    return result.finish(), report


def _alone(data: Path | Array, options: Any, lone: int = IMAGE) -> Scan:
    return Scan(data, None, None, None, dict(options), lone)


@CORRECT.document
def correct(
    scan: Path | Array,
    angles: Path | Array = None,
    *,
    flats: Path | Array = None,
    darks: Path | Array = None,
    logarithm: bool = True,
    out: Array = None,
    progress: ProgressLike = None,
    return_report: bool = False,
    **options: Unpack[_typed.Correct],
) -> Array:
    """Returns, as float32, the projections that `reconstruct` would filter. It takes the same arguments.

    They are line integrals, or with `logarithm=False` transmission. Angles may be left out if the views are in order.
    An array of two axes is one sinogram.
    """
    given = Scan(scan, angles, flats, darks, dict(options), SINOGRAM)
    result, report = _apply(CORRECT, given, out, progress, logarithm)
    return (result, report_from(report.fields())) if return_report else result


@PLAIN.document
def normalize(
    counts: Path | Array,
    flats: Path | Array = None,
    darks: Path | Array = None,
    *,
    out: Array = None,
    progress: ProgressLike = None,
    **options: Unpack[_typed.Normalize],
) -> Array:
    """Returns the transmission (counts - dark) / (flat - dark), with dead pixels repaired from their neighbours.

    Flats and darks are frames to average, one frame, a level or a file. An array of two axes is one image.
    """
    return _apply(PLAIN, Scan(counts, None, flats, darks, dict(options), IMAGE), out, progress, values="counts")[0]


@PLAIN.document
def remove_zingers(
    data: Path | Array,
    threshold: float,
    *,
    values: Values,
    out: Array = None,
    progress: ProgressLike = None,
    **options: Unpack[_typed.RemoveZingers],
) -> Array:
    """Replaces samples whose transmission is `threshold` above their 3 x 3 median, such as 0.04, by that median.

    `values` says what the data are, and so what the result is. An array of two axes is one image.
    """
    return _apply(PLAIN, _alone(data, options), out, progress, values=values, zingers=threshold)[0]


@STRIPES.document
def remove_stripes(
    data: Path | Array,
    method: _typed.Stripes = "vo",
    *,
    values: Values,
    out: Array = None,
    progress: ProgressLike = None,
    **options: Unpack[_typed.RemoveStripes],
) -> Array:
    """Removes the stripes of sinograms, which make rings in slices. `method` is the keyword `stripes` of `reconstruct`.

    `values` says what the data are, and so what the result is. An array of two axes is one sinogram.
    """
    return _apply(STRIPES, _alone(data, options, SINOGRAM), out, progress, values=values, stripes=method)[0]


@PHASE.document
def retrieve_phase(
    transmission: Path | Array,
    *,
    out: Array = None,
    progress: ProgressLike = None,
    **options: Unpack[_typed.RetrievePhase],
) -> Array:
    """Returns the transmission after Paganin's filter. An array of two axes is one image."""
    if options.get("delta_beta") is None and options.get("paganin_length") is None:
        raise TypeError("retrieve_phase needs delta_beta or paganin_length")
    return _apply(PHASE, _alone(transmission, options), out, progress, values="transmission")[0]


@PLAIN.document
def minus_log(
    transmission: Path | Array, *, out: Array = None, progress: ProgressLike = None, **options: Unpack[_typed.MinusLog]
) -> Array:
    """Returns line integrals, all finite. An array of two axes is one image."""
    return _apply(PLAIN, _alone(transmission, options), out, progress, True, values="transmission")[0]


@PLAIN.document
def linearize(
    line_integrals: Path | Array,
    polynomial: Sequence[float],
    *,
    out: Array = None,
    progress: ProgressLike = None,
    **options: Unpack[_typed.Linearize],
) -> Array:
    """Turns each line integral p into c0 + c1 p + c2 p^2 + ..., against beam hardening."""
    scan = _alone(line_integrals, options)
    return _apply(PLAIN, scan, out, progress, values="line-integrals", polynomial=polynomial)[0]


@PLAIN.document
def bin_pixels(
    line_integrals: Path | Array,
    side: int,
    *,
    out: Array = None,
    progress: ProgressLike = None,
    **options: Unpack[_typed.BinPixels],
) -> Array:
    """Averages squares of `side` pixels. An array of two axes is one image."""
    return _apply(PLAIN, _alone(line_integrals, options), out, progress, values="line-integrals", bin=side)[0]
