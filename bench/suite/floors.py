"""The time that moving a job's bytes takes, with no arithmetic."""

import os
import shutil
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from .processes import CORES, in_each_process, seconds_of, warm_seconds

PIECE = 8 << 20


def on_all_cores(work: Callable[[int], object], count: int = CORES) -> None:
    with ThreadPoolExecutor(CORES) as pool:
        list(pool.map(work, range(count)))


def files_in(path: Path) -> list[Path]:
    return sorted(filter(Path.is_file, path.rglob("*"))) if path.is_dir() else [path]


def size_of(path: Path) -> int:
    return sum(file.stat().st_size for file in files_in(path))


def remove(path: Path) -> None:
    """On all cores, since freeing a RAM disk's pages takes longer than filling them."""
    files = files_in(path)
    on_all_cores(lambda number: files[number].unlink(missing_ok=True), len(files))
    if path.is_dir():
        shutil.rmtree(path)


def flush_and_forget(path: Path) -> None:
    """Puts the files on their disk, and takes them out of the page cache."""
    files = files_in(path)

    def forget(number: int) -> None:
        with files[number].open("rb") as file:
            os.fsync(file.fileno())
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)

    on_all_cores(forget, len(files))


def move_bytes(scan: Path, output: Path, written: int, share: float, flush: bool) -> float:
    """Reads a share of each of the scan's files, and writes to separate files, on every core."""
    reads = []
    for file in files_in(scan):
        end = int(file.stat().st_size * share)
        reads += [(file, start, min(PIECE, end - start)) for start in range(0, end, PIECE)]
    output.mkdir()

    def copy(worker: int, wait: Callable[[], object]) -> float:
        buffer = np.ones(PIECE, np.uint8).data
        mine = reads[len(reads) * worker // CORES : len(reads) * (worker + 1) // CORES]
        wait()
        began = time.perf_counter()
        for file, start, size in mine:
            descriptor = os.open(file, os.O_RDONLY)
            os.preadv(descriptor, [buffer[:size]], start)
            os.close(descriptor)
        for start in range(worker * PIECE, written, CORES * PIECE):
            (output / str(start)).write_bytes(buffer[: written - start])
        return time.perf_counter() - began

    seconds = max(in_each_process(copy))
    if flush:
        seconds += seconds_of(lambda: flush_and_forget(output))
    remove(output)
    return seconds


def host_rate() -> float:
    """Bytes read or written in a second, by all cores."""
    source, target = np.ones((2, CORES, 64 << 20), np.uint8)
    seconds = warm_seconds(lambda: on_all_cores(lambda worker: np.copyto(target[worker], source[worker])))
    return float(2 * source.nbytes / seconds)


def gpu_rates() -> dict[str, float]:
    """Bytes read or written in a second in the GPU's memory, and bytes that cross the bus one way."""
    import cupy

    size, wait = 256 << 20, cupy.cuda.runtime.deviceSynchronize
    source, target = cupy.empty(size, "u1"), cupy.empty(size, "u1")
    pinned = np.frombuffer(cupy.cuda.alloc_pinned_memory(size), np.uint8, size)
    inside = warm_seconds(lambda: (target.data.copy_from_device(source.data, size), wait()))
    return {"GPU memory": 2 * size / inside, "bus": size / warm_seconds(lambda: (target.set(pinned), wait()))}
