"""What must hold for any input, tried on seeded noise of random sizes. Noise hides no fault."""

import csv
import itertools

import fabio
import numpy as np
import pytest
import SimpleITK
import tifffile
import zarr
from hog_tools import BOX, describe, save, write_table
from program import raymill, read_volume, relative_rms, smoothed

ROUNDING = 1e-6
# How far each method may lie from float64, by parallel-beam.md and cone-beam.md.
ERRORS = {"fourier": 1e-3, "direct": 1e-3, "cone": 2e-3}
HIGH_ERROR = 2e-5


@pytest.fixture(params=range(3))
def random(request):
    return np.random.default_rng(request.param)


class Scan:
    """Uneven angles, an axis off the middle, and any sizes."""

    def __init__(self, random, method, rows=None):
        views, columns = random.integers(40, 90), random.integers(33, 80)
        self.shape = (views, rows or random.integers(9, 24), columns)
        self.angles = (np.arange(views) + random.uniform(-0.4, 0.4, views)) / views * (360 if method == "cone" else 180)
        self.options = f"--values line-integrals --center {(columns - 1) / 2 + random.uniform(-2, 2)} "
        cone = "--source-distance 300 --detector-distance 700 --pixel-size 1mm"
        self.options += f"{cone} --roll {random.uniform(-1, 1)}" if method == "cone" else f"--method {method}"
        self.values = random.normal(size=self.shape).astype("f4")

    def recon(self, options="", values=None, order=slice(None)):
        np.save("scan.npy", (self.values if values is None else values)[order].astype("f4"))
        np.save("angles.npy", self.angles[order])
        raymill("recon scan.npy --angles angles.npy -o rec.npy --overwrite", self.options, options)
        return np.load("rec.npy")


every_method = pytest.mark.parametrize("method", ERRORS)
every_precision = pytest.mark.parametrize("precision", ["default", "high"])


def error_of(method, precision):
    return HIGH_ERROR if precision == "high" else ERRORS[method]


@every_method
@every_precision
def test_reconstruction_is_linear(random, method, precision):
    scan, option = Scan(random, method), f"--precision {precision}"
    other = random.normal(size=scan.shape)
    a, b = random.uniform(0.5, 2, 2) * [1, -1] * 10.0 ** random.integers(-4, 2)
    combined = a * scan.recon(option).astype(float) + b * scan.recon(option, other)
    assert relative_rms(scan.recon(option, a * scan.values + b * other), combined) < error_of(method, precision)


@every_method
@every_precision
def test_the_order_of_views_does_not_matter(random, method, precision):
    scan, option = Scan(random, method), f"--precision {precision}"
    volume = scan.recon(option)
    for order in (random.permutation(scan.shape[0]), slice(None, None, -1)):
        assert relative_rms(scan.recon(option, order=order), volume) < error_of(method, precision)


@every_method
def test_any_rows_and_memory_give_the_same_volume(random, method):
    scan = Scan(random, method, rows=random.integers(300, 400))
    whole = scan.recon()
    cuts = [0, *np.sort(random.choice(np.arange(1, len(whole)), 2, replace=False)), len(whole)]
    parts = [scan.recon(f"--rows {first}:{end}") for first, end in itertools.pairwise(cuts)]
    assert relative_rms(np.concatenate(parts), whole) < ROUNDING
    assert relative_rms(scan.recon(f"--memory {random.integers(10, 16)}M --device-memory 40M"), whole) < ROUNDING


@every_method
def test_any_number_of_devices_gives_the_same_volume(random, method):
    scan = Scan(random, method, rows=random.integers(150, 200))
    device = "cuda:0" if "cuda:0" in raymill("devices").stdout else "cpu"
    alone = scan.recon(f"--devices {device}")
    assert relative_rms(scan.recon("--devices " + ",".join([device] * random.integers(2, 5))), alone) < ROUNDING


def read_edf(path):
    with fabio.open(path) as file:
        return np.stack([file.get_frame(at).data for at in range(file.nframes)])


def read_itk(path):
    return SimpleITK.GetArrayFromImage(SimpleITK.ReadImage(path)).swapaxes(0, 1)


READERS = {
    "rec": read_volume,
    "rec.h5": read_volume,
    "rec.tif": tifffile.imread,
    "rec.zarr": lambda path: zarr.open(path, mode="r")["0"][:],
    "rec.edf": read_edf,
    "rec.mha": read_itk,
    "rec.mhd": read_itk,
}


@pytest.mark.parametrize("dtype", ["float32", "uint16", "uint8"])
def test_what_is_written_is_read_back_by_raymill_and_by_others(random, dtype):
    scan = Scan(random, "direct")
    volume = scan.recon(f"--type {dtype}")

    def as_views(*source):
        again = "--values line-integrals --angles 0:180 --center 16 --pixel-size 1mm -o again.npy --overwrite"
        raymill("recon", *source, again)
        return np.load("again.npy")

    expected = as_views("rec.npy")
    for name, read in READERS.items():
        raymill("recon scan.npy --angles angles.npy", scan.options, f"--type {dtype} -o {name}")
        np.testing.assert_array_equal(read(name), volume, name, strict=True)
        if name != "rec.zarr":  # Only the viewer reads it.
            order = "sinograms" if read is read_itk else "projections"
            np.testing.assert_array_equal(as_views(name, f"--order {order}"), expected, name)


def moved_frames(random, count):
    """Crops of one texture at sub-pixel places, with noise of their own."""
    rows, columns = random.integers(48, 100, 2)
    spectrum = np.fft.fft2(smoothed(random.normal(size=(128, 128)), 1))
    ky, kx = np.meshgrid(*[np.fft.fftfreq(128)] * 2, indexing="ij")
    shifts = random.uniform(-4, 4, (count, 2))
    moved = [np.fft.ifft2(spectrum * np.exp(-2j * np.pi * (ky * dy + kx * dx))).real for dy, dx in shifts]
    return (np.array(moved)[:, :rows, :columns] + random.normal(5, 0.002, (count, rows, columns))).astype("f4")


def shifts_of(frames, base, options):
    np.save("frames.npy", frames)
    np.save("base.npy", base)
    raymill("register frames.npy --base base.npy --repair off -o shifts.csv --overwrite", options)
    with open("shifts.csv") as file:
        return np.array([[row["dy"], row["dx"]] for row in csv.DictReader(file)], float)


@pytest.mark.parametrize("mode", ["precise", "fast", "plain"])
def test_swapping_base_and_frame_negates_the_shift(random, mode):
    a, b = moved_frames(random, 2)
    there, back = shifts_of(b[None], a, f"--mode {mode}"), shifts_of(a[None], b, f"--mode {mode}")
    assert np.abs(there).max() > 0.5
    np.testing.assert_allclose(there, -back, rtol=0, atol=2e-3)  # Each is within 1e-3 of float64.


@pytest.mark.parametrize("mode", ["precise", "fast", "plain"])
def test_a_frames_shift_does_not_depend_on_its_batch(random, mode):
    frames, option = moved_frames(random, 150), f"--mode {mode}"
    whole = shifts_of(frames, frames[0], option)
    chosen = random.permutation(len(frames))[: random.integers(1, 100)]
    np.testing.assert_array_equal(shifts_of(frames[chosen], frames[0], option), whole[chosen])
    np.testing.assert_array_equal(shifts_of(frames, frames[0], f"{option} --memory 10M --device-memory 40M"), whole)


def test_a_regions_descriptor_does_not_depend_on_its_batch(random):
    for name in range(3):
        save(f"in/{name}.png", random.integers(0, 256, (200, 300), np.uint8))
    rows = np.c_[random.integers(0, 3, 500), random.integers(0, 100, (500, 2)), random.integers(8, 100, (500, 2))]
    chosen = random.permutation(len(rows))[: random.integers(1, 300)]
    options = "--window 32x32 --regions"
    whole = describe("in", options, write_table("all.csv", ["image", *BOX], rows))
    some = describe("in --memory 10M", options, write_table("some.csv", ["image", *BOX], rows[chosen]))
    np.testing.assert_array_equal(some, whole[chosen])


def test_the_table_of_register_is_read_back_as_shifts(random):
    scan = Scan(random, "direct")
    frames = moved_frames(random, scan.shape[0])
    np.save("same.npy", shifts_of(frames, frames[0], "")[:, ::-1])
    np.testing.assert_array_equal(scan.recon("--shifts shifts.csv"), scan.recon("--shifts same.npy"))
