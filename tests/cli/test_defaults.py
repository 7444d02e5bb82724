"""Data that would give a wrong result under the defaults is mended, named or refused."""

import json
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
from program import ROOT, raymill, read_scan, refused, relative_rms, write_scan

sys.path.append(str(ROOT / "bench"))
import registration_accuracy as families


def recon(*parts):
    raymill("recon", *parts, "-o rec.npy --report r.json --overwrite")
    report = json.loads(Path("r.json").read_text())
    return report | {"facts": {fact["name"]: fact["value"] for fact in report["facts"]}}


def provenance():
    return json.loads(Path("rec.npy.json").read_text())["provenance"]


def save_discs(degrees):
    rng = np.random.default_rng(2)
    angles, u = np.radians(np.arange(180) * degrees / 180)[:, None, None], np.arange(128) - 66.3
    discs = rng.uniform([-30, -30, 4], [30, 30, 12], (6, 3))
    views = sum(np.sqrt(np.maximum(r**2 - (u - x * np.cos(angles) + y * np.sin(angles)) ** 2, 0)) for x, y, r in discs)
    np.save("scan.npy", views + rng.normal(0, 0.1, (180, 4, 128)))


@pytest.mark.parametrize(("true", "stated"), [(360, 180), (180, 360), (180, 3.1416), (162, 180), (342, 360)])
def test_a_wrong_arc_is_found_with_or_without_a_centre(true, stated):
    save_discs(true)
    scan = "scan.npy --values line-integrals --angles"
    assert f"about {true} degrees" in " ".join(recon(scan, f"0:{stated} --center 66.3")["warnings"])
    assert "as if" not in " ".join(recon(scan, f"0:{true} --center 66.3")["warnings"])
    refused("center", scan, f"0:{stated}", saying=["cannot find the centre"])


def test_a_real_scan_casts_doubt_only_on_a_wrong_arc(real_data):
    assert "as if" not in str(recon(real_data / "tooth.h5", "--center 295.9 --bin 4")["warnings"])
    assert "about 180 degrees" in str(
        recon(real_data / "tooth.h5", "--center 295.9 --bin 4 --angles 0:360")["warnings"]
    )


@pytest.mark.parametrize("fault", [np.nan, np.inf])
def test_rows_that_are_not_finite_are_filled_or_named(scan, fault):
    arrays = {name: data.astype("f4") for name, data in read_scan(scan).items()}
    write_scan("good.h5", arrays)
    assert not {"filled slices", "empty slices"} & recon("good.h5 --center 31.5")["facts"].keys()
    good = np.load("rec.npy")
    arrays["data"][:, [0, 3]] = fault
    write_scan("bad.h5", arrays)
    report = recon("bad.h5 --center 31.5")
    facts, row_samples = report["facts"], arrays["data"][:, 3].size
    assert (facts["filled slices"], facts["empty slices"]) == ("3", "0")
    assert [warning[:24] for warning in report["warnings"] if "detector row" in warning] == [
        "slices 3: detector row 3",
        "slices 0: detector row 0",
    ]
    assert report["repaired_samples"] == row_samples
    assert (provenance()["filled_slices"], provenance()["empty_slices"]) == ("3", "0")
    assert relative_rms(np.load("rec.npy")[3], good[2]) < 0.05
    filled = np.load("rec.npy")[3]
    assert recon("bad.h5 --center 31.5 --rows 3")["facts"]["filled slices"] == "3"
    assert relative_rms(np.load("rec.npy")[0], filled) < 2e-3

    with h5py.File("sinograms.h5", "w") as file:
        for name, data in arrays.items():
            packing = {"chunks": (len(data), 1, 64), "compression": "gzip"} if data.ndim == 3 else {}
            file.create_dataset(f"exchange/{name}", data=data, **packing)
    report = recon("sinograms.h5 --center 31.5")
    assert (report["facts"]["empty slices"], report["repaired_samples"]) == ("0,3", 0)


def test_edge_rows_with_only_read_noise_are_named(scan):
    arrays = read_scan(scan)
    for name in ("data", "data_white", "data_dark"):
        arrays[name][:, 3:] = np.random.default_rng(len(name)).integers(97, 104, arrays[name][:, 3:].shape)
    write_scan("edge.h5", arrays)
    assert recon("edge.h5 --center 31.5")["facts"]["empty slices"] == provenance()["empty_slices"] == "3:5"


def save_beam(beam):
    """A scan of air, with this many counts over the dark in each row."""
    flats = np.full((2, len(beam), 64), 100, "f4") + np.float32(beam)[:, None]
    views = np.repeat(flats[:1], 30, axis=0)
    write_scan("beam.h5", {"data": views, "data_white": flats, "data_dark": np.full_like(flats, 100)})
    return "beam.h5 --center 31.5 --angles 0:180"


def test_faint_rows_are_named_whichever_are_asked_for():
    job = save_beam([5000] * 3 + [10] + [5000] * 6 + [10] * 12 + [5000] * 10)
    facts = recon(job)["facts"]
    assert (facts["filled slices"], facts["empty slices"]) == ("3", "10:22")
    assert recon(job, "--rows 3")["facts"]["filled slices"] == "3"
    assert recon(job, "--rows 15:17")["facts"]["empty slices"] == "15:17"


@pytest.mark.parametrize("rows", ["0:32", "0:3"])
def test_a_beam_that_fades_is_no_fault(rows):
    job = save_beam(5000 * np.exp(-((np.arange(32) - 16) ** 2) / 32))
    assert not {"filled slices", "empty slices"} & recon(job, "--rows", rows)["facts"].keys()


def test_a_nan_row_does_not_spoil_a_cone_beam():
    raymill("simulate cone --views 60 --columns 64 --rows 64 -o scan.mha")
    values = np.frombuffer(Path("scan.mha").read_bytes()[-4 * 60 * 64 * 64 :], "f4").reshape(60, 64, 64).copy()
    job = "--values line-integrals --angles 0:360 --source-distance 300 --detector-distance 450 --pixel-size 1mm"
    np.save("good.npy", values)
    recon("good.npy --center 31.5", job)
    good = np.load("rec.npy")
    values[:, 30] = np.nan
    np.save("bad.npy", values)
    first, end = map(int, recon("bad.npy --center 31.5", job)["facts"]["filled slices"].split(":"))
    errors = np.load("rec.npy") - good
    assert relative_rms(np.load("rec.npy"), good) < 0.05
    assert abs(np.delete(errors, range(first, end), axis=0)).max() < 1e-4 * good.max()


def smooth_series(rng, blur, count=24):
    scene = families.field(rng, blur, (128, 128))
    truth = rng.uniform(-5, 5, (count, 2)) * (np.arange(count) > 0)[:, None]
    return np.array([200 * scene(shift) for shift in truth]), truth


def errors_of(truth, options=""):
    raymill("register frames.npy -o out.csv --overwrite", options)
    errors = np.loadtxt("out.csv", delimiter=",", skiprows=1, usecols=(1, 2)) - truth
    return np.hypot(*(errors - np.nanmedian(errors, axis=0)).T)


def test_dust_that_holds_the_shifts_is_refused_and_a_still_scene_is_not():
    rng = np.random.default_rng(1)
    ideal, truth = smooth_series(rng, 4)
    places = rng.uniform(10, 118, (6, 2, 1, 1))

    def shadows(shift):
        squares = ((np.indices((128, 128)) - places - np.reshape(shift, (2, 1, 1))) ** 2).sum(axis=1)
        return (1 - 0.5 * np.exp(-squares / 8)).prod(axis=0)

    np.save("frames.npy", rng.poisson(ideal * shadows([0, 0])))
    assert np.median(errors_of(truth, "--repair off")) > 1
    refused("register frames.npy -o no.csv", saying=["stay in place", "--flats", "--repair off"])
    np.save("flat.npy", shadows([0, 0]))
    assert errors_of(truth, "--flats flat.npy").max() < 0.5
    np.save("frames.npy", rng.poisson([ideal[0] * shadows([0, 0])] * 24))
    assert errors_of(0 * truth).max() < 0.2


@pytest.mark.parametrize("blur", [0.7, 8])
def test_a_few_specks_on_a_large_frame_are_refused_only_if_they_hold_it(blur):
    rng = np.random.default_rng(5)
    scene = families.field(rng, blur, (512, 512))
    truth = rng.uniform(-5, 5, (10, 2))
    squares = ((np.indices((512, 512)) - rng.uniform(20, 490, (8, 2, 1, 1))) ** 2).sum(axis=1)
    shadows = (1 - 0.5 * np.exp(-squares / 8)).prod(axis=0)
    np.save("frames.npy", rng.poisson([1000 * scene(shift) * shadows for shift in truth]))
    if blur < 1:
        assert errors_of(truth).max() < 0.02
    else:
        refused("register frames.npy -o no.csv", saying=["stay in place"])


@pytest.mark.parametrize("seed", range(3))
def test_beads_that_move_do_not_excuse_dust(seed):
    rng = np.random.default_rng(seed)
    truth = rng.uniform(-3, 3, (16, 2))
    scene = families.field(rng, 6, (256, 256))

    def spots(places, depth):
        squares = ((np.indices((256, 256)) - np.reshape(places, (-1, 2, 1, 1))) ** 2).sum(axis=1)
        return (1 - depth * np.exp(-squares / 18)).prod(axis=0)

    beads = np.array([(40, 200), (215, 45)])
    frames = [(0.85 + 0.15 * scene(shift)) * spots(beads + shift, 0.7) * spots((130, 120), 0.8) for shift in truth]
    np.save("frames.npy", rng.poisson(5000 * np.array(frames)))
    refused("register frames.npy -o no.csv", saying=["stay in place"])


def jittering_points(seed, count, width, most=1):
    rng = np.random.default_rng(seed)
    places, truth = rng.uniform(20, 108, (count, 2)), rng.uniform(-most, most, (20, 2))
    down, across = np.exp(-((np.arange(128) - (places + truth[:, None]).T[..., None]) ** 2) / (2 * width**2))
    return np.einsum("pfy,pfx->fyx", down, across), truth, rng


@pytest.mark.parametrize("seed", range(4))
def test_beads_that_move_less_than_their_radius_are_not_dust(seed):
    beads, truth, rng = jittering_points(seed, 2, 3)
    np.save("frames.npy", rng.poisson(2000 * np.exp(-beads)))
    assert errors_of(truth).max() < 0.1


def assert_repair_changes_nothing(truth, options=""):
    assert np.array_equal(errors_of(truth, options), errors_of(truth, f"{options} --repair off"))


@pytest.mark.parametrize("seed", range(6))
def test_faint_beads_that_hardly_move_are_not_dust(seed):
    beads, truth, rng = jittering_points(seed, 2, 3, 0.25)
    np.save("frames.npy", rng.poisson(200 * np.exp(-beads)))
    assert_repair_changes_nothing(truth)


@pytest.mark.parametrize(("seed", "count", "width"), [(3, 1, 0.6), (2, 12, 0.5)])
def test_points_that_jitter_are_not_hot_pixels(seed, count, width):
    points, truth, rng = jittering_points(seed, count, width)
    np.save("frames.npy", rng.poisson(100 + 9000 * points))
    assert_repair_changes_nothing(truth)


@pytest.mark.parametrize("base", ["auto", "0"])
@pytest.mark.parametrize("count", [1, 3, 12])
def test_sharp_points_are_not_rays(count, base):
    rng = np.random.default_rng(4)
    places, truth = rng.integers(20, 108, (count, 2)), rng.uniform(-1, 1, (20, 2))
    # These points ring, and their rings alone match in the wrong place.
    k = np.fft.fftfreq(128)
    spectra = np.exp(-2 * (np.pi * 0.6 * k) ** 2 - 2j * np.pi * k * (places + truth[:, None]).T[..., None])
    points = np.einsum("pfy,pfx->fyx", *np.fft.ifft(spectra).real)
    np.save("frames.npy", rng.poisson(np.maximum(100 + 20000 * points, 0)))
    assert_repair_changes_nothing(truth, f"--base {base}")


@pytest.mark.parametrize(("blur", "most_lost", "worst"), [(2, 15, 0.45), (3, 144, 0.1)])
def test_frames_that_rays_made_unsure_are_measured_without_them(blur, most_lost, worst):
    rng = np.random.default_rng(1)
    ideal, truth = smooth_series(rng, blur, 288)
    frames = rng.poisson(ideal)
    for frame in frames:
        for y, x in rng.integers(2, 120, (3, 2)):
            frame[y, x : x + 2] = 60000
    np.save("frames.npy", frames)
    errors = errors_of(truth)
    assert np.isnan(errors).sum() <= most_lost
    assert np.nanmax(errors) < worst
