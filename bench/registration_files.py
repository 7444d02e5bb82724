"""Times the whole process on 65,000 raw frames of 256 x 256, from a RAM disk to maps, and checks the shifts.

Usage: registration_files.py PROGRAM [FOLDER]
"""

import json
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

LINE, LINES = 260, 250


def main(program: str, folder: str = "/dev/shm") -> None:
    with tempfile.TemporaryDirectory(dir=folder) as name:
        place = Path(name)

        def run(words: str) -> None:
            subprocess.run([Path(program).resolve(), *words.split(), "--quiet"], cwd=place, check=True)

        run(f"simulate frames --frames {LINE} --hot-pixels 30 -o line.raw")
        line = (place / "line.raw").read_bytes()
        (place / "scan.raw").touch()

        def write_line(number: int) -> None:
            with (place / "scan.raw").open("r+b") as file:
                file.seek(number * len(line))
                file.write(line)

        with ThreadPoolExecutor() as pool:
            list(pool.map(write_line, range(LINES)))
        truth = np.loadtxt(place / "line.csv", delimiter=",", skiprows=1)[:, 1:].T[:, None]
        for _ in range(3):
            start = time.perf_counter()
            frames = f"scan.raw --raw 256x256:uint16 --scan-shape {LINE}x{LINES}"
            run(f"register {frames} -o maps.npy --report r.json --overwrite")
            seconds = time.perf_counter() - start
            error = np.sqrt(((np.load(place / "maps.npy")[:2] - truth) ** 2).sum(axis=0).mean())
            stages = json.loads((place / "r.json").read_text())["stages"]
            times = ", ".join(f"{stage['name']} {stage['seconds']:.2f}" for stage in stages)
            print(f"{seconds:.2f} s, error {error:.4f} px ({times})", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
