"""Other ways to ask for a reconstruction, each beside plain `recon`. A unit of work is a value read or written."""

import subprocess
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from .. import floors, inputs, python_calls
from ..bench import Bench, Case, Peer, in_memory
from ..peers import on_torch
from ..processes import Timing
from .commands import cone_scan
from .ct import cone_peers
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


def stop_half_way(scan: Scan, output: Path) -> int:
    """Kills a job of small slabs, and returns how many slices its journal holds."""

    def recorded() -> int:
        try:
            lines = [
                line.split()
                for line in next(Path(f"{output}.partial/journal").glob("slices-*")).read_text().splitlines()
            ]
        except (StopIteration, FileNotFoundError):
            return 0
        return sum(int(words[1]) - int(words[0]) for words in lines if len(words) == 7)

    words = (scan.bench.program, "recon", scan.path(), *scan.center, "-o", output, "--memory", "200M")
    with subprocess.Popen([*map(str, words), "--no-daemon", "--quiet"]) as process:
        while process.poll() is None and recorded() < 0.45 * scan.rows:
            time.sleep(0.001)
        process.kill()
    return recorded()


def parallel_beam(bench: Bench) -> Iterator[Case]:
    scan, output = Scan.of(bench, 2048, 2048, 128), bench.ram / "rec"
    peer = scan.tomocupy(warm=True)
    yield (tuned := replace(scan.case(f"Parallel beam, {scan}", None, *scan.center, warm=True), peers=[peer]))
    like = partial(replace, tuned, neighbour=tuned)
    unlike = partial(like, peers=[peer.noting("plain job")])

    def recon(*flags: object, before: Callable[[], object] = lambda: None) -> Timing:
        return bench.command("recon", scan.path(), *scan.center, *flags, output=output, warm=True, before=before)

    yield unlike(
        label="From a `.par` file", time=lambda: bench.command("recon", pyhst_files(scan), output=output, warm=True)
    )
    yield like(label="From Python", time=lambda: bench.python(python_calls.files, scan.path(), scan.center[1], output))
    yield unlike(label="With `--preview`", time=partial(recon, "--preview", bench.ram / "rec.png"))
    for flags in (("--oversample", 4), ("--center-slope", 0.01), ("--resume",)):
        yield unlike(label=f"With `{' '.join(map(str, flags))}`", time=partial(recon, *flags))

    def second_half() -> Timing:
        kept: list[int] = []
        timing = recon("--resume", before=lambda: kept.append(stop_half_way(scan, output)))
        return replace(timing, note=f"{timing.note}, up to {max(kept)} slices kept")

    yield like(
        label="`--resume` of a job that was killed half way",
        time=second_half,
        work=scan.work / 2,
        floor=lambda: bench.file_floor(scan.path(), 2 * scan.voxels, 1 / 2),
        peers=[replace(peer.noting("half of its time"), scale=1 / 2)],
    )

    def shifted() -> Timing:
        np.savetxt(
            path := bench.ram / "shifts.txt", np.random.default_rng(1).uniform(-2, 2, (scan.views, 2)), header="dx dy"
        )
        return recon("--shifts", path)

    yield unlike(label="With `--shifts` along both axes", time=shifted)

    def many() -> Timing:
        paths, folder = [bench.ram / f"part{number}.h5" for number in range(4)], bench.ram / "many"
        for path in paths:
            path.hardlink_to(replace(scan, rows=scan.rows // len(paths)).path())
        words = ("recon", *paths, *scan.center, "-o", folder / "{name}")
        return bench.command(*words, warm=True, before=lambda: floors.remove(folder), reports=False)

    yield unlike(label="As four scans in one command", time=many)

    columns, axis = scan.columns * 8 // 15 // 2 * 2, scan.columns / 30

    def half_acquisition() -> Timing:
        """The axis is at a sixteenth of a detector that is just over half as wide as the slices."""
        sizes = ("--columns", columns, "--views", 2 * scan.views, "--rows", scan.rows)
        path = bench.simulate("half.h5", "parallel", *sizes, "--angles", "0:360", "--center", axis)
        return bench.command("recon", path, "--center", axis, output=output, warm=True)

    joined = scan.tomocupy("--file-type", "double_fov", "--rotation-axis", axis, warm=True, name="half.h5")
    yield like(label="A half acquisition that gives slices as large", time=half_acquisition, peers=[joined])

    first = scan.center[1] - scan.rows / 8
    sweep = ("--sweep", f"{first}:{first + (scan.rows - 1) / 4}:0.25")
    trial = ("--reconstruction-type", "try", "--center-search-width", scan.rows / 8, "--center-search-step", 0.25)
    yield Case(
        "`center --sweep`, with as many slices",
        lambda: bench.command("center", scan.path(), *sweep, output=output, warm=True),
        scan.voxels,
        tuned,
        lambda: bench.file_floor(scan.path(), 4 * scan.voxels, 1 / scan.rows),
        [scan.tomocupy(*trial, warm=True)],
    )


def cone_beam(bench: Bench) -> Iterator[Case]:
    side, output = bench.side(512), bench.ram / "rec.mha"
    scan, path = partial(cone_scan, bench, "cone.mha", 512, 512, 512), bench.ram / "cone.mha"
    grid = ("--size", f"{side},{side},{side}", "--spacing", ",".join([str(128 / side)] * 3))
    tuned = Case(
        f"Cone beam, {side}³ from {side} x {side}",
        lambda: bench.command("recon", *scan(), *grid, output=output, warm=True),
        floor=lambda: bench.file_floor(path, 4 * side**3),
        peers=in_memory(cone_peers("host", "upright", side, side, side)),
    )
    yield tuned

    def rtkfdk(*flags: object) -> Timing:
        scan()
        files = ("-g", path.with_suffix(".xml"), "-p", path.parent, "-r", f"^{path.name}$")
        return bench.command("rtkfdk", *files, *grid, *flags, output=output, warm=True)

    for flags in ((), ("--pad", 0.5, "--hann", 0.8), ("--radius", 1)):
        label = " ".join(map(str, ("rtkfdk", *flags)))
        yield replace(tuned, label=f"`{label}`", time=partial(rtkfdk, *flags), neighbour=tuned)


def scanners(bench: Bench) -> Iterator[Case]:
    side, views = bench.side(512), bench.ram / "views"
    scan = partial(cone_scan, bench, views.name, 512, 512, 512, "--type", "uint16")

    def recon(*words: object) -> Timing:
        return bench.command("recon", *words, "--size", side, output=bench.ram / "rec", warm=True)

    def from_scanner(maker: str) -> Timing:
        scan()
        return recon(inputs.as_scanner(views, maker), "--center", (side - 1) / 2)

    peer = Peer("LEAP and tifffile, warm", on_torch.leap_files, (views, side, side))
    floor = partial(bench.file_floor, views, 4 * side**3)
    yield (tuned := Case(f"Cone beam, {side}³ from TIFF files", lambda: recon(*scan()), floor=floor, peers=[peer]))
    like = partial(replace, tuned, neighbour=tuned, peers=[peer.noting("plain job")])
    yield from (like(label=f"From a {maker} scan", time=partial(from_scanner, maker)) for maker in inputs.SCANNERS)
    yield like(label="With the centre and roll found", time=lambda: recon(*scan(), "--center", "auto"))


def simulators(bench: Bench) -> Iterator[Case]:
    side, output = bench.side(512), bench.ram / "simulated"
    for kind, suffix, flags, value_bytes in (
        ("parallel", ".h5", ("--views", side), 2),
        ("cone", ".mha", ("--views", side), 4),
        ("frames", ".npy", ("--frames", side), 2),
    ):
        words = ("simulate", kind, "--columns", side, "--rows", side, *flags)
        yield Case(
            f"`simulate {kind}`, {side} of {side}²",
            partial(bench.command, *words, output=output.with_suffix(suffix), warm=True),
            floor=partial(bench.file_floor, bench.program, value_bytes * side**3, 0),
        )


def features(bench: Bench) -> Iterator[Case]:
    """Through the daemon, or in a Python that has started."""
    yield from parallel_beam(bench)
    yield from cone_beam(bench)
    yield from scanners(bench)
    yield from simulators(bench)
