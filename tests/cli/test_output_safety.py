"""Everything that raymill writes, against every mishap: the old output stays, or the new one is whole."""

import json
import math
import os
import re
import resource
import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from hog_tools import save, texture
from mishaps import PAGE, SmallDisk, paused, run_traced
from program import raymill, read_scan, refused, the_error
from scans import edf

RECON = "recon {0}/scan.h5 --center 31.5 --devices cpu -o "
HOG = "--window 16x16 --devices cpu"

# Each output has a name of its own before the first dot or underscore. `out` is the one that the job locks.
WRITERS = {
    **{name: RECON + name for name in ("out", "out.tif", "out.h5", "out.npy", "out.zarr", "out.mhd", "out.edf")},
    "out_#.edf": RECON + "out_#.edf",
    "preview": RECON + "out.mha --preview look.png",
    "report": "center {0}/scan.h5 --devices cpu --quiet --report out.json",
    "pyhst": "recon {0}/scan.par --devices cpu -o out.vol",
    "rtkfdk": "rtkfdk -g {0}/cone.xml -p {0} -r cone.mha --dimension 16 --devices cpu -o out.mha",
    "sweep": "center {0}/scan.h5 --devices cpu --quiet --sweep 30:33:1 -o out",
    "register": "register {0}/frames.npy --devices cpu -o out.csv --aligned aligned --mean mean.npy --picture look.png",
    "describe": f"hog describe {{0}}/a.png {{0}}/b.png {HOG} -o out.npy",
    "score": "hog score {0}/a.png --model {0}/model.xml --devices cpu -o out.csv",
    "detect": "hog detect {0}/a.png --model {0}/model.xml --devices cpu -o out.csv --picture look.png",
    "train": f"hog train --positives {{0}}/a.png --negatives {{0}}/b.png {HOG} -o out.xml",
    "parallel": "simulate parallel --views 30 --rows 3 --columns 64 -o out.h5",
    "gzip": "simulate parallel --views 30 --rows 3 --columns 64 --gzip -o out.hdf5",
    "cone": "simulate cone --views 8 --rows 16 --columns 32 -o out.mha",
    "frames": "simulate frames --frames 4 --rows 32 --columns 32 -o out.raw",
}
TWO_OUTPUTS = {"cone": "out.xml", "frames": "out.csv"}  # The second has the name of the first.
OLD = b"\nold"


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    raymill("simulate parallel --views 30 --rows 3 --columns 64 -o", folder / "scan.h5")
    raymill("simulate cone --views 30 --rows 16 --columns 32 -o", folder / "cone.mha")
    raymill("simulate frames --frames 3 --rows 32 --columns 32 -o", folder / "frames.npy")
    images = [save(folder / name, texture(seed, 16, 16)) for seed, name in enumerate(("a.png", "b.png"))]
    raymill("hog train --positives", images[0], "--negatives", images[1], HOG, "-o", folder / "model.xml")
    for view in range(4):
        (folder / f"p{view:04}.edf").write_bytes(edf(np.full((3, 64), 0.5, "f4")))
    keys = "FILE_PREFIX=p NUM_LAST_IMAGE=3 NUM_IMAGE_1=64 NUM_IMAGE_2=3 ANGLE_BETWEEN_PROJECTIONS=45"
    keys += " ROTATION_AXIS_POSITION=31.5 END_VOXEL_1=64 END_VOXEL_2=64 END_VOXEL_3=3"
    (folder / "scan.par").write_text(keys.replace(" ", "\n"))
    return folder


def contents(folder="."):
    """A report holds times, and gzipped frames lie in any order, so those count by their keys and values."""
    files = {str(path.relative_to(folder)): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}
    if not files.get("out.json", OLD).endswith(OLD):
        files["out.json"] = " ".join(json.loads(files["out.json"])).encode()
    if not files.get("out.hdf5", OLD).endswith(OLD):
        files["out.hdf5"] = b"".join(values.tobytes() for values in read_scan("out.hdf5").values())
    return files


class Writer:
    """Knows what a job writes and how. Runs in `folder`, since outputs hold their own path."""

    def __init__(self, name, inputs, folder):
        self.name, self.folder = name, folder
        self.words = WRITERS[name].format(inputs) + ("" if name == "rtkfdk" else " --overwrite")
        os.chdir(folder)
        raymill(self.words)
        self.old = {name: Path(name).read_bytes() + OLD for name in contents()}
        self.furnish()
        result, self.calls = run_traced("-e trace=fsync,flock,/^rename", self.words)
        assert result.returncode == 0, result.stderr
        self.new = contents()
        synced = re.findall(r"fsync\(\d+<(.*\.partial/new/.*)>", self.calls)
        self.staged = sorted(set(synced) - {os.path.dirname(path) for path in synced})

    def furnish(self):
        """Leaves the old output, and nothing else."""
        for path in Path().iterdir():
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        for name, data in self.old.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(data)

    def outputs(self):
        groups = {}
        for name in sorted(self.old):
            key = name if name == TWO_OUTPUTS.get(self.name) else re.split(r"[._/]", name)[0]
            groups.setdefault(key, []).append(name)
        return groups.values()

    def assert_failed(self, result, cause):
        assert result.returncode == 1, result.stderr
        message = the_error(result.stderr)
        assert re.search(cause, message), message
        # A preview is not worth a volume.
        written = {"out.mha": self.new["out.mha"]} if "volume is written" in message else {}
        assert contents() == self.old | written
        assert list(Path().glob("*.partial")) == []


def require_a_real_disk():
    if subprocess.check_output(["stat", "-fc", "%T", "."], text=True).strip() == "tmpfs":
        pytest.skip("nothing waits for a RAM disk; set TMPDIR")


@pytest.fixture(scope="module", params=WRITERS)
def known_writer(request, inputs, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(inputs)
        return Writer(request.param, inputs, tmp_path_factory.mktemp("writer"))


@pytest.fixture
def writer(known_writer, in_new_folder, monkeypatch):
    monkeypatch.chdir(known_writer.folder)
    known_writer.furnish()
    return known_writer


@pytest.fixture
def small_disk(writer, monkeypatch):
    disk = SmallDisk(writer.folder)
    with disk.holder:
        monkeypatch.chdir(disk.seen_from_outside)
        writer.furnish()
        yield disk


def test_a_disk_that_fills_or_is_read_only(writer, small_disk):
    """The job is not told the room, as under a quota. In the last case, the outputs alone would just fit."""
    used = small_disk.used_pages()
    needed = sum(math.ceil((len(data) - len(OLD)) / PAGE) for data in writer.old.values())
    for room in {0, needed // 2, needed}:
        small_disk.remount(f"size={(used + room) * PAGE}")
        hidden = "-e trace=statfs -e inject=statfs:error=ENOSYS"
        result, _ = run_traced(hidden, writer.words, within=small_disk.within)
        writer.assert_failed(result, "disk is full|No space left")
        writer.furnish()
    small_disk.remount("ro,size=16m")
    result, _ = run_traced("-e trace=none", writer.words, within=small_disk.within)
    assert (result.returncode, "Read-only" in the_error(result.stderr)) == (2, True)
    assert contents() == writer.old


def test_every_file_is_on_the_disk_before_any_moves(writer):
    require_a_real_disk()
    before, after = re.split(r"rename.*\.partial/(?:new|replaced)", writer.calls, maxsplit=1)
    synced = re.findall(r"fsync\(\d+<(.*)\.partial/new/(.*)>", before)
    assert set(writer.new) <= {name for partial, file in synced for name in (file, f"{Path(partial).name}/{file}")}
    assert f"<{writer.folder}>" in after.rpartition("/new")[2]


@pytest.mark.parametrize(("call", "which"), [("close", 0), ("fsync", -1)])
def test_a_write_that_fails_late(writer, call, which):
    require_a_real_disk()
    path = writer.staged[which]
    result, _ = run_traced(f"-e trace={call} -e inject={call}:error=EIO", writer.words, path=path)
    writer.assert_failed(result, "Input/output error")


def test_a_second_job_and_sigterm(writer):
    """The signal races with so short a job, and either may win."""
    with paused("flock", writer.words, path=re.search(r"<(.*/out.*\.lock)>", writer.calls)[1]) as job:
        before = contents()
        second, _ = run_traced("-e trace=none", writer.words)
        assert second.returncode in (1, 2)
        assert "another job" in the_error(second.stderr)
        assert contents() == before
        job.terminate()
    assert (job.returncode, contents()) in ((1, writer.old), (0, writer.new)), job.messages


def no_room():
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))


def test_a_kill_between_moves_and_then_a_failure(writer):
    renames = re.findall(r"(rename\w*)\((.*)", writer.calls)
    moves = [at for at, (_, paths) in enumerate(renames) if re.search(r"partial/(new|replaced)", paths)]
    for at in {moves[len(moves) // 2], moves[-1]}:
        writer.furnish()
        call = renames[at][0]
        number = [name for name, _ in renames[: at + 1]].count(call)
        result, _ = run_traced(f"-e trace={call} -e inject={call}:signal=KILL:when={number}", writer.words)
        assert result.returncode == -signal.SIGKILL
        left = contents()
        for names in writer.outputs():
            if names[0] in left:  # Readers start from it.
                assert any(all(left.get(name) == files[name] for name in names) for files in (writer.old, writer.new))
        raymill(writer.words, status=1, preexec_fn=no_room)
        left = contents()
        for names in writer.outputs():
            is_new = all(left.get(name) == writer.new[name] for name in names)
            assert is_new or all(writer.old[name] in left.values() for name in names), (number, names)


@pytest.mark.parametrize("failing", ["", "+"], ids=["once", "from then on"])
def test_a_move_that_fails(inputs, failing):
    """The fourth would bring the first new file. The old ones have left by then."""
    job = RECON.format(inputs) + "out.npy --overwrite"
    raymill(job, "--filter hann")
    old = contents()
    result, _ = run_traced(f"-e trace=/^rename -e inject=renameat2:error=EIO:when=4{failing}", job)
    assert result.returncode == 1
    if failing:
        assert "out.npy.partial keeps" in the_error(result.stderr)
        assert contents("out.npy.partial/replaced") == old
        raymill(job, status=1, preexec_fn=no_room)
    assert contents() == old


def test_a_folder_is_replaced_whole(inputs):
    job = RECON.format(inputs) + "out --overwrite"
    for _ in range(2):
        result, calls = run_traced("-e trace=/^rename", job)
        assert (result.returncode, len(os.listdir("out")), "slice_" in calls) == (0, 3, False)


def test_syncing_can_be_spared_only_where_nothing_is_replaced(inputs, monkeypatch):
    require_a_real_disk()
    job = RECON.format(inputs) + "out.h5 --overwrite"
    assert "out.h5>" in run_traced("-e trace=fsync", job)[1]
    os.remove("out.h5")
    monkeypatch.setenv("RAYMILL_SYNC", "off")
    assert "fsync" not in run_traced("-e trace=fsync", job)[1]
    assert "out.h5>" in run_traced("-e trace=fsync", job)[1]


def test_a_disk_without_locks_or_rename_flags(inputs):
    """As NFS and Lustre can be."""
    plain = "-e trace=flock,renameat2 -e inject=flock:error=ENOLCK -e inject=renameat2:error=EINVAL"
    result, _ = run_traced(plain, WRITERS["parallel"])
    assert (result.returncode, os.listdir()) == (0, ["out.h5"]), result.stderr
    assert "HDF5_USE_FILE_LOCKING" in the_error(run_traced(plain, "info out.h5")[0].stderr)


def test_threads_that_copy_into_a_mapping_meet_a_full_disk():
    """Slices this large are written through a mapping, where a missing page would be a SIGBUS."""
    disk = SmallDisk(Path.cwd())
    with disk.holder:
        job = "simulate cone --views 96 --rows 256 --columns 256 -o out.mha"
        result, calls = run_traced("-e trace=statfs,mmap -e inject=statfs:error=ENOSYS", job, within=disk.within)
        assert re.search(r"MAP_SHARED.*out\.mha", calls)
        assert (result.returncode, "disk is full" in the_error(result.stderr)) == (1, True)
        assert os.listdir(disk.seen_from_outside) == []


def test_a_report_cannot_replace_data(inputs):
    shutil.copytree(inputs, ".", dirs_exist_ok=True)
    refused("recon scan.h5 -o out.mhd --overwrite --report out.raw", saying=["--report", ".json"])
    refused(WRITERS["rtkfdk"].format("."), "--report cone.mha", saying=["--report", ".json"])
