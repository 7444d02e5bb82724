import os
import shutil
import subprocess
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("RAYMILL_BUILD", ROOT / "build")).resolve()


def run(*parts, status=0, **environment):
    """Text is split into words; a path stays whole. Nothing leads the command back to the checkout."""
    words = [word for part in parts for word in (part.split() if isinstance(part, str) else [part])]
    inherited = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    result = subprocess.run(words, capture_output=True, text=True, timeout=900, env=inherited | environment)
    assert result.returncode == status, result.stdout + result.stderr
    return result.stdout if status == 0 else result.stderr


def build_project(source, prefix, folder):
    """Builds a copy of a CMake project against an installation, and returns the build folder."""
    shutil.copytree(source, folder / "source")
    run("cmake -G Ninja -S", folder / "source", "-B", folder / "build", CMAKE_PREFIX_PATH=str(prefix))
    run("cmake --build", folder / "build")
    return folder / "build"


def libraries_of(binary):
    lines = [line.split() for line in run("ldd", binary).splitlines() if "=>" in line]
    return {words[0]: Path(words[2]).resolve() for words in lines}


class Scan:
    """A parallel-beam scan, and what the build's own program makes of it."""

    def __init__(self, path, center, folder):
        self.path, self.center = path, center
        run(BUILD / "bin/raymill", "recon", path, "-o", folder / "volume.npy")
        self.volume = np.load(folder / "volume.npy")

    def check(self, result):
        assert self.volume.std() > 0
        np.testing.assert_array_equal(np.load(result), self.volume)


def check_program(program, scan):
    run(program, "recon", scan.path, "-o volume.npy")
    scan.check("volume.npy")


def check_two_ranks(program, scan):
    """Ranks that ran on their own would collide on the output."""
    run("mpirun --allow-run-as-root --oversubscribe -n 2", program, "recon", scan.path, "-o shared.npy")
    np.testing.assert_allclose(np.load("shared.npy"), scan.volume, atol=1e-4 * scan.volume.max())
