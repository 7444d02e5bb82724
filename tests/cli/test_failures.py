"""Each failure gives one message with the facts, leaves no output, and harms no file."""

import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from program import command, files_here, raymill, read_scan, refused, the_error, write_scan

OUTPUTS = ["rec", "rec.h5", "rec.npy"]


def test_missing_input():
    refused("recon absent.h5 -o rec", saying=["absent.h5", "No such file"])
    refused("info absent.h5", saying=["absent.h5", "No such file"])


@pytest.mark.parametrize("kept", [0, 0.001, 0.5, 0.99])
def test_cut_off_hdf5(scan, kept):
    whole = scan.read_bytes()
    Path("cut.h5").write_bytes(whole[: int(kept * len(whole))])
    refused("recon cut.h5 -o rec", saying=["cut.h5"])


def test_cut_off_npy():
    np.save("cut.npy", np.zeros((10, 2, 16), "float32"))
    Path("cut.npy").write_bytes(Path("cut.npy").read_bytes()[:1000])
    refused("recon cut.npy -o rec --angles 0:180 --values line-integrals", saying=["cut.npy", "1000", "1408"])


def test_npy_is_not_guessed_at():
    np.save("scan.npy", np.ones((10, 2, 16), "float32"))
    refused("recon scan.npy -o rec --values transmission", saying=["--angles"])
    refused("recon scan.npy -o rec --angles 0:180", saying=["--values"])


def test_mismatched_shapes(scan):
    arrays = read_scan(scan)
    write_scan("odd.h5", arrays | {"data_white": arrays["data_white"][:, :, :60]})
    refused("recon odd.h5 -o rec", saying=["odd.h5", "60", "64"])


def test_wrong_angle_count(scan):
    np.savetxt("angles.txt", np.arange(91) * 2)
    refused("recon", scan, "-o rec --angles angles.txt", saying=["angles.txt", "91", "90"])
    write_scan("odd.h5", read_scan(scan) | {"theta": np.arange(89.0)})
    refused("recon odd.h5 -o rec", saying=["odd.h5", "89", "90"])


@pytest.mark.parametrize("rows", ["3:6", "5:", "70"])
def test_rows_beyond_the_detector(scan, rows):
    refused("recon", scan, "-o rec --rows", rows, saying=[rows, "5 rows"])


@pytest.mark.parametrize("output", OUTPUTS)
def test_existing_output_needs_overwrite(scan, output):
    raymill("recon", scan, "-o", output)
    refused("recon", scan, "--filter hann -o", output, saying=[output, "--overwrite"])


def test_output_never_replaces_the_input(scan):
    shutil.copy(scan, "scan.h5")
    refused("recon scan.h5 -o ./scan.h5 --overwrite", saying=["scan.h5", "input"])


@pytest.mark.parametrize(
    ("options", "facts"),
    [
        ("--report old.json", ["old.json", "--overwrite"]),
        ("--report ./scan.h5 --overwrite", ["input"]),
        ("--report rec.npy --overwrite", ["output"]),
        ("--report rec.npy.json --overwrite", ["output"]),
        ("--report absent/r.json", ["absent"]),
        ("--report . --overwrite", ["folder"]),
    ],
)
def test_report_is_checked_before_the_job(scan, options, facts):
    shutil.copy(scan, "scan.h5")
    Path("old.json").write_text("{}")
    refused("recon scan.h5 -o rec.npy", options, saying=["--report", *facts])


def small_disk():
    resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))


@pytest.mark.parametrize("output", OUTPUTS)
def test_full_disk(scan, output):
    failure = {"status": 1, "saying": [output, "too large"], "preexec_fn": small_disk}
    refused("recon", scan, "-o", output, **failure)
    raymill("recon", scan, "--filter hann -o", output)
    refused("recon", scan, "--overwrite -o", output, **failure)


@pytest.mark.parametrize("options", ["", "--gzip"])
def test_full_disk_while_simulating(options):
    refused("simulate parallel -o s.h5", options, status=1, saying=["s.h5", "too large"], preexec_fn=small_disk)


@pytest.fixture(scope="module")
def slow_job(tmp_path_factory):
    """A job of 1e11 back-projections, which no CPU ends before a signal can reach it."""
    path = tmp_path_factory.mktemp("slow") / "scan.h5"
    raymill("simulate parallel --columns 2048 --rows 16 --views 1500 --noise off -o", path)
    return ["recon", path, "--devices cpu --method direct"]


def interrupted(parts, output, number, disposition=signal.SIG_DFL):
    """Sends the signal once the output has been begun."""
    with subprocess.Popen(
        command(*parts, "--overwrite -o", output),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(number, disposition),
    ) as process:
        while process.poll() is None and not Path(f"{output}.partial").exists():
            time.sleep(0.001)
        process.send_signal(number)
        stdout, stderr = process.communicate(timeout=120)
    return process.returncode, stdout, stderr


@pytest.mark.parametrize(("output", "name"), [("rec", "SIGINT"), ("rec.h5", "SIGTERM"), ("rec.npy", "SIGHUP")])
def test_signals_cancel_and_spare_the_old_output(scan, slow_job, output, name):
    raymill("recon", scan, "-o", output)
    before = files_here()
    status, stdout, stderr = interrupted(slow_job, output, signal.Signals[name])
    assert (status, stdout) == (1, "")
    assert "cancelled" in the_error(stderr)
    assert files_here() == before


def test_ctrl_c_while_simulating():
    status, _, stderr = interrupted(["simulate parallel --rows 512 --gzip"], "s.h5", signal.SIGINT)
    assert status == 1
    assert "cancelled" in the_error(stderr)
    assert files_here() == {}


def test_nohup_is_honoured():
    assert interrupted(["simulate parallel --gzip"], "s.h5", signal.SIGHUP, signal.SIG_IGN)[0] == 0
    assert read_scan("s.h5")["data"].shape == (900, 16, 512)
