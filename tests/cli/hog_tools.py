"""Images, tables and a live OpenCV for the tests of `raymill hog`."""

import csv
import functools
import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from program import raymill, smoothed

SYSTEM_PYTHON = "/usr/bin/python3"
PLAIN = "--preset opencv --gamma off --colour max-channel"
BOX = ["x", "y", "width", "height"]


@functools.cache
def has_opencv():
    return (
        Path(SYSTEM_PYTHON).exists()
        and subprocess.run([SYSTEM_PYTHON, "-c", "import cv2"], capture_output=True).returncode == 0
    )


def opencv(requests):
    """An array for each call of a function in opencv_answers.py."""
    if not has_opencv():
        pytest.skip("install python3-opencv to compare with OpenCV")
    with tempfile.NamedTemporaryFile(suffix=".npz") as answers:
        script = Path(__file__).with_name("opencv_answers.py")
        text = json.dumps(requests, default=lambda value: str(value) if isinstance(value, Path) else value.tolist())
        subprocess.run([SYSTEM_PYTHON, script, answers.name], input=text, text=True, check=True)
        return list(np.load(answers.name).values())


def flags(options):
    def word(value):
        if isinstance(value, bool):
            return "on" if value else "off"
        return "x".join(map(str, value)) if np.ndim(value) else value

    return " ".join(f"--{name} {word(value)}" for name, value in options.items())


def texture(seed, width, height, channels=1):
    """Grey or RGB, with gradients in every direction and saturated patches."""
    rng = np.random.default_rng(seed)
    planes = [smoothed(rng.normal(size=(height + 16, width + 16)), 2)[8:-8, 8:-8] for _ in range(channels)]
    values = 128 + 600 * np.stack(planes, axis=-1) + rng.normal(0, 4, (height, width, channels))
    return values.clip(0, 255).astype(np.uint8).squeeze()


def save(path, pixels, **options):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, **options)
    return Path(path)


def write_table(path, heading, rows):
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([heading, *rows])
    return Path(path)


def read_table(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def numbers(rows, names):
    return np.array([[float(row[name]) for name in names] for row in rows]).reshape(-1, len(names))


def describe(*parts):
    raymill("hog describe", *parts, "-o out.npy --overwrite")
    return np.load("out.npy")


def results(command, *parts):
    raymill("hog", command, *parts, "-o out.csv --overwrite")
    return read_table("out.csv")


def assert_same_detections(rows, expected):
    """`expected` has a box and a score in each row, in any order."""
    found = numbers(rows, [*BOX, "score"])
    assert (np.diff(found[:, 4]) <= 0).all()
    found, expected = (np.array(sorted(table.tolist())).reshape(-1, 5) for table in (found, expected))
    np.testing.assert_array_equal(found[:, :4], expected[:, :4])
    np.testing.assert_allclose(found[:, 4], expected[:, 4], rtol=0, atol=1e-4)


def write_linear_model(path, weights):
    """In LIBLINEAR's format. The score is the product with the weights, and a positive one means label 1."""
    heading = f"solver_type L2R_L2LOSS_SVC\nnr_class 2\nlabel 1 -1\nnr_feature {len(weights)}\nbias -1\nw\n"
    Path(path).write_text(heading + "".join(f"{weight}\n" for weight in weights))
    return Path(path)
