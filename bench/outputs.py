"""Times the 2048 x 1024 x 2048 job to each output format, and from compressed input, beside the floors of writing.

python3 bench/outputs.py build/bin/raymill formats compressed
"""

import importlib.util
import mmap
import os
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from files import CASES, CORES, Bench, main, remove

SLICE_BYTES = 4 * 2048 * 2048
CENTER = ("--center", 1023.5)
MADV_POPULATE_WRITE = 23


def write_plainly(path: Path, slices: int, worker: int) -> None:
    values = b"x" * SLICE_BYTES
    with path.open("r+b", buffering=0) as file:
        for number in range(worker, slices, CORES):
            os.pwrite(file.fileno(), values, number * SLICE_BYTES)


def write_mapped(path: Path, slices: int, worker: int) -> None:
    values = b"x" * (256 << 10)
    with path.open("r+b") as file:
        for number in range(worker, slices, CORES):
            with mmap.mmap(file.fileno(), SLICE_BYTES, offset=number * SLICE_BYTES) as pages:
                for offset in range(0, SLICE_BYTES, len(values)):
                    pages.madvise(MADV_POPULATE_WRITE, offset, len(values))
                    pages.write(values)


def one_file_floor(bench: Bench, label: str, write: Callable[[Path, int, int], None]) -> None:
    """Writes the volume's bytes to one file from a process on every core, and reads nothing."""
    path = bench.folder / "floor"
    path.touch()
    os.truncate(path, bench.rows * SLICE_BYTES)
    start = time.perf_counter()
    with ProcessPoolExecutor(CORES) as pool:
        list(pool.map(partial(write, path, bench.rows), range(CORES)))
    print(f"floor for one file, {label}: {time.perf_counter() - start:.2f} s", flush=True)
    remove(path)


def formats(bench: Bench) -> None:
    scan = bench.headline_scan()
    bench.floor(scan, bench.rows, SLICE_BYTES)
    one_file_floor(bench, "pwrite", write_plainly)
    one_file_floor(bench, "mapped", write_mapped)
    for output in ("rec", "rec.zarr", "rec.h5", "rec.tif", "rec.mha", "rec.edf", "rec.vol"):
        bench.recon(f"to {output}", scan, output, *CENTER)
    remove(scan)


def shuffled_frames(scan: Path, frames: range) -> list[bytes]:
    """Compresses through a file in memory, so that each process has an HDF5 library to itself."""
    import h5py
    import hdf5plugin

    with h5py.File(scan) as source, h5py.File(str(frames), "w", driver="core", backing_store=False) as memory:
        values = source["exchange/data"][frames.start : frames.stop]
        data = memory.create_dataset("data", data=values, chunks=(1, *values.shape[1:]), **hdf5plugin.Bitshuffle())
        return [data.id.read_direct_chunk((index, 0, 0))[1] for index in range(len(values))]


def copy_with_bitshuffle(scan: Path, copy: Path) -> None:
    import h5py
    import hdf5plugin

    batches = [range(first, first + 8) for first in range(0, 2048, 8)]
    with ProcessPoolExecutor(CORES) as pool:
        results = pool.map(partial(shuffled_frames, scan), batches)
        with h5py.File(scan) as source, h5py.File(copy, "w") as file:
            for name in source["exchange"].keys() - {"data"}:
                source.copy(f"exchange/{name}", file.require_group("exchange"))
            plain = source["exchange/data"]
            layout = {"chunks": (1, *plain.shape[1:]), **hdf5plugin.Bitshuffle()}
            data = file.create_dataset("exchange/data", plain.shape, plain.dtype, **layout)
            for frames, chunks in zip(batches, results, strict=True):
                for frame, chunk in zip(frames, chunks, strict=True):
                    data.id.write_direct_chunk((frame, 0, 0), chunk)


def compressed(bench: Bench) -> None:
    scan = bench.headline_scan("--gzip")
    bench.recon("from gzip", scan, "rec", *CENTER)
    remove(scan)
    if not importlib.util.find_spec("hdf5plugin"):
        print("from bitshuffle-LZ4: skipped, since making the scan needs hdf5plugin")
        return
    scan, copy = bench.headline_scan(), bench.folder / "bitshuffle.h5"
    with ProcessPoolExecutor(1) as process:  # Keeps this process small, for the sake of its children's peak memory.
        process.submit(copy_with_bitshuffle, scan, copy).result()
    remove(scan)
    bench.recon("from bitshuffle-LZ4", copy, "rec", *CENTER)
    remove(copy)


if __name__ == "__main__":
    CASES.update(formats=formats, compressed=compressed)
    main()
