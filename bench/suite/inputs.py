"""Copies a simulated DXchange scan into the other formats, on all cores."""

import io
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path

import h5py
import numpy as np
import tifffile

from .floors import on_all_cores
from .processes import CORES

Shape = tuple[int, ...]


@dataclass(frozen=True)
class Stack:
    """Dense uint16 values inside a file."""

    path: Path
    offset: int
    shape: Shape

    def mapped(self) -> np.ndarray:
        return np.memmap(self.path, np.uint16, "r", self.offset, self.shape)


def projections_of(scan: Path) -> Stack:
    with h5py.File(scan) as file:
        return Stack(scan, file["exchange/data"].id.get_offset(), file["exchange/data"].shape)


def _edf_header(shape: Shape) -> bytes:
    lengths = "".join(f"Dim_{axis} = {length} ;\n" for axis, length in enumerate(shape[::-1], 1))
    return f"{{\nByteOrder = LowByteFirst ;\nDataType = UnsignedShort ;\n{lengths}".ljust(1022).encode() + b"}\n"


def _start_stack(path: Path, shape: Shape) -> int:
    """Writes the header, and returns where the values go."""
    if path.suffix == ".npy":
        return int(np.lib.format.open_memmap(path, "w+", np.uint16, shape).offset)
    if path.suffix == ".tif":
        return int(tifffile.memmap(path, shape=shape, dtype="u2", bigtiff=True, photometric=1).offset)
    if path.suffix == ".h5":
        with h5py.File(path, "w") as file:
            data = file.create_dataset("frames", shape, np.uint16)
            data[-1] = 0  # Gives it a place.
            return int(data.id.get_offset())
    sizes = " ".join(map(str, shape[::-1]))
    meta = f"NDims = 3\nDimSize = {sizes}\nElementType = MET_USHORT\nElementDataFile = LOCAL\n"
    return path.write_bytes({".mha": meta.encode(), ".edf": _edf_header(shape)}.get(path.suffix, b""))


def _mib_frame(number: int, frame: np.ndarray) -> bytes:
    sizes = f"{frame.shape[1]:04},{frame.shape[0]:04}"
    header = f"MQ1,{number + 1:06},00384,01,{sizes},U16,   1x1,01,2021-05-07 18:51:10.9,0.001000,0,MQ1A,2021Z,1ns,12,"
    return header.encode().ljust(384, b"\0") + frame.astype(">u2").tobytes()


def _write_into(path: Path, offset: int, number: int, frame: np.ndarray) -> None:
    values = _mib_frame(number, frame) if path.suffix == ".mib" else frame.tobytes()
    with path.open("r+b") as file:
        file.seek(offset + number * len(values))
        file.write(values)


def write_frame(folder: Path, suffix: str, number: int, frame: np.ndarray) -> None:
    path = folder / f"frame_{number:05}{suffix}"
    if suffix == ".tif":
        tifffile.imwrite(path, frame)
    else:
        path.write_bytes((_edf_header(frame.shape) if suffix == ".edf" else b"") + frame.tobytes())


def _copy_share(source: Stack, sinograms: bool, write: Callable[[int, np.ndarray], None], worker: int) -> None:
    frames = source.mapped().swapaxes(0, 1) if sinograms else source.mapped()
    for number in range(len(frames) * worker // CORES, len(frames) * (worker + 1) // CORES):
        write(number, frames[number])


def as_stack(pool: Executor, source: Stack, path: Path, sinograms: bool = False) -> None:
    views, rows, columns = source.shape
    offset = _start_stack(path, (rows, views, columns) if sinograms else source.shape)
    list(pool.map(partial(_copy_share, source, sinograms, partial(_write_into, path, offset)), range(CORES)))


def as_folder(pool: Executor, source: Stack, path: Path, suffix: str, sinograms: bool = False) -> None:
    path.mkdir()
    list(pool.map(partial(_copy_share, source, sinograms, partial(write_frame, path, suffix)), range(CORES)))


def as_deflated_folder(pool: Executor, source: Stack, path: Path) -> None:
    """Every file has the first frame."""
    path.mkdir()
    encoded = io.BytesIO()
    tifffile.imwrite(encoded, source.mapped()[0], compression="zlib")
    on_all_cores(lambda number: (path / f"frame_{number}.tif").write_bytes(encoded.getvalue()), source.shape[0])


def as_nxtomo(pool: Executor, source: Stack, path: Path) -> None:
    """A virtual data set of the darks, flats and projections in the DXchange file."""
    with h5py.File(source.path) as scan, h5py.File(path, "w") as file:
        parts = [scan[f"exchange/{name}"] for name in ("data_dark", "data_white", "data")]
        keys = np.repeat([2, 1, 0], [len(part) for part in parts])
        layout = h5py.VirtualLayout((len(keys), *source.shape[1:]), np.uint16)
        for part, start in zip(parts, np.cumsum([0, len(parts[0]), len(parts[1])]), strict=True):
            layout[start : start + len(part)] = h5py.VirtualSource(part)
        file.create_group("entry/instrument/detector").create_virtual_dataset("data", layout)
        file.update({"entry/definition": "NXtomo", "entry/instrument/detector/image_key": keys})
        file["entry/sample/rotation_angle"] = scan["exchange/theta"][()]


def _chunked(codec: str, shape: Shape) -> dict[str, object]:
    named = {"plain": {}, "gzip": {"compression": "gzip", "compression_opts": 1}}
    return {
        "chunks": (*(1 for _ in shape[:-2]), *shape[-2:]),
        **(named[codec] if codec in named else getattr(import_module("hdf5plugin"), codec)()),
    }


def _encode(source: Stack, codec: str, first: int) -> list[tuple[int, bytes]]:
    """Through a file in memory, so that each process has an HDF5 library to itself."""
    with h5py.File(str(first), "w", driver="core", backing_store=False) as memory:
        values = source.mapped()[first : first + 4]
        data = memory.create_dataset("data", data=values, **_chunked(codec, values.shape))
        return [data.id.read_direct_chunk((index, 0, 0)) for index in range(len(values))]


def as_chunks(pool: Executor, source: Stack, path: Path, codec: str, line: int | None = None) -> None:
    """A chunk for each frame. Only the first 64 frames are encoded, and the rest repeat them.

    With the frames in a `line`, the data set has four axes.
    """
    shape = (source.shape[0] // line, line, *source.shape[1:]) if line else source.shape
    layout = _chunked(codec, shape)
    parts = pool.map(partial(_encode, source, codec), range(0, min(64, source.shape[0]), 4))
    chunks = [chunk for part in parts for chunk in part]
    with h5py.File(path, "w") as file:
        if source.path.suffix == ".h5":
            with h5py.File(source.path) as scan:
                for name in scan["exchange"].keys() - {"data"}:
                    scan.copy(f"exchange/{name}", file.require_group("exchange"))
        data = file.create_dataset("exchange/data", shape, np.uint16, **layout)
        for frame, place in enumerate(np.ndindex(shape[:-2])):
            mask, chunk = chunks[frame % len(chunks)]
            data.id.write_direct_chunk((*place, 0, 0), chunk, mask)


def _write_empad_sized(source: Stack, path: Path) -> None:
    frames = source.mapped()[:, 64:194, 64:192]  # EMPAD's last two rows are not image.
    if path.suffix == ".npy":
        np.save(path, frames[:, :128].astype("f4"))
        return
    frames.astype("f4").tofile(path)
    settings = f'<root><type>series</type><count>{len(frames)}</count><raw_file filename="{path.name}"/></root>'
    path.with_suffix(".xml").write_text(settings)


def as_empad_sized(pool: Executor, source: Stack, path: Path) -> None:
    """The middle 128 x 128 pixels as float32, in EMPAD's files or in `.npy`."""
    pool.submit(_write_empad_sized, source, path).result()


# For the geometry of `simulate cone`, with as many views as pixels a side.
SCANNERS = {
    "Nikon": (
        ".xtekct",
        "[XTekCT];Name=scan;SrcToObject=600;SrcToDetector=1200;DetectorPixelSizeX=1;DetectorPixelSizeY=1;"
        "DetectorPixelsX={side};DetectorPixelsY={side};Projections={side};AngularStep={step};WhiteLevel=30000",
    ),
    "SkyScan": (
        ".log",
        "[Acquisition];Filename Prefix=scan_;Object to Source (mm)=600;Camera to Source (mm)=1200;"
        "Image Pixel Size (um)=500;Number of Columns={side};Number of Rows={side};Number of Files={side};"
        "Rotation Step (deg)={step};Reference Intensity=30000",
    ),
    "Waygate": (
        ".pca",
        "[Geometry];FOD=600;FDD=1200;VoxelSizeX=0.5;[CT];NumberImages={side};RotationSector=360;"
        "[Image];DimX={side};DimY={side};FreeRay=30000",
    ),
}


def as_scanner(views: Path, maker: str) -> Path:
    """Links to the TIFF files, in a new folder with the scanner's settings."""
    (folder := views.with_name(maker)).mkdir()
    (suffix, settings), files = SCANNERS[maker], sorted(views.glob("*.tif"))
    for number, file in enumerate(files):
        (folder / f"scan_{number:04}.tif").hardlink_to(file)
    (folder / f"scan{suffix}").write_text(settings.format(side=len(files), step=360 / len(files)).replace(";", "\n"))
    return folder


def repeat_file(part: Path, path: Path, repeats: int) -> None:
    values = np.fromfile(part, np.uint8)
    target = np.memmap(path, np.uint8, "w+", shape=(repeats, len(values)))  # Writes would take turns.
    on_all_cores(lambda number: np.copyto(target[number], values), repeats)
