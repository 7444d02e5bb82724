"""The simulator, the round trip through it, and the demo."""

import json
import os
import re
import struct
from pathlib import Path

import numpy as np
import pytest
from program import line_integrals, raymill, read_scan, read_volume, refused

SMALL = "simulate parallel --views 40 --rows 6 --columns 100"

# Places in the head (to the right, upwards; the field of view has radius 1), with densities relative to the skull's.
LANDMARKS = [(0, 0.35, 0.4), (0, -0.35, 0.2), (-0.22, 0, 0), (-0.32, 0.3, 0), (0.34, 0.36, 0.2), (0.8, 0, 0)]


def simulated(options, **run_options):
    raymill(SMALL, "-o scan.h5 --overwrite", options, **run_options)
    return read_scan("scan.h5")


@pytest.mark.parametrize("method", ["fourier", "direct"])
@pytest.mark.parametrize(
    ("options", "center"), [("", 127.5), ("--angles -180:180 --endpoint --gzip --pixel-size 2um", 120.25)]
)
def test_reconstruction_gives_the_phantom(method, options, center):
    raymill(f"simulate parallel --columns 256 --rows 3 --views 600 --center {center} -o s.h5 --report r.json", options)
    raymill(f"recon s.h5 -o rec.npy --center {center} --method {method}")
    image = read_volume("rec.npy")[1] / json.loads(Path("r.json").read_text())["skull"]
    for right, up, density in LANDMARKS:
        row, column = (round(127.5 + offset * (center + 0.5)) for offset in (-up, right))
        assert image[row - 2 : row + 3, column - 2 : column + 3].mean() == pytest.approx(density, abs=0.01)


def test_line_integrals_are_exact():
    raymill("simulate parallel --columns 101 --rows 1 --views 2 --noise off --type float32 -o scan.h5")
    sums = line_integrals(read_scan("scan.h5"))

    def chord(semi_axis, semi_height):
        return 2 * semi_axis * np.sqrt(1 - (0.25 / semi_height) ** 2)

    # The central ray of view 0 runs along the head, through the skull, the brain and two features.
    assert sums[0, 0, 50] == pytest.approx(3 * (chord(0.92, 0.9) - 0.8 * chord(0.874, 0.88) + 0.2 * 0.592), rel=1e-5)
    assert np.abs(sums[:, :, [0, -1]]).max() < 1e-6


def test_every_row_cuts_the_phantom_and_flats_are_uneven():
    raymill("simulate parallel --columns 64 --rows 50 --views 3 --noise off -o scan.h5")
    arrays = read_scan("scan.h5")
    assert line_integrals(arrays).max(axis=2).min() > 0.3
    assert arrays["theta"].tolist() == pytest.approx([0, 60, 120])
    for name in ("data_white", "data_dark"):
        assert 0.8 < arrays[name].min() / arrays[name].max() < 0.9


def test_noise_has_the_variance_of_photons_and_no_pattern():
    clean = simulated("--type float32 --noise off")
    photons = clean["data"] - clean["data_dark"][0]
    noise = (simulated("--type float32")["data"] - clean["data"]) / np.sqrt(photons)
    limit = 4 / np.sqrt(noise.size)
    assert abs(noise.mean()) < limit
    assert abs(noise.std() - 1) < limit
    for axis in range(3):
        assert abs(np.mean(noise * np.roll(noise, 1, axis))) < limit


def test_noise_depends_on_the_seed_alone():
    one_core = {min(os.sched_getaffinity(0))}
    counts = simulated("")["data"]
    assert np.array_equal(counts, simulated("--gzip", preexec_fn=lambda: os.sched_setaffinity(0, one_core))["data"])
    assert np.mean(counts == simulated("--seed 2")["data"]) < 0.02


@pytest.mark.parametrize(
    ("options", "facts"),
    [
        ("-o s.h5 --photons 1e5", ["65535", "--type float32"]),
        ("-o s.h5 --center 100", ["100", "0 to 99"]),
        ("-o s.h5 --columns 1", ["--columns"]),
        ("-o s.npy", ["s.npy", ".h5"]),
        ("", ["-o"]),
    ],
)
def test_refusals(options, facts):
    refused(SMALL, options, saying=facts)


def test_demo_runs_twice():
    for _ in range(2):
        rms, total = re.search(r"([\d.]+)% RMS.*; (\S+)% in the sum", raymill("demo -o shown").stdout).groups()
        assert float(rms) < 6
        assert abs(float(total)) < 0.1
    header = Path("shown/raymill-demo.png").read_bytes()[:24]
    assert struct.unpack(">x3s12xII", header) == (b"PNG", 3 * 512, 512)
