"""The automatic centre and `raymill center`, on real scans and simulated ones."""

import json
import re
from pathlib import Path

import h5py
import numpy as np
import pytest
import tifffile
from program import raymill, read_scan, refused, relative_rms, write_scan

CIRCLE = "--source-distance 600 --detector-distance 1200"


def found(*arguments):
    """Checks that standard output holds the column alone."""
    result = raymill("center", *arguments, "--report found.json --overwrite")
    report = json.loads(Path("found.json").read_text())
    assert result.stdout == f"{report['center']:.2f}\n"
    assert 0.5 <= report["center_estimate"]["confidence"] <= 1
    return report["center_estimate"] | {"warnings": report["warnings"]}


def recon(*arguments):
    result = raymill("recon", *arguments, "-o rec.npy --report report.json --overwrite")
    return json.loads(Path("report.json").read_text()) | {"stdout": result.stdout}


@pytest.fixture(scope="module")
def offset(tmp_path_factory):
    path = tmp_path_factory.mktemp("offset") / "scan.h5"
    raymill("simulate parallel --views 180 --rows 40 --columns 128 --center 70.3 -o", path)
    return path


def simulate_cone(options):
    raymill("simulate cone --views 120 --columns 256 --rows 256 -o scan.mha", options)


def test_tooth(real_data):
    assert found(real_data / "tooth.h5")["column"] == pytest.approx(295.9, abs=0.5)


@pytest.mark.parametrize("columns", [503, 285])
def test_neutron_whole_and_cut_to_half_acquisition(real_data, columns):
    np.save("scan.npy", tifffile.imread(real_data / "sinogram_360_neutron_image.tif")[:, :columns].astype("u2"))
    report = recon("scan.npy --angles 0:360 --endpoint --flat-level 46904")
    assert report["center"] == pytest.approx(244.9, abs=0.3)
    assert ("half acquisition" in [fact["name"] for fact in report["facts"]]) == (columns == 285)


def test_savu(real_data):
    folder = real_data / "savu_tiff"
    fields = ("--flats", folder / "flat_00001.tiff", "--darks", folder / "dark_00001.tiff")
    estimate = found(folder / "tiffs", *fields, "--angles -88.2:91.8 --endpoint")
    assert estimate["column"] == pytest.approx(85.85, abs=0.4)


def test_htc_keeps_its_geometry_unless_auto_is_asked_for(cone_data):
    scan = (cone_data / "htc2022/ta_proj.mha", "--geometry", cone_data / "htc2022/geometry.xml")
    stated = recon(*scan, "--dry-run")
    assert (stated["center"], stated["center_estimate"]) == (pytest.approx(279.5), None)
    assert recon(*scan, "--dry-run --center auto")["center"] == pytest.approx(279.4, abs=0.3)
    assert found(*scan)["reversed"] is False


def test_recon_finds_reports_and_uses_the_centre(offset):
    report = recon(offset)
    assert report["center"] == report["center_estimate"]["column"] == pytest.approx(70.3, abs=0.1)
    assert f"center {report['center']:.2f}" in report["stdout"]
    assert ["confidence" in fact["origin"] for fact in report["facts"] if fact["name"] == "center"] == [True]
    volume = np.load("rec.npy")
    assert recon(offset, f"--center {report['center']}")["center_estimate"] is None
    assert np.array_equal(np.load("rec.npy"), volume)
    for options in ("--rows 0", "--roi 0:9,0:9", "--bin 2", "--dry-run", "--center AUTO", "--stripes vo"):
        assert recon(offset, options)["center"] == report["center"]


@pytest.mark.parametrize("chunks", [(1, 40, 128), (180, 1, 128), (7, 9, 50)])
def test_the_storage_does_not_matter(offset, chunks):
    with h5py.File("packed.h5", "w") as file:
        for name, data in read_scan(offset).items():
            packing = {"chunks": tuple(np.minimum(chunks, data.shape)), "compression": "gzip"} if data.ndim == 3 else {}
            file.create_dataset(f"exchange/{name}", data=data, **packing)
    assert found("packed.h5") == found(offset)


def test_rows_outside_the_beam_are_passed_over(offset):
    arrays = read_scan(offset)
    for name in ("data", "data_white", "data_dark"):
        arrays[name][:, :12] = arrays[name][:, 33:] = 100
    write_scan("slit.h5", arrays)
    assert found("slit.h5")["column"] == pytest.approx(70.3, abs=0.1)


def test_recon_follows_the_tilt_that_it_finds():
    angles, u = np.radians(np.arange(180))[:, None, None], np.arange(128) - 66.3
    blobs = np.random.default_rng(1).uniform([-30, -30, 2], [30, 30, 5], (12, 3))
    for name, slope in (("upright", 0), ("tilted", 0.04)):
        moved = u - slope * (np.arange(64)[:, None] - 31.5)
        views = sum(np.exp(-(((moved - x * np.cos(angles) + y * np.sin(angles)) / size) ** 2)) for x, y, size in blobs)
        np.save("scan.npy", views.astype("f4"))
        raymill(f"recon scan.npy --values line-integrals --angles 0:180 -o {name}.npy")
    assert relative_rms(np.load("tilted.npy"), np.load("upright.npy")) < 0.02


def test_shifts_are_undone_first(offset):
    arrays = read_scan(offset)
    values = (arrays["data"] - arrays["data_dark"].mean(0)) / (arrays["data_white"] - arrays["data_dark"]).mean(0)
    shifts = np.random.default_rng(1).integers([0, -2], [6, 3], (180, 2))
    np.save("scan.npy", [np.roll(view, shift, (1, 0)) for view, shift in zip(values, shifts, strict=True)])
    np.savetxt("shifts.txt", shifts)
    estimate = found("scan.npy --values transmission --angles 0:180 --shifts shifts.txt")
    assert estimate["column"] == pytest.approx(70.3, abs=0.1)


@pytest.mark.parametrize("command", ["center", "recon -o rec.npy"])
def test_no_confident_answer_stops_the_job(offset, command):
    np.save("noise.npy", np.random.default_rng(1).normal(size=(90, 4, 128)))
    advice = ["cannot find the centre", "--center", "raymill center", "--sweep"]
    refused(command, "noise.npy --values line-integrals --angles 0:180", saying=advice)
    refused(command, offset, "--projections 0:100", saying=[*advice, "99.0 degrees"])


@pytest.mark.parametrize(("true", "stated"), [(360, 180), (180, 360), (270, 180)])
def test_a_wrong_arc_is_named(true, stated):
    raymill(f"simulate parallel --views {true} --rows 8 --columns 128 --center 66.3 --angles 0:{true} -o scan.h5")
    assert found("scan.h5")["column"] == pytest.approx(66.3, abs=0.1)
    refused(f"center scan.h5 --angles 0:{stated}", saying=["looks like", f"--angles 0:{true}"])


def test_savu_is_no_whole_turn(real_data):
    refused("center", real_data / "savu_tiff", "--angles 0:360", saying=["half a turn", "--angles 0:180"])


@pytest.mark.parametrize("arc", [180, 360])
def test_a_symmetric_sample_casts_no_doubt_on_the_arc(arc):
    """The uneven background stays in place, so each view matches the others better than their mirror images."""
    u = np.arange(128) - 66.3
    tube = np.sqrt(np.maximum(40**2 - u**2, 0)) - np.sqrt(np.maximum(25**2 - u**2, 0))
    np.save("scan.npy", tube + 0.1 * u + np.random.default_rng(1).normal(0, 0.1, (180, 4, 128)))
    assert found(f"scan.npy --values line-integrals --angles 0:{arc}")["column"] == pytest.approx(66.3, abs=0.1)


@pytest.mark.parametrize(("view", "field"), [(0, "data_dark"), (179, "data_dark"), (1, "data_white")])
def test_a_stray_frame_is_left_out_and_named(offset, view, field):
    arrays = read_scan(offset)
    arrays["data"][view] = arrays[field][0]
    write_scan("stray.h5", arrays)
    for options in ("", "--exclude 90"):
        estimate = found("stray.h5", options)
        assert estimate["column"] == pytest.approx(70.3, abs=0.15)
        assert any(re.search(rf"--exclude {view}\b", warning) for warning in estimate["warnings"])
    assert not found(f"stray.h5 --exclude {view}")["warnings"]


@pytest.mark.parametrize(("center", "roll"), [(133.3, 1), (118.8, -2.5), (60.4, 0.6)])
def test_cone_column_and_roll(center, roll):
    simulate_cone(f"--center {center} --roll {roll} --scale 55")
    estimate = found("scan.mha --angles 0:360", CIRCLE)
    assert estimate["column"] == pytest.approx(center, abs=0.1)
    assert estimate["roll"] == pytest.approx(roll, abs=0.05)
    assert found(f"scan.mha --angles 0:360 --roll {roll + 0.3:.1f}", CIRCLE)["roll"] is None
    assert found("scan.mha --geometry scan.xml")["roll"] is None


def test_an_unsure_roll_is_only_a_warning():
    raymill("simulate cone --views 120 --columns 128 --rows 128 --roll 0.4 -o scan.mha")
    estimate = found("scan.mha --angles 0:360", CIRCLE)
    assert estimate["roll"] is None
    assert any("--roll 0." in warning for warning in estimate["warnings"])


def test_cone_recon_applies_what_it_finds_and_keeps_what_is_stated():
    simulate_cone("--center 133.3 --roll 1.5 --angles 0:-360")
    grid = "--size 48 --spacing 2"
    recon("scan.mha --geometry scan.xml", grid)
    truth = np.load("rec.npy")
    report = recon("scan.mha --angles 0:360", CIRCLE, grid)
    assert report["center_estimate"]["reversed"]
    assert any("opposite direction" in warning for warning in report["warnings"])
    assert relative_rms(np.load("rec.npy"), truth) < 0.01
    assert not recon("scan.mha --angles 0:360 --rotation ccw", CIRCLE, grid)["center_estimate"]["reversed"]
    assert relative_rms(np.load("rec.npy"), truth) > 0.05


@pytest.mark.parametrize("options", ["", "--rows 7 --stripes vo --filter hann --bin 2", "--center-slope 0.01 --mask"])
def test_a_sweep_slice_is_the_full_run_at_its_label(offset, options):
    assert raymill("center", offset, "--sweep 69.5:71:0.75 -o sweep", options).stdout == ""
    names = ["center_69.50.tif", "center_70.25.tif", "center_71.00.tif"]
    assert sorted(path.name for path in Path("sweep").iterdir()) == [*names, "contact-sheet.png"]
    assert Path("sweep/contact-sheet.png").read_bytes().startswith(b"\x89PNG")
    for name in names:
        recon(offset, "--center", name[7:-4], options)
        assert relative_rms(tifffile.imread(f"sweep/{name}"), np.load("rec.npy")[0 if "rows" in options else 20]) < 2e-3


def test_a_cone_sweep():
    simulate_cone("--center 133.3")
    scan = f"scan.mha --angles 0:360 {CIRCLE} --size 40"
    raymill("center", scan, "--sweep 129:133:4 -o sweep")
    for center in (129, 133):
        recon(scan, f"--center {center}")
        assert relative_rms(tifffile.imread(f"sweep/center_{center}.00.tif"), np.load("rec.npy")[20]) < 2e-3


def test_a_sweep_replaces_only_its_own_files_and_only_when_told(offset):
    raymill("center", offset, "--sweep 60:62:1 -o sweep")
    Path("sweep/center_5.tif").write_text("someone's own")
    refused("center", offset, "--sweep 99.5:100:0.5 -o sweep", saying=["--overwrite"])
    raymill("center", offset, "--sweep 99.5:100:0.5 -o sweep --overwrite")
    names = ["center_099.50.tif", "center_100.00.tif", "center_5.tif", "contact-sheet.png"]
    assert sorted(path.name for path in Path("sweep").iterdir()) == names


@pytest.mark.parametrize(
    ("options", "saying"),
    [
        ("--sweep 60:62:1", "-o"),
        ("-o sweep", "--sweep"),
        ("--sweep 60:62 -o sweep", "three numbers"),
        ("--sweep 62:60:1 -o sweep", "first column"),
        ("--sweep 60:62:0 -o sweep", "--sweep"),
        ("--sweep 60:200:1 -o sweep", "0 to 127"),
        ("--sweep 0:127:0.01 -o sweep", "400"),
        ("--sweep 60:62:1 --rows 3:9 -o sweep", "one slice"),
    ],
)
def test_bad_sweeps_are_refused(offset, options, saying):
    refused("center", offset, options, saying=[saying])
