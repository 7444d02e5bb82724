"""`raymill hog` against OpenCV: its recorded answers, and a live one."""

import json
from pathlib import Path

import numpy as np
import pytest
from hog_tools import (
    BOX,
    PLAIN,
    assert_same_detections,
    describe,
    flags,
    numbers,
    opencv,
    read_table,
    results,
    save,
    texture,
    write_table,
)
from PIL import Image
from program import raymill, refused

SETUPS = 40
SEARCHES = 24
STANDARD = {"window": (64, 128), "block": (16, 16), "stride": (8, 8), "cell": (8, 8), "bins": 9}


@pytest.fixture(scope="module")
def golden(real_data):
    return real_data.parent / "vision/opencv-golden"


def golden_runs(golden, window):
    """The flags for each set-up of the recorded regions, and their rows in the recorded descriptors."""
    groups = {}
    for roi in read_table(golden / "rois.csv"):
        if roi["window"] == window:
            groups.setdefault((roi["gamma"], "crop" if roi["edge"] == "crop" else "image"), []).append(roi)
    for (gamma, edges), rois in groups.items():
        write_table("regions.csv", rois[0].keys(), (roi.values() for roi in rois))
        setup = f"--preset opencv --colour max-channel --window {window} --gamma {gamma} --edges {edges}"
        yield (golden, "--regions regions.csv", setup), [int(roi["row"]) for roi in rois]


@pytest.mark.parametrize("window", ["256x256", "64x128"])
def test_golden_descriptors(golden, window):
    expected = np.load(golden / f"descriptors_{window}.npy")
    found = np.full_like(expected, np.nan)
    for parts, rows in golden_runs(golden, window):
        found[rows] = describe(*parts)
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-5)


@pytest.mark.parametrize("model", ["linear_256x256.xml", "linear_64x128.xml", "rbf_64x128.yml"])
def test_golden_scores_and_labels(golden, model):
    recorded = [row for row in read_table(golden / "scores.csv") if row["model"] == model]
    expected = numbers(recorded, ["raw_score", "label"])
    found = np.full_like(expected, np.nan)
    for parts, rows in golden_runs(golden, recorded[0]["window"]):
        found[rows] = numbers(results("score", *parts, "--model", golden / model), ["score", "label"])
    np.testing.assert_allclose(found[:, 0], expected[:, 0], rtol=0, atol=1e-4)
    np.testing.assert_array_equal(found[:, 1], expected[:, 1])


@pytest.mark.parametrize("group", ["0", "2"])
def test_golden_detections(golden, group):
    recorded = [row for row in read_table(golden / "detections.csv") if row["group_threshold"] == group]
    search = f"--threshold -1.5 --step 8 --padding 8x8 --group-threshold {group}"
    found = results("detect", golden / "grey.pgm", "--model", golden / "people_64x128.yml", search)
    assert_same_detections(found, numbers(recorded, [*BOX, "score"]))


@pytest.mark.parametrize("preset", ["opencv --gamma on --colour grey", "opencv-cuda"])
def test_colour_is_made_grey_as_opencv_makes_it(golden, preset):
    found = describe(golden / "colour.ppm", golden / "colour_as_grey.pgm", "--window 320x288 --preset", preset)
    np.testing.assert_array_equal(found[0], found[1])


def test_the_set_up_and_the_meaning_of_the_sign_are_printed(golden):
    model = golden / "rbf_64x128.yml"
    printed = raymill(
        "hog score", golden / "grey.pgm", "--model", model, "--preset opencv-cuda --window 64x128 -o out.csv"
    ).stdout
    for fact in ("opencv-cuda", "gamma", "crop"):
        assert fact in printed
    assert [line for line in printed.splitlines() if "positive" in line and "3" in line]


@pytest.mark.parametrize(
    ("options", "facts"),
    [
        ("", ["--preset"]),
        ("--preset opencv --colour grey", ["--gamma"]),
        ("--preset opencv --gamma on", ["--colour", "colour.ppm"]),
        ("--preset opencv-cuda --window 256x256", ["3780", "34596"]),
    ],
)
def test_scoring_guesses_nothing(golden, options, facts):
    refused(
        "hog score", golden / "colour.ppm", "--model", golden / "linear_64x128.xml", options, "-o s.csv", saying=facts
    )


def random_setup(rng):
    """A colour window's width is a multiple of 4, since OpenCV breaks ties otherwise in the columns that are left."""
    while True:
        cell = rng.integers(2, 11, 2)
        block = cell * rng.integers(1, 4, 2)
        stride = cell if rng.random() < 0.5 else rng.integers(2, 13, 2)
        window = block + stride * rng.integers(0, 7, 2)
        colour = str(rng.choice(["grey", "max-channel"]))
        if colour == "grey" or window[0] % 4 == 0:
            break
    bins = rng.integers(4 if (block == cell).all() else 2, 20)  # OpenCV crashes on a block of under 4 values.
    setup = {"window": window, "block": block, "stride": stride, "cell": cell, "bins": bins}
    setup |= {"gamma": rng.random() < 0.5, "signed-gradient": rng.random() < 0.3, "colour": colour}
    return setup | ({"sigma": round(rng.uniform(1, 9), 2)} if rng.random() < 0.4 else {})


def random_image(rng, path):
    size = np.array([4 * rng.integers(32, 50), rng.integers(128, 200)])
    return save(path, texture(rng, *size, rng.choice([1, 3]))), size


@pytest.fixture(scope="module")
def descriptions(tmp_path_factory):
    folder, requests = tmp_path_factory.mktemp("setups"), []
    for seed in range(SETUPS):
        rng = np.random.default_rng(seed)
        setup = random_setup(rng) | {"edges": str(rng.choice(["crop", "image"]))}
        image, size = random_image(rng, folder / f"{seed}.png")
        sizes = [setup["window"]] * 3 + [rng.integers(1, size + 1) for _ in range(3)] + [size]
        regions = [[*rng.integers(0, size - own + 1), *own] for own in sizes]
        regions += [[0, 0, *setup["window"]], [*(size - setup["window"]), *setup["window"]]]
        requests.append({"call": "describe", "image": image, "setup": setup, "regions": regions})
    return list(zip(requests, opencv(requests), strict=True))


@pytest.mark.parametrize("seed", range(SETUPS))
def test_a_random_set_up_matches_opencv(descriptions, seed):
    request, expected = descriptions[seed]
    write_table("regions.csv", BOX, request["regions"])
    found = describe(request["image"], "--regions regions.csv --preset opencv", flags(request["setup"]))
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-5)


@pytest.fixture(scope="module")
def searches(tmp_path_factory):
    """Even seeds have OpenCV's people detector, and odd ones random weights under a random set-up."""
    folder, requests = tmp_path_factory.mktemp("searches"), []
    for seed in range(SEARCHES):
        rng = np.random.default_rng(1000 + seed)
        setup, weights, threshold = STANDARD | {"gamma": True}, None, -2.5
        if seed % 2:
            setup = random_setup(rng)
            blocks = np.prod((setup["window"] - setup["block"]) // setup["stride"] + 1)
            weights = rng.normal(size=blocks * np.prod(setup["block"] // setup["cell"]) * setup["bins"])
            weights, threshold = [*((weights - weights.mean()) / np.sqrt(blocks)), 0.25], 0.5
        step = np.multiply(setup["stride"], rng.integers(1, 3, 2)) if rng.random() < 0.6 else rng.integers(3, 13, 2)
        can_pad = np.isin(np.gcd(step, setup["stride"]), [1, 2, 4, 8])  # OpenCV aligns only to powers of two.
        search = {"threshold": threshold, "step": step, "padding": rng.integers(0, 20, 2) * can_pad}
        search |= {"scale": rng.choice([1, 1.05, 1.05, 1.13, 1.5]), "group-threshold": rng.choice([0, 0, 1, 2, 3])}
        image = save(folder / f"{seed}.png", texture(rng, *(4 * rng.integers(38, 65, 2)), rng.choice([1, 3])))
        files = {"image": image, "model": folder / f"{seed}.{'yml' if seed % 3 else 'xml'}"}
        # Only the first level's width is a multiple of 4.
        setup["colour"] = "max-channel" if search["scale"] == 1 and search["padding"][0] == 0 else "grey"
        requests.append({"call": "detect", **files, "setup": setup, "weights": weights, "search": search})
    answers = opencv(requests)
    assert sum(len(boxes) > 0 for boxes in answers) >= 0.75 * SEARCHES
    return list(zip(requests, answers, strict=True))


@pytest.mark.parametrize("seed", range(SEARCHES))
def test_a_random_search_matches_opencv(searches, seed):
    request, expected = searches[seed]
    options = flags(request["search"] | {"colour": request["setup"]["colour"]})
    found = results("detect", request["image"], "--model", request["model"], options)
    assert_same_detections(found, expected)


def stripes(seed, direction):
    """32 x 32, with noisy waves that run in one of three directions."""
    rng = np.random.default_rng([seed, direction])
    y, x = np.indices((32, 32))
    waves = np.sin(0.6 * (x, y, x + y)[direction] + rng.uniform(0, 7))
    return (128 + 50 * waves + rng.normal(0, 15, (32, 32))).clip(0, 255).astype(np.uint8)


def sheet(path, first_seed, labels):
    """Eight tiles of each label side by side, and their table."""
    tiles = [(stripes(first_seed + at, at % len(labels)), labels[at % len(labels)]) for at in range(8 * len(labels))]
    save(f"{path}.png", np.hstack([pixels for pixels, _ in tiles]))
    rows = [[32 * at, 0, 32, 32, label] for at, (_, label) in enumerate(tiles)]
    write_table(f"{path}.csv", [*BOX, "label"], rows)
    return np.array(rows)


@pytest.mark.parametrize(("model", "labels"), [("m.xml", [1, -1]), ("m.yml", [3, 7]), ("m.json", [5, 0, 2])])
def test_a_trained_model_carries_its_set_up_and_opencv_scores_it_alike(model, labels):
    setup = STANDARD | {"window": (32, 32), "bins": 6, "gamma": True, "colour": "grey", "edges": "image"}
    sheet("taught", 0, labels)
    unseen = sheet("unseen", 100, labels)
    raymill("hog train taught.png --regions taught.csv --preset opencv", flags(setup), "-o", model)
    found = numbers(results("score", "unseen.png --regions unseen.csv --model", model), ["score", "label"])
    np.testing.assert_array_equal(found[:, 1], unseen[:, 4])
    request = {"call": "predict", "model": model, "image": "unseen.png", "setup": setup, "regions": unseen[:, :4]}
    np.testing.assert_allclose(found, opencv([request])[0], rtol=0, atol=1e-4)


def test_a_model_trained_on_folders_finds_its_object_and_draws_it():
    for seed in range(6):
        save(f"parts/{seed}.png", stripes(seed, 0))
        save(f"rest/{seed}.png", stripes(seed, 1))
    save("more.png", stripes(0, 2))
    examples = "--positives parts --negatives rest/*.png more.png --negatives rest/0.png"
    printed = raymill("hog train", examples, PLAIN, "--window 32 -o m.xml --report report.json").stdout
    assert "8 of label -1, 6 of label 1" in printed
    assert "positive means label -1" in printed
    assert json.loads(Path("report.json").read_text())["regions"] == 14

    scene = np.block([[stripes(50 + 3 * y + x, int((x, y) != (2, 1))) for x in range(4)] for y in range(3)])
    save("scene.png", scene)
    found = results("detect", "scene.png --model m.xml --levels 1 --step 32 --group-threshold 0 --picture marked.png")
    assert numbers(found, BOX).tolist() == [[64, 32, 32, 32]]
    others = raymill("hog detect scene.png --model m.xml --levels 1 --step 32 --group-threshold 0 --object -1 -o o.csv")
    assert "positive means label -1" in others.stdout
    assert len(read_table("o.csv")) == 11
    marked = np.asarray(Image.open("marked.png"))
    changed = (marked != scene[..., None]).any(axis=-1)
    assert (marked[63, 64:96] == (0, 255, 0)).all()
    assert changed.sum() == changed[32:64, 64:96].sum() < 32 * 32 / 2
