"""RTK's command line, and what its reader does to projections."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tifffile
from cone_tools import error_within, made_by, read_image, with_views, write_image
from numpy.lib.stride_tricks import sliding_window_view
from program import PROGRAM, raymill, refused

GRID = "--size 16,10,18 --spacing 12,14,12"
JOB = "rtkfdk -g head.xml -p . -r head.mha"


@pytest.fixture(autouse=True)
def stack(in_new_folder, head):
    for suffix in (".mha", ".xml"):
        Path(f"head{suffix}").symlink_to(head.with_suffix(suffix))
    return read_image("head.mha")


@pytest.fixture
def counts(stack):
    """Noisy, with hot pixels, and an open beam that drifts from view to view."""
    random = np.random.default_rng(1)
    beam = np.linspace(50000, 56000, 60)[:, None, None]
    values = beam * np.exp(-0.01 * stack.values) + random.normal(0, 10, stack.values.shape)
    values[random.random(values.shape) < 0.01] = 65000
    write_image("counts.mha", values.astype("u2"), stack.origin, stack.spacing)
    return values.astype("u2").astype(float)


def assert_reads_as(flags, values, origin, spacing):
    """rtkfdk with `flags` gives what these projections give with none."""
    write_image("expected.mha", values, origin, spacing)
    job = f"rtkfdk -g head.xml -p . {GRID} --precision high"
    assert error_within(100, made_by(job, flags), made_by(job, "-r expected")) < 2e-5


def test_defaults_are_rtks():
    plan = raymill(JOB, "-o v.mha --dry-run").stderr
    assert "256 x 256 x 256 float32" in plan
    assert "-127.5,-127.5,-127.5" in plan


@pytest.mark.parametrize(
    "spelling",
    [
        "--geometry=head.xml --path=. --regexp=head.mha --size=16,10,18 --spacing=12,14,12",
        "-vlghead.xml -p. -rhead.mha -d4 --subsetsize 2 --dimension 16,10,18 --spacing 12,14",
        "--geo head.xml --pat . --re ^h.*a$ --dim 3 --siz 16 --siz 10,18 --spa 12,14 --m 2 --origin -90",
    ],
)
def test_spellings(spelling):
    assert error_within(200, made_by("rtkfdk", spelling), made_by(JOB, GRID)) == 0


@pytest.mark.skipif((PROGRAM.parents[1] / "libexec").exists(), reason="a bundle starts its programs through a script")
def test_a_link_named_rtkfdk():
    subprocess.run([PROGRAM.with_name("rtkfdk"), *f"{JOB} {GRID} -o linked.mha".split()[1:]], check=True)
    assert error_within(200, read_image("linked.mha"), made_by(JOB, GRID)) == 0


def test_a_config_file_under_the_flags():
    Path("my scan.xml").symlink_to("head.xml")
    Path("grid").write_text("size 4,4,4\nspacing=12,14,12\n")
    Path("job").write_bytes(
        b'# A scan.\r\ngeometry = "my scan.xml"\r\npath . # Here.\r\n  regexp head.mha\r\n\r\nlowmem\r\ninclude "grid"'
    )
    assert error_within(200, made_by("rtkfdk --config job --size 16,10,18"), made_by(JOB, GRID)) == 0
    Path("job").write_text("lowmem\nspaceing 2\n")
    refused(JOB, "-o v.mha --config job", saying=["job, line 2", "spaceing", "spacing"])


def test_help_and_what_was_chosen():
    assert "--hannY" in raymill("rtkfdk --help").stdout
    assert "cosine" in raymill(JOB, GRID, "-o v.mha -v --hardware cpu --memory 1G --report r.json").stdout
    assert json.loads(Path("r.json").read_text())["devices"] == ["cpu"]


def test_the_output_is_replaced_but_never_an_input():
    Path("v.mha").write_text("an earlier volume")
    refused(JOB, "-o v.mha --origin 1000", saying=["outside the beam"])
    raymill(JOB, GRID, "-o v.mha")
    assert read_image("v.mha").values.shape == (18, 10, 16)
    Path("copy.mha").write_bytes(Path("head.mha").read_bytes())
    refused("rtkfdk -g head.xml -p . -r copy -o copy.mha", GRID, saying=["copy.mha"])


@pytest.mark.parametrize(
    ("flags", "facts"),
    [
        ("--signal s.txt --dvf d.mha", ["motion compensation", "--signal"]),
        ("--s 3", ["ambiguous", "--size", "--short"]),
        ("--size 16 10 18", ["'10'", "commas"]),
        ("--size 1,2,3,4", ["--size", "3"]),
        ("--hann", ["--hann", "value"]),
        ("-x", ["-x"]),
        ("--hardware cpu --devices cuda", ["--hardware cpu", "--devices cuda"]),
        ("--i0 50000", ["--i0", "float32"]),
        ("--spr 0.1", ["--spr", "float32"]),
        ("--lowercrop 0,20 --uppercrop 0,20", ["20 and 20 of 40 rows"]),
        ("--binning 65", ["65", "64 columns"]),
        ("-r *.mha", ["*.mha", "regular expression"]),
        ("-r absent", ["absent"]),
        ("-r xml", ["head.xml", "MetaImage"]),
        ("-p absent", ["absent"]),
        ("--submatch 1", ["--submatch", "head.mha"]),
    ],
)
def test_refusals(flags, facts):
    refused(JOB, "-o v.mha", flags, saying=facts)


def test_a_missing_flag():
    refused("rtkfdk -g head.xml -p . -o v.mha", saying=["--regexp"])


def test_tiff_files_in_order(stack):
    for view, frame in enumerate(stack.values):
        tifffile.imwrite(f"p{view}.tif", frame)
    Path("p0.tif.txt").write_text("notes")
    placed = "--newspacing 8 --neworigin -252,-156,0"
    assert_reads_as(f"-r p([0-9]+).tif --nsort --submatch 1 {placed}", stack.values, stack.origin, stack.spacing)
    job = f"rtkfdk -g head.xml -p . -o v.mha {GRID}"
    warnings = raymill(job, placed, "-r p.*tif").stderr
    assert "p19.tif comes before p2.tif" in warnings
    assert "p0.tif.txt" in warnings
    refused(job, placed, "-r p.*tif --nsort", saying=["--nsort", "--submatch"])


def test_a_new_direction(stack):
    write_image("flipped.mha", stack.values[:, ::-1], [0, 0, 0], stack.spacing)
    flags = "-r flipped --neworigin -252,156,0 --newdirection 1,0,0,0,-1,0,0,0,1"
    assert_reads_as(flags, stack.values, stack.origin, stack.spacing)


def test_counts_at_or_below_the_dark_are_one(stack, counts):
    for flags, beam, dark in (("", 65535, 0), ("--idark 9000", 65535, 0), ("--i0 53000 --idark 9000", 53000, 9000)):
        sums = np.log((beam - dark) / np.maximum(counts - dark, 1))
        assert_reads_as(f"-r counts {flags}", sums.astype("f4"), stack.origin, stack.spacing)


def test_no_line_integrals_and_the_water_polynomial(stack, counts):
    values = 2 + 0.5 * counts - 1e-6 * counts**2
    assert_reads_as("-r counts --nolineint --wpc 2,0.5,-1e-6", values.astype("f4"), stack.origin, stack.spacing)


def test_bins_start_at_the_files_first_pixel(stack, counts):
    means = counts[:, 2:36, 3:63].reshape(60, 17, 2, 20, 3).mean(axis=(2, 4))
    flags = "-r counts --lowercrop 1,1 --uppercrop 0,3 --binning 3,2"
    assert_reads_as(flags, np.floor(means + 0.5).astype("u2"), np.add(stack.origin, [4 * 8, 2.5 * 8, 0]), [24, 16, 1])


def test_views_are_binned_too(stack):
    xml = with_views("head.xml", slice(1, None, 3))
    Path("head.xml").unlink()
    Path("head.xml").write_text(xml)
    means = stack.values.reshape(20, 3, 40, 64).mean(axis=1)
    assert_reads_as("-r head.mha --binning 1,1,3", means, stack.origin, stack.spacing)


@pytest.mark.parametrize(("flags", "multiplier"), [("", 1), ("--multiplier 0", 0), ("--multiplier 2.5", 2.5)])
def test_the_conditional_median(stack, counts, flags, multiplier):
    around = sliding_window_view(np.pad(counts, [(1, 1), (1, 1), (2, 2)], "edge"), (3, 3, 5)).reshape(*counts.shape, -1)
    median = np.median(around, axis=3)
    mended = np.where(np.abs(counts - median) > multiplier * around.std(axis=3), median, counts)
    assert_reads_as(f"-r counts --radius 2,1,1 {flags}", mended.astype("u2"), stack.origin, stack.spacing)


@pytest.mark.parametrize(
    ("flags", "ratio", "air", "least"),
    [("--spr 0.1", 0.1, 32000, 20), ("--spr 0.9 --airthres 6e4 --nonneg 900", 0.9, 6e4, 900)],
)
def test_the_scatter_correction(stack, counts, flags, ratio, air, least):
    scatter = np.minimum(ratio * (counts * (counts <= air)).mean(axis=(1, 2)), counts.min(axis=(1, 2)) - least)
    assert_reads_as(f"-r counts {flags}", (counts - scatter[:, None, None]).astype("u2"), stack.origin, stack.spacing)


def test_the_open_beam_is_estimated_in_each_view(stack):
    beam = 4 * np.arange(10000, 13000, 50)[:, None, None]
    counts = np.round(100 + (beam - 100) * np.exp(-0.01 * stack.values))
    counts[:, 0, :30] = beam[:, 0] + 40  # The top of the histogram, which is never taken for its mode.
    counts[:, 1, :20] = 65000  # Too few to be its top.
    write_image("counts.mha", counts.astype("u2"), stack.origin, stack.spacing)
    sums = np.log((beam - 100) / (counts - 100))
    assert_reads_as("-r counts --i0 0 --idark 100", sums.astype("f4"), stack.origin, stack.spacing)
