"""More whole commands: on many frames, on cone-beam views, and small ones with and without the daemon."""

import json
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from .. import floors, inputs
from ..bench import Bench, Case, Peer, in_memory, started
from ..peers import on_cpu, on_cupy, on_torch, opencv_hog
from ..processes import Timing, run
from .files import Scan

LINE = 260


def correlation_peers(side: int, frames: int, batch: int) -> list[Peer]:
    opencv = Peer("OpenCV", on_cpu.opencv_correlation, (side,), frames)
    return [opencv, Peer("PyTorch, whole pixels", on_torch.torch_correlation, (side, batch, True), frames / batch)]


def raw_frames(bench: Bench, lines: int) -> Path:
    """Of 256 x 256 with hot pixels. Every line of the scan has the same 260."""
    if not (path := bench.ram / f"{lines}.raw").exists():
        line = bench.simulate("line.raw", "frames", "--frames", LINE, "--hot-pixels", 30)
        bench.helper(inputs.repeat_file, line, path, lines)
    return path


def register_files(bench: Bench) -> Iterator[Case]:
    raw_scan = partial(raw_frames, bench)

    def whole(lines: int) -> Timing:
        words = ("register", raw_scan(lines), "--raw", "256x256:uint16", "--scan-shape", f"{LINE}x{lines}")
        timing = bench.command(*words, "-o", bench.ram / "maps.npy")
        truth = np.loadtxt(bench.ram / "line.csv", delimiter=",", skiprows=1)[:, 1:].T[:, None]
        error = np.sqrt(((np.load(bench.ram / "maps.npy")[:2] - truth) ** 2).sum(axis=0).mean())
        return replace(timing, note=f"{timing.note}, error {error:.2g} px")

    lines = bench.count(250)
    yield Case(
        f"{LINE * lines:,} raw frames",
        partial(whole, lines),
        floor=lambda: bench.file_floor(raw_scan(lines), 0),
        peers=in_memory(correlation_peers(256, LINE * lines, 4096)),
        headline="Registration from file to file, 65,000 frames of 256²",
    )

    side, frames = bench.side(2048), 200

    def large(*flags: object, warm: bool = False) -> Timing:
        if not (path := bench.ram / "movie.raw").exists():
            part = bench.simulate("large.raw", "frames", "--columns", side, "--rows", side, "--frames", 50)
            bench.helper(inputs.repeat_file, part, path, frames // 50)
        words = ("register", path, "--raw", f"{side}x{side}:uint16", *flags)
        return bench.command(*words, output=bench.ram / "shifts.csv", warm=warm)

    peers = correlation_peers(side, frames, 64)
    floor = partial(bench.file_floor, bench.ram / "movie.raw", 0)
    yield Case(f"{frames} raw frames of {side}²", large, floor=floor, peers=started(peers))
    plain = partial(large, "--base", 0, "--repair", "off")
    yield Case("The same, `--base 0 --repair off`", plain, floor=floor, peers=started(peers))
    yield Case(
        f"{frames} raw frames of {side}², daemon", partial(large, warm=True), floor=floor, peers=in_memory(peers)
    )
    yield Case("The same, with `--base 0 --repair off`", partial(plain, warm=True), floor=floor, peers=in_memory(peers))

    few = bench.count(20)

    def reading(
        label: str, name: str, make: Callable[..., None], neighbour: Case | None, *flags: object, side: int = 256
    ) -> Case:
        def time() -> Timing:
            if not (bench.ram / name).exists():
                make(bench.pool, inputs.Stack(raw_scan(few), 0, (LINE * few, 256, 256)), bench.ram / name)
            return bench.command("register", bench.ram / name, *flags, output=bench.ram / "shifts.csv", warm=True)

        label = f"{LINE * few:,} frames through the daemon, {label}"
        floor = partial(bench.file_floor, bench.ram / name, 0)
        return Case(label, time, 1, neighbour, floor, in_memory(correlation_peers(side, LINE * few, 4096)))

    yield (tuned := reading("`.npy`", "frames.npy", inputs.as_stack, None))
    yield reading("Merlin", "frames.mib", inputs.as_stack, tuned)
    yield reading("TIFF files", "frames", partial(inputs.as_folder, suffix=".tif"), tuned)
    yield reading("HDF5", "frames.h5", inputs.as_stack, tuned)
    yield reading("HDF5 in bitshuffle-LZ4 chunks", "lz4.h5", partial(inputs.as_chunks, codec="Bitshuffle"), tuned)
    yield reading("4-D HDF5 in gzip chunks", "gzip.h5", partial(inputs.as_chunks, codec="gzip", line=LINE), tuned)
    yield (floats := reading("`.npy` of 128² floats", "floats.npy", inputs.as_empad_sized, None, side=128))
    yield reading("EMPAD", "empad.raw", inputs.as_empad_sized, floats, side=128)
    aligning = in_memory([Peer("OpenCV", on_cpu.opencv_correlation, (256, True), LINE * few)])
    for flag, written in {"--aligned": 4 * LINE * few * 256**2, "--mean": 0}.items():
        # Named as the shifts are, so that it is removed with them.
        case = reading(f"`{flag}`", "frames.npy", inputs.as_stack, tuned, flag, bench.ram / "shifts.tif")
        floor = partial(bench.file_floor, bench.ram / "frames.npy", written)
        yield replace(case, work=1 + written / (2 * LINE * few * 256**2), floor=floor, peers=aligning)


def cone_scan(bench: Bench, name: str, columns: int, rows: int, views: int, *options: object) -> list[str]:
    """The arguments of `recon` that name it."""
    sizes = ("--columns", bench.side(columns), "--rows", bench.side(rows), "--views", bench.side(views))
    path = bench.simulate(name, "cone", *sizes, *options)
    return list(json.loads(Path(f"{path}.facts.json").read_text())["recon"])


def cone_case(
    bench: Bench,
    scan: Callable[[], list[str]],
    size: tuple[int, int, int],
    *flags: object,
    voxel_bytes: int = 4,
    share: float = 1,
) -> Case:
    x, y, z = map(bench.side, size)
    return Case(
        f"{x} x {y} x {z}",
        lambda: bench.command("recon", *scan(), "--size", f"{x},{y},{z}", *flags, output=bench.ram / "rec"),
        x * y * z,
        floor=lambda: bench.file_floor(Path(scan()[0]), x * y * z * voxel_bytes, share),
    )


def cone_files(bench: Bench) -> Iterator[Case]:
    case = cone_case(bench, partial(cone_scan, bench, "views", 1400, 777, 901, "--type", "uint16"), (1000, 555, 1000))
    peer = Peer(
        "LEAP and tifffile, warm", on_torch.leap_files, (bench.ram / "views", bench.side(1000), bench.side(555))
    )
    yield replace(case, label=f"{case.label} from 901 TIFF files of 1400 x 777", peers=[peer])


def pictures(bench: Bench, name: str, count: int) -> Path:
    """Those that are named `bad` have fewer grey levels."""
    if not (folder := bench.ram / name).exists():
        folder.mkdir()
        texture = on_cpu.texture(256, 256) // 8 * 8 if name == "bad" else on_cpu.texture(256, 256)
        for number in range(count):
            inputs.write_frame(folder, ".tif", number, np.roll(texture, number, axis=0))
    return folder


def training(bench: Bench) -> list[object]:
    good, bad = (pictures(bench, name, bench.count(200)) for name in ("good", "bad"))
    return ["hog", "train", "--positives", good, "--negatives", bad]


def hog_model(bench: Bench, *options: object) -> Path:
    if not (model := bench.ram / "model.xml").exists():
        run(bench.program, *training(bench), *options, "-o", model, "--no-daemon")
    return model


def small_jobs(bench: Bench) -> Iterator[Case]:
    """The floor is the time to start a program that does nothing."""
    scan, good = Scan.of(bench, 256, 360, 16), partial(pictures, bench, "good", bench.count(200))

    def with_model(command: str) -> list[object]:
        return ["hog", command, good(), "--model", hog_model(bench)]

    search = Peer("tomocupy, search alone", on_cupy.tomocupy_center, (scan.columns, scan.views))
    fdk = Peer("ASTRA, on the GPU", on_cupy.astra_fdk, ("upright", *map(bench.side, (128, 180, 128))))
    correlate = Peer("OpenCV", on_cpu.opencv_correlation, (256,), 100)
    describe = Peer("OpenCV, CPU", opencv_hog.describe, ((64, 128), 16, 8, 9, 1), bench.count(200))
    detect = replace(describe, function=opencv_hog.detect, arguments=(256, 256, 1, True))
    recon = replace(scan.tomocupy(warm=True), name="tomocupy")
    jobs: dict[str, tuple[Callable[[], list[object]], str | None, Peer | None]] = {
        f"`recon`, {scan}": (lambda: ["recon", scan.path(), *scan.center], "rec.npy", recon),
        "`center`, the same scan": (lambda: ["center", scan.path()], None, search),
        "`recon`, cone beam, 128³": (lambda: ["recon", *cone_scan(bench, "cone.mha", 128, 128, 180)], "rec.mha", fdk),
        "`register`, 100 frames": (
            lambda: ["register", bench.simulate("frames.npy", "frames")],
            "shifts.csv",
            correlate,
        ),
        "`hog describe`, 200 images": (lambda: ["hog", "describe", good()], "descriptors.npy", describe),
        "`hog train`, 400": (partial(training, bench), "trained.xml", None),
        "`hog score`, 200": (partial(with_model, "score"), "scores.csv", describe),
        "`hog detect`, 200": (partial(with_model, "detect"), "boxes.csv", detect),
    }

    def time(label: str, warm: bool) -> Timing:
        words, output, _ = jobs[label]
        return bench.command(*words(), output=bench.ram / output if output else None, warm=warm)

    for label, (_, _, peer) in jobs.items():
        alone = started([peer] if peer else [])
        warm = [peer.noting("warm" if peer is recon else "in memory")] if peer else []
        yield Case(label, partial(time, label, False), floor=bench.start_floor, peers=alone)
        yield Case(f"{label}, daemon", partial(time, label, True), floor=bench.start_floor, peers=warm)


def large(bench: Bench) -> Iterator[Case]:
    """Run only when asked for by name: it takes a minute, and 60 GB of the RAM disk."""

    def listing() -> Timing:
        folder = bench.ram / "many"
        inputs.write_frame(bench.ram, ".tif", 0, np.ones((32, 32), np.uint16))
        folder.mkdir()
        for number in range(bench.count(20_000)):
            (folder / f"frame_{number}.tif").write_bytes((bench.ram / "frame_00000.tif").read_bytes())
        return Timing(run(bench.program, "info", folder, "--angles", "0:180", "--flat-level", 2).seconds)

    yield Case("`info` on 20,000 TIFF files", listing, floor=lambda: bench.file_floor(bench.ram / "many", 0))

    scan = Scan.of(bench, 2048, 2048, 1024)
    limited = (*scan.center, "--memory", max(2 * scan.columns * scan.views * scan.rows // 10, 200 << 20))

    def gzipped(*flags: object) -> Timing:
        if not (path := bench.ram / "gzip.h5").exists():
            inputs.as_chunks(bench.pool, inputs.projections_of(scan.path()), path, "gzip")
        return bench.command("recon", path, *flags, output=bench.ram / "rec")

    tuned = scan.case(f"{scan}, in a tenth of its size", None, *limited)
    yield replace(tuned, peers=[scan.tomocupy().noting("no limit")])
    plain = [scan.tomocupy().noting("not gzipped")]
    floor = partial(bench.file_floor, bench.ram / "gzip.h5", 4 * scan.voxels)
    yield Case("The same, gzipped by frame", partial(gzipped, *limited), scan.work, tuned, floor, plain)
    yield Case("The same, gzipped, with no limit", partial(gzipped, *scan.center), scan.work, tuned, floor, plain)
    for path in bench.ram.glob("*.h5"):
        floors.remove(path)

    pitch, width = 0.05 * bench.shrink, 6912 * 0.05 / 2  # The simulator magnifies twice, from 600 mm.
    views = partial(cone_scan, bench, "views", 6912, 4608, 360, "--pixel-size", pitch, "--type", "uint16")
    coarse = cone_case(bench, views, (1000, 666, 444))
    yield replace(coarse, label=f"Cone beam, {coarse.label} from 360 TIFF files of 6912 x 4608")
    flags = ("--spacing", width / bench.side(4096), "--type", "uint16", "--device-memory", "8G", "--memory", "16G")
    rows_seen = 6912 / 4 * 600 / (600 - width / 2**0.5)
    fine = cone_case(bench, views, (4096, 1024, 4096), *flags, voxel_bytes=2, share=rows_seen / 4608)
    yield replace(fine, label=f"The same to {fine.label}, as uint16, in 8 GB of the GPU and 16 of the host")
