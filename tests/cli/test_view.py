"""What the viewer shows and writes, against what the commands give."""

import os
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from program import PROGRAM, line_integrals, raymill, read_scan, read_volume, refused, relative_rms, write_scan
from viewing import refusal, viewing

BEAM = "--energy 25keV --distance 50mm --pixel-size 2um"


@pytest.fixture(scope="module")
def tall(tmp_path_factory):
    """Higher than Paganin's halo, and compressed by frame."""
    path = tmp_path_factory.mktemp("tall") / "tall.h5"
    raymill("simulate parallel --views 60 --rows 120 --columns 64 --center 33.2 --unevenness 0.2 --gzip -o", path)
    return path


@pytest.fixture(scope="module")
def slow(tmp_path_factory):
    """Its slices take long enough on a CPU to be caught at work."""
    path = tmp_path_factory.mktemp("slow") / "slow.npy"
    np.save(path, np.random.default_rng(1).integers(1, 255, (1000, 24, 1500), np.uint8))
    return path, "--angles 0:180 --values line-integrals --devices cpu --method direct --precision high --center 750"


def full_run(*parts):
    raymill("recon", *parts, "-o full.npy --overwrite")
    return np.load("full.npy")


# The same arithmetic in another order, and on a GPU with float16 in one of the two.
def assert_same_slice(live, full):
    assert relative_rms(live, full) < (1e-5 if "cuda:" not in raymill("devices").stdout else 2e-3)


def test_live_slice_is_the_full_runs_whatever_came_before(tall):
    with viewing(tall) as viewer:
        for settings in [
            "--center 33.2",
            "--center 30 --filter hann",
            "--center 30 --stripes vo",
            f"--center 30 --stripes wavelet --delta-beta 5 {BEAM}",
            f"--center 33 --stripes wavelet --delta-beta 20 {BEAM}",
            f"--center 33 --stripes wavelet --delta-beta 20 {BEAM.replace('50mm', '20mm')}",
            "--center 33.2",
        ]:
            full = full_run(tall, settings)
            for row in (60, 61, 25):
                assert_same_slice(viewer.picture("slice", row, settings), full[row])


@pytest.mark.parametrize(("options", "scale"), [("--bin 2", 2), ("--center-slope 0.02 --zingers 0.1 --mask", 1)])
def test_live_slice_follows_the_commands_options(tall, options, scale):
    options += f" --center 33 --delta-beta 5 {BEAM}"
    with viewing(tall, options) as viewer:
        assert_same_slice(viewer.picture("slice", 50), full_run(tall, options)[50 // scale])


def test_rows_that_do_not_fit_the_budget_are_read_again(tall):
    options = f"--center 33 --delta-beta 100 {BEAM}"  # Its halo would take over a quarter of the budget.
    with viewing(tall, options, "--memory 3M --devices cpu") as viewer:
        assert_same_slice(viewer.picture("slice", 50), full_run(tall, options)[50])


def test_cone_beam_slice(head):
    scan = head.with_suffix(".mha"), "--geometry", head.with_suffix(".xml")
    with viewing(*scan) as viewer:
        for settings in ("", "--center 30 --filter hann"):
            full = full_run(*scan, settings)
            assert viewer.json("GET", "input")["scan"]["slices"] == len(full_run(*scan))
            assert relative_rms(viewer.picture("slice", 17, settings), full[17]) < 2e-3
        assert viewer.picture("sinogram", 20).shape == (60, 64)


def test_projection_and_sinogram(scan):
    arrays = read_scan(scan)
    with viewing(scan) as viewer:
        np.testing.assert_array_equal(viewer.picture("projection", 7), arrays["data"][7])
        np.testing.assert_allclose(viewer.picture("sinogram", 3), line_integrals(arrays)[:, 3], atol=1e-5)


def test_scan_stored_as_sinograms(scan):
    values = line_integrals(read_scan(scan)).astype("f4")
    np.save("sinograms.npy", values.swapaxes(0, 1).copy())
    options = "sinograms.npy --order sinograms --angles 0:180 --values line-integrals --center 31.5"
    with viewing(options) as viewer:
        np.testing.assert_array_equal(viewer.picture("sinogram", 3), values[:, 3])
        assert_same_slice(viewer.picture("slice", 3), full_run(options)[3])


def test_real_scans(real_data):
    with viewing(real_data / "tooth.h5") as viewer:
        center = viewer.json("POST", "center")["center"]
        assert center == float(raymill("center", real_data / "tooth.h5").stdout)
        assert_same_slice(viewer.picture("slice", 1, f"--center {center}"), full_run(real_data / "tooth.h5")[1])
    parameters = next((real_data / "tooth_pyhst").glob("*.par"))
    with viewing(parameters) as viewer:
        assert_same_slice(viewer.picture("slice", 0), full_run(parameters)[0])


def test_settings_are_checked_as_options(scan):
    with viewing(scan) as viewer:
        assert "--filter" in refusal(viewer.ask_picture("slice", 0, "--center 30 --filter hamm"), 400)
        assert "--pixel-size" in refusal(viewer.ask_picture("slice", 0, "--center 30 --delta-beta 100"), 400)
        assert "5 rows" in refusal(viewer.ask_picture("slice", 5, "--center 30"), 400)
        assert "centre" in refusal(viewer.ask_picture("slice", 0), 400)
        assert "0 to 89" in refusal(viewer.ask_picture("projection", 90), 400)


@pytest.mark.parametrize("name", ["it's $(a) `b` *.h5", "new\nline \\'é\x1b.h5", os.fsdecode(b"\xff.h5")])
def test_copied_command_makes_what_the_page_does(scan, name):
    shutil.copy(scan, name)
    settings = f"--center 30.25 --filter hann --stripes sorting --delta-beta 5 {BEAM}"
    with viewing(Path(name), "--mask") as viewer:
        line = viewer.json("GET", "command", settings, output="by hand;.npy")["command"]
        viewer.json("POST", "run", settings, output="by page.npy")
        assert viewer.finished_run()["state"] == "done"
        np.testing.assert_array_equal(viewer.picture("volume", 2, axis=0), np.load("by page.npy")[2])
    assert line.isascii()
    assert line.isprintable()
    path = f"{PROGRAM.parent}:{os.environ['PATH']}"
    subprocess.run(["bash", "-c", line], cwd="/", env={**os.environ, "PATH": path}, check=True)
    np.testing.assert_array_equal(np.load("by hand;.npy"), np.load("by page.npy"))
    np.testing.assert_array_equal(np.load("by page.npy"), full_run(scan, settings, "--mask"))


def test_slices_come_while_a_run_goes_on_and_it_can_be_cancelled(slow):
    with viewing(*slow, "-o out.npy") as viewer:
        viewer.json("POST", "run", output="out.npy")
        assert "is running" in refusal(viewer.ask("POST", "run", output="other.npy"), 409)
        assert viewer.picture("slice", 0, width=100, height=100).shape == (100, 100)
        assert viewer.json("DELETE", "run")["state"] == "running"
        assert viewer.finished_run()["state"] == "cancelled"
        viewer.json("POST", "run", output="out.npy")
    assert list(Path().iterdir()) == []


def test_stale_requests_are_dropped_and_the_queue_has_a_limit(slow):
    with viewing(*slow) as viewer, ThreadPoolExecutor(24) as pool:

        def statuses(lane_of):
            replies = []
            for step in range(24):
                replies.append(
                    pool.submit(viewer.ask_picture, "slice", 0, f"--center {700 + step}", lane=lane_of(step))
                )
                time.sleep(0.003)
            return replies

        replies = [reply.result().status for reply in statuses(lambda _: 0)]
        assert set(replies) == {200, 409}
        assert replies.count(200) <= 4
        replies = statuses(lambda step: step)
        assert "16 requests are waiting" in refusal(replies[-1].result(), 429)
        for lane in range(24):
            viewer.ask_picture("projection", 0, lane=lane)


@pytest.mark.parametrize(
    ("output", "kind"),
    [
        *((name, "float32") for name in ("rec", "rec.vol", "rec.mhd", "rec_###.edf")),
        *((name, "uint16") for name in ("rec", "rec.tif", "rec.h5", "rec.npy", "rec.zarr", "rec.mha", "rec.edf")),
        ("rec.zarr", "float16"),
        ("rec.h5", "uint8"),
    ],
)
def test_every_output_format(tall, output, kind):
    job = tall, "--center 33.2 --pixel-size 2um --rows 50:61 --roi 2:62,10:50"
    full = full_run(*job)
    low, high = float(full.min()), float(full.max())
    raymill("recon", *job, "--type", kind, f"--range={low}:{high}" if "int" in kind else "", "-o", output)
    step = (high - low) / {"uint8": 255, "uint16": 65535, "float16": 1024, "float32": np.inf}[kind]
    with viewing(output) as viewer:
        volume = viewer.json("GET", "input")["volume"]
        assert (volume["shape"], volume["unit"], volume["firstSlice"]) == (list(full.shape), "1/mm", 50)
        assert volume["voxelSize"] == pytest.approx([0.002] * 3)
        for axis in range(3):
            np.testing.assert_allclose(viewer.picture("volume", 7, axis=axis), full.take(7, axis), rtol=0, atol=step)


def test_pictures_are_means_of_the_part_that_is_asked_for():
    values = np.random.default_rng(2).random((30, 700, 900), "f4")
    values[4, 11, 21] = np.nan
    write_scan("foreign.h5", {"data": values})
    with viewing("foreign.h5") as viewer:
        assert "shown as a volume" in viewer.json("GET", "input")["notes"][0]
        part = np.pad(values[4, 10:700, 20:820], ((0, 0), (0, 1)), constant_values=np.nan)
        picture = viewer.picture("volume", 4, axis=0, top=10, bottom=999, left=20, right=820, height=345, width=267)
        np.testing.assert_allclose(picture, np.nanmean(part.reshape(345, 2, 267, 3), (1, 3)), rtol=1e-6)
        picture = viewer.picture("volume", 5, axis=2, height=10, width=350)
        np.testing.assert_allclose(picture, values[1::3, :, 5].reshape(10, 350, 2).mean(2), rtol=1e-6)


def test_volume_far_larger_than_memory():
    volume = np.lib.format.open_memmap("vast.npy", "w+", "f4", (1500, 8000, 8000))  # 384 GB, as a sparse file.
    volume[700, 4000:4016, 4000:4016] = 1
    volume.flush()
    with viewing("vast.npy --as volume --memory 32M") as viewer:
        picture = viewer.picture("volume", 700, axis=0, width=500, height=500)
        assert (picture[250, 250], picture.sum()) == (1, 1)
        assert viewer.picture("volume", 4000, axis=1, width=500, height=1500)[700, 250] == 1
        status = dict(line.split(":") for line in Path(f"/proc/{viewer.process.pid}/status").read_text().splitlines())
        assert int(status.get("VmHWM", status["VmRSS"]).split()[0]) < 100_000  # The plane has 256,000 kB.


def test_shift_maps_and_tables():
    raymill("simulate frames --columns 64 --rows 64 --scan-shape 6x4 --max-shift 3 -o frames.npy")
    raymill("register frames.npy --scan-shape 6x4 -o shifts.csv --maps maps.h5")
    maps = read_volume("maps.h5")
    for name in ("shifts.csv", "maps.h5"):
        with viewing(name) as viewer:
            layers = viewer.json("GET", "input")["volume"]["layers"]
            for layer, stored in (("dy", 0), ("dx", 1), ("magnitude", 4)):
                np.testing.assert_allclose(
                    viewer.picture("volume", layers.index(layer), axis=0), maps[stored], atol=1e-5
                )


def test_bad_input_is_refused_before_there_is_a_link(scan):
    Path("table.csv").write_text("a,b\n1,2\n")
    Path("empty.zarr/0").mkdir(parents=True)
    Path("empty.zarr/0/.zarray").write_text("[]")
    write_scan("no_flats.h5", {name: data for name, data in read_scan(scan).items() if name != "data_white"})
    refused("view", saying=["raymill view INPUT"])
    refused("view absent.h5", saying=["absent.h5"])
    refused("view table.csv", saying=["table.csv", "dy"])
    refused("view empty.zarr", saying=[".zarray"])
    refused("view no_flats.h5", saying=["--flats"])
    refused("view", scan, "--overwrite", saying=["overwrite"])
    refused("view", scan, "--allow absent", saying=["--allow", "absent"])
