"""What is kept for each view, file, frame or region counts against --memory."""

import os
from pathlib import Path

import numpy as np
import pytest
from hog_tools import save, texture, write_linear_model
from program import peak_megabytes, raymill, the_error

PIXELS = np.random.default_rng(0).integers(1000, 3000, (16, 16), np.uint16)


def views(count):
    np.save("scan.npy", np.broadcast_to(PIXELS[:2], (count, 2, 16)))
    circle = "--source-distance 100 --detector-distance 200 --pixel-size 1mm --angles 0:360 --center 7.5"
    return f"recon scan.npy --flat-level 4000 {circle} -o rec.npy"


def files(count):
    np.save(f"{count}.npy", PIXELS[:2])
    Path(f"in{count}").mkdir()
    for number in range(count):
        os.link(f"{count}.npy", f"in{count}/p{number}.npy")
    return f"recon in{count} --flat-level 4000 --angles 0:180 --center 7.5 -o rec.npy"


def frames(count):
    np.save("frames.npy", np.broadcast_to(PIXELS, (count, 16, 16)))
    return "register frames.npy --base 0 --repair off --min-confidence 0 -o shifts.csv"


def regions(count):
    save("a.png", texture(0, 16, 16))
    write_linear_model("w.model", np.ones(36))
    Path("r.csv").write_text("image,x,y,width,height\n" + "a.png,0,0,16,16\n" * count)
    return "hog score --regions r.csv --model w.model --window 16x16 --preset opencv-cuda -o scores.csv"


@pytest.mark.parametrize(
    ("prepare", "count"), [(views, 30_000), (files, 10_000), (frames, 150_000), (regions, 300_000)]
)
def test_long_lists_fit_in_the_budget_or_are_refused(prepare, count):
    options = "--devices cpu --overwrite --memory"
    idle = peak_megabytes(prepare(40), options, "60M")
    job = prepare(count)
    assert peak_megabytes(job, options, "60M") - idle < 60
    assert "the lists of" in the_error(raymill(job, options, "15M", status=2).stderr)
