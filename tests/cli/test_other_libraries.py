"""Outputs as zarr, fabio and SimpleITK read them, and input as hdf5plugin compresses it."""

import itertools
import json
import os
import re
from pathlib import Path

import fabio
import h5py
import hdf5plugin
import numpy as np
import pytest
import SimpleITK
import zarr
from program import raymill, read_scan, refused
from test_outputs import ODD_NAME, TYPES, oddly_named, recon

WITHOUT_HALF = ["float32", "uint16", "uint8"]


def means_of(values):
    even = np.pad(values.astype(float), [(0, length % 2) for length in values.shape], constant_values=np.nan)
    slices, rows, columns = even.shape
    return np.nanmean(even.reshape(slices // 2, 2, rows // 2, 2, columns // 2, 2), axis=(1, 3, 5))


@pytest.mark.parametrize("dtype", TYPES)
def test_zarr_has_a_pyramid_of_means(dtype):
    raymill("simulate parallel --views 30 --rows 11 --columns 517 -o scan.h5")
    volume = recon("scan.h5", "rec.ome.zarr", f"--type {dtype}")
    store = zarr.open_group("rec.ome.zarr", mode="r")
    (image,) = store.attrs["multiscales"]
    assert image["version"] == "0.4"
    assert image["axes"] == [{"name": name, "type": "space", "unit": "millimeter"} for name in "zyx"]
    assert store.attrs["raymill"]["units"] == "1/mm"
    levels = [store[level["path"]][:] for level in image["datasets"]]
    assert [level.shape[1] for level in levels] == [517, 259, 130, 65]
    np.testing.assert_array_equal(levels[0], volume, strict=True)
    for fine, coarse in itertools.pairwise(levels):
        if dtype.startswith("uint"):
            np.testing.assert_array_equal(coarse, np.rint(means_of(fine)))
        else:
            np.testing.assert_allclose(coarse, means_of(fine), rtol=0, atol=np.finfo(dtype).eps * abs(fine).max())
    for number, level in enumerate(image["datasets"]):
        scale, translation = level["coordinateTransformations"]
        assert scale["scale"] == pytest.approx([0.002 * 2**number] * 3)
        assert translation["translation"] == pytest.approx([0.001 * (2**number - 1)] * 3)


def test_a_single_zarr_slice_keeps_its_place():
    raymill("simulate parallel --views 30 --rows 4 --columns 200 -o scan.h5")
    recon("scan.h5", "rec.zarr", "--rows 3:4")
    coarse = zarr.open_group("rec.zarr", mode="r").attrs["multiscales"][0]["datasets"][1]
    scale, translation = coarse["coordinateTransformations"]
    assert scale["scale"] == pytest.approx([0.002, 0.004, 0.004])
    assert translation["translation"] == pytest.approx([0.006, 0.001, 0.001])


@pytest.mark.parametrize("dtype", WITHOUT_HALF)
def test_edf_frames_and_slices(scan, dtype):
    volume = recon(oddly_named(scan), "rec.edf", f"--type {dtype} --rows 1:5")
    recon(ODD_NAME, "out/rec_####.edf", f"--type {dtype} --rows 1:5")
    assert sorted(os.listdir("out")) == [f"rec_000{number}.edf" for number in range(1, 5)]
    for frames in (list(fabio.open("rec.edf").frames()), [fabio.open(name) for name in sorted(Path("out").iterdir())]):
        np.testing.assert_array_equal(np.stack([frame.data for frame in frames]), volume, strict=True)
        header = frames[-1].header
        assert [float(header[f"PSize_{axis}"]) for axis in "123"] == [2e-6] * 3
        ours = re.sub(r"\\(.)", lambda match: match[1].translate(str.maketrans("():", "{};")), header["raymill"])
        assert json.dumps(str(ODD_NAME))[1:] in json.dumps(json.loads(ours)["provenance"])


@pytest.mark.parametrize("dtype", WITHOUT_HALF)
@pytest.mark.parametrize("name", ["rec.mha", "a rec.mhd", "LIST.mhd"])
def test_metaimage_has_rtks_axes(scan, name, dtype):
    volume = recon(oddly_named(scan), name, f"--type {dtype}")
    image = SimpleITK.ReadImage(name)
    np.testing.assert_array_equal(SimpleITK.GetArrayFromImage(image), volume.swapaxes(0, 1), strict=True)
    assert image.GetSpacing() == (0.002,) * 3
    assert image.TransformContinuousIndexToPhysicalPoint((31.5, 2, 31.5)) == pytest.approx((0, 0, 0))
    assert image.GetMetaData("RaymillUnits") == "1/mm"
    parts = sum(key.startswith("RaymillProvenance") for key in image.GetMetaDataKeys())
    provenance = json.loads("".join(image.GetMetaData(f"RaymillProvenance{part}")[1:-1] for part in range(parts)))
    assert json.dumps(str(ODD_NAME))[1:] in json.dumps(provenance)


def compress(scan, chunks, dtype="<u2", **filters):
    with h5py.File("packed.h5", "w") as file:
        for name, values in read_scan(scan).items():
            options = {"chunks": chunks, "dtype": dtype, **filters} if name == "data" else {}
            file.create_dataset(f"exchange/{name}", data=values, **options)


CODECS = [
    ("LZ4", hdf5plugin.LZ4()),
    ("LZ4", hdf5plugin.LZ4(nbytes=250)),
    ("shuffle, zstd, fletcher32", {**hdf5plugin.Zstd(), "shuffle": True, "fletcher32": True}),
    ("bitshuffle", hdf5plugin.Bitshuffle(cname="none")),
    ("bitshuffle-LZ4", hdf5plugin.Bitshuffle()),
    ("bitshuffle-zstd", hdf5plugin.Bitshuffle(nelems=40, cname="zstd")),
    ("Blosc", hdf5plugin.Blosc()),
    ("Blosc", hdf5plugin.Blosc("zstd", shuffle=hdf5plugin.Blosc.BITSHUFFLE)),
]


@pytest.mark.parametrize(("name", "filters"), CODECS)
@pytest.mark.parametrize(("chunks", "dtype"), [((1, 5, 64), "<u2"), ((7, 3, 33), ">u4"), ((90, 5, 64), "<f8")])
def test_compressed_input_gives_the_same_volume(scan, name, filters, chunks, dtype):
    compress(scan, chunks, dtype, **filters)
    assert name in raymill("info packed.h5").stdout
    raymill("recon packed.h5 --pixel-size 1mm -o rec.npy")
    raymill("recon", scan, "--pixel-size 1mm -o plain.npy")
    np.testing.assert_array_equal(np.load("rec.npy"), np.load("plain.npy"))


@pytest.mark.parametrize(("name", "filters"), CODECS)
def test_a_chunk_that_ends_early_is_named(scan, name, filters):
    compress(scan, (30, 5, 64), **filters)
    with h5py.File("packed.h5", "r+") as file:
        data = file["exchange/data"].id
        skipped, stored = data.read_direct_chunk((30, 0, 0))
        data.write_direct_chunk((30, 0, 0), stored[:-9], skipped)
    refused("recon packed.h5 -o rec.npy", saying=["packed.h5", "damaged", "(30, 0, 0)"])


ANY_VALUES = "--values line-integrals --angles 0:180 --center 205"


def large_chunks(chunks, dtype, filters):
    values = np.random.default_rng(1).poisson(np.linspace(1, 900, 333)[:, None], (4, 333, 411)).astype(dtype)
    values[:, 100:200] = 7  # Blocks then differ greatly in their stored sizes.
    with h5py.File("packed.h5", "w") as file:
        file.create_dataset("exchange/data", data=values, chunks=chunks, **filters)
    return values


@pytest.mark.parametrize(
    ("chunks", "dtype", "filters"),
    [
        ((1, 333, 411), "<u2", hdf5plugin.Bitshuffle()),
        ((3, 201, 301), ">u4", hdf5plugin.Bitshuffle(nelems=40, cname="zstd")),
        ((1, 333, 411), "<u2", hdf5plugin.Bitshuffle(nelems=8)),
        ((1, 333, 411), "<u4", hdf5plugin.Bitshuffle()),
        ((2, 333, 411), "<u1", hdf5plugin.Bitshuffle()),
        ((1, 333, 411), "<f4", hdf5plugin.Bitshuffle(nelems=100_000)),
    ],
)
def test_any_rows_of_large_bitshuffled_chunks_are_read_alone(chunks, dtype, filters):
    np.save("plain.npy", large_chunks(chunks, dtype, filters))
    for rows in ("0:1", "96:128", "195:235", "332:333"):
        for name in ("packed.h5", "plain.npy"):
            raymill("recon", name, ANY_VALUES, f"--rows {rows} --overwrite -o from-{name}.npy")
        np.testing.assert_array_equal(np.load("from-packed.h5.npy"), np.load("from-plain.npy.npy"))


def test_a_gpu_is_sent_bitshuffled_blocks_as_they_are_stored():
    if "cuda:0" not in raymill("devices").stdout:
        pytest.skip("no CUDA GPU")
    np.save("plain.npy", large_chunks((1, 333, 411), "<u2", hdf5plugin.Bitshuffle()))
    uploaded = {}
    for name in ("packed.h5", "plain.npy"):
        raymill("recon", name, ANY_VALUES, f"--devices cuda:0 -o from-{name}.npy --report to-{name}.json")
        stages = json.loads(Path(f"to-{name}.json").read_text())["stages"]
        uploaded[name] = sum(stage["bytes"] for stage in stages if stage["name"] == "upload")
    assert 0 < uploaded["packed.h5"] < 0.6 * uploaded["plain.npy"]
    np.testing.assert_array_equal(np.load("from-packed.h5.npy"), np.load("from-plain.npy.npy"))


def test_a_large_bitshuffled_chunk_that_ends_early_is_named():
    large_chunks((1, 333, 411), "<u2", hdf5plugin.Bitshuffle())
    with h5py.File("packed.h5", "r+") as file:
        data = file["exchange/data"].id
        data.write_direct_chunk((2, 0, 0), data.read_direct_chunk((2, 0, 0))[1][:20_000])
    refused("recon packed.h5", ANY_VALUES, "--rows 320: -o rec.npy", saying=["damaged", "(2, 0, 0)"])


def test_a_damaged_block_of_a_large_bitshuffled_chunk_is_named():
    large_chunks((1, 333, 411), "<u2", hdf5plugin.Bitshuffle())
    with h5py.File("packed.h5", "r+") as file:
        data = file["exchange/data"].id
        stored = bytearray(data.read_direct_chunk((1, 0, 0))[1])
        stored[16:19] = b"\x00\x09\x00"  # A match before there is anything to repeat.
        data.write_direct_chunk((1, 0, 0), bytes(stored))
    refused("recon packed.h5", ANY_VALUES, "--rows 0:40 -o rec.npy", saying=["damaged", "(1, 0, 0)"])


def test_a_missing_plugin_is_named(scan):
    compress(scan, (1, 5, 64), **hdf5plugin.BZip2())
    without = {**os.environ, "HDF5_PLUGIN_PATH": str(Path.cwd())}
    refused("recon packed.h5 -o rec.npy", saying=["packed.h5", "307", "bzip2", "HDF5_PLUGIN_PATH"], env=without)


def test_every_format_puts_a_cone_beam_volume_in_one_place():
    raymill("simulate cone --columns 40 --rows 24 --views 36 -o scan.mha")
    assert SimpleITK.ReadImage("scan.mha").GetSize() == (40, 24, 36)
    for name in ("rec.mha", "rec.h5", "rec.zarr"):
        raymill("recon scan.mha --geometry scan.xml -o", name)
    image = SimpleITK.ReadImage("rec.mha")
    origin, spacing = np.array(image.GetOrigin()), np.array(image.GetSpacing())
    with h5py.File("rec.h5") as file:
        data = file["exchange/data"]
        np.testing.assert_array_equal(SimpleITK.GetArrayFromImage(image).swapaxes(0, 1), data[()])
        assert data.attrs["origin_mm"] == pytest.approx(origin)
        assert data.attrs["direction"] == pytest.approx(image.GetDirection())
        assert data.attrs["voxel_size_mm"] == pytest.approx(spacing[[1, 2, 0]])
    level = zarr.open_group("rec.zarr", mode="r").attrs["multiscales"][0]["datasets"][0]
    assert level["coordinateTransformations"][1]["translation"] == pytest.approx(origin[[1, 2, 0]])
