"""One job of each command on each device, alone and through the daemon, where no other group has that."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ..bench import Bench, Case, Peer, device_of, in_memory, started
from ..peers import on_cpu, opencv_hog
from .commands import LINE, cone_scan, hog_model, pictures, raw_frames
from .ct import cone_peers, parallel_peers, step_peers
from .files import STEPS, Scan

DEVICES = {"host": "CUDA", "opencl-host": "OpenCL", "cpu": "CPU"}


@dataclass(frozen=True)
class Job:
    label: str
    words: Callable[[], Sequence[object]]  # The first path among them is the input.
    output: str
    written: int
    peers: Callable[[str], list[Peer]]  # For a place.


def commands(bench: Bench) -> Iterator[Case]:
    def case(job: Job, place: str, warm: bool) -> Case:
        def floor() -> float:
            scan = next(Path(str(word)) for word in job.words() if str(word).startswith(str(bench.ram)))
            return bench.file_floor(scan, job.written)

        flags, output = ("--devices", device_of(place)), bench.ram / job.output
        return Case(
            f"{DEVICES[place]}, {job.label}" + ", daemon" * warm,
            lambda: bench.command(*job.words(), *flags, output=output, warm=warm),
            floor=floor,
            peers=(in_memory if warm or place == "cpu" else started)(job.peers(place)),
            device=device_of(place),
        )

    def both(job: Job, *places: str) -> Iterator[Case]:
        return (case(job, place, warm) for place in places for warm in (False, True))

    def recon(label: str, scan: Scan, peers: Callable[..., list[Peer]], kind: str, *flags: object) -> Job:
        return Job(
            f"`recon`, {scan}{label}",
            lambda: ("recon", scan.path(), *scan.center, *flags),
            "rec",
            4 * scan.voxels,
            lambda place: peers(place, kind, scan.columns, scan.views, scan.rows),
        )

    yield case(recon("", Scan.of(bench, 2048, 2048, 32), parallel_peers, "fourier"), "cpu", False)
    corrected = recon(", zingers, `vo` and Paganin", Scan.of(bench, 1024, 1024, 32), step_peers, "all", *STEPS)
    yield case(corrected, "host", True)
    yield from both(corrected, "opencl-host", "cpu")

    def cone(size: int) -> Job:
        side, scan = bench.side(size), partial(cone_scan, bench, f"{size}.mha", size, size, size)
        return Job(
            f"`recon`, cone beam, {side}³ from {side} x {side}",
            lambda: ("recon", *scan(), "--size", f"{side},{side},{side}"),
            "rec",
            4 * side**3,
            lambda place: cone_peers(place, "upright", side, side, side),
        )

    yield from both(cone(512), "opencl-host")
    yield from both(cone(256), "cpu")

    frames = bench.count(20) * LINE
    register = Job(
        f"`register`, {frames:,} raw frames of 256²",
        lambda: ("register", raw_frames(bench, frames // LINE), "--raw", "256x256:uint16"),
        "shifts.csv",
        0,
        lambda _: [Peer("OpenCV", on_cpu.opencv_correlation, (256,), frames)],
    )
    yield from both(register, "cpu")

    images = bench.count(4096)
    score = Job(
        f"`hog score`, {images:,} TIFF files of 256²",
        lambda: ("hog", "score", pictures(bench, "many", images), "--model", hog_model(bench, "--window", "256x256")),
        "scores.csv",
        0,
        lambda _: [Peer("OpenCV, CPU", opencv_hog.describe, ((256, 256), 16, 8, 9, 1), images)],
    )
    yield from both(score, "host", "cpu")
