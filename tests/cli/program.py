"""Runs the program as a user would, and looks at what it made."""

import os
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import tifffile

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("RAYMILL_PROGRAM", ROOT / "build/bin/raymill")).resolve()


def command(*parts):
    """Text is split into words; a path stays whole."""
    return [PROGRAM, *(word for part in parts for word in (part.split() if isinstance(part, str) else [part]))]


def raymill(*parts, status=0, **options):
    result = subprocess.run(command(*parts), capture_output=True, text=True, errors="replace", timeout=120, **options)
    assert result.returncode == status, result.stderr
    return result


def peak_megabytes(*parts):
    """A child starts with its parent's peak, so a small process is put between."""
    script = """import os, sys
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(status, usage.ru_maxrss)"""
    run = subprocess.run([sys.executable, "-S", "-c", script, *command(*parts)], capture_output=True, text=True)
    status, kibibytes = map(int, run.stdout.split()[-2:])
    assert status == 0, run.stderr
    return kibibytes * 1024 / 1e6


def files_here():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def the_error(stderr):
    """The one message of a failed run, after any plan and warnings."""
    lines = stderr.splitlines()
    errors = [line for line in lines if line.startswith("raymill: ") and not line.startswith("raymill: warning: ")]
    assert errors == lines[-1:] != [], stderr
    return errors[0]


def refused(*parts, saying, status=2, **options):
    """Checks that a run fails with one message that holds the given facts, and changes no file."""
    before = files_here()
    result = raymill(*parts, status=status, **options)
    message = the_error(result.stderr)
    assert [fact for fact in saying if fact not in message] == [], message
    assert result.stdout == ""
    assert files_here() == before


def read_volume(path):
    path = Path(path)
    if path.suffix == ".npy":
        return np.load(path)
    if path.suffix == ".h5":
        with h5py.File(path) as file:
            return file["exchange/data"][()]
    return np.stack([tifffile.imread(name) for name in sorted(path.glob("*.tif"))])


def read_scan(path):
    with h5py.File(path) as file:
        return {name: data[()] for name, data in file["exchange"].items()}


def write_scan(path, arrays):
    with h5py.File(path, "w") as file:
        for name, data in arrays.items():
            file[f"exchange/{name}"] = data


def line_integrals(arrays):
    dark, flat = (arrays[name].mean(axis=0, dtype=float) for name in ("data_dark", "data_white"))
    return -np.log((arrays["data"] - dark) / (flat - dark))


def radii(side):
    return np.hypot(*(np.indices((side, side)) - (side - 1) / 2))


def relative_rms(values, truth):
    return np.linalg.norm(values.astype(float) - truth) / np.linalg.norm(truth)


def smoothed(image, sigma):
    kernel = np.exp(-0.5 * (np.arange(-4 * sigma, 4 * sigma + 1) / sigma) ** 2)
    for axis in (0, 1):
        image = np.apply_along_axis(np.convolve, axis, image, kernel / kernel.sum(), "same")
    return image
