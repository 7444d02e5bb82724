"""The outputs that tifffile, h5py and NumPy can open."""

import json
import tempfile
from pathlib import Path

import numpy as np
import pytest
import tifffile
from program import raymill, read_volume

TYPES = ["float32", "float16", "uint16", "uint8"]
ODD_NAME = Path("a=b; {c} \\ 'é'\nslices=9.h5")


def recon(scan, output, *options):
    """Returns the same volume by way of a .npy file."""
    for name in (Path(output), Path("same.npy")):
        raymill("recon", scan, "--pixel-size 2um --overwrite", *options, "-o", name)
    return np.load("same.npy")


def oddly_named(scan):
    ODD_NAME.write_bytes(scan.read_bytes())
    return ODD_NAME


@pytest.mark.parametrize("dtype", TYPES)
def test_a_tiff_stack_has_its_values_and_spacing(scan, dtype):
    volume = recon(oddly_named(scan), "rec.TIFF", f"--type {dtype}")
    with tifffile.TiffFile("rec.TIFF") as file:
        assert file.is_bigtiff
        assert file.series[0].axes == "ZYX"
        np.testing.assert_array_equal(file.asarray(), volume, strict=True)
        np.testing.assert_array_equal([page.asarray() for page in file.pages], volume)
        assert file.pages[4].resolution == (0.5, 0.5)
        facts = file.imagej_metadata
    assert (facts["unit"], facts["spacing"], facts["slices"]) == ("micron", 2, 5)
    ours = json.loads(facts["raymill"])
    assert ours["units"] == "1/mm"
    assert json.dumps(str(ODD_NAME))[1:] in json.dumps(ours["provenance"])


def test_a_vol_file_has_its_statistics(scan):
    volume = recon(oddly_named(scan), "rec.vol")
    first, *lines = Path("rec.vol.info").read_text().splitlines()
    facts = dict(line.split(" = ") for line in lines)
    assert first == "! PyHST_SLAVE VOLUME INFO FILE"
    assert (facts["voxelSize"], facts["BYTEORDER"], facts["units"]) == ("2", "LOWBYTEFIRST", "1/mm")
    shape = [int(facts[f"NUM_{axis}"]) for axis in "ZYX"]
    np.testing.assert_array_equal(np.fromfile("rec.vol", "<f4").reshape(shape), volume)
    ranked = np.sort(volume, axis=None)
    for low, high, fraction in (("ValMin", "ValMax", 0), ("s1", "s2", 1e-5), ("S1", "S2", 2e-3)):
        dropped = int(fraction * volume.size)
        assert (np.float32(facts[low]), np.float32(facts[high])) == (ranked[dropped], ranked[-1 - dropped])


@pytest.mark.skipif(not Path("/dev/shm").is_dir(), reason="needs a RAM disk at /dev/shm")
def test_a_ram_disk_gets_the_same_values():
    raymill("simulate parallel --views 30 --rows 37 --columns 301 -o scan.h5")
    raymill("recon scan.h5 -o rec")
    volume = read_volume("rec")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as name:
        files = {suffix: Path(name, "rec." + suffix) for suffix in ("h5", "npy", "tif", "mha", "edf")}
        for path in files.values():
            raymill("recon scan.h5 -o", path)
        for values in (read_volume(files["h5"]), read_volume(files["npy"]), tifffile.imread(files["tif"])):
            np.testing.assert_array_equal(values, volume)
        assert files["mha"].read_bytes().endswith(volume.swapaxes(0, 1).tobytes())
        frames = np.fromfile(files["edf"], "<f4").reshape(37, -1)
        np.testing.assert_array_equal(frames[:, -301 * 301 :].reshape(volume.shape), volume)
