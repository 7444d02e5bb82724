"""Half acquisition, tilted axes, regions, binning and masks, against discs whose line integrals are exact."""

import json

import numpy as np
import pytest
import tifffile
from program import radii, raymill, refused, relative_rms, smoothed

DISCS = [(0, 0, 70, 1.0), (30, -20, 12, 0.5), (-45, 25, 8, -0.7)]


def project(angles, columns, centers):
    """`centers` broadcasts to (view, row). Each sample is the mean over its pixel."""
    angles = np.radians(angles)[:, None, None]
    edges = np.arange(columns + 1) - 0.5 - np.atleast_2d(centers)[..., None]
    total = 0
    for x, y, radius, value in DISCS:
        t = np.clip((edges - x * np.cos(angles) + y * np.sin(angles)) / radius, -1, 1)
        total = total + value * radius**2 * np.diff(t * np.sqrt(1 - t * t) + np.arcsin(t))
    return total.astype("f4")


def recon(projections, options, values="line-integrals"):
    np.save("scan.npy", projections)
    raymill(f"recon scan.npy --values {values} -o rec.npy --report report.json --overwrite", options)
    return np.load("rec.npy")


def facts():
    with open("report.json") as report:
        return {fact["name"]: fact["value"] for fact in json.load(report)["facts"]}


def middle(image, side):
    margin = (image.shape[-1] - side) // 2
    return image[..., margin : margin + side, margin : margin + side]


HALF_TURN = np.arange(240) * 0.75
WHOLE_TURN = np.arange(480) * 0.75


@pytest.fixture(params=["fourier", "direct"])
def method(request, devices):
    return f"--method {request.param} {devices}"


@pytest.mark.parametrize("center", [14.3, 84.7, 28.0])
def test_half_acquisition_doubles_the_field_without_a_seam(method, center):
    whole = recon(project(HALF_TURN, 200, 99.5), f"--angles 0:180 --center 99.5 {method}")[0]
    half = recon(project(WHOLE_TURN, 100, center), f"--angles 0:360 --center {center} {method}")[0]
    assert "half acquisition" in facts()
    assert half.shape[0] == pytest.approx(2 * max(center, 99 - center), abs=3)
    difference = smoothed(middle(half, 140) - middle(whole, 140), 1)[radii(140) < 64]
    assert np.abs(difference).max() < 0.01
    assert abs(difference.mean()) < 1e-3


def test_half_acquisition_can_be_forced_or_declined():
    projections = project(WHOLE_TURN, 100, 14.3)
    assert recon(projections, "--angles 0:360 --center 14.3 --half-acquisition off").shape == (1, 100, 100)
    assert recon(projections, "--angles 0:360 --center 40 --half-acquisition on").shape == (1, 120, 120)
    narrow = recon(projections, "--angles 0:360 --center 14.3 --blend 10")[0]
    assert middle(narrow, 20).mean() == pytest.approx(1, abs=3e-3)
    options = "--values line-integrals --angles 0:180 --center 14.3 --half-acquisition on -o no.npy"
    refused("recon scan.npy", options, saying=["whole turn", "180.0"])


def test_half_acquisition_with_a_gap_is_offered_and_can_be_forced():
    def warnings():
        with open("report.json") as report:
            return " ".join(json.load(report)["warnings"])

    projections = project(WHOLE_TURN, 100, 14.3)
    options = "--angles 0:360 --center 14.3 --exclude 100:140"
    assert recon(projections, options).shape == (1, 100, 100)
    assert "gap of 30.0 degrees" in warnings()
    assert "--half-acquisition on" in warnings()
    joined = recon(projections, f"{options} --half-acquisition on")[0]
    assert joined.shape == (172, 172)
    assert joined[radii(172) < 60].mean() == pytest.approx(1, abs=0.05)
    assert "30.0 of 360 degrees uncovered" in warnings()


def test_the_neutron_scan_cut_to_half_acquisition(real_data):
    sinogram = tifffile.imread(real_data / "sinogram_360_neutron_image.tif")[:, None] / np.float32(46904.15)
    options = "--angles 0:360 --endpoint --stripes vo --method direct"
    whole = recon(sinogram[..., :502], f"{options} --center 244.9", "transmission")[0]
    half = recon(sinogram[..., :285], f"{options} --center 244.9 --roi 1:491,1:491", "transmission")[0]
    inside = radii(490) < 240
    assert half[inside].sum() == pytest.approx(middle(whole, 490)[inside].sum(), rel=1e-3)
    assert relative_rms(smoothed(half, 2)[inside], smoothed(middle(whole, 490), 2)[inside]) < 0.04


@pytest.mark.parametrize("binning", [1, 2])
def test_a_tilted_axis_is_followed(method, binning):
    def blobs(centers):
        """Smooth, so that the truth does not depend on where pixels fall."""
        angles, u = np.radians(HALF_TURN)[:, None, None], np.arange(170) - centers[:, None]
        return sum(np.exp(-(((u - x * np.cos(angles) + y * np.sin(angles)) / 9) ** 2)) for x, y, *_ in DISCS).astype(
            "f4"
        )

    options = f"--angles 0:180 --center 83.2 --bin {binning} {method}"
    upright = recon(blobs(np.full(12, 83.2)), options)
    tilted = blobs(83.2 + 0.15 * (np.arange(12) - 5.5))
    assert relative_rms(recon(tilted, options), upright) > 0.05
    followed = recon(tilted, f"{options} --center-slope 0.15")
    assert relative_rms(followed, upright) < 0.005
    assert relative_rms(recon(tilted, f"{options} --center-slope 0.15 --rows 8:10")[0], followed[8 // binning]) < 1e-4


@pytest.mark.parametrize("roi", ["20:61,100:131", "0:7,5:", "169:170,0:1"])
def test_a_region_is_its_part_of_the_slice(method, roi):
    noisy = project(HALF_TURN, 170, np.full(9, 83.2)) + np.random.default_rng(0).normal(size=(240, 9, 170)).astype("f4")
    options = f"--angles 0:180 --center 83.2 --precision high --mask {method}"
    x, y = (slice(*(int(end) if end else None for end in part.split(":"))) for part in roi.split(","))
    whole = recon(noisy, options)
    assert np.allclose(recon(noisy, f"{options} --roi {roi}"), whole[:, y, x], atol=3e-5)
    assert np.array_equal(whole[0] != 0, radii(170) <= 83.7)


def test_a_region_beyond_the_slice_is_refused(scan):
    refused("recon", scan, "--center 31.5 --roi 0:70,0:10 -o rec", saying=["0:70", "64 pixels"])


def test_binning_keeps_values_and_positions(method):
    projections = project(HALF_TURN, 181, np.full(7, 88.4))
    options = f"--angles 0:180 --center 88.4 --pixel-size 0.5mm {method}"
    fine = recon(projections[..., :180], options)[0].reshape(60, 3, 60, 3).mean(axis=(1, 3))
    coarse = recon(projections, f"{options} --bin 3")
    assert coarse.shape == (2, 60, 60)
    assert middle(coarse[0], 8).mean() == pytest.approx(2, abs=0.005)
    assert relative_rms(smoothed(coarse[0], 1)[radii(60) < 27], smoothed(fine, 1)[radii(60) < 27]) < 0.02
