"""Runs each job at a usual count of views, rows, frames, regions or files, and at ten times as many.

python3 bench/growth.py build/bin/raymill [CASE ...]

It prints processor time, which other work on the machine disturbs little, and peak resident memory, both beyond those
of the same job at a count of 10. Everything but the count is small, so that costs for each item stand out.
"""

import argparse
import io
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import chdir
from functools import partial
from pathlib import Path

import h5py
import numpy as np
import tifffile

# A child starts with its parent's peak, so a small process is put between.
LAUNCHER = """import os, sys
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)
sys.exit(status != 0)"""

ROWS, COLUMNS = 2, 32
CENTER = f"--center {(COLUMNS - 1) / 2}"
COUNTS = "--flat-level 4000 --angles 0:180"
RANDOM = np.random.default_rng(0)


def noise(*shape: int) -> np.ndarray:
    return RANDOM.integers(1000, 3000, shape, np.uint16)


def degrees(views: int, span: int = 180) -> np.ndarray:
    return np.linspace(0, span, views, endpoint=False)


def parallel(options: str, views: int) -> str:
    np.save("scan.npy", noise(views, ROWS, COLUMNS))
    return f"recon scan.npy {COUNTS} {options} -o rec.npy"


def simulated(words: str) -> None:
    subprocess.run([os.environ["RAYMILL_PROGRAM"], "simulate", *words.split(), "--quiet"], check=True)


def centre(views: int) -> str:
    simulated(f"parallel --views {max(views, 100)} --rows {ROWS} --columns {COLUMNS} -o scan.h5")
    return "center scan.h5"


def text_tables(views: int) -> str:
    table = np.c_[np.arange(views), RANDOM.permutation(degrees(views))]
    np.savetxt("angles.csv", table, "%d,%.6f", header="index,angle", comments="")
    np.savetxt("shifts.csv", RANDOM.uniform(-1, 1, (views, 2)), "%.3f,%.3f", header="dy,dx", comments="")
    return parallel(f"{CENTER} --angles angles.csv --shifts shifts.csv", views)


def gzip_views(views: int) -> str:
    with h5py.File("scan.h5", "w") as file:
        data = noise(views, ROWS, COLUMNS)
        file.create_dataset("exchange/data", data=data, chunks=(1, ROWS, COLUMNS), compression="gzip")
    return f"recon scan.h5 {COUNTS} {CENTER} -o rec.npy"


def nxtomo_flats(views: int) -> str:
    """A flat after every ten views."""
    keys = (np.arange(views + views // 10) % 11 == 0).astype(int)
    with h5py.File("scan.nx", "w") as file:
        file["entry/definition"] = "NXtomo"
        file["entry/instrument/detector/data"] = noise(len(keys), ROWS, COLUMNS) + 3000 * keys[:, None, None]
        file["entry/instrument/detector/image_key"] = keys
        file["entry/sample/rotation_angle"] = degrees(views)
    return f"recon scan.nx {CENTER} -o rec.npy"


def tiff_pages(views: int) -> str:
    tifffile.imwrite("scan.tif", noise(views, ROWS, COLUMNS), photometric="minisblack", metadata=None)
    return f"recon scan.tif {COUNTS} {CENTER} -o rec.npy"


def cone_xml(views: int) -> str:
    simulated(f"cone --views {views} --rows 8 --columns {COLUMNS} -o scan.mha")
    return "recon scan.mha --geometry scan.xml -o rec.npy"


def cone_vectors(views: int) -> str:
    sin, cos, zero = np.sin(np.radians(degrees(views, 360))), np.cos(np.radians(degrees(views, 360))), np.zeros(views)
    ray = np.c_[sin, -cos, zero]
    np.savetxt("vectors.txt", np.c_[600 * ray, -600 * ray, cos, sin, zero, zero, zero, zero + 1], "%.9g")
    np.save("scan.npy", noise(views, 8, COLUMNS))
    return "recon scan.npy --flat-level 4000 --geometry vectors.txt -o rec.npy"


def slices(output: str, rows: int) -> str:
    np.save("scan.npy", noise(16, rows, COLUMNS))
    return f"recon scan.npy {COUNTS} {CENTER} -o {output}"


def cone_slices(rows: int) -> str:
    np.save("scan.npy", noise(24, rows, COLUMNS))
    circle = "--source-distance 6000 --detector-distance 12000 --pixel-size 0.1mm --angles 0:360"
    return f"recon scan.npy --flat-level 4000 {circle} {CENTER} -o rec.npy"


def write_tiffs(count: int, pixels: np.ndarray) -> None:
    tifffile.imwrite(contents := io.BytesIO(), pixels)
    Path("in").mkdir()
    for number in range(count):
        Path(f"in/p_{number:06}.tif").write_bytes(contents.getvalue())


def view_files(count: int) -> str:
    write_tiffs(count, noise(ROWS, COLUMNS))
    return f"recon in {COUNTS} {CENTER} -o rec.npy"


def frames(output: str, count: int) -> str:
    np.broadcast_to(noise(16, 16), (count, 16, 16)).tofile("frames.raw")
    return f"register frames.raw --raw 16x16:uint16 --min-confidence 0 {output}"


def regions(command: str, count: int) -> str:
    write_tiffs(10, noise(64, 64).astype(np.uint8))
    table = np.c_[np.arange(count) % 10, RANDOM.integers(0, 48, (count, 2))]
    np.savetxt("regions.csv", table, "p_%06d.tif,%d,%d,16,16", header="image,x,y,width,height", comments="")
    Path("w.model").write_text("solver_type L2R_LR\nnr_class 2\nlabel 1 -1\nnr_feature 36\nbias -1\nw\n" + "1\n" * 36)
    return f"hog {command} in --regions regions.csv --window 16x16 --preset opencv-cuda"


def support_vectors(count: int) -> str:
    heading = f"svm_type c_svc\nkernel_type rbf\ngamma 1\nnr_class 2\ntotal_sv {count}\nrho 0\nlabel 1 -1\n"
    vector = "1 " + " ".join(f"{index}:0.125" for index in range(1, 37)) + "\n"
    Path("rbf.model").write_text(f"{heading}nr_sv {count // 2} {count // 2}\nSV\n{vector * count}")
    return regions("score --model rbf.model -o out.csv", 10)


def image_files(count: int) -> str:
    write_tiffs(count, noise(16, 16).astype(np.uint8))
    rows = np.arange(count)
    np.savetxt("regions.csv", rows, "p_%06d.tif,0,0,16,16", header="image,x,y,width,height", comments="")
    return "hog describe in --regions regions.csv --window 16x16 -o out.npy"


def scans(count: int) -> str:
    names = [f"s{number}.npy" for number in range(count)]
    for name in names:
        np.save(name, noise(16, ROWS, COLUMNS))
    return f"recon {' '.join(names)} {COUNTS} {CENTER} -o out/{{name}}.npy"


# The usual count, and what writes the input and gives the command.
CASES: dict[str, tuple[int, Callable[[int], str]]] = {
    "views-fourier": (20_000, partial(parallel, f"{CENTER} --method fourier")),
    "views-direct": (20_000, partial(parallel, f"{CENTER} --method direct")),
    "views-centre": (20_000, centre),
    "views-stripes": (20_000, partial(parallel, f"{CENTER} --stripes vo")),
    "views-text": (20_000, text_tables),
    "views-gzip": (20_000, gzip_views),
    "views-nxtomo": (20_000, nxtomo_flats),
    "views-tiff-pages": (20_000, tiff_pages),
    "views-cone-xml": (20_000, cone_xml),
    "views-cone-vectors": (20_000, cone_vectors),
    "rows-hdf5": (2_000, partial(slices, "rec.h5")),
    "rows-tiff": (2_000, partial(slices, "rec")),
    "rows-zarr": (2_000, partial(slices, "rec.zarr")),
    "rows-cone": (2_000, cone_slices),
    "files-views": (20_000, view_files),
    "files-images": (20_000, image_files),
    "files-scans": (100, scans),
    "frames-table": (65_000, partial(frames, "-o shifts.csv")),
    "frames-maps": (65_000, partial(frames, "-o maps.h5 --mean mean.npy --picture track.png")),
    "regions-describe": (100_000, partial(regions, "describe -o out.npy")),
    "regions-score": (100_000, partial(regions, "score --model w.model -o out.csv")),
    "model-vectors": (10_000, support_vectors),
}


def cost(prepare: Callable[[int], str], count: int, options: str) -> np.ndarray:
    """Seconds and megabytes."""
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        words = f"{prepare(count)} {options} --quiet --no-daemon".split()
        launcher = [sys.executable, "-S", "-c", LAUNCHER, os.environ["RAYMILL_PROGRAM"]]
        result = subprocess.run([*launcher, *words], capture_output=True, text=True)
    if result.returncode != 0:
        print(result.stderr.splitlines()[-1], file=sys.stderr)
        return np.full(2, np.nan)
    return np.array(result.stdout.split()[-2:], float)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("cases", nargs="*", help=", ".join(CASES))
    parser.add_argument("--devices", default="cpu")
    arguments = parser.parse_args()
    os.environ["RAYMILL_PROGRAM"] = str(arguments.program.resolve())
    print("| Case | Count | Seconds | At ten times | Ratio | MB | At ten times | `--memory`, MB |")
    print("|---|---|---|---|---|---|---|---|")
    for name in arguments.cases or CASES:
        count, prepare = CASES[name]
        budget = 640 if name.startswith("files") else 400  # Little more than the longest lists need.
        options = f"--memory {budget}M --devices {arguments.devices}"
        least, usual, tenfold = (cost(prepare, items, options) for items in (10, count, 10 * count))
        seconds, megabytes = np.transpose([usual - least, tenfold - least])
        times = f"{seconds[0]:.2f} | {seconds[1]:.2f} | {seconds[1] / max(seconds[0], 0.01):.1f}"
        print(f"| {name} | {count:,} | {times} | {megabytes[0]:.0f} | {megabytes[1]:.0f} | {budget} |", flush=True)


if __name__ == "__main__":
    main()
