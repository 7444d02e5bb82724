"""Cone beam against RTK's answers, two real scans, and the phantom of RTK's own tests."""

from pathlib import Path

import numpy as np
import pytest
from cone_tools import error_within, made_by, phantom, read_image, with_views, write_image
from program import raymill, relative_rms

GRID = "--size 32,20,36 --spacing 6,7,6"
PRECISIONS = pytest.mark.parametrize(("precision", "limit"), [("high", 1e-4), ("default", 2e-3)])

# The geometry, the stack, RTK's flags, and the same for `recon` where it has them.
ANSWERS = {
    "tilted": ("tilted", "tilted", "--nodisplaced", "--displaced off"),
    "hann": ("tilted", "tilted", "--nodisplaced --hann 0.7", "--displaced off --hann 0.7"),
    "hanny": ("tilted", "tilted", "--nodisplaced --hann 0.7 --hannY 0.7", "--displaced off --hann 0.7 --hann-y 0.7"),
    "pad": ("tilted", "tilted", "--nodisplaced --lowercrop 12,0,0 --uppercrop 12,0,0 --pad 0.3", None),
    "counts": (
        "tilted",
        "counts",
        "--nodisplaced --i0 50000 --idark 100",
        "--displaced off --flat-level 50000 --dark-level 100",
    ),
    "short": ("short", "short", "", ""),
    "displaced": ("displaced", "displaced", "", ""),
    "parallel": ("parallel", "parallel", "--nodisplaced", ""),
}


@PRECISIONS
@pytest.mark.parametrize("name", ANSWERS)
def test_rtkfdk_gives_rtks_answer(cone_data, name, precision, limit):
    xml, stack, flags, _ = ANSWERS[name]
    folder = cone_data / "rtkfdk"
    files = ("-g", folder / f"{xml}.xml", "-p", folder, f"-r {stack}_proj.mha")
    volume = made_by("rtkfdk", *files, GRID, flags, f"--precision {precision}")
    assert error_within(60 if name == "pad" else 100, volume, read_image(folder / f"{name}_fdk.mha")) < limit


@PRECISIONS
@pytest.mark.parametrize("name", [name for name, answer in ANSWERS.items() if answer[3] is not None])
def test_recon_gives_rtks_answer(cone_data, name, precision, limit, devices):
    xml, stack, _, options = ANSWERS[name]
    folder = cone_data / "rtkfdk"
    files = (folder / f"{stack}_proj.mha", "--geometry", folder / f"{xml}.xml")
    volume = made_by("recon", *files, GRID, options, f"--precision {precision}", devices)
    assert error_within(100, volume, read_image(folder / f"{name}_fdk.mha")) < limit


def test_parallel_views_need_no_flag(cone_data):
    folder = cone_data / "rtkfdk"
    volume = made_by("rtkfdk -g", folder / "parallel.xml", "-p", folder, "-r parallel_proj", GRID)
    assert error_within(100, volume, read_image(folder / "parallel_fdk.mha")) < 2e-3


@pytest.mark.parametrize("name", ["tilted", "short", "displaced", "parallel"])
def test_the_simulator_gives_rtks_projections(cone_data, name):
    theirs = read_image(cone_data / f"rtkfdk/{name}_proj.mha")
    # Their pixels are 8 by 10 or 4 by 5, so ours are a finer square grid that holds their centres.
    pitch = theirs.spacing[0] / 4
    options = f"--columns 253 --rows 196 --pixel-size {pitch} --densities rtk --scale 100"
    ours = made_by("simulate cone --geometry", cone_data / f"rtkfdk/{name}.xml", options)
    assert relative_rms(ours.values[:, ::5, ::4], theirs.values) < 1e-5


@pytest.fixture
def htc(cone_data):
    return cone_data / "htc2022"


def disc(htc, name, options=""):
    files = (htc / f"{name}_proj.mha", "--geometry", htc / "geometry.xml", "--like", htc / f"{name}_ref.mha")
    return made_by("recon", *files, options)


def rtk_disc(htc, name, options=""):
    files = ("-g", htc / "geometry.xml", "-p", htc, "--like", htc / f"{name}_ref.mha")
    return made_by("rtkfdk", *files, f"-r {name}_proj.mha", options)


@pytest.mark.parametrize("reconstruct", [disc, rtk_disc])
@pytest.mark.parametrize("name", ["ta", "tb"])
def test_real_scans_match_their_organisers(htc, name, reconstruct):
    volume, reference = reconstruct(htc, name), read_image(htc / f"{name}_ref.mha")
    assert error_within(37, volume, reference) <= 0.005
    inside = reference.within(37)
    assert volume.values[inside].mean() == pytest.approx(reference.values[inside].mean(), rel=1e-3)


@pytest.mark.parametrize(
    ("reconstruct", "options", "error"),
    [
        (disc, "--center 279", 0.050),
        (disc, "--projections 0:401", 0.048),
        (rtk_disc, "--uppercrop 0,0,320", 0.048),
        (rtk_disc, "--lowercrop 200", 0.043),
        (rtk_disc, "--lowercrop 200 --nodisplaced", 1.14),
    ],
)
def test_parts_of_a_real_scan_have_the_oracles_error(htc, reconstruct, options, error):
    reference = read_image(htc / "ta_ref.mha")
    assert error_within(37, reconstruct(htc, "ta", options), reference) == pytest.approx(error, rel=0.03)


def test_recon_finds_that_a_real_detector_is_displaced(htc):
    scan, reference = read_image(htc / "ta_proj.mha"), read_image(htc / "ta_ref.mha")
    write_image("half.mha", scan.values[:, :, 200:], np.add(scan.origin, [200 * 0.2, 0, 0]), scan.spacing)
    volume = made_by("recon half.mha --geometry", htc / "geometry.xml", "--like", htc / "ta_ref.mha")
    assert error_within(37, volume, reference) == pytest.approx(0.043, rel=0.03)


def test_a_geometry_may_leave_out_the_cropped_views(htc):
    Path("200.xml").write_text(with_views(htc / "geometry.xml", slice(401)))
    cropped = rtk_disc(htc, "ta", "--uppercrop 0,0,320")
    assert error_within(37, rtk_disc(htc, "ta", "--uppercrop 0,0,320 -g 200.xml"), cropped) < 1e-6


def circle_xml(views, source=(0, 0)):
    """RTK's file for SID 600 and SDD 1200, with the source moved along the detector's axes."""
    sx, sy = source
    keys = {
        "SourceToIsocenterDistance": 600,
        "SourceToDetectorDistance": 1200,
        "SourceOffsetX": sx,
        "SourceOffsetY": sy,
    }
    text = "".join(f"<{key}>{value}</{key}>" for key, value in keys.items())
    for angle in np.arange(views) * 360 / views:
        cos, sin = np.cos(np.radians(angle)), np.sin(np.radians(angle))
        w = np.array([sin, 0, cos, -600])
        rows = [-1200 * np.array([cos, 0, -sin, -sx]) + sx * w, -1200 * np.array([0, 1, 0, -sy]) + sy * w, w]
        matrix = " ".join(map(str, np.ravel(rows)))
        text += f"<Projection><GantryAngle>{angle}</GantryAngle><Matrix>{matrix}</Matrix></Projection>"
    return f'<RTKThreeDCircularGeometry version="3">{text}</RTKThreeDCircularGeometry>'


@pytest.mark.parametrize(
    ("scan", "scale", "options", "most_error", "least_psnr"),
    [
        ("--geometry offset.xml", 116, "--mask", 0.03, 26),
        ("--views 110 --angles 0:240", 116, "", 0.09, 22),
        ("--views 180 --center 33.5", 128, "", 0.061, 24),
        ("--views 180 --center 93.5", 128, "", 0.061, 24),
    ],
)
def test_rtks_own_tests(scan, scale, options, most_error, least_psnr):
    Path("offset.xml").write_text(circle_xml(180, source=(20, 15)))
    raymill(f"simulate cone --columns 128 --rows 128 --pixel-size 4 --densities rtk --scale {scale} -o s.mha", scan)
    volume = made_by("recon s.mha --geometry s.xml --size 128 --spacing 2", options)
    error = volume.values - phantom(volume.points(), scale)
    assert np.abs(error).mean() < most_error
    assert 20 * np.log10(2 / np.sqrt(np.mean(error**2))) > least_psnr
