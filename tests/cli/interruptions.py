"""Starts jobs that last long enough to be interrupted, and watches their journals."""

import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
from program import command, raymill, read_scan, write_scan

SLICES = 96


def make_jobs(folder):
    """For each geometry, the words of a job with many slabs, a centre to find and samples to repair."""
    raymill(f"simulate parallel --views 900 --rows {SLICES} --columns 160 --center 81.3 -o", folder / "clean.h5")
    arrays = read_scan(folder / "clean.h5")
    arrays["data_white"][:, ::7, 20] = 0
    write_scan(folder / "scan.h5", arrays)
    raymill(f"simulate cone --views 90 --rows {SLICES} --columns 96 -o", folder / "cone.mha")
    cone = [folder / "cone.mha", "--geometry", folder / "cone.xml", f"--size 132,{SLICES},132"]
    return {"parallel": ["recon", folder / "scan.h5", "--method direct"], "cone": ["recon", *cone, "--memory 8M"]}


def on_one_core():
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})


def start(words, **options):
    return subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)


def journals():
    return sorted(Path().glob("*.partial/journal/slices-*"))


def recorded():
    try:
        lines = [line.split() for path in journals() for line in path.read_text().splitlines()]
    except FileNotFoundError:
        return 0
    return sum(int(words[1]) - int(words[0]) for words in lines if len(words) == 7)


def wait_until(condition, process):
    deadline = time.monotonic() + 120
    while process.poll() is None and not condition():
        assert time.monotonic() < deadline
        time.sleep(0.001)


def kill_after(slices, *parts, delay=0):
    """Returns whether the job was still running."""
    with start(command(*parts), preexec_fn=on_one_core) as process:
        wait_until(lambda: recorded() >= slices, process)
        time.sleep(delay)
        process.kill()
        _, stderr = process.communicate(timeout=120)
    assert process.returncode in (0, -signal.SIGKILL), stderr
    return process.returncode != 0


def take_outputs():
    """Empties this folder, and returns what its files held."""
    files = {str(path): path.read_bytes() for path in Path().rglob("*") if path.is_file()}
    for path in Path().iterdir():
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    return files


def differing(files, expected):
    return sorted(name for name in files | expected if files.get(name) != expected.get(name))


def assert_same_but_for_rounding(volume, expected):
    np.testing.assert_allclose(volume, expected, rtol=0, atol=1e-5 * np.abs(expected).max())
