"""HOG on arrays against OpenCV's own results, and its jobs on files."""

import concurrent.futures
import csv
import pickle

import numpy as np
import pytest
import raymill

SMALL = {"preset": "opencv", "window": 16, "gamma": False, "colour": "grey"}
PIXELS = np.random.default_rng(0).integers(0, 256, (5, 40, 48, 3), "u1")


def rows_of(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def box_of(row):
    return [int(row[name]) for name in ("x", "y", "width", "height")]


@pytest.fixture
def golden(real_data):
    return real_data / "vision/opencv-golden"


def test_descriptors_are_opencvs(library, golden):
    expected = np.load(golden / "descriptors_64x128.npy")
    rows = [row for row in rows_of(golden / "rois.csv") if row["window"] == "64x128"]
    assert len(rows) == len(expected)
    for row in rows:
        edges = "image" if row["edge"] == "image" else "crop"
        hog = raymill.Hog(
            preset="opencv", window=(64, 128), gamma=row["gamma"] == "1", edges=edges, colour="max-channel"
        )
        descriptor = hog.describe(library.late(raymill.read_image(golden / row["image"])), box_of(row))
        np.testing.assert_allclose(library.numpy(descriptor), expected[int(row["row"])], atol=1e-5)


def test_detections_are_opencvs(library, golden):
    hog = raymill.Hog(golden / "people_64x128.yml", preset="opencv")
    image = library.late(raymill.read_image(golden / "grey.pgm"))
    boxes, scores = hog.detect(image, threshold=-1.5, step=8, padding=(8, 8))
    rows = [row for row in rows_of(golden / "detections.csv") if row["group_threshold"] == "2"]
    rows.sort(key=lambda row: -float(row["score"]))
    assert library.numpy(boxes).tolist() == [box_of(row) for row in rows]
    np.testing.assert_allclose(library.numpy(scores), [float(row["score"]) for row in rows], atol=1e-4)


def test_results_have_the_axes_of_images_and_regions(library):
    hog = raymill.Hog(**SMALL)
    regions = [(0, 0, 16, 16), (7, 5, 30, 20)]
    each = np.array([[hog.describe(image, region) for region in regions] for image in PIXELS])
    assert each.shape == (5, 2, hog.length) == (5, 2, 36)
    images = library.late(PIXELS)
    for result, expected in [
        (hog.describe(images, regions), each),
        (hog.describe(list(images), library.array(regions)), each),
        (hog.describe(images[3], regions), each[3]),
        (hog.describe(images, [(*regions[1], 4), (*regions[0], 2)]), each[[4, 2], [1, 0]]),
        (hog.describe(images[:, :16, :16]), each[:, 0]),
        (hog.describe(images[0], []), np.zeros((0, 36), "f4")),
    ]:
        np.testing.assert_allclose(library.numpy(result), expected, atol=1e-6)
        assert tuple(result.shape) == expected.shape


def test_a_strided_image_and_out(library):
    hog = raymill.Hog(**SMALL)
    expected = hog.describe(np.ascontiguousarray(PIXELS[..., 1]))
    room = library.late(np.zeros((5, 72), "f4"))
    for out in (room[:, :36], room[:, ::2]):
        assert hog.describe(library.array(PIXELS)[..., 1], out=out) is out
        np.testing.assert_allclose(library.numpy(out), expected, atol=1e-6)


@pytest.mark.parametrize(
    ("images", "regions", "error", "words"),
    [
        (PIXELS / 255, None, TypeError, "must be uint8"),
        (PIXELS[0], (40, 0, 16, 16), ValueError, "region"),
        (PIXELS[0], (0, 0, 16, 16, 1), ValueError, "image 1"),
        (PIXELS[0], (0.5, 0, 16, 16), ValueError, "whole numbers"),
        (PIXELS[0], (0, 0, 16), ValueError, "rows of x, y"),
        ("absent.png", None, FileNotFoundError, "absent.png"),
    ],
)
def test_wrong_input_is_refused(images, regions, error, words):
    with pytest.raises(error, match=words):
        raymill.Hog(**SMALL).describe(images, regions)


def stripes(upright, seed):
    wave = 100 + 80 * np.sin(np.arange(16) + seed)
    image = np.broadcast_to(wave if upright else wave[:, None], (16, 16))
    return (image + np.random.default_rng(seed).integers(0, 30, (16, 16))).astype("u1")


@pytest.fixture
def model(tmp_path):
    """Tells upright stripes, 1, from level ones, -1."""
    for kind, upright in (("upright", True), ("level", False)):
        (tmp_path / kind).mkdir()
        for seed in range(10):
            (tmp_path / kind / f"{seed}.pgm").write_bytes(b"P5 16 16 255\n" + stripes(upright, seed).tobytes())
    report = raymill.hog_train(positives="upright", negatives=[tmp_path / "level"], output="model.xml", **SMALL)
    assert report.regions == 20
    return report.output


def test_a_trained_model_labels_new_images_from_eight_threads(library, model):
    hog = raymill.Hog(model)
    images = np.array([stripes(seed % 2, seed) for seed in range(20, 84)])
    scores, labels = map(library.numpy, hog.score(library.late(images)))
    assert labels.tolist() == [-1, 1] * 32
    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        assert list(pool.map(hog.score, images)) == list(zip(scores, labels, strict=True))
    assert hog.setup["window"] == "16x16"
    assert pickle.loads(pickle.dumps(hog)).score(images[0]) == (scores[0], labels[0])


def test_the_jobs_on_files_equal_the_calls_on_arrays(model):
    hog, files = raymill.Hog(model), ["level/3.pgm", "upright/4.pgm"]
    raymill.hog_describe(files, output="descriptors.npy", **SMALL)
    np.testing.assert_array_equal(np.load("descriptors.npy"), hog.describe(files))
    raymill.hog_score(files, model=model, output="scores.csv")
    assert [float(row["score"]) for row in rows_of("scores.csv")] == pytest.approx(hog.score(files).score, abs=1e-5)
    report = raymill.hog_detect(files, model=model, output="boxes.csv", group_threshold=0)
    assert report.detections == 1
    assert [box_of(row) for row in rows_of("boxes.csv")] == hog.detect(files[1], group_threshold=0).boxes.tolist()
