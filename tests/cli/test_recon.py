"""Inputs, outputs, config files and reports."""

import json
import os
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
import tifffile
from program import files_here, line_integrals, raymill, read_scan, read_volume, relative_rms, write_scan

OUTPUTS = ["rec", "rec.h5", "rec.npy"]


def stored_with(output):
    """The range, unit and provenance that an output carries."""
    if output.endswith(".npy"):
        return json.loads(Path(output + ".json").read_text())
    if output.endswith(".h5"):
        with h5py.File(output) as file:
            attributes = dict(file["exchange/data"].attrs)
        return attributes | {"provenance": json.loads(attributes["provenance"])}
    with tifffile.TiffFile(min(Path(output).glob("*.tif"))) as file:
        return json.loads(file.pages[0].description)


@pytest.mark.parametrize("output", OUTPUTS)
@pytest.mark.parametrize(("kind", "precision"), [("float32", 0), ("float16", 2**-11)])
def test_float_outputs(scan, volume, output, kind, precision):
    raymill("recon", scan, "-o", output, "--type", kind)
    values = read_volume(output)
    assert (values.dtype, values.shape) == (kind, (5, 64, 64))
    assert np.abs(values - volume).max() <= precision * np.abs(volume).max()
    assert stored_with(output)["provenance"]["options"]["type"] == kind


@pytest.mark.parametrize("output", OUTPUTS)
@pytest.mark.parametrize("kind", ["uint16", "uint8"])
def test_integer_outputs_record_their_scale(scan, volume, output, kind):
    raymill("recon", scan, "-o", output, "--type", kind)
    codes = read_volume(output)
    low, high = stored_with(output)["range"]
    step = (high - low) / np.iinfo(kind).max
    assert codes.dtype == kind
    assert np.abs(low + step * codes - volume.clip(low, high)).max() < 0.51 * step
    assert np.mean((volume < low) | (volume > high)) < 0.01


def test_clipped_voxels_are_counted(scan, volume):
    result = raymill("recon", scan, "-o rec.npy --type uint16 --range -0.01:0.02 --report r.json")
    report = json.loads(Path("r.json").read_text())
    assert report["range"] == [-0.01, 0.02]
    assert report["clipped_voxels"] == pytest.approx(np.sum((volume < -0.01) | (volume > 0.02)), abs=2)
    assert str(report["clipped_voxels"]) in result.stderr


@pytest.mark.parametrize(("rows", "wanted"), [("1:3", [1, 2]), ("3", [3]), ("3:", [3, 4]), (":1", [0])])
def test_rows_keep_their_numbers(scan, volume, rows, wanted):
    raymill("recon", scan, "-o rec --rows", rows)
    assert [int(name.stem[-5:]) for name in sorted(Path("rec").iterdir())] == wanted
    assert relative_rms(read_volume("rec"), volume[wanted]) < 1e-3


def test_pixel_size_gives_values_per_millimetre(scan, volume):
    assert "1/mm" in raymill("recon", scan, "-o rec.npy --pixel-size 2µm").stdout
    assert relative_rms(read_volume("rec.npy"), volume / 0.002) < 1e-3


@pytest.mark.parametrize(
    "options",
    [
        "counts.npy --values counts --flats flats.npy --darks darks.npy --angles 0:180",
        "sums.npy --values line-integrals --angles angles.txt",
        "sinograms.npy --values Transmission --order sinograms --angles 0:178 --endpoint",
    ],
)
def test_npy_input(scan, volume, options):
    arrays = read_scan(scan)
    sums = line_integrals(arrays)
    for name, data in {"counts": "data", "flats": "data_white", "darks": "data_dark"}.items():
        np.save(name, arrays[data])
    np.save("sums", sums)
    np.save("sinograms", np.ascontiguousarray(np.exp(-sums).swapaxes(0, 1), "float32"))
    np.savetxt("angles.txt", arrays["theta"])
    raymill("recon -o rec.npy", options)
    assert relative_rms(read_volume("rec.npy"), volume) < 1e-3


def test_negative_angles_turn_the_slice(scan, volume):
    raymill("recon", scan, "-o rec.npy --angles -90:90")
    assert relative_rms(read_volume("rec.npy"), np.rot90(volume, -1, axes=(1, 2))) < 2e-3


def test_dead_pixels_and_nan_are_repaired_and_reported(scan, volume):
    arrays = {name: data.astype("float32") for name, data in read_scan(scan).items()}
    for name in ("data", "data_white", "data_dark"):
        arrays[name][:, 2, 20] = 0
    arrays["data"][7, 3, 30] = np.nan
    write_scan("faulty.h5", arrays)
    result = raymill("recon faulty.h5 -o rec.npy --report r.json --quiet")
    report = json.loads(Path("r.json").read_text())
    assert (report["dead_pixels"], report["repaired_samples"]) == (1, 91)
    assert result.stderr.startswith("raymill: warning: ")
    assert relative_rms(read_volume("rec.npy"), volume) < 0.05


def test_config_paths_start_from_its_folder_and_flags_win(scan):
    Path("job").mkdir()
    shutil.copy(scan, "job/é 1.h5")
    text = 'input = "é 1.h5"\noutput = "a.h5"\nfilter = "hann"\nrows = 2\ndry_run = true\nquiet = true\n'
    Path("job/job.toml").write_text(text, encoding="utf-8")
    assert raymill("recon --rows 0:2 --config job/job.toml --dry-run=false").stdout == ""
    raymill("recon", scan, "-o b.h5 --filter hann --rows 0:2")
    assert np.array_equal(read_volume("job/a.h5"), read_volume("b.h5"))


def test_stored_options_repeat_the_job(scan):
    raymill("recon", scan, "-o a.h5 --center 30.25 --filter cosine --rows 1: --memory 1.5g --pixel-size 0.7um")
    options = stored_with("a.h5")["provenance"]["options"]
    Path("job.toml").write_text("".join(f"{name} = {json.dumps(value)}\n" for name, value in options.items()))
    raymill("recon --config job.toml -o b.h5")
    assert np.array_equal(read_volume("a.h5"), read_volume("b.h5"))


def test_report_names_the_slowest_stage(scan):
    raymill("recon", scan, "-o rec/ --report rec/report.json")
    report = json.loads(Path("rec/report.json").read_text())
    assert report["shape"] == [5, 64, 64]
    assert len(report["stages"]) >= 3
    assert report["bottleneck"] == max(report["stages"], key=lambda stage: stage["seconds"])["name"]


def test_names_need_not_be_utf8(scan, volume):
    name = Path(os.fsdecode(b'caf\xe9 "1".h5'))
    raymill("recon", scan, "--report r.json -o", name)
    assert json.loads(Path("r.json").read_text(encoding="utf-8"))["output"] == 'caf\ufffd "1".h5'
    assert np.array_equal(read_volume(name), volume)


def test_dry_run_writes_nothing(scan):
    assert "5 x 64 x 64" in raymill("recon", scan, "-o rec --dry-run").stdout
    assert files_here() == {}


def test_overwrite_replaces_the_slices_and_nothing_else(scan):
    raymill("recon", scan, "-o rec --report r.json")
    Path("rec/notes.txt").write_text("mine")
    raymill("recon", scan, "-o rec --report r.json --rows 1 --overwrite")
    assert len(read_volume("rec")) == 1
    assert json.loads(Path("r.json").read_text())["shape"][0] == 1
    assert Path("rec/notes.txt").read_text() == "mine"


@pytest.mark.parametrize("blank", [0, np.nan])
def test_a_blank_flat_is_left_out(scan, blank):
    arrays = read_scan(scan)
    flats = arrays["data_white"].astype("f4")
    write_scan("clean.h5", arrays | {"data_white": flats})
    write_scan("blank.h5", arrays | {"data_white": np.insert(flats, 2, blank, axis=0)})
    for name in ("clean", "blank"):
        raymill(f"recon {name}.h5 --center 31.5 -o {name}.npy")
    assert np.array_equal(np.load("blank.npy"), np.load("clean.npy"))


@pytest.mark.parametrize("noise", [0, 3])
@pytest.mark.parametrize("options", ["", "--stripes sorting --paganin-length 2um --pixel-size 1um", "--bin 2"])
def test_a_dead_row_takes_its_neighbours_samples(scan, noise, options):
    arrays = read_scan(scan)
    rng = np.random.default_rng(1)
    for name in ("data", "data_white", "data_dark"):
        arrays[name][:, 3] = arrays[name][:, 2]
    write_scan("twice.h5", arrays)
    for name in ("data", "data_white", "data_dark"):
        arrays[name][:, 3] = 100 + rng.integers(-noise, noise + 1, arrays[name][:, 3].shape)
    write_scan("gap.h5", arrays)
    raymill("recon twice.h5 --center 31.5 -o twice.npy", options)
    assert "row 3" in raymill("recon gap.h5 --center 31.5 -o all.npy", options).stderr
    assert relative_rms(np.load("all.npy"), np.load("twice.npy")) < 1e-4
    raymill("recon gap.h5 --center 31.5 --rows 3 -o one.npy", options)
    raymill("center gap.h5 --sweep 31.5:32.5:0.5 --rows 3 -o sweep", options)
    for one in (np.load("one.npy")[0], tifffile.imread(min(Path("sweep").glob("*.tif")))):
        assert relative_rms(one, np.load("twice.npy")[1 if "bin" in options else 3]) < 1e-4


def test_a_gap_between_modules_does_not_spoil_a_cone_beam():
    raymill("simulate cone --views 60 --columns 64 --rows 64 -o scan.mha")
    values = np.frombuffer(Path("scan.mha").read_bytes()[-4 * 60 * 64 * 64 :], "f4").reshape(60, 64, 64)
    flats = np.full((1, 64, 64), 1000, "f4")
    counts = flats * np.exp(-values / values.max())
    geometry = "--source-distance 300 --detector-distance 450 --pixel-size 1mm"
    for name in ("whole", "gap"):
        np.save("counts.npy", counts)
        np.save("flats.npy", flats)
        raymill(f"recon counts.npy --flats flats.npy --center 31.5 -o {name}.npy", geometry)
        counts[:, 29:35] = flats[:, 29:35] = 0
    assert relative_rms(np.load("gap.npy"), np.load("whole.npy")) < 0.1


def test_a_dead_row_at_the_edge_is_named(scan):
    arrays = read_scan(scan)
    arrays["data_white"][:, 4] = 0
    write_scan("gap.h5", arrays)
    assert "row 4" in raymill("recon gap.h5 --center 31.5 -o rec.npy").stderr
    assert np.isfinite(np.load("rec.npy")).all()
