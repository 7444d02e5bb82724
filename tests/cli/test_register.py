"""Accuracy, the base, bad pixels and the outputs of `raymill register`."""

import json
import sys
from pathlib import Path

import numpy as np
import pytest
import tifffile
from program import PROGRAM, ROOT, raymill, read_volume, refused

sys.path.append(str(ROOT / "bench"))
import registration_accuracy as families


def table(path):
    return np.atleast_1d(np.genfromtxt(path, delimiter=",", names=True, dtype=None, encoding="ascii"))


def shifts_in(path):
    return np.stack([table(path)["dy"], table(path)["dx"]], axis=1)


def register(*parts):
    raymill("register", *parts, "-o out.csv --overwrite")
    return shifts_in("out.csv")


def simulate(options):
    raymill("simulate frames -o frames.npy --overwrite", options)
    return shifts_in("frames.csv")


def rms(errors):
    return np.sqrt((errors**2).sum(axis=-1).mean())


@pytest.mark.parametrize("family", families.FAMILIES, ids=str)
def test_each_family_is_as_accurate_as_the_recipes_in_float64(family):
    errors = np.sqrt(np.mean([families.squared_errors(PROGRAM, family, 2, seed) for seed in range(20)], axis=0))
    assert (errors <= np.maximum(1.3 * np.array(families.FAMILIES[family]), 0.002)).all(), errors


@pytest.mark.parametrize(("shape", "pairs"), [((128, 128), 30), ((199, 201), 30), ((512, 512), 20), ((2048, 2048), 1)])
def test_the_error_falls_with_the_size_of_the_frame(shape, pairs):
    rng = np.random.default_rng(shape)
    errors = []
    for shift in rng.uniform(-8, 8, (pairs, 2)):
        scene = families.field(rng, 0.7, shape)
        np.save("pair.npy", rng.poisson(100 * np.stack([scene(np.zeros(2)), scene(shift)])))
        errors.append(register("pair.npy --base 0")[1] - shift)
    # Margins and the window's edges take about 40 pixels of a side.
    at_256 = families.FAMILIES["texture", 100, ""][1]
    assert rms(np.array(errors)) < max(1.3 * at_256 * 216 / (shape[0] - 40), 0.002)


def test_a_real_drift_series_agrees_with_three_other_methods(real_data):
    folder = real_data.parent / "vision/drift"
    others = np.loadtxt(folder / "pc12-shifts.csv", delimiter=",", skiprows=1)[:, 1:].reshape(5, 3, 2)
    for options in ("", "--base 0"):
        assert abs(register(folder / "pc12-unreg.tif", options)[:, None] - others).max() < 0.3


@pytest.mark.parametrize("scene", ["texture", "smooth", "disc", "spots"])
def test_simulated_frames_have_the_stated_shifts(scene):
    truth = simulate(f"--frames 10 --scene {scene} --noise off --dose 10000")
    assert rms(register("frames.npy") - truth) < (0.01 if scene == "smooth" else 0.003)


def test_a_built_base_beats_one_noisy_frame():
    truth = simulate("--frames 60 --dose 2")
    built, single = register("frames.npy") - truth, register("frames.npy --base 0") - truth
    assert rms(built - built.mean(axis=0)) < 0.8 * rms(single - single.mean(axis=0))


@pytest.mark.parametrize("dose", [20, 10000])
def test_uneven_gain_does_not_pull_shifts_to_the_built_base(dose):
    truth = simulate(f"--frames 40 --dose {dose} --unevenness 0.03 --scene smooth --max-shift 1")
    found = register("frames.npy")
    slopes = [np.polyfit(truth[1:, axis], found[1:, axis], 1)[0] for axis in (0, 1)]
    assert np.mean(slopes) == pytest.approx(1, abs=0.04)


@pytest.mark.parametrize("base", ["auto", "0"])
@pytest.mark.parametrize(("columns", "rows", "offset"), [(0.01, 0, 0), (0, 0.01, 0), (0.03, 0.03, 0), (0, 0, 100)])
def test_gain_or_offset_that_goes_by_lines_does_not_hold_shifts_at_zero(base, columns, rows, offset):
    rng = np.random.default_rng(6)
    scene = families.field(rng, 4)
    truth = rng.uniform(-1, 1, (10, 2)) * (np.arange(10) > 0)[:, None]
    gain = rng.normal(1, columns, 256) * rng.normal(1, rows, (256, 1))
    dark = rng.uniform(0, 3 * offset, 256)
    np.save("frames.npy", rng.poisson([10000 * gain * scene(shift) + dark for shift in truth]))
    assert rms(register("frames.npy --base", base) - truth) < 0.02
    assert rms(register("frames.npy --repair off --base", base) - truth) > 0.2


def test_straight_edges_that_hardly_move_are_not_taken_for_uneven_lines():
    rng = np.random.default_rng(7)
    truth = rng.uniform(-0.1, 0.1, (10, 2)) * (np.arange(10) > 0)[:, None]
    sides = np.clip(50 - abs(np.arange(256) - 128 - truth[..., None]), 0, 1)
    np.save("frames.npy", rng.poisson([20 + 1000 * np.outer(*pair) for pair in sides]))
    assert rms(register("frames.npy") - truth) < 0.01


def test_hot_pixels_are_found_and_spots_that_hardly_move_are_not():
    truth = simulate("--frames 12 --scene spots --dose 5000 --max-shift 0.2 --hot-pixels 25")
    assert rms(register("frames.npy --save-repaired bad.npy") - truth) < 0.01
    assert np.array_equal(np.load("bad.npy")[0] == 1, np.load("frames.npy")[0] == 65535)
    assert rms(register("frames.npy --repair off --mask bad.npy") - truth) < 0.01


def test_one_pixel_stars_that_move_survive():
    sky = np.random.default_rng(1).poisson(5, (6, 64, 64)).astype(np.uint16)
    for at, frame in enumerate(sky):
        frame[np.array([20, 31, 44, 25]) + at, np.array([40, 22, 35, 27]) - at] = 3000
    np.save("sky.npy", sky)
    assert rms(register("sky.npy --save-repaired bad.npy") - np.outer(range(6), [1, -1])) < 0.05
    assert not np.load("bad.npy").any()


@pytest.mark.parametrize("width", [0.5, 0.6, 0.8])
def test_sharp_spots_that_never_move_are_not_taken_for_clusters(width):
    rng = np.random.default_rng(5)
    along = np.exp(
        -((np.arange(128) - rng.uniform(0, 1, (2, 7, 1)) - np.arange(16, 128, 16)[:, None]) ** 2) / 2 / width**2
    )
    np.save("spots.npy", rng.poisson(5 + 5000 * np.outer(*along.sum(axis=1)), (10, 128, 128)))
    register("spots.npy --save-repaired bad.npy")
    assert not np.load("bad.npy")[0][np.load("spots.npy").mean(axis=0) > 50].any()


def test_dead_pixels_and_hot_columns_are_found():
    simulate("--frames 10 --dose 5000 --scene smooth")
    frames = np.load("frames.npy")
    frames[:, 77, 90], frames[:, :, 30] = 0, 50000
    np.save("frames.npy", frames)
    register("frames.npy --save-repaired bad.npy")
    assert np.array_equal(np.load("bad.npy")[0] == 1, np.isin(frames[0], [0, 50000]))


@pytest.mark.parametrize(("side", "value"), [(2, 65535), (3, 0), (4, 20000)])
def test_clusters_of_bad_pixels_are_found(side, value):
    truth = simulate("--frames 10 --dose 1000")
    frames = np.load("frames.npy")
    for y, x in [(0, 0), (60, 70), (150, 200), (190, 90)]:
        frames[:, y : y + side, x : x + side] = value
    np.save("frames.npy", frames)
    assert rms(register("frames.npy --save-repaired bad.npy") - truth) < 0.01
    assert np.array_equal(np.load("bad.npy")[0, 1:, 1:] == 1, frames[0, 1:, 1:] == value)


@pytest.mark.parametrize("scene", ["texture", "disc"])
@pytest.mark.parametrize(("width", "gain"), [(2, 2), (2, 0), (4, 0)])
def test_the_seams_between_chips_do_not_hold_shifts_at_zero(scene, width, gain):
    truth = simulate(f"--frames 10 --scene {scene}")
    frames = np.load("frames.npy")
    frames[:, 127 : 127 + width] *= gain
    frames[:, :, 127 : 127 + width] *= gain
    np.save("frames.npy", frames)
    assert rms(register("frames.npy --save-repaired bad.npy") - truth) < 0.05
    assert np.load("bad.npy").sum() == width * (512 - width)


@pytest.mark.parametrize("value", [-1, 2**31 - 1])
def test_wide_gaps_between_modules_are_masked(value):
    truth = simulate("--frames 10")
    frames = np.load("frames.npy").astype(np.int32)
    frames[:, 100:117], frames[:, :, 150:157] = value, value
    np.save("frames.npy", frames)
    assert rms(register("frames.npy") - truth) < 0.05


@pytest.mark.parametrize("base", ["auto", "0"])
def test_a_drift_past_half_the_frame_is_flagged_and_does_not_wrap_round(base):
    rng = np.random.default_rng(4)
    scene = 100 * families.field(rng, 0.7, (512, 512))(np.zeros(2))
    drifts = np.arange(0, 220, 12)
    np.save("frames.npy", rng.poisson([scene[250 - dy : 506 - dy, :256] for dy in drifts]))
    found = register("frames.npy --base", base)
    assert abs(found[drifts < 128, 0] - drifts[drifts < 128]).max() < 0.2
    assert np.isnan(found[drifts > 128]).all()


@pytest.mark.parametrize("scene", ["texture", "disc"])
@pytest.mark.parametrize("fault", ["dead", "saturated", "hot", "side"])
def test_areas_too_large_to_repair_do_not_hold_shifts_at_zero(scene, fault):
    truth = simulate(f"--frames 10 --dose 200 --scene {scene}")
    frames = np.load("frames.npy")
    area = frames[:, :, 220:] if fault == "side" else frames[:, 110:130, 120:132]
    area[...] = {"saturated": 65535, "hot": area + np.random.default_rng(1).integers(3000, 5000, area.shape[1:])}.get(
        fault, 0
    )
    np.save("frames.npy", frames)
    assert rms(register("frames.npy") - truth) < 0.15


@pytest.mark.parametrize(
    ("count", "odd"),
    [
        *((6, {3: kind}) for kind in ["foreign", "unlit", "flash"]),
        (6, {3: "unlit", 4: "unlit"}),
        (6, {3: "flash", 4: "flash"}),
        (16, {1: "unlit", 2: "unlit", 3: "unlit", 4: "unlit", 7: "foreign", 12: "flash"}),
        (16, dict.fromkeys(range(1, 11), "unlit")),
        (16, dict.fromkeys(range(4, 16), "unlit")),
    ],
    ids=str,
)
@pytest.mark.parametrize("fault", ["dead", "saturated", "hot", "gap", "seam"])
def test_odd_frames_do_not_hide_the_detectors_faults(fault, count, odd):
    truth = simulate(f"--frames {count} --dose 200 --scene smooth")
    frames = np.load("frames.npy").astype(np.int32)
    rng = np.random.default_rng(1)
    for at, kind in odd.items():
        frames[at] = {"unlit": rng.poisson(0.5, frames[at].shape), "flash": 100 * frames[at]}.get(kind, frames[at])
    if fault == "seam":
        frames[:, 127:129] *= 3
    elif fault == "gap":
        frames[:, 100:117] = 0
    else:
        area = frames[:, 110:130, 120:132]
        area[...] = {"saturated": 65535, "hot": area + rng.integers(3000, 5000, area.shape[1:])}.get(fault, 0)
    for at, kind in odd.items():
        if kind == "foreign":
            frames[at] = rng.poisson(200, frames[at].shape)
    np.save("frames.npy", frames)
    assert rms(np.delete(register("frames.npy") - truth, list(odd), axis=0)) < 0.3


def test_a_pixel_that_only_flashes_show_keeps_the_pattern_that_the_rest_show():
    truth = simulate("--frames 16 --dose 100 --scene smooth")
    frames = np.load("frames.npy").astype(np.int32)
    frames[[5, 11]] *= 300
    frames += np.random.default_rng(3).integers(0, 60, 256, np.int32)
    frames[[5, 11], 40, 50] = 1_000_000
    np.save("frames.npy", frames)
    assert abs(register("frames.npy") - truth).max() < 0.5


def test_a_few_lit_frames_show_the_gain_of_columns():
    truth = simulate("--frames 16 --dose 5000 --scene smooth")
    rng = np.random.default_rng(3)
    frames = np.load("frames.npy") * (1 + 0.2 * rng.standard_normal(256))
    frames[3:] = 0
    np.save("frames.npy", rng.normal(frames + 100, 2).astype(np.uint16))
    assert abs(register("frames.npy") - truth)[:3].max() < 0.4


@pytest.mark.parametrize(("moved", "beam"), [(3, 1), (8, 0.15)])
def test_a_sharp_scene_that_rests_and_then_moves_is_no_fault(moved, beam):
    frames = np.zeros((16, 128, 128))
    frames[:, 50:70, 40:64] = 500
    frames[-moved:] = beam * np.roll(frames[-moved:], (4, -3), axis=(1, 2))
    np.save("frames.npy", np.random.default_rng(2).poisson(frames).astype(np.uint16))
    found = register("frames.npy")
    assert abs(found[:-moved]).max() < 0.05
    assert abs(found[-moved:] - (4, -3)).max() < 0.05


def test_a_saturated_first_frame_is_blank_though_a_stuck_area_is_masked():
    truth = simulate("--frames 6 --dose 200")
    frames = np.load("frames.npy")
    frames[:, 110:130, 120:132] = 0
    frames[0] = 65535
    np.save("frames.npy", frames)
    found = register("frames.npy")
    assert table("out.csv")["flag"][0] == "blank"
    assert rms(found[1:] - (truth[1:] - truth[1])) < 0.05


@pytest.mark.parametrize("brightness", [10, 250])
def test_a_flash_does_not_bring_the_gain_of_columns_into_the_base(brightness):
    truth = simulate("--frames 16 --dose 200 --scene smooth")
    frames = np.load("frames.npy") * (1 + 0.2 * np.random.default_rng(3).standard_normal(256))
    frames[3] *= brightness
    np.save("frames.npy", frames.clip(0, 65535).astype(np.uint16))
    assert abs(np.delete(register("frames.npy --report r.json") - truth, 3, axis=0)).max() < 0.4
    assert "the mean of 15 frames" in Path("r.json").read_text()


@pytest.mark.parametrize("options", ["", "--repair off", "--base 0 --mode fast"])
@pytest.mark.parametrize(("points", "ground"), [(3, 0), (10, 0), (8, 5), (30, 5), (200, 5)])
def test_single_pixels_that_have_not_moved_give_no_false_shift(points, ground, options):
    rng = np.random.default_rng(points)
    scene = np.full((128, 128), ground)
    scene[tuple(rng.integers(8, 120, (2, points)))] = 2000
    truth = np.array([(0, 0), (0, 0), (0, 0), (3, -2), (-5, 4), (1, 0)])
    np.save("frames.npy", rng.poisson([np.roll(scene, shift, (0, 1)) for shift in truth]))
    found = register("frames.npy", options)
    assert np.isfinite(found[3:]).all()
    assert np.nanmax(abs(found - truth)) < 0.1


def test_a_hard_edged_scene_that_never_moves_is_not_masked():
    disc = np.hypot(*np.mgrid[-64:64, -64:64]) < 20
    np.save("frames.npy", np.random.default_rng(2).poisson(5 + 500 * disc, (10, 128, 128)))
    assert rms(register("frames.npy")) < 0.02


@pytest.mark.parametrize(
    "gain",
    [np.repeat([1, 1.1, 0.9, 1.05], 64), np.kron([[1, 1.2], [0.85, 1.1]], np.ones((128, 128)))],
    ids=["bands", "quarters"],
)
def test_broad_bands_of_gain_do_not_hold_shifts_at_zero(gain):
    rng = np.random.default_rng(3)
    scene = families.field(rng, 7)
    truth = rng.uniform(-4, 4, (10, 2)) * (np.arange(10) > 0)[:, None]
    np.save("frames.npy", rng.poisson([200 * gain * scene(shift) for shift in truth]))
    assert rms(register("frames.npy") - truth) < 0.4
    assert rms(register("frames.npy --repair off") - truth) > 1


@pytest.mark.parametrize("base", ["auto", "0"])
@pytest.mark.parametrize("scene", ["texture", "disc"])
def test_cosmic_rays_do_not_match_each_other(base, scene):
    truth = simulate(f"--frames 12 --dose 200 --scene {scene}")
    frames = np.load("frames.npy")
    for frame, (y, x) in zip(frames, np.random.default_rng(4).integers(80, 170, (12, 2)), strict=True):
        frame[y, x : x + 3] = 60000
    np.save("frames.npy", frames)
    assert rms(register("frames.npy --base", base) - truth) < 0.2
    assert rms(register("frames.npy --repair off --base", base) - truth) > 5


def test_the_base_is_a_file_a_frame_or_auto():
    simulate("--frames 10 --rows 64 --columns 64 --max-shift 3")
    np.save("3.npy", np.load("frames.npy")[3])
    assert abs(register("frames.npy --base 3")[3]).max() < 1e-4
    assert np.array_equal(register("frames.npy --base 3"), register("frames.npy --base 3.npy"))
    assert np.array_equal(register("frames.npy --base auto --mode fast"), register("frames.npy --mode fast"))


def test_blank_and_unrelated_frames_are_flagged_even_at_the_start():
    truth = simulate("--frames 8")
    frames = np.load("frames.npy")
    frames[0], frames[1] = 0, np.random.default_rng(1).poisson(100, (256, 256))
    np.save("frames.npy", frames)
    assert "2 of 8 frames have no shift" in raymill("register frames.npy -o out.csv").stderr
    assert list(table("out.csv")["flag"]) == ["blank", "no-match"] + 6 * ["good"]
    assert np.isnan(shifts_in("out.csv")[:2]).all()
    assert rms(shifts_in("out.csv")[2:] - (truth[2:] - truth[2])) < 0.03


@pytest.mark.parametrize("counts", [1, 5, 30, 100])
def test_frames_of_stray_counts_do_not_match_each_other(counts):
    frames = np.zeros((20, 128, 128), np.uint16)
    for at, frame in enumerate(frames):
        frame[tuple(np.random.default_rng(at).integers(0, 128, (2, counts)))] = 1
    np.save("dark.npy", frames)
    assert np.isnan(register("dark.npy --base 0")[1:]).all()
    assert (table("out.csv")["flag"][1:] == "no-match").all()
    assert np.isnan(register("dark.npy")[:, 0]).sum() >= 19  # One frame is the base.


@pytest.mark.parametrize("base", ["auto", "0"])
@pytest.mark.parametrize("side", [256, 120])
def test_stray_counts_do_not_match_a_spot_but_a_faint_spot_does(base, side):
    rng = np.random.default_rng(8)
    spot = np.exp(-((np.indices((side, side)) - side / 2) ** 2).sum(axis=0) / 8)
    faint = rng.poisson(4 * np.roll(spot, 5, axis=0), (4, side, side))
    strays = np.zeros((20, side, side))
    for frame, counts in zip(strays, 4 * [1, 3, 9, 30, 100], strict=True):
        frame[tuple(rng.integers(0, side, (2, counts)))] = 1
    frames = np.concatenate([rng.poisson(200 * spot, (10, side, side)), faint, strays])
    np.save("frames.npy", frames.astype(np.uint16))
    found = register("frames.npy --base", base)
    assert abs(found[:10]).max() < 0.2
    assert abs(found[10:14] - [5, 0]).max() < 1.5
    assert np.isnan(found[14:]).all()


def test_a_saved_base_gives_the_same_shifts_with_darks_and_flats():
    truth = simulate("--frames 5 --dose 1000")
    rng = np.random.default_rng(2)
    dark, gain = rng.uniform(0, 3000, (256, 256)), rng.uniform(0.5, 1.5, (256, 256))
    np.save("frames.npy", np.load("frames.npy") * gain + dark)
    np.save("dark.npy", [dark - 5, dark + 5])
    np.save("flat.npy", 500 * gain + dark)
    first = register("frames.npy --darks dark.npy --flats flat.npy --save-base base.tif")
    assert rms(first - truth) < 0.01
    assert rms(register("frames.npy --darks dark.npy --flats flat.npy --base base.tif") - first) < 1e-3


@pytest.mark.parametrize("name", ["maps.npy", "maps.h5", "maps.tif"])
def test_maps_are_shaped_like_the_scan(name):
    truth = simulate("--scan-shape 5x3 --rows 96 --columns 128 --dose 3000")
    raymill("register frames.npy --scan-shape 5x3 -o out.csv --picture maps.png --report r.json --maps", name)
    dy, dx, confidence, flag, magnitude, angle = tifffile.imread(name) if "tif" in name else read_volume(name)
    assert rms(np.stack([dy, dx], axis=-1) - truth.reshape(3, 5, 2)) < 0.02
    assert np.allclose(magnitude * np.exp(1j * np.radians(angle)), dx + 1j * dy, atol=1e-4)
    assert confidence.min() > 8
    assert not flag.any()
    assert list(table("out.csv")[7])[:3] == [7, 1, 2]
    assert json.loads(Path("r.json").read_text())["scan_shape"] == [3, 5]
    assert Path("maps.png").read_bytes().startswith(b"\x89PNG")


def test_descan_flip_and_rotation():
    simulate("--scan-shape 5x4 --rows 64 --columns 64 --max-shift 4")
    plain = register("frames.npy")
    plane = np.column_stack([np.ones(20), *np.divmod(np.arange(20), 5)])
    flat = plain - plane @ np.linalg.lstsq(plane, plain, rcond=None)[0]
    assert np.allclose(register("frames.npy --scan-shape 5x4 --descan plane"), flat, atol=1e-4)
    assert np.allclose(register("frames.npy --descan mean"), plain - plain.mean(axis=0), atol=1e-4)
    assert np.allclose(register("frames.npy --flip-y --scan-rotation 90"), plain[:, ::-1], atol=1e-4)


def test_aligned_frames_and_their_mean_lie_on_the_base():
    simulate("--frames 7 --rows 199 --columns 201 --noise off --dose 10000 --scene smooth")
    register("frames.npy --base 0 --aligned aligned.npy --mean mean.npy --picture track.png")
    first = np.load("frames.npy")[0]
    assert abs(np.load("aligned.npy") - first)[:, 11:-11, 11:-11].max() < 30
    assert abs(np.load("mean.npy")[0] - first).mean() < 5


def test_a_kernel_from_text_is_the_same_as_from_an_array():
    simulate("--frames 3 --dose 10")
    np.save("sobel.npy", np.array([[-1, 0, 1], [-2, 0, 2], [-1, 0, 1.5]]))
    expected = register("frames.npy --base 0 --kernel-file sobel.npy")
    assert not np.array_equal(expected, register("frames.npy --base 0"))
    for text in (
        "# Sobel\n-1 0 1\n-2 0 2\n-1 0 1.5\n",
        "\ufeff-1,0,1\r\n-2,0,2\r\n-1,0,1.5",
        "-1;0;1\n-2;0;2\n-1;0;1,5",
    ):
        Path("sobel.txt").write_text(text)
        assert np.array_equal(register("frames.npy --base 0 --kernel-file sobel.txt"), expected)
    Path("sobel.txt").write_text("1 2 3\n4 5\n")
    refused("register frames.npy --kernel-file sobel.txt -o new.csv", saying=["line 2", "2 numbers"])


def test_mistakes_are_refused_before_anything_is_written():
    simulate("--frames 4 --rows 32 --columns 32 --max-shift 1")
    np.save("small.npy", np.ones((20, 32)))
    for options, facts in [
        ("", ["no output"]),
        ("-o frames.csv", ["--overwrite"]),
        ("-o a.csv --aligned frames.npy --overwrite", ["frames.npy"]),
        ("-o a.npy --mean a.npy", ["two outputs"]),
        ("-o a.txt", [".csv"]),
        ("-o a.csv --base small.npy", ["32 rows", "20"]),
        ("-o a.csv --base 4", ["0 to 3"]),
        ("-o a.csv --scan-shape 3x2", ["4 frames", "3 x 2", "takes 6"]),
        ("-o a.csv --raw 32x31:uint16", ["--raw does not apply"]),
        ("-o a.csv --flyback 1", ["--scan-shape"]),
    ]:
        refused("register frames.npy", options, saying=facts)
