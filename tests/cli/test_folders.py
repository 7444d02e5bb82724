"""Scans as they really lie on disk: among strays and results, with odd names, and with frames lost."""

import os
import resource
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
import scans
import tifffile
from program import raymill, read_scan, refused, relative_rms

ANGLES = "--angles 0:180"


@pytest.fixture
def arrays(scan):
    arrays = read_scan(scan)
    scans.tiff_folder("t/flat_{}.tif", arrays["data_white"])
    scans.tiff_folder("t/dark_{}.tif", arrays["data_dark"])
    scans.tiff_folder("t/views/p{:04}.tif", arrays["data"])
    return arrays


def recon(*parts):
    raymill("recon", *parts, ANGLES, "-o out.npy --overwrite")
    return np.load("out.npy")


def rename_darks(name):
    for number, path in enumerate(sorted(Path("t").glob("dark_*"))):
        target = Path("t", name.format(number))
        target.parent.mkdir(exist_ok=True)
        path.rename(target)


def test_series_above_and_below_compete(arrays, volume):
    shutil.copy("t/views/p0045.tif", "t/snapshot.tif")
    assert relative_rms(recon("t"), volume) < 1e-6
    scans.tiff_folder("t/other{}.tif", arrays["data"][:46])
    refused("info t", saying=["more than one series", "views/p0000.tif", "other0.tif"])


@pytest.mark.usefixtures("arrays")
def test_results_are_not_input(scan, volume):
    for path in sorted(Path("t/views").iterdir())[2:]:
        path.unlink()
    for output in ("t/a", "t/b67.tif", "t/c_####.edf", "t/d.npy", "t/e.mha", "t/views/p_0000.tif"):
        raymill("recon", scan, "-o", output)
    facts = raymill("info t").stdout
    assert "2 x 5 x 64" in facts
    assert "not used" not in facts
    assert "{} x {} x {}".format(*volume.shape) in raymill("info t/a").stdout


def test_simulated_views_are_input(scan):
    Path("t").mkdir()
    raymill("simulate cone --views 4 --rows 6 --columns 8 -o t/views")
    raymill("recon", scan, "-o t/result")
    assert "4 x 6 x 8" in raymill("info t").stdout


@pytest.mark.usefixtures("arrays")
@pytest.mark.parametrize("name", ["DarkCurrent_{}.tif", "s_drk_{}.tif", "Dark_Current/{}.tif"])
def test_other_names_for_darks(name, volume):
    rename_darks(name)
    assert relative_rms(recon("t"), volume) < 1e-6


@pytest.mark.usefixtures("arrays")
@pytest.mark.parametrize("name", ["dark_flat_{}.tif", "dark_flat/d{}.tif"])
def test_a_name_that_says_flat_and_dark(name, volume):
    rename_darks(name)
    refused("info t", saying=["dark_flat", "--flats", "--darks"])
    assert relative_rms(recon("t --flats t/flat_* --darks", "t/" + name.format("*")), volume) < 1e-6


@pytest.mark.usefixtures("arrays")
@pytest.mark.parametrize("name", ["offset_{}.tif", "offset/{}.tif"])
def test_unused_frames_may_be_the_darks(name):
    rename_darks(name)
    assert name.format(0) in raymill("recon t", ANGLES, "-o a.npy").stderr
    assert "no darks" not in raymill("recon t", ANGLES, "-o b.npy --darks", "t/" + name.format("*")).stderr


def test_as_many_flats_as_rows_beside_sinograms(arrays):
    flats = arrays["data_white"][:1] * np.linspace(1, 1.2, 5)[:, None, None]
    sinograms = np.ascontiguousarray(arrays["data"].swapaxes(0, 1))
    for name, values in {"p": arrays["data"], "s": sinograms, "f": flats}.items():
        np.save(name, values)
    truth = recon("p.npy --flats f.npy")
    refused("info s.npy --order sinograms --flats f.npy", saying=["f.npy", "unclear", "one file a frame"])
    scans.tiff_folder("f/{}.tif", flats)
    assert relative_rms(recon("s.npy --order sinograms --flats f"), truth) < 1e-6
    with h5py.File("s.h5", "w") as file:
        file.update({"exchange/data": sinograms, "exchange/data_white": flats.swapaxes(0, 1)})
    assert relative_rms(recon("s.h5 --order sinograms"), truth) < 1e-6


def test_frames_that_are_left_out_need_not_open(arrays):
    selection = "--projections 1:90 --exclude 10:12,70,80"
    truth = recon("t", selection)
    Path("t/views/p0000.tif").write_bytes(b"")
    Path("t/views/p0010.tif").unlink()
    Path("t/views/p0011.tif").unlink()
    Path("t/views/p0070.tif").write_bytes(Path("t/views/p0070.tif").read_bytes()[:-10])
    tifffile.imwrite("t/views/p0080.tif", arrays["data"][0, :2])
    refused("info t", saying=["p0000.tif", "--exclude 0,10:12,70"])
    refused("info t --exclude 0,10", saying=["p0011.tif is missing", "--exclude 0,10:12,70"])
    assert np.array_equal(recon("t", selection), truth)


def test_a_gap_among_stacks_cannot_be_excluded(arrays):
    scans.tiff_folder("s/{}.tif", arrays["data"].reshape(9, 10, 5, 64))
    Path("s/3.tif").unlink()
    refused("info s --exclude 3", saying=["3.tif is missing"])


def test_nxtomo_pixels_that_are_not_square(arrays):
    scans.nxtomo("s.nx", arrays["data"], np.zeros(90, int), arrays["theta"])
    with h5py.File("s.nx", "a") as file:
        for axis, size, unit in [("x", 2, "um"), ("y", 0.003, "mm")]:
            file.create_dataset(f"entry/instrument/detector/{axis}_pixel_size", data=size).attrs["units"] = unit
    warnings = raymill("recon s.nx --flat-level 60000 -o out.npy").stderr
    assert "y_pixel_size is 3 um" in warnings
    assert "x_pixel_size's 2 um" in warnings


def test_a_table_in_fortran_order(scan):
    shifts = np.random.default_rng(1).uniform(-1, 1, (2, 90)).T
    np.save("fortran.npy", shifts)
    np.save("c.npy", np.ascontiguousarray(shifts))
    assert np.array_equal(recon(scan, "--shifts fortran.npy"), recon(scan, "--shifts c.npy"))


def test_more_hdf5_files_than_descriptors_are_one_series():
    views = np.random.default_rng(0).random((600, 2, 16), "f4")
    np.save("views.npy", views)
    for number, view in enumerate(views):
        with h5py.File(f"view{number:03}.h5", "w") as file:
            file.create_dataset("exchange/data", data=view[None], compression="gzip" if number % 2 else None)
    job = f"--values line-integrals --center 7.5 {ANGLES}"
    raymill("recon views.npy -o one.npy", job)
    raymill(
        "recon view*.h5 -o many.npy", job, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (512, 512))
    )
    assert np.array_equal(np.load("many.npy"), np.load("one.npy"))


def test_an_output_folder_keeps_its_extended_attributes(scan):
    Path("rec").mkdir()
    try:
        os.setxattr("rec", "user.project", b"teeth")
    except OSError:
        pytest.skip("the disk has no extended attributes")
    for options in ("", "--overwrite --rows 0:2"):
        raymill("recon", scan, "--center 31.5 -o rec", options)
        assert os.getxattr("rec", "user.project") == b"teeth"
    assert len(list(Path("rec").glob("*.tif"))) == 2
