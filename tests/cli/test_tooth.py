"""A real scan against an independent float64 reconstruction."""

import numpy as np
import pytest
from program import radii, raymill, read_volume, relative_rms, smoothed

INSIDE = radii(640) < 290


@pytest.fixture
def reference(real_data):
    return np.load(real_data / "tooth_row0_fbp.npy").astype(float)


def tooth(real_data, options):
    raymill("recon", real_data / "tooth.h5", "--center 295.9 -o rec", options)
    slices = read_volume("rec")
    assert slices.shape == (2, 640, 640)
    return slices.astype(float)


def test_direct_matches(real_data, reference, devices):
    assert relative_rms(tooth(real_data, f"--method direct {devices}")[0][INSIDE], reference[INSIDE]) < 1e-3


def test_fourier_gives_the_same_picture(real_data, reference, devices):
    image = tooth(real_data, f"--method fourier {devices}")[0]
    air = INSIDE & (radii(640) > 220)
    assert reference[air].max() < 0.003
    assert image[INSIDE].sum() == pytest.approx(reference[INSIDE].sum(), rel=0.002)
    assert image[air].std() == pytest.approx(reference[air].std(), rel=0.1)
    assert relative_rms(image[INSIDE], reference[INSIDE]) < 0.07
    assert relative_rms(smoothed(image, 2)[INSIDE], smoothed(reference, 2)[INSIDE]) < 0.005


def test_by_default_each_slice_sums_to_its_row(real_data):
    assert tooth(real_data, "")[:, INSIDE].sum(axis=1) == pytest.approx([289.38, 288.77], rel=0.005)


def test_info_says_what_it_found(real_data):
    assert "181 views of 2 rows and 640 columns, float32" in raymill("info", real_data / "tooth.h5").stdout
    assert "1.18" in raymill("info", real_data / "meta_mock.h5").stdout
