"""Zingers, stripes, phase retrieval, the polynomial and binning, from the command line."""

import os
from pathlib import Path

import numpy as np
import pytest
import tifffile
from program import line_integrals, radii, raymill, read_scan, refused, relative_rms, write_scan

BEAM = "--pixel-size 1um --energy 20keV --distance 10mm"
METHODS = ["vo", "sorting", "wavelet", "double-flat"]


def recon(*parts):
    raymill("recon", *parts, "-o out.npy --overwrite")
    return np.load("out.npy")


def recon_array(projections, options):
    np.save("in.npy", projections.astype(np.float32))
    return recon("in.npy", options)


@pytest.fixture(scope="module")
def tall(tmp_path_factory):
    path = tmp_path_factory.mktemp("tall") / "tall.h5"
    raymill("simulate parallel --views 60 --rows 90 --columns 64 -o", path)
    return path


@pytest.mark.parametrize("method", METHODS)
def test_rows_and_threads_change_nothing(tall, method):
    options = f"--center 31.5 --zingers 0.02 --stripes {method} --delta-beta 100 --unsharp 0.5 {BEAM}"
    whole = recon(tall, options)
    assert np.isfinite(whole).all()
    for first, end in [(0, 3), (44, 45), (70, 90)]:
        assert relative_rms(recon(tall, options, f"--rows {first}:{end}"), whole[first:end]) < 1e-5
    raymill(
        "recon", tall, options, "-o one.npy", preexec_fn=lambda: os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    )
    assert relative_rms(np.load("one.npy"), whole) < 1e-6


def test_paganin_is_the_filter_of_the_paper(tall):
    length = np.sqrt(np.pi * 1.23984e-3 / 20 * 1e4 * 100)
    padded = np.pad(np.exp(-line_integrals(read_scan(tall))), [(0, 0), (64, 64), (64, 64)], "edge")
    frequencies = np.hypot(*np.meshgrid(*map(np.fft.fftfreq, padded.shape[1:]), indexing="ij"))
    retrieved = np.fft.ifft2(np.fft.fft2(padded) / (1 + (length * frequencies) ** 2)).real[:, 64:-64, 64:-64]
    expected = recon_array(retrieved, "--values transmission --angles 0:180 --center 31.5 --pixel-size 1um")
    assert relative_rms(recon(tall, "--center 31.5 --delta-beta 100", BEAM), expected) < 5e-4
    assert relative_rms(recon(tall, f"--center 31.5 --pixel-size 1um --paganin-length {length}um"), expected) < 5e-4


def test_a_cone_beam_is_retrieved_as_its_magnified_plane_wave():
    raymill(
        "simulate cone -o cone.mha --views 40 --rows 40 --columns 48 --source-distance 10 --detector-distance 40",
        "--pixel-size 8um",
    )
    scan = "cone.mha --geometry cone.xml --stripes sorting --stripe-window 3 --zingers 0.5"
    length = np.sqrt(np.pi * 1.23984e-3 / 20 * (3e4 / 4) * 500)
    retrieved = recon(scan, "--energy 20keV --delta-beta 500 --report report.json")
    assert relative_rms(retrieved, recon(scan, f"--paganin-length {length}um")) < 1e-3
    assert relative_rms(retrieved, recon(scan)) > 0.1
    assert relative_rms(recon(scan, "--energy 20keV --delta-beta 500 --rows 18:21"), retrieved[18:21]) < 1e-4
    assert f"{length / 2:.4g} pixels" in Path("report.json").read_text()


def test_a_zinger_leaves_no_streak(tall):
    clean = recon(tall, "--center 31.5 --zingers 0.1")
    arrays = read_scan(tall)
    arrays["data"][20, 45, 30] = 65535
    write_scan("hit.h5", arrays)
    with_streak = np.abs(recon("hit.h5 --center 31.5") - recon(tall, "--center 31.5")).max()
    assert np.abs(recon("hit.h5 --center 31.5 --zingers 0.1") - clean).max() < 0.1 * with_streak


def test_the_polynomial_comes_before_binning(tall):
    p = line_integrals(read_scan(tall))
    binned = (0.1 + p + 0.5 * p**2).reshape(60, 45, 2, 32, 2).mean(axis=(2, 4))
    expected = recon_array(binned, "--values line-integrals --angles 0:180 --center 15.5 --pixel-size 2um")
    assert relative_rms(recon(tall, "--center 31.5 --pixel-size 1um --polynomial 0.1,1,0.5 --bin 2"), expected) < 1e-3


@pytest.mark.parametrize(
    ("options", "saying"),
    [
        ("--delta-beta 100 --energy 20keV --distance 1mm", ["--pixel-size"]),
        ("--delta-beta 100 --pixel-size 1um --distance 1mm", ["--energy"]),
        ("--delta-beta 100 --pixel-size 1um --energy 20keV", ["--distance"]),
        (f"--delta-beta 100 --paganin-length 5um {BEAM}", ["not both"]),
        ("--paganin-length 50mm --pixel-size 1um", ["5e+04 pixels", "--paganin-length"]),
        ("--unsharp 1", ["--delta-beta"]),
        ("--stripes vo --stripe-window 20", ["--stripe-window", "odd"]),
        ("--stripes fw", ["wavelet"]),
    ],
)
def test_what_is_missing_is_named(scan, options, saying):
    refused("recon", scan, "--center 31.5 -o out.npy", options, saying=saying)


def test_vo_on_the_neutron_sinogram_gives_tomopys_slice(real_data):
    transmission = tifffile.imread(real_data / "sinogram_360_neutron_image.tif")[:, None] / 46904.15
    image = recon_array(transmission, "--values transmission --angles 0:360 --endpoint --center 244.9 --stripes vo")[0]
    assert image[radii(503) < 240].sum() == pytest.approx(281.70, rel=5e-4)
    rod = np.argwhere(image > 0.6 * image.max()).mean(axis=0)
    assert rod == pytest.approx([144.4, 249.2], abs=0.5)


@pytest.mark.parametrize(
    ("method", "most_change"), [("vo", 0.777), ("sorting", 0.235), ("wavelet", 0.1), ("double-flat", 0.05)]
)
def test_half_acquisition_gets_no_mirrored_ghost(method, most_change):
    """A lone thin plate is the worst case: algotom 1.7's Vo and sorting methods change it by 0.7763 and 0.2347."""
    angles, offsets = np.radians(np.arange(720) / 2)[:, None], np.arange(300) - 40.0
    reach = (110 * np.cos(angles)) ** 2 + (6 * np.sin(angles)) ** 2
    paths = 2 * 110 * 6 / reach * np.sqrt(np.maximum(reach - (offsets - 70 * np.sin(angles)) ** 2, 0))
    transmission = (np.exp(-0.005 * paths) + np.random.default_rng(1).normal(0, 0.003, paths.shape))[:, None]
    options = "--values transmission --angles 0:360 --center 40"
    clean = recon_array(transmission, options)[0]
    change = recon("in.npy", options, "--stripes", method)[0] - clean
    plate = clean > 0.0025
    assert abs(change[plate[::-1, ::-1]].mean()) < 0.01 * 0.005
    assert np.linalg.norm(change) < most_change * np.linalg.norm(clean)
