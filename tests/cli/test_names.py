"""File names are found in either of Unicode's spellings, and stay text wherever they are written."""

import json
import os
import re
import shutil
import subprocess
import unicodedata
from pathlib import Path

import fabio
import h5py
import numpy as np
import pytest
import SimpleITK
import tifffile
from hog_tools import BOX, describe, results, save, texture, write_linear_model, write_table
from program import PROGRAM, command, raymill, refused
from scans import edf, ini, metaimage, tiff_folder

SMALL = "--window 16x16 --preset opencv-cuda"
VIEWS = np.random.default_rng(0).integers(1000, 3000, (12, 4, 16), np.uint16)
NAME = "café 45° \u2212 Å"
NIKON = {"SrcToObject": 100, "SrcToDetector": 400, "DetectorPixelsX": 16, "DetectorPixelsY": 4, "Projections": 12}
NIKON |= {"DetectorPixelSizeX": 1, "DetectorPixelSizeY": 1, "AngularStep": 30, "WhiteLevel": 4000}


@pytest.fixture(params=[("NFC", "NFC"), ("NFC", "NFD"), ("NFD", "NFC")], ids="-".join)
def spellings(request):
    """As typed, and as stored."""
    return [unicodedata.normalize(form, NAME) for form in request.param]


def recon(*parts):
    raymill("recon", *parts, "-o rec.npy --overwrite")
    return np.load("rec.npy")


def test_a_table_finds_its_images(spellings):
    typed, stored = spellings
    image = save(f"{stored}/{stored}.png", texture(0, 16, 16))
    expected = describe(image, SMALL)
    for cell, given in [(f"{typed}/{typed}.png", []), (f"/away/{typed}/{typed}.png", [image]), (typed, [image])]:
        table = write_table("r.csv", ["image", *BOX], [[cell, 0, 0, 16, 16]])
        np.testing.assert_array_equal(describe(*given, "--regions", table, SMALL), expected)


def test_files_that_differ_only_in_spelling_stay_apart():
    names = [unicodedata.normalize(form, "é.png") for form in ("NFC", "NFD")]
    images = [save(f"in/{name}", texture(seed, 16, 16)) for seed, name in enumerate(names)]
    table = write_table("r.csv", ["image", *BOX], [[name, 0, 0, 16, 16] for name in names])
    np.testing.assert_array_equal(describe("in --regions", table, SMALL), describe(*images, SMALL))


def test_a_name_in_another_encoding_says_so():
    save("in/é.png", texture(0, 16, 16))
    Path("r.csv").write_text("image,x,y,width,height\né.png,0,0,16,16\n", "cp1252")
    refused("hog describe in --regions r.csv -o d.npy", saying=["line 2", "UTF-8"])


def test_a_metaimage_header_finds_its_data(spellings):
    typed, stored = spellings
    metaimage("whole.mha", VIEWS)
    metaimage("split.mhd", VIEWS, f"{typed}.raw")
    VIEWS.tofile(f"{stored}.raw")
    options = "--angles 0:180 --center 7"
    np.testing.assert_array_equal(recon("split.mhd", options), recon("whole.mha", options))


def test_a_scanners_settings_find_its_projections(spellings):
    for folder, (typed, stored) in {"plain": ("p", "p"), "odd": spellings}.items():
        tiff_folder(f"{folder}/{stored}_{{:04}}.tif", VIEWS, 1)
        ini(f"{folder}/scan.xtekct", {"XTekCT": {"Name": typed, **NIKON}})
    np.testing.assert_array_equal(recon("odd --center 7.5"), recon("plain --center 7.5"))


def test_a_par_file_finds_its_frames(spellings):
    keys = "NUM_LAST_IMAGE = 11\nNUM_IMAGE_1 = 16\nNUM_IMAGE_2 = 4\nANGLE_BETWEEN_PROJECTIONS = 15\n"
    keys += "ROTATION_AXIS_POSITION = 7\nEND_VOXEL_1 = 16\nEND_VOXEL_2 = 16\nTAKE_LOGARITHM = NO\n"
    for name, (typed, stored) in {"plain": ("p", "p"), "odd": spellings}.items():
        Path(stored).mkdir()
        for number, view in enumerate(VIEWS):
            Path(stored, f"{stored}{number:04}.edf").write_bytes(edf(view))
        Path(f"{name}.par").write_text(f"FILE_PREFIX =\u00a0/away/{typed}/{typed}\n{keys}", "utf-8")
    np.testing.assert_array_equal(recon("odd.par"), recon("plain.par"))


# Each would end a value, start a key or run a command in some format.
AWKWARD = "=a\"b' <c>&{d}; \\ $(e) `f` %s #\t\r\nNDims = 9\n\x1b[0m é" + os.fsdecode(b"\xff")


def itk_provenance(path):
    image = SimpleITK.ReadImage(path)
    parts = sum(key.startswith("RaymillProvenance") for key in image.GetMetaDataKeys())
    return json.loads("".join(image.GetMetaData(f"RaymillProvenance{part}")[1:-1] for part in range(parts)))


def hdf5_provenance(path):
    with h5py.File(path) as file:
        return json.loads(file["exchange/data"].attrs["provenance"])


def tiff_provenance(path):
    with tifffile.TiffFile(path) as file:
        return json.loads(file.imagej_metadata["raymill"] if file.is_imagej else file.pages[0].description)


def edf_provenance(path):
    with fabio.open(path) as file:
        text = file.header["raymill"]
    marks = {"(": "{", ")": "}", ":": ";", "\\": "\\"}
    return json.loads(re.sub(r"\\(.)", lambda match: marks[match[1]], text))


def json_in(path):
    return json.loads(Path(path).read_text("utf-8"))


PROVENANCE = {
    "rec": lambda: tiff_provenance("rec/slice_00000.tif"),
    "rec.tif": lambda: tiff_provenance("rec.tif"),
    "rec.h5": lambda: hdf5_provenance("rec.h5"),
    "rec.npy": lambda: json_in("rec.npy.json"),
    "rec.zarr": lambda: json_in("rec.zarr/.zattrs"),
    "rec.mha": lambda: itk_provenance("rec.mha"),
    "rec.edf": lambda: edf_provenance("rec.edf"),
    "rec.vol": lambda: json.loads(Path("rec.vol.info").read_text().splitlines()[-1].split(" = ")[1]),
}


def holds_the_name(stored):
    """JSON cannot hold a byte that is not UTF-8, which becomes U+FFFD."""
    return json.dumps(os.fsencode(AWKWARD).decode(errors="replace"))[1:-1] in json.dumps(stored)


@pytest.mark.parametrize("output", PROVENANCE)
def test_an_inputs_name_stays_text_in_headers_and_reports(scan, output):
    shutil.copy(scan, f"{AWKWARD}.h5")
    raymill("recon", Path(f"{AWKWARD}.h5"), f"--report report.json -o {output}")
    assert holds_the_name(PROVENANCE[output]())
    assert holds_the_name(json_in("report.json"))


@pytest.mark.parametrize("name", ["=a; b'c\" {é} 45°", " lead", "LIST 2D", "LOCAL", "#1"])
def test_a_mhd_header_names_its_own_data(scan, volume, name):
    raymill("recon", scan, "-o", Path(f"{name}.mhd"))
    np.testing.assert_array_equal(
        SimpleITK.GetArrayFromImage(SimpleITK.ReadImage(f"{name}.mhd")).swapaxes(0, 1), volume
    )
    assert "64 x 5 x 64 float32" in raymill("info", Path(f"{name}.mhd")).stdout


@pytest.mark.parametrize("start", ["=", "+", "-", "@", "\t", "\r"])
def test_a_name_is_no_formula_in_a_table(start):
    image = save(Path(start + AWKWARD[:-1] + ".png").absolute(), texture(0, 16, 16))
    write_linear_model("w.model", np.ones(36))
    table = write_table("r.csv", ["image", *BOX], [[image.name, 0, 0, 16, 16]])
    (row,) = results("score", "--model w.model --regions", table, SMALL)
    assert row["image"] == f"./{image.name}"


def test_a_printed_command_can_be_pasted():
    words = command("simulate cone --views 40 --rows 4 --columns 16 -o", Path(f"{AWKWARD}.mha"))
    printed = subprocess.run(words, capture_output=True, check=True).stdout
    line = printed.partition(b"To reconstruct it: ")[2]
    subprocess.run(["bash", "-c", line], env=os.environ | {"PATH": f"{PROGRAM.parent}:{os.defpath}"}, check=True)
    assert Path("volume.mha").exists()
