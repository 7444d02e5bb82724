"""The picture that --preview draws, read back pixel by pixel."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from program import raymill, refused

PAPER, FRAME = 24, 72


def boxes(path):
    """What the picture's frames hold, in reading order."""
    picture = np.asarray(Image.open(path))
    corners = (picture[:-1, :-1] == PAPER) & (picture[1:, :-1] == PAPER) & (picture[:-1, 1:] == PAPER)
    found = []
    for top, left in np.argwhere(corners & (picture[1:, 1:] == FRAME)) + 1:
        right, bottom = np.argmax(picture[top, left:] != FRAME), np.argmax(picture[top:, left] != FRAME)
        found.append(picture[top + 1 : top + bottom - 1, left + 1 : left + right - 1].astype(float))
    return found


def middle_slices(volume):
    return [volume.take(volume.shape[axis] // 2, axis) for axis in range(3)]


def expected(image, volume, shape):
    low, high = np.quantile(volume, [0.001, 0.999])
    shown = Image.fromarray(image).resize(shape[::-1], Image.BOX if shape[1] < image.shape[1] else Image.NEAREST)
    return 255 * np.clip((np.asarray(shown) - low) / (high - low), 0, 1)


def test_it_shows_the_middle_slices_on_one_scale(scan):
    raymill("recon", scan, "--center 31.5 -o rec.npy --preview rec.png")
    volume = np.load("rec.npy")
    *panels, histogram = boxes("rec.png")
    assert [panel.shape for panel in panels] == [(640, 640), (50, 640), (50, 640)]
    for panel, image in zip(panels, middle_slices(volume), strict=True):
        assert np.abs(panel - expected(image, volume, panel.shape)).max() < 2
    counts, _ = np.histogram(volume, 128, np.quantile(volume, [0.001, 0.999]))
    heights = (histogram == 150).sum(axis=0)[2::5]
    assert np.corrcoef(heights, np.log1p(counts))[0, 1] > 0.99


@pytest.mark.parametrize(
    "options",
    [
        "-o rec",
        "-o rec.h5 --type float16",
        "-o rec.zarr --type uint16",
        "-o rec.tif --type uint8",
        "-o rec.mha",
        "-o rec.vol",
        "-o rec_###.edf --memory 1M",
    ],
)
def test_every_format_and_type_gives_one_picture(scan, options):
    raymill("recon", scan, "--center 31.5 -o plain.npy --preview plain.png")
    raymill("recon", scan, "--center 31.5 --preview rec/look.PNG", options)
    for panel, plain in zip(boxes("rec/look.PNG")[:3], boxes("plain.png"), strict=False):
        assert np.abs(panel - plain).max() <= 2


def test_a_large_volume_is_averaged_down():
    raymill("simulate parallel --views 40 --rows 4 --columns 1280 -o scan.h5")
    raymill("recon scan.h5 --center 639.5 -o rec.npy --preview rec.png")
    volume = np.load("rec.npy")
    panel = boxes("rec.png")[0]
    assert panel.shape == (640, 640)
    assert np.abs(panel - expected(volume[2], volume, panel.shape)).mean() < 2


def test_voxels_keep_their_true_shape(head):
    grid = "--size 64,20,40 --spacing 3,6,3"
    raymill("recon", head.with_suffix(".mha"), "--geometry", head.with_suffix(".xml"), grid, "-o v.npy --preview v.png")
    volume = np.load("v.npy")
    panels = boxes("v.png")[:3]
    assert [panel.shape for panel in panels] == [(400, 640), (400, 640), (400, 400)]
    for panel, image in zip(panels, middle_slices(volume), strict=True):
        assert np.abs(panel - expected(image, volume, panel.shape)).max() < 2


def test_one_blank_slice():
    np.save("scan.npy", np.zeros((9, 1, 16), "f4"))
    raymill("recon scan.npy --values line-integrals --angles 0:180 --center 7.5 -o rec.npy --preview rec.png")
    panel, histogram = boxes("rec.png")
    assert panel.shape == (640, 640)
    assert np.all(panel == 128)
    assert (histogram[:100] == 150).any(axis=0).sum() == 5


def test_it_is_checked_before_the_job_starts(scan):
    job = ("recon", scan, "--center 31.5")
    Path("old.png").write_text("keep")
    refused(*job, "-o rec.npy --preview old.png", saying=["old.png", "--overwrite"])
    refused(*job, "-o rec.npy --preview look.jpg", saying=["look.jpg", ".png"])
    refused(*job, "-o rec.npy --preview old.png/look.png", saying=["not a folder"])
    refused(*job, "-o rec.png/ --preview rec.png", saying=["rec.png"])
    refused(*job, "-o rec.npy --preview new.png --report new.png", saying=["--report", "preview"])
    raymill(*job, "-o rec.npy --preview old.png --overwrite --dry-run")
    assert Path("old.png").read_text() == "keep"
    raymill(*job, "-o rec.npy --preview old.png --overwrite")
    assert len(boxes("old.png")) == 4
