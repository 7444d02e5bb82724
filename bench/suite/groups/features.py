"""Other ways to ask for a reconstruction, each beside plain `recon`. A unit of work is a value read or written."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from .. import inputs, python_calls
from ..bench import Bench, Case
from ..processes import Timing
from .commands import cone_scan
from .files import Scan


def pyhst_files(scan: Scan) -> Path:
    """Its frames as EDF files, with no flat."""
    bench = scan.bench
    inputs.as_folder(bench.pool, inputs.projections_of(scan.path()), bench.ram / "edf", ".edf")
    keys = {
        "FILE_PREFIX": "edf/frame_",
        "LENGTH_OF_NUMERICAL_PART": 5,
        "NUM_LAST_IMAGE": scan.views - 1,
        "NUM_IMAGE_1": scan.columns,
        "NUM_IMAGE_2": scan.rows,
        "ANGLE_BETWEEN_PROJECTIONS": 180 / scan.views,
        "ROTATION_AXIS_POSITION": scan.center[1],
        "END_VOXEL_1": scan.columns,
        "END_VOXEL_2": scan.columns,
        "END_VOXEL_3": scan.rows,
        "ONECLIPVALUE": 65536,
    }
    (path := bench.ram / "scan.par").write_text("".join(f"{key} = {value}\n" for key, value in keys.items()))
    return path


def parallel_beam(bench: Bench) -> Iterator[Case]:
    scan, output = Scan.of(bench, 2048, 2048, 128), bench.ram / "rec"
    yield (tuned := scan.case(f"Parallel beam, {scan}", None, *scan.center, warm=True))
    like = partial(replace, tuned, neighbour=tuned)

    yield like(
        label="From a `.par` file", time=lambda: bench.command("recon", pyhst_files(scan), output=output, warm=True)
    )
    yield like(label="From Python", time=lambda: bench.python(python_calls.files, scan.path(), scan.center[1], output))
    yield scan.case("With `--preview`", tuned, *scan.center, "--preview", bench.ram / "rec.png", warm=True)

    def half_acquisition() -> Timing:
        """The axis is at a sixteenth of a detector that is just over half as wide as the slices."""
        columns, axis = scan.columns * 8 // 15, scan.columns / 30
        sizes = ("--columns", columns, "--views", 2 * scan.views, "--rows", scan.rows)
        path = bench.simulate("half.h5", "parallel", *sizes, "--angles", "0:360", "--center", axis)
        return bench.command("recon", path, "--center", axis, output=output, warm=True)

    yield like(label="A half acquisition that gives slices as large", time=half_acquisition)

    first = scan.center[1] - scan.rows / 8
    sweep = ("--sweep", f"{first}:{first + (scan.rows - 1) / 4}:0.25")
    yield Case(
        "`center --sweep`, with as many slices",
        lambda: bench.command("center", scan.path(), *sweep, output=output, warm=True),
        scan.voxels,
        tuned,
        lambda: bench.file_floor(scan.path(), 4 * scan.voxels, 1 / scan.rows),
    )


def cone_beam(bench: Bench) -> Iterator[Case]:
    side, output = bench.side(512), bench.ram / "rec.mha"
    scan, path = partial(cone_scan, bench, "cone.mha", 512, 512, 512), bench.ram / "cone.mha"
    grid = ("--size", f"{side},{side},{side}", "--spacing", ",".join([str(128 / side)] * 3))
    tuned = Case(
        f"Cone beam, {side}³ from {side} x {side}",
        lambda: bench.command("recon", *scan(), *grid, output=output, warm=True),
        floor=lambda: bench.file_floor(path, 4 * side**3),
    )
    yield tuned

    def rtkfdk(*flags: object) -> Timing:
        scan()
        files = ("-g", path.with_suffix(".xml"), "-p", path.parent, "-r", f"^{path.name}$")
        return bench.command("rtkfdk", *files, *grid, *flags, output=output, warm=True)

    for flags in ((), ("--pad", 0.5, "--hann", 0.8), ("--radius", 1)):
        label = " ".join(map(str, ("rtkfdk", *flags)))
        yield replace(tuned, label=f"`{label}`", time=partial(rtkfdk, *flags), neighbour=tuned)


def features(bench: Bench) -> Iterator[Case]:
    """Through the daemon, or in a Python that has started."""
    yield from parallel_beam(bench)
    yield from cone_beam(bench)
