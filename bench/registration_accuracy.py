"""Prints the RMS error of `raymill register` on families of frames with known shifts, as a Markdown table.

Usage: registration_accuracy.py PROGRAM [SCENES [FRAMES_A_SCENE]]
Each scene has a noisy base of its own. The scenes are drawn here, independently of `raymill simulate`.
"""

import math
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

Scene = Callable[[np.ndarray], np.ndarray]
RECIPES = ("fast", "precise")

# The errors of the two recipes in float64, in pixels. A dose of 0 is 10,000 counts without noise.
FAMILIES = {
    ("texture", 0, ""): (0.0045, 0.0003),
    ("texture", 100, ""): (0.013, 0.009),
    ("texture", 2, ""): (0.14, 0.14),
    ("smooth", 100, ""): (0.18, 0.032),
    ("disc", 0, ""): (0.00036, 0.00006),
    ("disc", 100, ""): (0.026, 0.017),
    ("disc", 2, ""): (0.2, 0.18),
    ("shaded", 100, ""): (0.051, 0.064),
    ("texture", 100, "hot"): (0.013, 0.0094),
    ("texture", 10_000, "gain"): (0.0035, 0.0018),
    ("smooth", 10_000, "gain"): (0.03, 0.0035),
}


def field(rng: np.random.Generator, blur: float, shape: tuple[int, int] = (256, 256)) -> Scene:
    """A 1/f field of mean 1 and contrast 0.25."""
    whole = (shape[0] + 256, shape[1] // 2 * 2 + 256)
    fy, fx = np.fft.fftfreq(whole[0])[:, None], np.fft.rfftfreq(whole[1])
    radius = np.hypot(fy, fx)
    spectrum = np.fft.rfft2(rng.normal(size=whole)) * (radius < 0.5) * (radius > 0)
    spectrum *= np.exp(-2 * (np.pi * blur * radius) ** 2) / np.hypot(radius, 0.01)
    spectrum *= 0.25 / np.fft.irfft2(spectrum).std()

    def draw(shift: np.ndarray) -> np.ndarray:
        rows = np.fft.ifft(spectrum * np.exp(-2j * np.pi * fy * shift[0]), axis=0)[: shape[0]]
        return np.maximum(1 + np.fft.irfft(rows * np.exp(-2j * np.pi * fx * shift[1]))[:, : shape[1]], 0)

    return draw


def disc(rng: np.random.Generator, shading: float) -> Scene:
    """A disc of radius 60 with a soft edge, under a ramp that differs in each frame."""
    centre = 128 + rng.uniform(-10, 10, 2)
    depths = np.linspace(-6, 6, 2401)
    edge = [math.erfc(-depth / math.sqrt(2)) / 2 for depth in depths]

    def draw(shift: np.ndarray) -> np.ndarray:
        y, x = np.indices((256, 256)) - (centre + shift)[:, None, None]
        angle = rng.uniform(0, 2 * np.pi)
        ramp = 1 + shading * (y * np.sin(angle) + x * np.cos(angle)) / 60
        return np.asarray(0.01 + np.interp(60 - np.hypot(y, x), depths, edge) * ramp)

    return draw


def series(family: tuple[str, int, str], frames: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The base and then the frames, and all their shifts."""
    kind, dose, flaw = family
    rng = np.random.default_rng([seed, dose, len(kind + flaw)])
    blur = {"texture": 0.7, "smooth": 4.0}.get(kind)
    scene = field(rng, blur) if blur else disc(rng, 0.3 if kind == "shaded" else 0)
    shifts = rng.uniform(-1, 1, (frames + 1, 2)) * (1 if flaw == "gain" else 8)
    shifts[0] = 0
    ideal = np.stack([scene(shift) for shift in shifts])
    if flaw == "gain":
        ideal *= rng.normal(1, 0.03, (256, 256))
    stack = (rng.poisson(ideal * dose) if dose else np.rint(ideal * 10_000)).astype(np.uint16)
    if flaw == "hot":
        stack[:, rng.integers(0, 256, 30), rng.integers(0, 256, 30)] = 65535
    return stack, shifts


def squared_errors(program: Path, family: tuple[str, int, str], frames: int, seed: int) -> list[float]:
    """The mean for each recipe, on one scene. A flagged frame makes it NaN."""
    stack, shifts = series(family, frames, seed)
    with tempfile.TemporaryDirectory() as folder:
        np.save(f"{folder}/base.npy", stack[0])
        np.save(f"{folder}/frames.npy", stack[1:])
        means = []
        for recipe in RECIPES:
            words = f"register frames.npy --base base.npy --mode {recipe} --devices cpu --quiet -o {recipe}.csv"
            subprocess.run([program, *words.split()], cwd=folder, check=True)
            found = np.loadtxt(f"{folder}/{recipe}.csv", delimiter=",", skiprows=1, usecols=(1, 2), ndmin=2)
            means.append(((found - shifts[1:]) ** 2).sum(axis=1).mean())
    return means


def main(program: str, scenes: str = "500", frames: str = "1") -> None:
    print("| Family | fast | precise | Over the float64 figure |\n|---|---|---|---|")
    with ProcessPoolExecutor() as pool:
        for family, known in FAMILIES.items():
            one_scene = partial(squared_errors, Path(program).resolve(), family, int(frames))
            rms = np.sqrt(np.mean(list(pool.map(one_scene, range(int(scenes)))), axis=0))
            ratios = ", ".join(f"{ratio:.2f}" for ratio in rms / known)
            print(f"| {' '.join(map(str, family))} | {rms[0]:.2g} | {rms[1]:.2g} | {ratios} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
