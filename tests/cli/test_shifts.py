"""Known displacements of each view are undone, whichever way the file that holds them is written."""

from pathlib import Path

import numpy as np
import pytest
from program import raymill, refused, relative_rms

VIEWS, ROWS, COLUMNS = 96, 40, 64
BLOBS = [(0, 0, 0, 7), (9, -6, 5, 5), (-8, 7, -6, 5)]
SHIFTS = np.random.default_rng(1).uniform(-3, 3, (VIEWS, 2)).round(2) + np.array([0.5, 1])
PARALLEL = "--angles 0:180 --center 31.5"
CONE = "--angles 0:360 --center 31.5 --source-distance 200 --detector-distance 300 --pixel-size 1.5mm"
GEOMETRIES = {"fourier": f"{PARALLEL} --method fourier", "direct": f"{PARALLEL} --method direct", "cone": CONE}


def views(shifts=(0, 0), turn=180):
    """Smooth blobs, drawn where the shifts put them. As a cone beam's views they are of some other smooth object."""
    angles = np.radians(np.arange(VIEWS) * turn / VIEWS)[:, None, None]
    dx, dy = np.broadcast_to(shifts, (VIEWS, 2)).T[..., None, None]
    u, v = np.arange(COLUMNS) - 31.5 - dx, np.arange(ROWS)[:, None] - 19.5 - dy
    return sum(
        np.exp(-((u - x * np.cos(angles) + y * np.sin(angles)) ** 2 + (v - z) ** 2) / size**2)
        for x, y, z, size in BLOBS
    ).astype("f4")


def recon(projections, options, values="line-integrals"):
    np.save("scan.npy", projections)
    raymill(f"recon scan.npy --values {values} --mask -o rec.npy --overwrite", options)
    return np.load("rec.npy")


def difference(volume, truth):
    """Where both masks keep the voxels."""
    seen = (volume != 0) & (truth != 0)
    assert seen.mean() > 0.3
    return relative_rms(volume[seen], truth[seen])


@pytest.fixture(params=GEOMETRIES)
def geometry(request):
    np.savetxt("shifts.txt", SHIFTS)
    is_cone = request.param == "cone"
    return GEOMETRIES[request.param] + (" --size 48,32,48 --spacing 1" if is_cone else ""), 360 if is_cone else 180


@pytest.mark.parametrize("binning", [1, 2])
def test_shifts_are_undone(geometry, binning):
    options, turn = geometry
    options += f" --bin {binning}"
    truth = recon(views(turn=turn), options)
    assert difference(recon(views(SHIFTS, turn), options), truth) > 0.2
    assert difference(recon(views(SHIFTS, turn), f"{options} --shifts shifts.txt"), truth) < 0.01 * binning**2


def test_one_column_is_horizontal(geometry):
    options, turn = geometry
    np.savetxt("dx.txt", SHIFTS[:, 0])
    undone = recon(views(SHIFTS * [1, 0], turn), f"{options} --shifts dx.txt")
    assert difference(undone, recon(views(turn=turn), options)) < 0.01


@pytest.mark.parametrize("steps", ["", "--bin 2 --zingers 0.04 --stripes vo --paganin-length 4mm --unsharp 0.5"])
def test_rows_and_memory_do_not_change_a_slice(geometry, steps):
    options, turn = geometry
    options += f" --shifts shifts.txt --precision high --pixel-size 1.5mm {steps}"
    noisy = np.exp(-views(SHIFTS, turn)) * np.random.default_rng(2).normal(1, 0.01, (VIEWS, ROWS, COLUMNS)).astype("f4")
    whole = recon(noisy, options, "transmission")
    step = 2 if steps and turn == 180 else 1
    for first, end in [(0, 2), (14, 16), (6, 26), (step * len(whole) - 2, step * len(whole))]:
        part = recon(noisy, f"{options} --rows {first}:{end}", "transmission")
        assert np.abs(part - whole[first // step : end // step]).max() < 1e-4 * whole.max()
    in_slabs = recon(noisy, f"{options} --memory {'8M' if steps else '3M'}", "transmission")
    assert np.abs(in_slabs - whole).max() < 1e-4 * whole.max()


def test_corrections_stay_with_the_detector(geometry):
    """Flats and zingers belong to pixels, so they are dealt with before the views are moved."""
    options, turn = geometry
    flat = np.random.default_rng(3).uniform(500, 1500, (1, ROWS, COLUMNS)).astype("f4")
    np.save("flat.npy", flat)
    options += " --flats flat.npy --paganin-length 4mm --pixel-size 1.5mm"
    truth = recon(flat * np.exp(-views(turn=turn)), options, "counts")
    counts = flat * np.exp(-views(SHIFTS, turn))
    counts[::5, 17, 12] = 1e5
    assert difference(recon(counts, f"{options} --zingers 0.2 --shifts shifts.txt", "counts"), truth) < 0.01


def test_shifts_describe_the_views_before_any_are_left_out(geometry):
    options, turn = geometry
    options += " --projections 2: --exclude 7,30:32"
    undone = recon(views(SHIFTS, turn), f"{options} --shifts shifts.txt")
    assert difference(undone, recon(views(turn=turn), options)) < 0.01


def table(heading, row):
    return heading + "".join(row.format(n=n, dx=dx, dy=dy) for n, (dx, dy) in enumerate(SHIFTS))


FILES = {
    "commas": table("", "{dx},{dy}\n"),
    "titled": table("\ufeffDrift of the sample\r\n\r\n", "{dx}\t{dy}\r\n"),
    "decimal commas": table("", "{dx};{dy}\n").replace(".", ","),
    "registered": table("frame, dy, dx, confidence\n", "{n}, {dy}, {dx}, 0.9\n"),
    "numpy's heading": table("# dy dx\n", "{dy} {dx}\n"),
    "numpy's longer heading": table("# frame dy dx confidence\n", "{n} {dy} {dx} 0.9\n"),
    "prose": table("# dx, dy in pixels\n", "{dx},{dy}\n"),
    "more prose": table("# measured dx\n", "{dx} {dy}\n"),
    "row of units": table("dy,dx\npx,px\n", "{dy},{dx}\n"),
    "pandas": table(",file,DY,DX,dx_error\n", "{n},view {n}.tif,{dy},{dx},\n"),
    "units": table('"dy (px)";"dx (px)"\n', "{dy};{dx}\n").replace(".", ","),
    "quoted commas": table("file,dy,dx\n", '"view {n}, left.tif",{dy},{dx}\n'),
    "other names": table("Pixels of 1.2 um, row by row\nxshift yshift\n", "{dx} {dy}\n"),
    "spaced units": table("dy [px]  dx [px]\n", "{dy}  {dx}\n"),
}


@pytest.mark.parametrize("form", [*FILES, "npy"])
def test_every_form_of_file_gives_one_volume(form):
    np.savetxt("plain.txt", SHIFTS)
    with open("shifts", "wb") as file:
        np.save(file, SHIFTS) if form == "npy" else file.write(FILES[form].encode())
    projections = views(SHIFTS)
    options = f"{PARALLEL} --rows 20"
    assert np.array_equal(*(recon(projections, f"{options} --shifts {name}") for name in ("shifts", "plain.txt")))


@pytest.mark.parametrize(
    ("text", "saying"),
    [
        ("0.5\n" * 95, ["95 shifts", "96 projections"]),
        ("1,5\n" * 96, ["decimal comma"]),
        (table("", "{n} {dy} {dx}\n"), ["3 numbers", "frame, dy, dx"]),
        (table("", "{n} {dx}\n"), ["first column"]),
        (table("y,x\n", "{dy},{dx}\n"), ["first column"]),
        ("frame,dx\n1,0.5\n0,0.5\n", ["line 3", "sort"]),
        ("0.5\n0.5\nnan\n", ["line 3", "nan"]),
        ("frame,dy,dx\n0,nan,1\n", ["line 2", "nan"]),
        (table("row,col\n", "{dy},{dx}\n"), ["first column"]),
        (table("shiftY shiftX\n", "{dy} {dx}\n"), ["first column"]),
        (table("dx (mm),dy (mm)\n", "{dx},{dy}\n"), ["in mm", "pixel size"]),
        (table("dx,dz\n", "{dx},{dy}\n"), ["dz", "dy"]),
        ("view,dx\n1,0.5\n0,0.5\n", ["line 3", "sort"]),
        ("#N/A\n" + "0.5\n" * 96, ["line 1", "#n/a"]),
        (table("# dx and dy\n", "{n} {dx} {dy}\n"), ["3 numbers"]),
        (table("# measured dx dy\n", "{dx} {dy} 0.9\n"), ["3 numbers"]),
        ("", ["no shifts"]),
        ("64.5\n" * 96, ["view 0", "64.5"]),
    ],
    ids=range(18),
)
def test_a_doubtful_file_is_refused(text, saying):
    np.save("scan.npy", views())
    Path("shifts.txt").write_text(text)
    refused(f"recon scan.npy --values line-integrals {PARALLEL} --shifts shifts.txt -o rec.npy", saying=saying)


def test_the_file_is_an_input(scan):
    np.save("shifts.npy", np.full(90, 0.25))
    assert "dx from 0.25 to 0.25" in raymill("info", scan, "--shifts shifts.npy").stdout
    refused("recon", scan, "--center 31.5 --shifts shifts.npy -o shifts.npy --overwrite", saying=["replace the input"])
