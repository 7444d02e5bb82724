"""Reconstruction, the centre and the corrections, against mathematics and real data."""

import pickle

import numpy as np
import pytest
import raymill
from libraries import relative_rms

DEGREES = np.arange(180.0)


def disc_sinogram(x=12, y=-7, radius=9, center=30.0, columns=64):
    """Of a disc of 1, at (x, y) from the axis."""
    theta = np.radians(DEGREES)[:, None]
    offsets = np.arange(columns) - (center + x * np.cos(theta) - y * np.sin(theta))
    return 2 * np.sqrt(np.maximum(radius**2 - offsets**2, 0))


def centroid(image):
    """(x, y) from the middle, of what is over a half."""
    bright = np.where(image > 0.5, image, 0)
    y, x = (np.sum(axis * bright) / bright.sum() for axis in np.indices(image.shape))
    return x - (image.shape[1] - 1) / 2, y - (image.shape[0] - 1) / 2


@pytest.mark.parametrize(
    "angles",
    [
        {"angles": DEGREES},
        {"angles": range(180)},
        {"angles": (0, 180)},
        {"angles": (0, 179), "endpoint": True},
        {"angles": "0:179", "endpoint": True},
        {"angles": np.radians(DEGREES), "angle_unit": "radians"},
        {"angles": (0, np.pi), "angle_unit": "radians"},
    ],
)
def test_a_disc_is_where_it_should_be(angles):
    image = raymill.reconstruct(disc_sinogram(), **angles, values="line_integrals", center=30)
    assert centroid(image) == pytest.approx((12, -7), abs=0.1)
    assert image[22:28, 41:47].mean() == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("angles", [np.radians(DEGREES), (0, np.pi)])
def test_radians_are_not_taken_for_degrees(angles):
    with pytest.raises(ValueError, match="angle_unit='radians'"):
        raymill.reconstruct(disc_sinogram(), angles, values="line-integrals", center=30)


def test_angles_that_change_in_place_are_seen():
    angles = DEGREES.copy()
    for _ in range(3):
        raymill.reconstruct(disc_sinogram(), angles, values="line-integrals", center=30)
    angles += 180
    image = raymill.reconstruct(disc_sinogram(), angles, values="line-integrals", center=30)
    assert centroid(image) == pytest.approx((-12, 7), abs=0.1)


def test_shifts_are_undone():
    moves = np.random.default_rng(0).integers(-3, 4, 180)
    moved = np.array([np.roll(row, move) for row, move in zip(disc_sinogram(), moves, strict=True)])
    keywords = {"angles": DEGREES, "values": "line-integrals", "center": 30}
    expected = raymill.reconstruct(disc_sinogram(), **keywords)
    for shifts in (moves, np.column_stack([0 * moves, moves])):
        assert (
            relative_rms(raymill.reconstruct(moved, shifts=shifts, **keywords)[8:-8, 8:-8], expected[8:-8, 8:-8]) < 0.02
        )


def test_files_and_arrays_mix(scan_file, counts, fields, setup, volume):
    np.testing.assert_array_equal(raymill.reconstruct(scan_file, center=32.25), volume)
    report = raymill.reconstruct(counts, **setup, output="volume.npy")
    assert (report.output, report.shape) == ("volume.npy", volume.shape)
    assert relative_rms(np.load("volume.npy"), volume) < 1e-6

    other = {"flats": fields["flats"] * 2.0, "center": 32.25}
    np.save("flats.npy", other["flats"])
    expected = raymill.reconstruct(counts, **{**setup, **other})
    assert relative_rms(expected, volume) > 0.1
    assert relative_rms(raymill.reconstruct(scan_file, **other), expected) < 1e-6
    assert relative_rms(raymill.reconstruct(counts, **{**setup, "flats": "flats.npy"}), expected) < 1e-6


def test_a_dry_run_reports_the_shape_and_writes_nothing(scan_file, tmp_path):
    for destination in ({}, {"output": "volume.h5"}):
        report = raymill.reconstruct(scan_file, bin=2, rows=(0, 4), dry_run=True, **destination)
        assert report.shape == (2, 32, 32)
        assert "dry run" in str(report)
    assert not list(tmp_path.iterdir())
    assert pickle.loads(pickle.dumps(report)) == report


def test_the_centre_is_found(library, scan_file, counts, fields):
    assert raymill.find_center(scan_file) == pytest.approx(32.25, abs=0.15)
    center, report = raymill.find_center(library.late(counts), (0, 180), **fields, return_report=True)
    assert center == report.center_estimate["column"] == raymill.find_center(scan_file)
    _, report = raymill.reconstruct(library.late(counts), (0, 180), **fields, return_report=True)
    assert report.center == center


def test_a_sweep_writes_a_slice_for_each_centre(scan_file, tmp_path):
    report = raymill.find_center(scan_file, sweep=(31, 33, 0.5), output="sweep")
    assert report.candidates == [31, 31.5, 32, 32.5, 33]
    assert (tmp_path / report.contact_sheet).is_file()


def test_a_cone_beam_gives_the_phantoms_density(library):
    geometry = {"source_distance": 600, "detector_distance": 1200, "pixel_size": "8mm"}
    raymill.simulate_cone("head.mha", views=120, rows=64, columns=64, densities="rtk", scale=100, **geometry)
    grid = {"size": (40, 30, 20), "spacing": 4}
    from_file = raymill.reconstruct("head.mha", geometry="head.xml", **grid)
    assert from_file.shape == (30, 20, 40)
    assert np.median(from_file[12:18, 7:13, 15:25]) == pytest.approx(1.02, abs=0.02)
    projections = library.late(raymill.correct("head.mha", geometry="head.xml"))
    keywords = {"values": "line-integrals", "center": 31.5, **geometry, **grid}
    assert relative_rms(library.numpy(raymill.reconstruct(projections, (0, 360), **keywords)), from_file) < 1e-3


def test_the_tooth(real_data):
    slices = raymill.reconstruct(real_data / "parallel/tooth.h5", center=295.9, method="direct")
    inside = np.hypot(*(np.indices((640, 640)) - 319.5)) < 290
    assert relative_rms(slices[0][inside], np.load(real_data / "parallel/tooth_row0_fbp.npy")[inside]) < 1e-3


def test_info_and_devices(scan_file):
    report = raymill.info(scan_file, pixel_size="2um")
    assert (report.shape, report.type) == ((90, 5, 64), "uint16")
    assert "pixel_size=" in [fact["origin"] for fact in report.facts]
    assert raymill.devices()[0].id == "cpu"
    assert raymill.devices()[0].usable


def test_the_simple_corrections_are_their_formulas(library, counts, fields):
    flat, dark = (fields[name].mean(axis=0) for name in ("flats", "darks"))
    transmission = (counts - dark) / (flat - dark)
    integrals = -np.log(transmission)
    for result, expected in [
        (raymill.normalize(library.late(counts), **fields), transmission),
        (raymill.normalize(library.late(counts[0]), flat, dark), transmission[0]),
        (raymill.minus_log(library.late(transmission)), integrals),
        (raymill.correct(library.late(counts), **fields), integrals),
        (raymill.linearize(library.late(integrals), [0.5, 1, 2]), 0.5 + integrals + 2 * integrals**2),
        (raymill.bin_pixels(library.late(integrals[0, :4]), 2), integrals[0, :4].reshape(2, 2, 32, 2).mean((1, 3))),
    ]:
        np.testing.assert_allclose(library.numpy(result), expected, atol=2e-5)


def test_a_zinger_and_a_stripe_are_removed(library):
    image = np.full((9, 32), 0.5)
    image[4, 7] = 0.9
    np.testing.assert_allclose(
        library.numpy(raymill.remove_zingers(library.late(image), 0.1, values="transmission")), 0.5, rtol=1e-6
    )
    sinogram = np.linspace(1, 2, 90)[:, None] + 0.3 * (np.arange(64) == 20)
    clean = raymill.remove_stripes(library.late(sinogram), "sorting", values="line-integrals", stripe_window=5)
    np.testing.assert_allclose(library.numpy(clean), np.tile(sinogram[:, :1], 64), rtol=1e-6)


def test_paganins_filter_damps_a_wave_as_it_should(library):
    wave = 0.1 * np.cos(2 * np.pi * np.arange(256) / 16)
    result = raymill.retrieve_phase(library.late(np.tile(0.5 + wave, (8, 1))), paganin_length="16um", pixel_size="1um")
    np.testing.assert_allclose(library.numpy(result)[4, 64:192], 0.5 + wave[64:192] / 2, atol=1e-3)


def test_steps_in_turn_equal_steps_together(scan_file):
    transmission = raymill.remove_zingers(raymill.normalize(scan_file), 0.04, values="transmission")
    integrals = raymill.minus_log(raymill.remove_stripes(transmission, "wavelet", values="transmission"))
    together, report = raymill.correct(scan_file, zingers=0.04, stripes="wavelet", return_report=True)
    assert report.values == "line-integrals"
    assert relative_rms(integrals, together) < 1e-5


@pytest.mark.parametrize("grid", [(64, 64), (40, 50), (80, 70), (41, 41), (41, 71)])
def test_the_algorithm_that_tomopy_calls(grid):
    centers = np.array([30, 30, 33.5], "f4")
    sinograms = np.array([disc_sinogram(6, -7, center=center) for center in centers], "f4")
    slices = np.zeros((3, *grid), "f4")
    theta = np.radians(DEGREES).astype("f4")
    raymill.tomopy_algorithm(sinograms, centers, slices, theta, num_gridx=grid[0], num_gridy=grid[1], options={})
    for image in slices:
        assert centroid(image) == pytest.approx((6, -7), abs=0.1)


@pytest.mark.parametrize("grid", [(51, 60), (64, 51)])
def test_a_tomopy_grid_that_cannot_be_centred_is_refused(grid):
    arguments = (disc_sinogram()[None], [30], np.zeros((1, *grid), "f4"), np.radians(DEGREES))
    with pytest.raises(raymill.InputError, match="both odd or both even"):
        raymill.tomopy_algorithm(*arguments, num_gridx=grid[0], num_gridy=grid[1], options={})


def test_tomopy_itself():
    tomopy = pytest.importorskip("tomopy")
    scan = np.repeat(disc_sinogram()[:, None], 6, axis=1)
    ours = tomopy.recon(scan, np.radians(DEGREES), 30, algorithm=raymill.tomopy_algorithm, options={"filter": "hann"})
    # Its iterative methods count the centre from the first pixel's edge. gridrec does not, but displaces its slices.
    theirs = tomopy.recon(scan, np.radians(DEGREES), 30.5, algorithm="grad", num_iter=40, reg_par=-1)
    assert centroid(ours[5]) == pytest.approx((12, -7), abs=0.1)
    assert centroid(ours[5]) == pytest.approx(centroid(theirs[5]), abs=0.1)
    assert ours[5, 22:28, 41:47].mean() == pytest.approx(theirs[5, 22:28, 41:47].mean(), abs=0.01)
