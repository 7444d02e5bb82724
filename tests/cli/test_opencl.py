"""OpenCL devices from the command line, on a GPU if a driver has one and otherwise on PoCL."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from program import command, raymill, refused, relative_rms

GPU_FILES = ("dri/renderD*", "nvidiactl", "dxg", "mali0")


def listed(**options):
    lines = raymill("devices", **options).stdout.splitlines()
    return dict(line.split(maxsplit=1) for line in lines)


@pytest.fixture(scope="module")
def devices():
    return listed()


@pytest.fixture
def opencl(devices):
    if "opencl:0" not in devices:
        pytest.skip(devices["opencl"])
    return "opencl:0"


def recon(*parts, **options):
    raymill("recon", *parts, "-o out.npy --report report.json --overwrite", **options)
    return np.load("out.npy"), json.loads(Path("report.json").read_text())


def test_without_a_driver_only_naming_it_fails(scan, tmp_path):
    env = {**os.environ, "OCL_ICD_VENDORS": str(tmp_path), "OCL_ICD_FILENAMES": ""}
    assert "unusable" in listed(env=env)["opencl"]
    refused("recon", scan, "-o out.npy --devices opencl", saying=["OpenCL", "--devices cpu"], status=1, env=env)
    assert recon(scan, env=env)[1]["warnings"] == []


def test_auto_does_not_load_opencl_for_a_cpu_or_beside_cuda(scan, devices):
    if "cuda:0" not in devices and any(any(Path("/dev").glob(name)) for name in GPU_FILES):
        pytest.skip("this machine may have a GPU that only OpenCL can use")
    loaded = raymill("recon", scan, "-o out.npy", env={**os.environ, "LD_DEBUG": "files"}).stderr
    assert "libc.so" in loaded
    assert "libOpenCL" not in loaded


def test_registration_says_what_it_uses():
    np.save("frames.npy", np.random.default_rng(1).random((3, 32, 32), np.float32))
    refused("register frames.npy -o shifts.csv --devices opencl", saying=["CUDA or the CPU"])


def test_a_device_that_is_not_there_is_refused(scan, opencl):
    refused("recon", scan, "-o out.npy --devices opencl:99", saying=["opencl:99", "raymill devices"])


def test_one_card_is_not_used_twice(scan, devices, opencl):
    other = "cuda:0" if "cuda:0" in devices and devices["cuda:0"].split(",")[0] in devices[opencl] else opencl
    refused("recon", scan, f"-o out.npy --devices {other},{opencl}", saying=["the same device"])


@pytest.mark.parametrize("others", ["", ",cpu"])
def test_a_scan_comes_out_as_on_the_cpu(scan, opencl, others):
    expected, _ = recon(scan, "--devices cpu")
    volume, report = recon(scan, f"--devices {opencl}{others}")
    assert relative_rms(volume, expected) < 2e-3
    assert opencl in report["devices"]
    assert report["warnings"] == []


@pytest.mark.parametrize("others", ["", ",cpu"])
def test_a_cone_beam_comes_out_as_on_the_cpu(head, opencl, others):
    job = (head.with_suffix(".mha"), "--geometry", head.with_suffix(".xml"))
    expected, _ = recon(*job, "--devices cpu")
    volume, report = recon(*job, f"--devices {opencl}{others}")
    assert relative_rms(volume, expected) < 2e-3
    assert opencl in report["devices"]


def test_steps_without_kernels_run_on_the_cpu_and_the_report_says_so(scan, opencl):
    steps = "--center 31.5 --zingers 0.02 --stripes vo --delta-beta 100 --pixel-size 1um --energy 20keV --distance 10mm"
    expected, _ = recon(scan, steps, "--devices cpu")
    volume, report = recon(scan, steps, "--devices", opencl)
    assert relative_rms(volume, expected) < 2e-3
    [note] = [warning for warning in report["warnings"] if "ran on the CPU" in warning]
    assert all(fact in note for fact in ("zinger", "stripe", "phase", opencl))


def test_programs_are_kept_and_damaged_ones_rebuilt(scan, opencl, tmp_path):
    # PoCL's own cache stays warm, which keeps this quick.
    warm = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "pocl/kcache"
    env = {"POCL_CACHE_DIR": str(warm), **os.environ, "XDG_CACHE_HOME": str(tmp_path)}
    job = ["recon", scan, f"--center 31.5 --quiet --overwrite --devices {opencl} -o"]
    together = [subprocess.Popen(command(*job, f"{name}.npy"), env=env) for name in "ab"]
    assert [process.wait(120) for process in together] == [0, 0]
    entries = {path: path.stat() for path in (tmp_path / "raymill/opencl").iterdir()}
    assert {path.suffix for path in entries} == {".bin"}

    damaged = min(entries)
    os.truncate(damaged, entries[damaged].st_size - 1)
    raymill(*job, "c.npy", env=env)
    assert [path for path, before in entries.items() if path.stat().st_ino != before.st_ino] == [damaged]
    assert np.array_equal(np.load("a.npy"), np.load("b.npy"))
    assert np.array_equal(np.load("a.npy"), np.load("c.npy"))
