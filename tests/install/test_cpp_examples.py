"""The examples, built as separate projects with `find_package(raymill)`."""

import math
from pathlib import Path

import numpy as np
import pytest
from installing import ROOT, build_project, run


def test_parallel(examples, scan):
    run(examples / "parallel", scan.path, "volume.npy")
    scan.check("volume.npy")


def test_errors_are_caught_by_type_across_the_library(examples):
    assert "absent.h5" in run(examples / "parallel", "absent.h5 volume.npy", status=1)


def test_center(examples, scan):
    assert float(run(examples / "center", scan.path).split()[0]) == pytest.approx(scan.center, abs=0.5)


def test_cone(examples, prefix):
    run(
        prefix / "bin/raymill",
        "simulate cone --views 90 --rows 64 --columns 64 --pixel-size 4 --densities rtk -o a.mha",
    )
    run(examples / "cone", "a.mha a.xml volume.npy")
    volume = np.load("volume.npy")
    assert volume.shape == (64, 64, 64)
    assert np.median(volume[24:40, 24:40, 24:40]) == pytest.approx(1.02, abs=0.02)  # The phantom's brain.


def test_register(examples, prefix):
    run(prefix / "bin/raymill", "simulate frames --frames 8 -o frames.npy")
    truth = np.genfromtxt("frames.csv", delimiter=",", names=True)
    found = np.loadtxt(run(examples / "register", "frames.npy").splitlines())
    np.testing.assert_allclose(found, np.column_stack([truth["dy"], truth["dx"]]), atol=0.05)


def test_hog(examples):
    assert run(examples / "hog") == "3780 values, strongest at 90 degrees\n"


def test_corrections(examples):
    assert [float(word) for word in run(examples / "corrections").split()] == pytest.approx([math.log(2)] * 2, rel=1e-4)


def test_projectors(examples):
    assert float(run(examples / "projectors")) < 0.02


def test_stream(examples, prefix):
    if not Path(examples, "stream").exists():
        pytest.skip("there is no nvcc")
    if "cuda:0" not in run(prefix / "bin/raymill", "devices"):
        pytest.skip("the example was built, but there is no GPU")
    assert float(run(examples / "stream")) < 0.01


def test_opencv(prefix, tmp_path):
    inspect = build_project(ROOT / "examples/opencv", prefix, tmp_path) / "inspect"
    y, x = np.indices((320, 320))
    for name, across in {"good": x, "bad": y, "mixed": np.where(x < 160, x, y)}.items():
        pixels = np.random.default_rng(1).poisson(100 + 50 * np.sin(across / 2)).astype(np.uint8)
        Path(f"{name}.pgm").write_bytes(b"P5 320 320 255\n" + pixels.tobytes())
    regions = [f"{left},{top},256,256" for top in (0, 32, 64) for left in (0, 32, 64)]
    Path("regions.csv").write_text("\n".join(["x,y,width,height", *regions]))
    hog = (prefix / "bin/raymill", "hog")
    run(*hog, "train --positives good.pgm --negatives bad.pgm --preset opencv-cuda --window 256x256 -o svm.xml")
    run(*hog, "score mixed.pgm --regions regions.csv --model svm.xml -o scores.csv")

    found = np.genfromtxt(run(inspect, "svm.xml mixed.pgm").splitlines(), delimiter=",", names=True)
    expected = np.genfromtxt("scores.csv", delimiter=",", names=True)
    assert np.ptp(expected["score"]) > 0.01
    for column in found.dtype.names:
        np.testing.assert_allclose(found[column], expected[column], atol=1e-5)
