"""Reconstruction, the search for the centre, and what a scan's file holds."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any, Literal, overload

from . import _core
from ._arrays import Result
from ._calls import ProgressLike, engine, run
from ._errors import InputError
from ._keywords import Keywords, Path
from ._libraries import Array
from ._reports import Report, report_from, report_of
from ._scans import Scan

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from . import _typed

RECON = Keywords(_core.ReconJob)
CENTER = Keywords(_core.CenterJob)
INFO = Keywords(_core.ScanOptions)

VOXEL_TYPES = RECON.options["type"].hint.split("|")


def _volume(scan: Scan, out: Array) -> Result:
    volume = Result(out, scan.projections, axes=scan.volume_axes, inputs=scan.fields)
    if scan.options.get("type") is not None:
        volume.dtype = RECON.texts({"type": scan.options["type"]})[0][1].decode().strip().lower()
    elif out is not None and volume.out_type in VOXEL_TYPES:
        volume.dtype = scan.options["type"] = volume.out_type
    scan.follow(volume.place)
    return volume


@overload
def reconstruct(
    scan: Path | Array,
    angles: Path | Array = None,
    *,
    flats: Path | Array = None,
    darks: Path | Array = None,
    output: Path,
    dry_run: bool = False,
    progress: ProgressLike = None,
    **options: Unpack[_typed.Reconstruct],
) -> Report: ...


@overload
def reconstruct(
    scan: Path | Array,
    angles: Path | Array = None,
    *,
    flats: Path | Array = None,
    darks: Path | Array = None,
    out: Array = None,
    dry_run: bool = False,
    progress: ProgressLike = None,
    return_report: bool = False,
    **options: Unpack[_typed.Reconstruct],
) -> Array: ...


@RECON.document
def reconstruct(
    scan: Path | Array,
    angles: Path | Array = None,
    *,
    flats: Path | Array = None,
    darks: Path | Array = None,
    out: Array = None,
    output: Path | None = None,
    dry_run: bool = False,
    progress: ProgressLike = None,
    return_report: bool = False,
    **options: Unpack[_typed.Reconstruct],
) -> Array:
    """Reconstructs a parallel-beam or cone-beam scan.

    Parameters
    ----------
    scan
        A file or folder, or an array or data set of (view, row, column), or one sinogram of (view, column).
    angles
        Degrees, unless `angle_unit="radians"`: one for each view, or a file, or the tuple (start, stop) of equal steps.
        The last view lies a step before the stop, or at it with `endpoint=True`.
    flats, darks
        Frames, one frame, one level for every pixel, or a file.
    out
        An array or data set to fill. Its type becomes the volume's.
    progress
        True for a tqdm bar, or a bar of your own, or a function that takes a `Progress`.
    return_report
        Return the volume and a `Report`.

    Returns
    -------
    The volume as (slice, y, x), or one slice for one sinogram, in the scan's library and on its device. With `output`
    or `dry_run`, a `Report` instead.
    """
    given = Scan(scan, angles, flats, darks, dict(options))
    if output is not None or dry_run:
        if out is not None and output is not None:
            raise InputError("give out, an array, or output, a file, but not both")
        job = given.job(RECON, output=output, dry_run=dry_run or None)
        unused = (lambda shape: None) if output is None else None
        return report_of(run(functools.partial(_core.reconstruct, engine(), given.data, unused, job.core), progress))
    volume = _volume(given, out)
    report = given.run(_core.reconstruct, volume, given.job(RECON), progress)
    return (volume.finish(), report_of(report)) if return_report else volume.finish()


@overload
def find_center(
    scan: Path | Array,
    angles: Path | Array = None,
    *,
    flats: Path | Array = None,
    darks: Path | Array = None,
    progress: ProgressLike = None,
    return_report: Literal[False] = False,
    **options: Unpack[_typed.FindCenter],
) -> float: ...


@overload
def find_center(
    scan: Path | Array,
    angles: Path | Array = None,
    *,
    flats: Path | Array = None,
    darks: Path | Array = None,
    progress: ProgressLike = None,
    return_report: Literal[True],
    **options: Unpack[_typed.FindCenter],
) -> tuple[float, Report]: ...


@overload
def find_center(
    scan: Path | Array,
    angles: Path | Array = None,
    *,
    flats: Path | Array = None,
    darks: Path | Array = None,
    sweep: tuple[float, float, float] | str,
    progress: ProgressLike = None,
    **options: Unpack[_typed.FindCenter],
) -> Report: ...


@CENTER.document
def find_center(
    scan: Path | Array,
    angles: Path | Array = None,
    *,
    flats: Path | Array = None,
    darks: Path | Array = None,
    sweep: tuple[float, float, float] | str | None = None,
    progress: ProgressLike = None,
    return_report: bool = False,
    **options: Unpack[_typed.FindCenter],
) -> Any:
    """Finds the detector column of the rotation axis, where 0 is the centre of the first pixel.

    The arguments are those of `reconstruct`. With no confident answer it raises `InputError`. With `sweep` it writes
    slices to choose from into the folder `output`, and returns a `Report`.
    """
    given = Scan(scan, angles, flats, darks, dict(options))
    job = given.job(CENTER, sweep=sweep)
    work = functools.partial(_core.find_center, engine(), given.data, job.core)
    report = report_of(run(work, progress, is_private=sweep is None))
    if sweep is not None:
        return report
    return (report.center, report) if return_report else report.center


@INFO.document
def info(scan: Path, **options: Unpack[_typed.Info]) -> Report:
    """Tells what a scan's files hold: its `shape` and `type`, `facts` with the origin of each, and `warnings`."""
    job = INFO.parse(options, input=scan)
    return report_from(run(lambda watch: job.info()))
