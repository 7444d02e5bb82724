"""One command, many scans."""

import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tifffile
from program import command, raymill, read_scan, read_volume, refused, write_scan

RECON = "recon --center 31.5"


@pytest.fixture
def scans(scan):
    """a.h5, and b.h5 with its rows reversed."""
    shutil.copy(scan, "a.h5")
    write_scan("b.h5", {name: data[:, ::-1] if data.ndim == 3 else data for name, data in read_scan(scan).items()})


def test_each_scan_gets_its_own_outputs(scans):
    result = raymill(RECON, "a.h5 -o rec/{name}.npy b.h5 --report rec/{name}.json --preview look/{name}.png")
    raymill(RECON, "a.h5 -o alone.npy")
    assert np.array_equal(np.load("rec/a.npy"), np.load("alone.npy"))
    assert np.allclose(np.load("rec/b.npy"), np.load("alone.npy")[::-1], atol=1e-5)
    assert [line.split(":")[0] for line in result.stdout.splitlines()] == [
        "rec/a.npy",
        "rec/b.npy",
        "2 of 2 scans done",
    ]
    assert json.loads(Path("rec/b.json").read_text())["output"] == "rec/b.npy"
    assert sorted(os.listdir("look")) == ["a.png", "b.png"]


def test_it_goes_on_past_failures(scans):
    Path("broken.h5").write_text("no scan")
    result = raymill(RECON, "broken.h5 a.h5 absent.h5 b.h5 -o rec/{name}.h5 --quiet", status=2)
    first, second, count = result.stderr.splitlines()
    assert first.startswith("raymill: broken.h5 failed: ")
    assert "unknown format" in first
    assert second.startswith("raymill: absent.h5 failed: ")
    assert count == "raymill: 2 of 4 scans done; 2 failed: broken.h5, absent.h5"
    assert sorted(os.listdir("rec")) == ["a.h5", "b.h5"]


def test_an_output_that_exists_fails_only_its_scan(scans):
    Path("a.npy").write_text("keep")
    assert "--overwrite" in raymill(RECON, "a.h5 b.h5 -o {name}.npy", status=2).stderr
    assert Path("a.npy").read_text() == "keep"
    assert np.load("b.npy").shape == (5, 64, 64)


@pytest.mark.parametrize(
    ("arguments", "saying"),
    [
        ("a.h5 b.h5 -o rec.npy", ["a.h5", "b.h5", "rec.npy", "{name}"]),
        ("a.h5 old/a.h5 -o rec/{name}", ["old/a.h5", "{folder}"]),
        ("a.h5 b.h5 -o {name}.npy --report report.json", ["report.json"]),
        ("a.h5 b.h5 -o {name}.npy --preview look.png", ["look.png"]),
        ("a.h5 b.h5 -o {name}.mhd --report {name}.raw", ["--report a.raw"]),
        ("a.h5 b.h5 -o {name}.h5", ["replace the input a.h5"]),
        ("old/a.h5 b.h5 --flats old.h5 -o {folder}.h5", ["replace the input old.h5"]),
        ("a.h5 link/a_rec.h5 -o old/{name}_rec.h5", ["replace the input link/a_rec.h5"]),
    ],
)
def test_collisions_are_refused_before_anything_starts(scans, arguments, saying):
    os.mkdir("old")
    os.symlink("old", "link")
    for name in ("old/a.h5", "old/a_rec.h5", "old.h5"):
        shutil.copy("a.h5", name)
    refused(RECON, arguments, "--overwrite", saying=saying)


def test_names_stay_text(scans):
    names = ["{folder} {} é", "{name}{0}", "v1.2"]
    for name in names:
        shutil.copy("a.h5", f"{name}.h5")
    raymill(RECON, *(Path(f"{name}.h5") for name in names), "-o {x}/{name}")
    assert sorted(os.listdir("{x}")) == sorted(names)
    assert read_volume("{x}/v1.2").shape == (5, 64, 64)


def test_folders_and_patterns_are_named_after_the_folder(scan):
    for folder in ("day.1/s", "day.2/s"):
        os.makedirs(folder)
        for number, frame in enumerate(read_scan(scan)["data"][:8]):
            tifffile.imwrite(f"{folder}/p{number}.tif", frame)
    raymill(RECON, "day.1/s/ day.2/s/p*.tif --angles 0:180 --flat-level 1e4 -o {folder}-{name}.npy")
    assert np.array_equal(np.load("day.1-s.npy"), np.load("day.2-s.npy"))


def test_one_scan_takes_the_pattern_too(scans):
    assert raymill(RECON, "a.h5 -o {name}_rec.npy").stdout.startswith("a_rec.npy: ")


def test_ctrl_c_stops_them_all(scans):
    for number in range(400):
        os.symlink("a.h5", f"s{number}.h5")
    inputs = " ".join(f"s{number}.h5" for number in range(400))
    arguments = command(RECON, inputs, "-o rec/{name}.npy")
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline().startswith("rec/s0.npy")
        process.send_signal(signal.SIGINT)
        _, errors = process.communicate(timeout=60)
    done = len(list(Path("rec").glob("*.npy")))
    assert process.returncode == 1
    assert f"cancelled at s{done}.h5, after {done} of 400 scans" in errors.splitlines()[-1]
    assert not list(Path("rec").glob("*.partial"))


@pytest.mark.parametrize("form", ["", ".h5", ".npy", ".tif", ".zarr", ".mha", ".mhd", ".edf", "_##.edf", ".vol"])
def test_resume_skips_what_this_job_made(scans, form):
    job = f"recon --resume --report {{name}}.json -o rec/{{name}}{form}"
    raymill(job, "a.h5")
    lines = raymill(job, "a.h5 b.h5").stdout.splitlines()
    assert lines[0] == f"rec/a{form} is already whole; skipped"
    assert lines[-1] == "2 of 2 scans done (1 skipped)"
    refused(job, "a.h5 --filter hann", saying=["--overwrite"])


def test_resume_skips_nothing_stale_or_incomplete(scans):
    job = f"{RECON} --resume -o {{name}}"
    raymill(job, "a.h5 b.h5")
    refused(job, "a.h5 --preview a.png", saying=["a.png is missing"])
    os.utime("a.h5", (0, 0))
    os.remove("b/slice_00004.tif")
    assert "0 of 2 scans done" in raymill(job, "a.h5 b.h5", status=2).stderr
