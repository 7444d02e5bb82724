"""Times whole `raymill recon` processes, file to file, beside the floor of moving the same bytes and beside tomocupy.

python3 bench/files.py build/bin/raymill parallel memory
"""

import argparse
import importlib.util
import json
import math
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

CORES = len(os.sched_getaffinity(0))


@dataclass
class Run:
    seconds: float
    peak_bytes: int


def run(*command: object) -> Run:
    start = time.perf_counter()
    process = subprocess.Popen([str(word) for word in command], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"failed: {command}")
    return Run(time.perf_counter() - start, usage.ru_maxrss * 1024)


def remove(path: Path) -> None:
    """On all cores, since freeing a RAM disk's pages takes longer than filling them."""
    if path.is_dir():
        with ThreadPoolExecutor(CORES) as pool:
            list(pool.map(Path.unlink, filter(Path.is_file, path.rglob("*"))))
        shutil.rmtree(path)
    else:
        path.unlink()


@dataclass
class Bench:
    program: Path
    folder: Path
    rows: int
    repeats: int
    devices: str

    def simulate(self, name: str, *options: object) -> Path:
        run(self.program, "simulate", *options, "--quiet", "-o", self.folder / name)
        return self.folder / name

    def recon(self, label: str, scan: Path, output: str, *options: object) -> Run:
        """Prints every run, and the last one's stages; returns the median."""
        report, runs = self.folder / "report.json", []
        for _ in range(self.repeats):
            flags = ("--devices", self.devices, "--quiet", "--report", report, "--overwrite")
            runs.append(run(self.program, "recon", scan, "-o", self.folder / output, *flags, *options))
            remove(self.folder / output)
        median = Run(statistics.median(r.seconds for r in runs), max(r.peak_bytes for r in runs))
        facts = json.loads(report.read_text())
        stages = ", ".join(f"{stage['name']} {stage['seconds']:.2f}" for stage in facts["stages"])
        times = " ".join(f"{r.seconds:.2f}" for r in runs)
        print(f"{label}: {median.seconds:.2f} s ({times}), peak {median.peak_bytes / 1e6:.0f} MB")
        print(f"    job {facts['seconds']:.2f}: {stages}", flush=True)
        return median

    def floor(self, scan: Path, files: int, file_bytes: int) -> None:
        """In a process of its own, since a child's peak memory starts from its parent's."""
        with ProcessPoolExecutor(1) as process:
            process.submit(self.move_bytes, scan, files, file_bytes).result()

    def move_bytes(self, scan: Path, files: int, file_bytes: int) -> None:
        """Reads the scan and writes the volume's bytes on every core, with no arithmetic."""
        output, share = self.folder / "floor", scan.stat().st_size // files
        output.mkdir()

        def copy(worker: int) -> None:
            buffer = memoryview(bytearray(b"x" * max(share, file_bytes)))
            with scan.open("rb", buffering=0) as source:
                for number in range(worker, files, CORES):
                    os.preadv(source.fileno(), [buffer[:share]], number * share)
                    (output / str(number)).write_bytes(buffer[:file_bytes])

        start = time.perf_counter()
        with ThreadPoolExecutor(CORES) as pool:
            list(pool.map(copy, range(CORES)))
        print(f"floor, {CORES} threads: {time.perf_counter() - start:.2f} s", flush=True)
        remove(output)

    def headline_scan(self, *options: str) -> Path:
        return self.simulate("scan.h5", "parallel", "--columns", 2048, "--rows", self.rows, "--views", 2048, *options)


STEPS = ("--zingers", 0.04, "--stripes", "vo", "--delta-beta", 100, "--energy", "25keV", "--distance", "100mm")
PEER_STEPS = (
    *("--dezinger", 3, "--remove-stripe-method", "vo-all", "--retrieve-phase-method", "paganin"),
    *("--retrieve-phase-alpha", 1 / (4 * math.pi**2 * 100), "--energy", 25, "--propagation-distance", 100),
    *("--pixel-size", 1.2),
)


def time_tomocupy(bench: Bench, scan: Path, *options: object) -> None:
    """If it is installed. A short run comes first, since it compiles kernels on first use."""
    if not importlib.util.find_spec("tomocupy"):
        return
    command = (sys.executable, "-m", "tomocupy", "recon", "--file-name", scan, "--out-path-name", bench.folder / "peer")
    flags = ("--reconstruction-type", "full", "--rotation-axis", 1024, "--logs-home", bench.folder / "logs")
    for rows in (8, bench.rows):
        peer = run(*command, *flags, *options, "--end-row", rows)
        remove(bench.folder / "peer")
    print(f"tomocupy: {peer.seconds:.2f} s, peak {peer.peak_bytes / 1e6:.0f} MB", flush=True)


def parallel(bench: Bench) -> None:
    scan = bench.headline_scan()
    bench.floor(scan, bench.rows, 4 * 2048 * 2048)
    bench.recon("to TIFF slices", scan, "rec", "--center", 1023.5)
    bench.recon("finding the centre too", scan, "rec")
    bench.recon("to uint16", scan, "rec", "--center", 1023.5, "--type", "uint16")
    bench.recon("one slice", scan, "rec", "--center", 1023.5, "--rows", bench.rows // 2)
    time_tomocupy(bench, scan)
    remove(scan)


def steps(bench: Bench) -> None:
    scan = bench.headline_scan("--pixel-size", "1.2um")
    bench.recon("with zingers, Vo and Paganin", scan, "rec", "--center", 1023.5, *STEPS)
    time_tomocupy(bench, scan, *PEER_STEPS)
    remove(scan)


def memory(bench: Bench) -> None:
    """A scan ten times the memory limit, against a one-slice job."""
    for layout in ((), ("--gzip",)):
        scan = bench.headline_scan(*layout)
        limit = 2 * 2048 * 2048 * bench.rows // 10
        options = ("--center", 1023.5, "--memory", limit)
        base = bench.recon(f"one slice {layout}", scan, "rec", *options, "--rows", "0:1")
        whole = bench.recon(f"all slices {layout}", scan, "rec", *options)
        print(f"limit {limit / 1e6:.0f} MB, used {(whole.peak_bytes - base.peak_bytes) / 1e6:.0f} MB more")
        remove(scan)


CASES: dict[str, Callable[[Bench], None]] = {"parallel": parallel, "steps": steps, "memory": memory}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program", type=Path)
    parser.add_argument("cases", nargs="+", choices=CASES)
    parser.add_argument("--folder", default="/dev/shm", help="where the files go")
    parser.add_argument("--rows", type=int, default=1024)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--devices", default="auto")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        bench = Bench(options.program.resolve(), Path(folder), options.rows, options.repeats, options.devices)
        for case in options.cases:
            CASES[case](bench)


if __name__ == "__main__":
    main()
