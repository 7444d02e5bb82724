"""`serve --watch` takes each scan once it is whole, and only once."""

import os
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
from daemons import eventually
from interruptions import kill_after
from program import raymill, read_scan, refused, write_scan
from scans import tiff_folder, virtual

WATCH = "--watch . --settle 0.1 -o out/{name}.npy"


def await_reason(daemon, name, cause):
    def is_given():
        return any(Path(scan["path"]).name == name and cause in scan["reason"] for scan in daemon.list()["scans"])

    eventually(is_given)
    assert daemon.states() == []


def await_volume(daemon, name, expected):
    eventually(lambda: daemon.states() not in ([], ["queued"], ["running"]))
    assert daemon.states() == ["done"], daemon.said()
    np.testing.assert_array_equal(np.load(name), expected)


def test_a_scan_is_taken_once_it_is_closed(serve, scan, volume):
    daemon = serve(WATCH)
    with open("a.h5", "wb", buffering=0) as file:
        file.write(scan.read_bytes())
        await_reason(daemon, "a.h5", "open for writing")
    await_volume(daemon, "out/a.npy", volume)


def test_a_file_that_is_closed_between_its_parts(serve, scan, volume):
    arrays = read_scan(scan)
    write_scan("a.h5", {name: arrays[name] for name in ("data_white", "data_dark")})
    with h5py.File("a.h5", "a") as file:
        file.create_dataset("exchange/data", data=arrays["data"][:40], maxshape=(None, 5, 64), chunks=(1, 5, 64))
    daemon = serve(WATCH)
    await_reason(daemon, "a.h5", "nothing says whether its 40 projections are all")
    with h5py.File("a.h5", "a") as file:
        file["exchange/theta"] = arrays["theta"]
        file["exchange/data"].resize(90, 0)
    await_reason(daemon, "a.h5", "interrupted")
    with h5py.File("a.h5", "a") as file:
        file["exchange/data"][40:] = arrays["data"][40:]
    await_volume(daemon, "out/a.npy", volume)


def test_linked_files_must_be_there_and_closed(serve, scan, volume):
    arrays = read_scan(scan)
    layout = virtual(arrays.pop("data"), [np.s_[:45], np.s_[45:]])
    write_scan("master.h5", arrays)
    with h5py.File("master.h5", "a") as file:
        file.create_virtual_dataset("exchange/data", layout)
    os.rename("part1.h5", ".late")
    daemon = serve(WATCH)
    await_reason(daemon, "master.h5", "part1.h5, which is missing")
    with h5py.File(".late", "a"):
        os.rename(".late", "part1.h5")
        await_reason(daemon, "master.h5", "part1.h5 is still open")
    await_volume(daemon, "out/master.npy", volume)
    assert daemon.list()["scans"] == []


@pytest.mark.parametrize(
    ("angles", "options", "cause"),
    [("angles.txt", "", "90"), ("0:180", "--views 90", "60 of 90 projections"), ("0:180", "", "give serve --views")],
)
def test_a_folder_waits_for_all_its_frames(serve, scan, volume, angles, options, cause):
    arrays = read_scan(scan)
    np.savetxt("angles.txt", arrays["theta"])
    Path("job.toml").write_text(f"angles = '{angles}'")
    for name, frames in (("flat", arrays["data_white"]), ("dark", arrays["data_dark"]), ("p", arrays["data"][:60])):
        tiff_folder(f"a/{name}_{{:03}}.tif", frames)
    daemon = serve(WATCH, "--config job.toml", options)
    await_reason(daemon, "a", cause)
    if "give" not in cause:
        tiff_folder("a/p_{:03}.tif", arrays["data"][60:], first=60)
        await_volume(daemon, "out/a.npy", volume)


def test_never_twice_and_never_its_own_outputs(serve, scan):
    """The config would even turn a volume into another."""
    config = "output = '{name}_rec.h5'\noverwrite = true\nvalues = 'line-integrals'\nangles = '0:180'\ncenter = 31.5"
    Path("job.toml").write_text(config)
    shutil.copy(scan, "a.h5")
    shutil.copy(scan, "a.other")
    Path("broken.h5").write_bytes(scan.read_bytes()[:3000])
    raymill("recon", scan, "-o earlier.h5")
    for name, count in (("b", 2), ("c", 1)):
        daemon = serve("--watch . --settle 0.1 --config job.toml")
        eventually(Path("a_rec.h5").exists)
        Path("a.h5").touch()
        shutil.copy(scan, f"{name}.h5")
        eventually(Path(f"{name}_rec.h5").exists)
        eventually(lambda: set(daemon.states()) == {"done"})  # noqa: B023
        assert len(daemon.states()) == count
        assert [Path(scan["path"]).name for scan in daemon.list()["scans"]] == ["a.h5", "broken.h5", "earlier.h5"]
        daemon.stop()
    assert sorted(path.name for path in Path().glob("*_rec*")) == ["a_rec.h5", "b_rec.h5", "c_rec.h5"]


@pytest.mark.parametrize("change", [None, "scan", "config"])
def test_an_interrupted_job_is_resumed_only_if_it_is_the_same(on_ram_disk, serve, change):
    raymill("simulate parallel --views 900 --rows 96 --columns 160 -o in/a.h5")
    Path("job.toml").write_text("method = 'direct'\ndevices = 'cpu'\ncenter = 79.5")
    assert kill_after(1, "recon in/a.h5 --config job.toml -o a.npy")
    if change == "scan":
        Path("in/a.h5").touch()
    if change == "config":
        Path("job.toml").write_text("method = 'direct'\ncenter = 70")
    daemon = serve("--watch in --settle 0.1 --config job.toml -o {name}.npy")
    job = daemon.finish({"job": eventually(lambda: daemon.list()["jobs"])[0]})
    assert job["state"] == ("failed" if change else "done")
    assert ("cannot resume" if change else "resuming after") in job["stdout"] + job["stderr"]
    assert Path("a.npy").exists() != Path("a.npy.partial").exists() == bool(change)


@pytest.mark.parametrize("name", ["a.h5", "a"])
def test_a_scan_that_is_newer_than_its_output_is_shown(serve, scan, volume, name):
    arrays = read_scan(scan)
    np.savetxt("angles.txt", arrays["theta"])
    Path("job.toml").write_text("angles = 'angles.txt'")
    if name == "a":
        for kind, key in (("flat", "data_white"), ("dark", "data_dark"), ("p", "data")):
            tiff_folder(f"a/{kind}_{{:03}}.tif", arrays[key])
    else:
        shutil.copy(scan, name)
    daemon = serve(WATCH, "--config job.toml")
    await_volume(daemon, "out/a.npy", volume)
    for file in list(Path(name).glob("*.tif")) or [Path(name)]:
        file.write_bytes(file.read_bytes())
    eventually(lambda: "newer than" in daemon.run("jobs").stdout)
    daemon.stop()
    daemon = serve(WATCH, "--config job.toml")
    await_reason(daemon, name, "newer than")
    os.rename("out", ".old")
    await_volume(daemon, "out/a.npy", volume)


def test_numbered_slices_count_as_an_output(serve, scan):
    for name in ("a_1.h5", "a.h5"):
        shutil.copy(scan, name)
        daemon = serve("--watch . --settle 0.1 -o out/{name}_####.edf")
        eventually(lambda: daemon.states() == ["done"] and not daemon.list()["scans"])  # noqa: B023
        assert Path(f"out/{Path(name).stem}_0000.edf").exists()
        daemon.stop()
    assert "a_1.h5 is passed over" in daemon.said()


def test_match_narrows_the_names(serve, scan, volume):
    for name in ("a.h5", "b_master.h5"):
        shutil.copy(scan, name)
    daemon = serve(WATCH, "--match *_master.h5")
    await_volume(daemon, "out/b_master.npy", volume)
    assert daemon.list()["scans"] == []


@pytest.mark.parametrize(
    ("arguments", "facts"),
    [
        ("--watch absent -o out/{name}.h5", ["absent", "not a folder"]),
        ("--watch .", ["{name}"]),
        ("--watch . -o out.h5", ["{name}"]),
        ("--watch . -o {name}/rec.h5", ["could not be told from a scan"]),
        ("--watch . -o out/{name}.h5 --config typo.toml", ["typo.toml", "centre"]),
        ("--watch . -o out/{name}.h5 --config report.toml", ["{name}", "report"]),
        ("--config report.toml", ["--watch"]),
    ],
)
def test_bad_usage(arguments, facts):
    Path("typo.toml").write_text("centre = 3")
    Path("report.toml").write_text("report = 'r.json'")
    refused("serve", arguments, saying=facts, env=os.environ | {"RAYMILL_DAEMON": "meeting"})


def test_a_scan_that_lends_its_flats_is_taken_too(serve, scan, volume):
    shutil.copy(scan, "b.h5")
    write_scan("a.h5", read_scan(scan) | {"data_white": h5py.ExternalLink("b.h5", "exchange/data_white")})
    daemon = serve(WATCH)
    eventually(lambda: daemon.states() == ["done", "done"])
    for name in "ab":
        np.testing.assert_array_equal(np.load(f"out/{name}.npy"), volume)
