"""Times whole `raymill recon` processes on 360 uint16 TIFF views of 6912 x 4608, beside the floor of moving the bytes.

python3 bench/cone_files.py build/bin/raymill coarse fine

The views take 23 GB of the folder, and the fine volume 34 GB more.
"""

import argparse
import json
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from files import CORES, Bench, remove

COLUMNS, ROWS, PITCH = 6912, 4608, 0.05


@dataclass
class ConeBench(Bench):
    shrink: int

    def move_bytes(self, scan: Path, files: int, file_bytes: int) -> None:
        """Reads the middle `rows` of every view, and then writes the volume's bytes, on every core."""
        views, output = sorted(scan.iterdir()), self.folder / "floor"
        share = 2 * self.rows * (COLUMNS // self.shrink)
        output.mkdir()

        def copy(worker: int) -> None:
            buffer = memoryview(bytearray(b"x" * max(share, file_bytes)))
            for view in views[worker::CORES]:
                with view.open("rb", buffering=0) as source:
                    source.seek((view.stat().st_size - share) // 2)
                    source.readinto(buffer[:share])
            for number in range(worker, files, CORES):
                (output / str(number)).write_bytes(buffer[:file_bytes])

        start = time.perf_counter()
        with ThreadPoolExecutor(CORES) as pool:
            list(pool.map(copy, range(CORES)))
        print(f"floor, {CORES} threads, {self.rows} rows a view: {time.perf_counter() - start:.2f} s", flush=True)
        remove(output)

    def views(self) -> list[str]:
        """Simulates the scan; returns the arguments that name it."""
        report, start = self.folder / "scan.json", time.perf_counter()
        panel = ("--columns", COLUMNS // self.shrink, "--rows", self.rows, "--pixel-size", PITCH * self.shrink)
        self.simulate("views", "cone", *panel, "--views", 360, "--type", "uint16", "--report", report)
        print(f"simulated in {time.perf_counter() - start:.2f} s", flush=True)
        return list(json.loads(report.read_text())["recon"])

    def case(self, scan: list[str], size: tuple[int, int, int], voxel_bytes: int, *options: object) -> None:
        x, y, z = (side // self.shrink for side in size)
        self.floor(Path(scan[0]), y, x * z * voxel_bytes)
        self.recon(f"{x} x {y} x {z}", Path(scan[0]), "rec", *scan[1:], "--size", f"{x},{y},{z}", *options)


def coarse(bench: ConeBench, scan: list[str]) -> None:
    """Voxels that cover the field of view, so that every row is read."""
    bench.rows = ROWS // bench.shrink
    bench.case(scan, (1000, 666, 444), 4)


def fine(bench: ConeBench, scan: list[str]) -> None:
    """Cubic voxels across the field of view and a quarter as high, with too little memory for the input or output."""
    width = COLUMNS * PITCH / 2  # The simulator's source is 600 mm from the axis and 1200 mm from the detector.
    nearest_voxel = 600 - width / 2**0.5
    bench.rows = round(COLUMNS / 4 * 600 / nearest_voxel) // bench.shrink
    limits = ("--device-memory", "8G", "--memory", "16G")
    bench.case(scan, (4096, 1024, 4096), 2, "--spacing", width / (4096 // bench.shrink), "--type", "uint16", *limits)


CASES = {"coarse": coarse, "fine": fine}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program", type=Path)
    parser.add_argument("cases", nargs="+", choices=CASES)
    parser.add_argument("--folder", default="/dev/shm", help="where the files go")
    parser.add_argument("--shrink", type=int, default=1, help="divides every side of the views and the volumes")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--devices", default="auto")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        rows = ROWS // options.shrink
        bench = ConeBench(
            options.program.resolve(), Path(folder), rows, options.repeats, options.devices, options.shrink
        )
        scan = bench.views()
        for case in options.cases:
            CASES[case](bench, scan)


if __name__ == "__main__":
    main()
