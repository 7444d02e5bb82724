"""Times the headline parallel-beam job from each uncompressed input format, beside the same job from DXchange.

python3 bench/formats.py build/bin/raymill stacks folders
"""

from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import h5py
import numpy as np
import tifffile
from files import CASES, CORES, Bench, main, remove, run

CENTER = ("--center", 1023.5)
SINOGRAMS = ("--order", "sinograms")
Shape = tuple[int, int, int]


@dataclass
class Stack:
    """Dense uint16 values inside a file."""

    path: Path
    offset: int
    shape: Shape

    def mapped(self, writable: bool = False) -> np.ndarray:
        return np.memmap(self.path, np.uint16, "r+" if writable else "r", self.offset, self.shape)


def copy_share(source: Stack, order: tuple[int, int, int], target: Stack | Callable[..., object], worker: int) -> None:
    frames = source.mapped().transpose(order)
    write = target.mapped(writable=True).__setitem__ if isinstance(target, Stack) else target
    for number in range(len(frames) * worker // CORES, len(frames) * (worker + 1) // CORES):
        write(number, frames[number])


def copy(source: Stack, target: Stack | Callable[..., object], order: tuple[int, int, int] = (0, 1, 2)) -> None:
    with ProcessPoolExecutor(CORES) as pool:
        list(pool.map(partial(copy_share, source, order, target), range(CORES)))


def edf_header(shape: tuple[int, ...]) -> bytes:
    lengths = "".join(f"Dim_{axis} = {length} ;\n" for axis, length in enumerate(shape[::-1], 1))
    return f"{{\nByteOrder = LowByteFirst ;\nDataType = UnsignedShort ;\n{lengths}".ljust(1022).encode() + b"}\n"


def write_frame(folder: Path, suffix: str, number: int, frame: np.ndarray) -> None:
    path = folder / f"frame_{number:05}{suffix}"
    if suffix == ".tif":
        tifffile.imwrite(path, frame)
    else:
        path.write_bytes((edf_header(frame.shape) if suffix == ".edf" else b"") + frame.tobytes())


def after_header(path: Path, header: bytes, shape: Shape) -> Stack:
    with path.open("wb") as file:
        file.write(header)
        file.truncate(len(header) + 2 * int(np.prod(shape)))
    return Stack(path, len(header), shape)


def npy(path: Path, shape: Shape) -> Stack:
    return Stack(path, np.lib.format.open_memmap(path, "w+", np.uint16, shape).offset, shape)


def bigtiff(path: Path, shape: Shape) -> Stack:
    return Stack(path, tifffile.memmap(path, shape=shape, dtype="u2", bigtiff=True, photometric=1).offset, shape)


class Job:
    def __init__(self, bench: Bench) -> None:
        self.bench, scan = bench, bench.headline_scan()
        self.baseline = bench.recon("DXchange", scan, "rec", *CENTER).seconds
        with h5py.File(scan) as file:
            self.source = Stack(scan, file["exchange/data"].id.get_offset(), file["exchange/data"].shape)
        self.fields = ("--flats", scan, "--darks", scan, "--angles", "0:180")
        self.raw = ("--raw", f"{self.source.shape[2]}x{self.source.shape[1]}:uint16")

    def time(self, label: str, scan: Path, *options: object) -> None:
        seconds = self.bench.recon(label, scan, "rec", *CENTER, *options).seconds
        print(f"    {seconds / self.baseline:.2f} times DXchange", flush=True)
        remove(scan)

    def time_stack(self, label: str, stack: Stack, *options: object) -> None:
        copy(self.source, stack, (1, 0, 2) if options == SINOGRAMS else (0, 1, 2))
        self.time(label, stack.path, *self.fields, *options)

    def virtual_nxtomo(self) -> Path:
        """Darks, flats and projections, each from its data set in the DXchange file."""
        path = self.bench.folder / "scan.nx"
        with h5py.File(self.source.path) as scan, h5py.File(path, "w") as file:
            parts = [scan[f"exchange/{name}"] for name in ("data_dark", "data_white", "data")]
            keys = np.repeat([2, 1, 0], [len(part) for part in parts])
            layout = h5py.VirtualLayout((len(keys), *self.source.shape[1:]), np.uint16)
            for part, start in zip(parts, np.cumsum([0, len(parts[0]), len(parts[1])]), strict=True):
                layout[start : start + len(part)] = h5py.VirtualSource(part)
            file.create_group("entry/instrument/detector").create_virtual_dataset("data", layout)
            file.update({"entry/definition": "NXtomo", "entry/instrument/detector/image_key": keys})
            file["entry/sample/rotation_angle"] = scan["exchange/theta"][()]
        return path


def stacks(bench: Bench) -> None:
    job, folder = Job(bench), bench.folder
    shape = views, rows, columns = job.source.shape
    meta = f"NDims = 3\nDimSize = {columns} {rows} {views}\nElementType = MET_USHORT\nElementDataFile = LOCAL\n"
    job.time("NXtomo, virtual", job.virtual_nxtomo())
    job.time_stack(".npy", npy(folder / "s.npy", shape))
    job.time_stack(".npy sinograms", npy(folder / "s.npy", (rows, views, columns)), *SINOGRAMS)
    job.time_stack("BigTIFF", bigtiff(folder / "s.tif", shape))
    job.time_stack("MetaImage", after_header(folder / "s.mha", meta.encode(), shape))
    job.time_stack("EDF", after_header(folder / "s.edf", edf_header(shape), shape))
    job.time_stack("raw", after_header(folder / "s.raw", b"", shape), *job.raw)
    remove(job.source.path)


def folders(bench: Bench) -> None:
    job, folder = Job(bench), bench.folder / "frames"
    for suffix, options in [(".tif", ()), (".tif", SINOGRAMS), (".edf", ()), (".raw", job.raw)]:
        folder.mkdir()
        copy(job.source, partial(write_frame, folder, suffix), (1, 0, 2) if options == SINOGRAMS else (0, 1, 2))
        job.time(f"{suffix} folder{' of sinograms' if options == SINOGRAMS else ''}", folder, *job.fields, *options)
    remove(job.source.path)


def listing(bench: Bench) -> None:
    """`raymill info` on 20,000 small frames, which reads every header."""
    for suffix in (".tif", ".edf"):
        folder = bench.folder / "many"
        folder.mkdir()
        write_frame(bench.folder, suffix, 0, np.ones((32, 32), np.uint16))
        frame = (bench.folder / f"frame_00000{suffix}").read_bytes()
        for number in range(20_000):
            (folder / f"frame_{number}{suffix}").write_bytes(frame)
        runs = [
            run(bench.program, "info", folder, "--angles", "0:180", "--flat-level", 2) for _ in range(bench.repeats)
        ]
        print(f"20,000 {suffix} files: {' '.join(f'{r.seconds:.2f}' for r in runs)} s", flush=True)
        remove(folder)


if __name__ == "__main__":
    CASES.update(stacks=stacks, folders=folders, listing=listing)
    main()
