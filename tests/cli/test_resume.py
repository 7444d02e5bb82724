"""An interrupted job, resumed, gives the bytes of an unbroken one."""

import json
import os
import random
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from interruptions import (
    SLICES,
    assert_same_but_for_rounding,
    differing,
    journals,
    kill_after,
    on_one_core,
    recorded,
    start,
    take_outputs,
    wait_until,
)
from program import command, raymill, refused, the_error

CPU = "--devices cpu --resume"


def finish(*parts):
    """The cores decide how slabs are cut under a memory limit, and so the last bit."""
    return raymill(*parts, preexec_fn=on_one_core)


def unbroken(*parts):
    finish(*parts)
    return take_outputs()


@pytest.mark.parametrize(
    ("geometry", "output"),
    [
        ("parallel", "rec --type uint16"),
        ("parallel", "rec.h5 --type uint8 --preview rec.png"),
        ("parallel", "rec.vol"),
        ("parallel", "rec.tif --type float16"),
        ("parallel", "rec_###.edf --preview rec.png"),
        ("parallel", "rec.zarr --preview rec.png"),
        ("cone", "rec.zarr --type uint16"),
        ("cone", "rec.mhd --preview rec.png"),
        ("cone", "rec.edf --preview rec.png"),
    ],
)
def test_kills_at_random_moments(on_ram_disk, jobs, geometry, output):
    job = [*jobs[geometry], CPU, "-o", output]
    expected = unbroken(*job)
    chance = random.Random(output)
    kill_after(0, *job, delay=chance.uniform(0, 0.03))
    assert kill_after(chance.randrange(1, SLICES // 3), *job, delay=chance.uniform(0, 0.005))
    assert [path for path in Path().iterdir() if path.suffix != ".partial"] == []
    assert f"resuming after {recorded()} slices" in finish(*job).stderr
    assert differing(take_outputs(), expected) == []


def test_counts_centre_and_scale_span_the_runs(on_ram_disk, jobs):
    job = [*jobs["parallel"], CPU, "-o rec.npy --type uint16 --report report.json"]
    expected = json.loads(unbroken(*job)["report.json"])
    assert kill_after(1, *job)
    assert kill_after(recorded() + 1, *job)
    finish(*job)
    report = json.loads(Path("report.json").read_text())
    assert expected["repaired_samples"] > 0
    for key in ("repaired_samples", "clipped_samples", "clipped_voxels", "center", "range"):
        assert report[key] == expected[key]
    assert raymill(*job).stdout == "rec.npy is already whole; skipped\n"


def test_only_devices_memory_and_presentation_may_change(on_ram_disk, jobs):
    shutil.copy(jobs["parallel"][1], "scan.h5")
    job = "recon scan.h5 --method direct --resume -o rec.npy"
    assert kill_after(1, job, "--devices cpu")
    refused(job, "--filter hann --mask", saying=["--filter was ramp and is now hann", "--mask", "--overwrite"])
    before = os.stat("scan.h5")
    os.utime("scan.h5", ns=(0, before.st_mtime_ns + 1))
    refused(job, saying=["scan.h5", "modified"])
    os.utime("scan.h5", ns=(0, before.st_mtime_ns))
    shutil.copy2("scan.h5", "copy.h5")
    refused(job.replace("scan", "copy"), saying=["scan.h5", "copy.h5"])
    assert "resuming" in raymill(job.replace("scan", "./scan"), "--devices cpu,cpu --memory 200M").stderr
    raymill("recon scan.h5 --method direct --devices cpu -o whole.npy")
    assert_same_but_for_rounding(np.load("rec.npy"), np.load("whole.npy"))


def test_a_damaged_journal_gives_no_wrong_volume(on_ram_disk, jobs):
    job = [*jobs["parallel"], CPU, "-o rec"]
    expected = unbroken(*job)
    terms = Path("rec.partial/journal/terms")
    for damage in (
        lambda: journals()[0].write_text(journals()[0].read_text()[:-4]),
        lambda: journals()[0].write_text(f"0 {SLICES} " + journals()[0].read_text().split(" ", 2)[2]),
        lambda: terms.write_text(terms.read_text()[:-20]),
    ):
        assert kill_after(1, *job)
        damage()
        finish(*job)
        assert differing(take_outputs(), expected) == []
    assert kill_after(1, *job)
    Path("rec.partial/new/slice_00000.tif").unlink()
    assert "slice_00000.tif" in the_error(raymill(*job, status=2).stderr)
    terms.write_text(terms.read_text().replace("journal 1", "journal 2"))
    refused(*job, saying=["another version"])


def test_a_long_job_keeps_its_work_when_it_is_cancelled(jobs):
    """The job is held still until it counts as long. It is on a real disk."""
    job = [*jobs["parallel"], "--devices cpu --oversample 8 --precision high -o rec"]
    expected = unbroken(*job)
    with start(command(*job), preexec_fn=on_one_core) as process:
        wait_until(journals, process)
        process.send_signal(signal.SIGSTOP)
        time.sleep(5.1)
        process.send_signal(signal.SIGCONT)
        wait_until(Path(f"rec.partial/new/slice_{SLICES // 2:05}.tif").exists, process)
        process.terminate()
        message = the_error(process.communicate(timeout=120)[1])
    assert process.returncode == 1
    assert f"keeps {recorded()} of {SLICES} slices, and --resume" in message
    refused(*job, saying=["rec.partial", "--resume", "--overwrite"])
    shutil.copytree("rec.partial", "other.partial")
    assert "resuming" not in raymill(*jobs["parallel"], "--rows 0:2 --overwrite -o other").stderr
    shutil.rmtree("other")
    finish(*job, "--resume")
    assert differing(take_outputs(), expected) == []


def traced(options, *parts):
    """Runs a job under strace, and returns its status and the calls that it made."""
    if not shutil.which("strace"):
        pytest.skip("strace is not installed")
    words = ["strace", "-f", *options.split(), *command(*parts)]
    result = subprocess.run(words, capture_output=True, text=True, timeout=120, preexec_fn=on_one_core)
    return result.returncode, result.stderr


def kill_on_moving(path, *parts):
    status, calls = traced(f"-P {Path.cwd() / path} -e inject=/^rename:signal=KILL", *parts)
    assert status == -signal.SIGKILL, calls


@pytest.mark.parametrize(
    ("moving", "option"),
    [
        ("rec.partial/new/slice_00002.tif", ""),
        ("rec.partial/new/slice_00002.tif", "--overwrite"),
        ("rec/slice_00002.tif", "--overwrite"),
        ("rec.png", ""),
    ],
)
def test_a_kill_while_publishing_leaves_only_moves(scan, moving, option):
    job = ["recon", scan, CPU, "--center 31.5 -o rec --preview rec.png", option]

    def furnish():
        os.mkdir("rec")
        Path("rec/notes.txt").write_text("mine")
        if option:
            raymill("recon", scan, "--center 30 -o rec")

    furnish()
    expected = unbroken(*job)
    furnish()
    kill_on_moving(moving, *job)
    assert not Path("rec.png").exists()
    assert "already whole" in raymill(*job).stdout
    assert differing(take_outputs(), expected) == []


def test_an_empty_folder_is_filled_in_one_step(scan):
    os.mkdir("rec")
    status, calls = traced("-e trace=/^rename", "recon", scan, CPU, "--center 31.5 -o rec")
    assert (status, len(os.listdir("rec"))) == (0, 5)
    assert "slice_" not in calls


def test_a_cut_off_chunk_is_refused(on_ram_disk, jobs):
    job = [*jobs["parallel"], CPU, "-o rec.zarr"]
    assert kill_after(8, *job)
    chunk = Path("rec.zarr.partial/new/0/0/0/0")
    os.truncate(chunk, chunk.stat().st_size - 1)
    assert str(chunk) in the_error(raymill(*job, status=2).stderr)
