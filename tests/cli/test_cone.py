"""Cone beam through `recon` and `simulate cone`: grids, kinds of input, others' bugs, and refusals."""

import json
import os
import re
import shlex
import subprocess
from pathlib import Path

import numpy as np
import pytest
from cone_tools import error_within, image_header, made_by, phantom, read_image, with_views, write_image
from program import PROGRAM, raymill, read_volume, refused, relative_rms, the_error

SMALL = "simulate cone --views 60 --rows 40 --columns 64 --pixel-size 8"
GRID = "--size 32,20,36 --spacing 6,7,6"
FINE = "simulate cone --densities rtk --scale 100 -o s.mha"


def files(head):
    return "recon", head.with_suffix(".mha"), "--geometry", head.with_suffix(".xml")


def brain_error(volume):
    """Against RTK's phantom at a scale of 100 mm, well inside the skull and near the plane of the source."""
    points = volume.points()
    inside = volume.within(50) & (np.abs(points[1]) < 15)
    assert inside.any()
    return (volume.values - phantom(points, 100))[inside]


def test_the_default_grid_covers_the_field_at_the_detectors_resolution(head):
    volume = made_by(*files(head))
    assert volume.values.shape == (64, 40, 64)
    assert volume.spacing == pytest.approx([4, 4, 4])
    assert volume.origin == pytest.approx([-126, -78, -126])
    assert abs(brain_error(volume).mean()) < 0.01


@pytest.mark.parametrize(
    ("options", "shape"),
    [
        ("--size 16,10,32", (32, 10, 16)),
        ("--size 20", (20, 20, 20)),
        ("--spacing 0.8cm", (32, 20, 32)),
        ("--bin 2", (32, 20, 32)),
    ],
)
def test_other_grids_cover_it_too(head, options, shape):
    volume = made_by(*files(head), options)
    assert volume.values.shape == shape
    assert volume.spacing * shape[::-1] == pytest.approx([256, 160, 256])
    assert volume.points().mean(axis=(1, 2, 3)) == pytest.approx([0, 0, 0], abs=1e-6)
    assert abs(brain_error(volume).mean()) < 0.02


def test_origin_direction_and_like_place_the_grid(head):
    plain = made_by(*files(head), "--size 8,6,10 --spacing 5,4,3 --origin -20,-10mm,3cm")
    assert plain.origin == pytest.approx([-20, -10, 30])
    raymill(
        *files(head), "--size 10,6,8 --spacing 3,4,5 --origin 15,-10,30 --direction 0,0,-1,0,1,0,1,0,0 -o turned.mha"
    )
    turned = read_image("turned.mha")
    assert np.allclose(turned.points().transpose(0, 3, 2, 1)[..., ::-1], plain.points())
    assert relative_rms(turned.values.transpose()[..., ::-1], plain.values) < 2e-3
    assert error_within(100, made_by(*files(head), "--like turned.mha --size 3"), turned) < 1e-6


def test_slices_are_across_the_axis_but_in_metaimage(head):
    raymill(*files(head), GRID, "-o slices")
    assert np.array_equal(read_volume("slices"), made_by(*files(head), GRID).values.transpose(1, 0, 2))


def test_the_mask_only_zeroes(head):
    plain, masked = (made_by(*files(head), options) for options in ("", "--mask"))
    kept = masked.values != 0
    assert np.array_equal(masked.values[kept], plain.values[kept])
    seen = plain.within(115) & (np.abs(plain.points()[1]) < 55)
    assert np.array_equal(masked.values[seen], plain.values[seen])  # A GPU's float16 sums can cancel exactly in air.
    assert not kept[~plain.within(126)].any()


def test_coarse_voxels_average_pixels_but_not_in_rtkfdk():
    raymill("simulate cone --views 90 --rows 32 --columns 256 -o s.mha")
    scan = read_image("s.mha")
    write_image("s.mha", np.random.default_rng(1).standard_normal(scan.values.shape, "f4"), scan.origin, scan.spacing)
    grid = "--size 24,3,24 --spacing 2"
    averaged, skipped = made_by("recon s.mha --geometry s.xml", grid), made_by("rtkfdk -g s.xml -p . -r s.mha", grid)
    # Four pixels a side: a quarter of the noise, through a ramp that ends at a quarter of the frequency.
    assert averaged.values.std() / skipped.values.std() == pytest.approx(1 / 16, rel=0.15)


def test_a_dry_run_prints_the_grid_and_its_bytes(head):
    result = raymill(*files(head), "--size 500,100,500 --spacing 0.25 --dry-run -o volume.mha")
    for fact in ("100 x 500 x 500", "100 MB", "0.25"):
        assert fact in result.stderr
    assert list(Path().iterdir()) == []


def test_lack_of_room_names_the_bin_that_fits():
    shape = (4, 16384, 32768)  # The file is a hole. Its default volume is 70 TB.
    Path("huge.mha").write_bytes(image_header(shape, np.dtype("u1"), [-163.835, -81.915, 0], [0.01, 0.01, 1]))
    os.truncate("huge.mha", os.path.getsize("huge.mha") + np.prod(shape))
    job = (
        "recon huge.mha --source-distance 600 --detector-distance 1200 --angles 0:360 --values line-integrals -o v.mha"
        " --center 16383.5"
    )
    result = raymill(job, status=1)
    assert "70.4 TB" in result.stderr.splitlines()[0]
    fitting = int(re.search(r"--bin (\d+)", the_error(result.stderr))[1])
    assert "would fit" not in raymill(job, f"--bin {fitting} --dry-run").stderr
    assert f"--bin {fitting}" in raymill(job, f"--bin {fitting - 1} --dry-run").stderr
    assert [path.name for path in Path().iterdir()] == ["huge.mha"]


@pytest.mark.parametrize("output", ["scan.mha", "Kim's scan"])
@pytest.mark.parametrize("kind", ["float32", "uint16"])
def test_the_printed_command_gives_the_phantom(output, kind):
    result = raymill(SMALL, f"--type {kind} --report r.json -o", Path(output))
    subprocess.run([PROGRAM, *shlex.split(result.stdout.partition(": raymill ")[2])], check=True)
    brain = read_image("volume.mha").values[18:24, 18:22, 28:36]
    assert brain.mean() == pytest.approx(0.2 * json.loads(Path("r.json").read_text())["skull"], rel=0.02)


def test_counts_have_the_noise_of_photons():
    sums = made_by(SMALL).values
    photons = 20000 * np.exp(-sums.astype(float))
    clean, noisy = (
        made_by(SMALL, "--overwrite --type uint16 --photons 20000 --noise", n).values for n in ("off", "on")
    )
    assert np.abs(clean - photons).max() < 0.51
    assert ((noisy - photons) / np.sqrt(photons)).std() == pytest.approx(1, abs=0.01)


def astra_rows(degrees, center, center_row):
    """For `SMALL`, whose z is RTK's y."""
    sin, cos, zero = np.sin(np.radians(degrees)), np.cos(np.radians(degrees)), 0 * degrees
    source, across, up = (
        600 * np.array([sin, -cos, zero]),
        8 * np.array([cos, sin, zero]),
        np.array([zero, zero, zero + 8]),
    )
    return np.vstack([source, -source + (31.5 - center) * across + (19.5 - center_row) * up, across, up]).T


def test_every_kind_of_input_agrees_with_the_xml():
    offsets = "--center 32.75 --center-row 17"
    for output in ("s.mha", "frames"):
        raymill(SMALL, offsets, "-o", output)
    truth = made_by("recon s.mha --geometry s.xml", GRID)
    rows = astra_rows(np.arange(60) * 6.0, 32.75, 17)
    np.savetxt("vectors.txt", rows)
    np.save("vectors.npy", np.ascontiguousarray(rows))
    for scan in (
        "frames --geometry frames.xml --pixel-size 8mm --values line-integrals",
        "s.mha --geometry vectors.txt",
        "frames --geometry vectors.npy --values line-integrals",
        f"s.mha --source-distance 600 --detector-distance 1.2m --angles 0:360 {offsets}",
    ):
        assert error_within(100, made_by("recon", scan, GRID), truth) < 1e-4, scan


def test_roll_and_tilt_mean_the_same_everywhere():
    pose = "--center 30 --center-row 21 --roll 3 --tilt -4"
    raymill(SMALL, pose, "-o s.mha")
    again = made_by("simulate cone --rows 40 --columns 64 --pixel-size 8 --geometry s.xml --scale 100")
    assert relative_rms(again.values, made_by(SMALL, pose, "--scale 100 --overwrite").values) < 1e-5
    plain = made_by("recon s.mha --source-distance 600 --detector-distance 1200 --angles 0:360", pose, GRID)
    assert error_within(100, plain, made_by("recon s.mha --geometry s.xml", GRID)) < 1e-4


@pytest.mark.parametrize(
    "scan",
    [
        pytest.param("--columns 512 --pixel-size 1 --rows 1 --views 720", id="a fan beam"),
        pytest.param("--columns 8192 --pixel-size 0.0625 --rows 1 --views 720", id="ASTRA 325, past 4096 columns"),
        pytest.param("--columns 256 --pixel-size 2 --rows 2 --views 16385", id="ASTRA 278, past 16384 views"),
        pytest.param("--columns 300 --pixel-size 1 --rows 16 --center 40 --roll 1", id="TIGRE 439, no ring"),
        pytest.param("--columns 300 --pixel-size 2 --rows 8 --center 20 --source-distance 250", id="TIGRE 625, cosine"),
        pytest.param("--columns 512 --rows 2 --angles 0:210 --center 255.8", id="TIGRE 778, no shading"),
    ],
)
def test_the_brain_is_flat(scan):
    raymill(FINE, scan, "--detector-distance 500" if "--source-distance" in scan else "")
    error = brain_error(made_by("recon s.mha --geometry s.xml --size 100,1,100 --spacing 1"))
    assert abs(error.mean()) < 1e-3
    assert np.percentile(np.abs(error), 90) < 0.01


@pytest.mark.parametrize("scan", ["--center 15 --roll 2", "--angles 0:215 --roll 8"])
def test_redundancy_weights_follow_a_rolled_detector_off_the_mid_plane(scan):
    def ripple(options):
        raymill(FINE, "--columns 128 --rows 64 --pixel-size 4 --views 240 --overwrite", options)
        volume = made_by("recon s.mha --geometry s.xml --size 31,1,31 --spacing 1 --origin=-15,45,-15")
        return np.ptp(volume.values)

    assert ripple(scan) < ripple(scan.split(" --roll")[0]) + 0.02


@pytest.mark.parametrize(
    ("rows", "options", "slices"),
    [(1, "--size 32", 1), (1, "--spacing 1", 1), (16, "--bin 3", 5), (3, "--bin 2", 1), (4, "--size 24", 24)],
)
def test_no_slice_of_a_covering_grid_is_dim(rows, options, slices):
    raymill(FINE, f"--columns 128 --pixel-size 4 --views 120 --rows {rows}")
    volume = made_by("recon s.mha --geometry s.xml", options)
    assert volume.values.shape[1] == slices
    assert np.abs(volume.values[volume.within(8)] - 1.02).max() < 0.04


@pytest.mark.parametrize("gaps", ["20:30,100:110,250:260", "20:30,100:130"])
def test_several_gaps_keep_the_values(gaps):
    raymill(FINE, "--columns 128 --pixel-size 4 --rows 2 --views 360")
    whole = brain_error(made_by("recon s.mha --geometry s.xml")).mean()
    assert brain_error(made_by("recon s.mha --geometry s.xml --exclude", gaps)).mean() == pytest.approx(
        whole, abs=0.002
    )


def test_coarse_voxels_leave_a_displaced_detector_its_overlap():
    raymill(FINE, "--columns 1024 --pixel-size 0.25 --rows 2 --views 360 --center 12")
    assert np.abs(brain_error(made_by("recon s.mha --geometry s.xml --size 64,1,64"))).mean() < 0.02
    refused("recon s.mha --geometry s.xml --bin 4 -o no.mha", saying=["--bin 4", "12.0"])


def test_a_turned_grid_still_covers_the_field(head):
    assert made_by(*files(head), "--direction 1,0,0,0,0,1,0,-1,0").values.shape == (40, 64, 64)


@pytest.mark.skipif("RAYMILL_LARGE_TESTS" not in os.environ, reason="writes 4.4 GB; set RAYMILL_LARGE_TESTS")
def test_a_volume_past_32_bits_is_right_at_its_far_end(head):
    job = (*files(head), "--size 1640 --spacing 0.08 --type uint8 --range 0:2.55")
    raymill(*job, "-o whole.npy")
    raymill(*job, "--rows 1630: -o end.npy")
    end = np.load("end.npy").astype(int)
    assert end[-1, 820, 820] == pytest.approx(102, abs=6)
    assert np.abs(np.load("whole.npy", mmap_mode="r")[1630:] - end).max() <= 1
    Path("whole.npy").unlink()


def test_the_last_slice_of_a_grid_past_32_bits(head):
    common = "--spacing 0.0625 --precision high"
    far = made_by(*files(head), common, "--size 2049 --rows 2048")
    alone = made_by(*files(head), common, "--size 2049,1,2049 --origin -64,64,-64")
    assert far.origin == pytest.approx(alone.origin)
    assert relative_rms(far.values, alone.values) < 1e-5


def test_any_split_gives_the_same_volume(head):
    job = (*files(head), "--size 128,160,128 --hann-y 0.8")
    whole = made_by(*job)
    assert relative_rms(made_by(*job, "--memory 12M --device-memory 40M").values, whole.values) < 1e-6
    assert relative_rms(made_by(*job, "--rows 101:131").values, whole.values[:, 101:131]) < 1e-6


@pytest.mark.parametrize("count", [59, 61])
def test_unequal_view_counts(head, count):
    raymill(SMALL, f"--views {count} -o s.mha")
    refused("recon s.mha -o v.mha --geometry", head.with_suffix(".xml"), saying=["60", str(count)])
    refused("rtkfdk -p . -r s.mha -o v.mha -g", head.with_suffix(".xml"), saying=["60", str(count)])


@pytest.mark.parametrize("command", ["recon s.mha --geometry s.xml", "rtkfdk -p . -r s.mha -g s.xml"])
def test_an_arc_too_short(command):
    raymill(SMALL, "--views 360 --angles 0:180 -o s.mha")
    refused(command, "-o v.mha", saying=["179.5", "203.7"])


def test_an_arc_a_little_short_is_a_warning():
    raymill(SMALL, "--views 100 --angles 0:200 -o s.mha")
    assert re.search(r"warning.*198\.0.*203\.7", raymill("recon s.mha --geometry s.xml -o v.mha").stderr)


def test_an_axis_off_the_panel(head):
    refused(*files(head), "-o v.mha --image-origin 16,-156", saying=["axis", "-2.0", "0 to 63"])
    refused(*files(head), "-o v.mha --center 70", saying=["70", "63"])


@pytest.mark.parametrize("origin", ["200,0,0", "0,100,0"])
def test_a_grid_outside_the_beam(head, origin):
    refused(*files(head), f"-o v.mha --size 10 --spacing 1 --origin {origin}", saying=["outside the beam", "128", "80"])


@pytest.mark.parametrize(
    ("options", "facts"),
    [
        ("--size 10,20", ["--size", "3 values"]),
        ("--spacing 0", ["--spacing"]),
        ("--direction 1,0,0", ["--direction", "9 values"]),
        ("--direction 1,0,0,1,0,0,0,0,1", ["--direction"]),
        ("--hann 2", ["--hann", "between 0 and 1"]),
        ("--like absent.mha", ["absent.mha"]),
    ],
)
def test_bad_options(head, options, facts):
    refused(*files(head), "-o v.mha", options, saying=facts)


@pytest.mark.parametrize(
    ("options", "facts"),
    [
        ("", ["-o"]),
        ("-o s.h5", ["s.h5", ".mha"]),
        ("-o s.mha --scale 700", ["644", "600", "--scale"]),
        ("-o s.mha --type uint16 --photons 65500", ["65535"]),
        ("-o mine.mha", ["mine.xml", "--overwrite"]),
    ],
)
def test_simulations_that_are_refused(head, options, facts):
    Path("mine.xml").write_text(with_views(head.with_suffix(".xml"), slice(3)))
    refused(SMALL, options, saying=facts)
