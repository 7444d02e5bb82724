"""Small files that promise far more than they hold, and absurd options: each is refused, within 1 GB of memory."""

import gzip
import io
import json
import resource
import struct
import zlib
from pathlib import Path

import h5py
import numpy as np
import pytest
import scans
import tifffile
from PIL import Image
from program import raymill, refused

FRAMES = np.ones((2, 3, 4), "u2")
HUGE = (100_000, 4000, 4000)
RECON = "recon a --angles 0:180 --values line-integrals --center 1 -o out.npy"
REGISTER = "register a -o out.csv"
DESCRIBE = "hog describe a --window 16x16 -o out.npy"
SCORE = "hog score a.png --model a -o out.csv"
CASES = []


def case(arguments, *saying):
    def register(write):
        CASES.append(pytest.param(write, arguments, saying, id=write.__name__))
        return write

    return register


def write(contents, name="a"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(contents.encode() if isinstance(contents, str) else contents)


def cap_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (10**9, 10**9))


def assert_refused(arguments, saying, status=2):
    devices = "" if arguments.startswith("simulate") else "--devices cpu"
    refused(arguments, devices, saying=saying, status=status, preexec_fn=cap_memory)


def hdf5(shape=HUGE, written=(), **storage):
    with h5py.File("a", "w") as file:
        data = file.create_dataset("exchange/data", shape, "u2", **storage)
        for corner in written:
            data.id.write_direct_chunk(corner, zlib.compress(b"short"))


@case(RECON, "never written")
def hdf5_unallocated():
    hdf5()


@case(RECON, "1 of its 100000 chunks")
def hdf5_with_one_chunk():
    hdf5(written=[(0, 0, 0)], chunks=(1, *HUGE[1:]), compression="gzip")


@case(RECON, "3.2 TB", "cannot hold")
def hdf5_with_every_chunk_a_few_bytes():
    hdf5(written=[(at, 0, 0) for at in range(0, HUGE[0], 100)], chunks=(100, *HUGE[1:]), compression="gzip")


@case(RECON, "3.2 GB", "cannot hold")
def hdf5_with_a_chunk_far_larger_than_its_array():
    hdf5(FRAMES.shape, [(0, 0, 0)], maxshape=(None,) * 3, chunks=(100, *HUGE[1:]), compression="gzip")


@case(RECON, "cut off", "3200000000")
def hdf5_in_a_short_external_file():
    write("short", "b")
    hdf5(external=[("b", 0, h5py.h5f.UNLIMITED)])


@case(RECON, "2000000", "1048576")
def hdf5_too_wide():
    hdf5((2, 1, 2_000_000), data=np.zeros((2, 1, 2_000_000), "u2"), compression="gzip")


@case(REGISTER, "1 of its 100000 chunks")
def hdf5_scan_with_one_chunk():
    hdf5((100, 1000, *HUGE[1:]), [(0, 0, 0, 0)], chunks=(1, 1, *HUGE[1:]), compression="gzip")


def virtual(file, name, sources, shape):
    layout = h5py.VirtualLayout((len(sources) * shape[0], *shape[1:]), "u2")
    for at, source in enumerate(sources):
        layout[at * shape[0] : (at + 1) * shape[0]] = h5py.VirtualSource(".", source, shape)
    return file.create_virtual_dataset(name, layout).shape


@case(RECON, "source for only 0")
def hdf5_virtual_without_sources():
    with h5py.File("a", "w") as file:
        file.create_virtual_dataset("exchange/data", h5py.VirtualLayout(HUGE, "u2"))


@case(REGISTER, "source for only 0")
def hdf5_virtual_scan_without_sources():
    with h5py.File("a", "w") as file:
        file.create_virtual_dataset("data", h5py.VirtualLayout((100, 1000, *HUGE[1:]), "u2"))


@case(RECON, "cannot hold")
def hdf5_virtual_that_repeats_one_frame():
    with h5py.File("a", "w") as file:
        shape = file.create_dataset("0", data=np.zeros((1, 1000, 1000), "u2"), compression="gzip").shape
        for level in range(6):
            shape = virtual(file, str(level + 1), [str(level)] * 10, shape)
        file["exchange/data"] = file["6"]


@case(RECON, "again and again")
def hdf5_virtual_with_millions_of_ways_down():
    with h5py.File("a", "w") as file:
        shape = file.create_dataset("0", data=FRAMES[:1, :1, :1]).shape
        for level in range(7):
            for alias in range(10):
                file[f"{level}-{alias}"] = file[str(level)]
            shape = virtual(file, str(level + 1), [f"{level}-{alias}" for alias in range(10)], shape)
        file["exchange/data"] = file["7"]


@case(RECON, "not a DXchange")
@case(REGISTER, "--h5-data")
def hdf5_groups_in_a_loop():
    with h5py.File("a", "w") as file:
        for name in range(30):
            file[str(name)] = file["/"]


def tiff(tags, name="a", **options):
    tifffile.imwrite(name, np.ones((16, 16), "u1"), metadata=None, **options)
    with tifffile.TiffFile(name, mode="r+b") as file:
        for tag, value in tags.items():
            file.pages[0].tags[tag].overwrite(value, dtype=4)


@case(RECON, "cut off", "1000000000")
def tiff_of_plain_pixels():
    tiff(dict.fromkeys(["ImageWidth", "ImageLength", "RowsPerStrip"], 1_000_000))


@case(DESCRIBE, "cannot hold")
@case(RECON, "900 MB", "cannot hold")
def tiff_of_one_compressed_strip():
    tiff(dict.fromkeys(["ImageWidth", "ImageLength", "RowsPerStrip"], 30_000), compression="zlib")


@case(DESCRIBE, "cannot hold")
@case(RECON, "cannot hold")
def tiff_with_a_tile_far_larger_than_its_page():
    tiff({"TileWidth": 48_000, "TileLength": 48_000}, compression="zlib", tile=(16, 16))


@case(RECON, "cut off")
def imagej_stack():
    tiff({}, description="ImageJ=1\nimages=10000000000\n")


def metaimage(data="LOCAL", **keys):
    scans.metaimage("a", FRAMES, data, **({"DimSize": "4000 4000 100000"} | keys))


@case(RECON, "cut off", "3200000000")
def metaimage_plain():
    metaimage()


@case(RECON, "cannot hold")
def metaimage_compressed():
    metaimage(CompressedData=True)


@case(RECON, "cannot open", "p1")
def metaimage_of_a_million_long_names():
    metaimage(f"{'./' * 1000}p%d", DimSize="4000 4000 1000000")


@case(RECON, "File name too long")
def metaimage_with_a_name_of_many_folders():
    metaimage("é/" * 300_000 + "p")


@case(RECON, "ElementDataFile", "name of a file")
def metaimage_with_a_blank_name():
    metaimage('" "')


@case(RECON, "1 MB")
def metaimage_header_without_end():
    write("NDims = 3\n" + "Comment = more\n" * 100_000)


@case(RECON, "has no ElementType")
def metaimage_with_a_long_heading_over_many_keys():
    write(f"NDims = 2\nDimSize = 1 1\n[{'h' * 400_000}]\n" + "k=1\n" * 100_000 + "[\nElementDataFile = LOCAL\n")


@case(RECON, "cut off")
def edf():
    write(scans.edf(FRAMES).replace(b"Dim_3 = 2", b"Dim_3 = 100000000000"))


@case(RECON, "header of over 1 MB")
def edf_header_without_end():
    write("{\n" + "key = value ;\n" * 100_000)


def npy(shape):
    with open("a", "wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "<u2", "fortran_order": False, "shape": shape})


@case(RECON, "cut off", "3200000000")
def npy_stack():
    npy(HUGE)


@case(REGISTER, "cut off", "3200000000")
def npy_scan():
    npy((100, 1000, *HUGE[1:]))


@case(RECON, "impossible shape")
def npy_whose_size_overflows():
    npy((2**40,) * 3)


def zarr(attributes="{}", shape=HUGE):
    array = {"shape": shape, "chunks": FRAMES.shape, "dtype": "<u2", "order": "C", "dimension_separator": "/"}
    write(json.dumps(array), "a.zarr/0/.zarray")
    write(FRAMES.tobytes(), "a.zarr/0/0/0/0")
    write(attributes, "a.zarr/.zattrs")


@case("view a.zarr", "cannot open", "49999/1333/999")
def zarr_with_one_chunk():
    zarr()


@case("view a.zarr", "nested over 32 deep")
def deep_json():
    zarr('{"raymill": ' + "[" * 400_000 + "]" * 400_000 + "}", FRAMES.shape)


@case("view a.zarr", "10000 objects")
def json_of_many_objects():
    zarr("[" + "{}," * 300_000 + "0]", FRAMES.shape)


@case("view a.vol", "cut off")
def vol():
    write("NUM_X = 4000\nNUM_Y = 4000\nNUM_Z = 100000\n", "a.vol.info")
    write("short", "a.vol")


@case(REGISTER, "cut off", "40000000")
def merlin():
    write("MQ1,1,384,1,100000,100000,U32,1x1,01,t,1,0,".ljust(384))


@case(REGISTER, "RAW", "no counter depth")
def merlin_with_a_depth_beyond_any_integer():
    write("MQ1,1,384,1,64,1,R64,1x1,01,t,1,0,MQ1A,t,1ns,1e99,".ljust(384))


@case("register a.xml -o out.csv", "2000000 x 2000000")
def empad():
    write('<a><raw_file filename="b.raw"/><pix_x>2000000</pix_x><pix_y>2000000</pix_y></a>', "a.xml")
    write(bytes(130 * 128 * 4), "b.raw")


@case("register a.xml -o out.csv", "over 1 MB")
def empad_settings_too_long():
    write("<a>" * 400_000, "a.xml")


def picture(kind):
    file = io.BytesIO()
    Image.new("RGB", (16, 16)).save(file, kind)
    return bytearray(file.getvalue())


@case(DESCRIBE, "cannot hold")
def png():
    data = picture("PNG")
    data[16:24] = struct.pack(">II", 30_000, 30_000)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    write(data)


@case(DESCRIBE, "a chunk is longer than the file")
def png_with_a_long_chunk():
    data = picture("PNG")
    write(data[:33] + struct.pack(">I", 2_000_000_000) + b"eXIfMM" + data[33:])


@case(DESCRIBE, "cannot hold")
def jpeg():
    data = picture("JPEG")
    size = data.index(b"\xff\xc0") + 5
    data[size : size + 4] = struct.pack(">HH", 30_000, 30_000)
    write(data)


@case(DESCRIBE, "1000000x1000000", "1073741824")
def pnm():
    write("P6 1000000 1000000 255 abc")


def model(contents):
    write(picture("PNG"), "a.png")
    write(contents)


@case(SCORE, "cut off after 1 of the 2000000000")
def libsvm_of_many_vectors():
    model("svm_type one_class\nkernel_type linear\ntotal_sv 2000000000\nrho 0\nSV\n1 1:1\n")


@case(SCORE, "allowed for a file of its size")
def libsvm_of_long_vectors():
    model("svm_type one_class\nkernel_type linear\ntotal_sv 1000\nrho 0\nSV\n" + "1 260000000:1\n" * 1000)


@case(SCORE, "nested over 32 deep")
def deep_xml():
    model("<a>" * 100_000 + "</a>" * 100_000)


@case(SCORE, "32 levels of nesting")
def deep_yaml():
    model("a: " + "[" * 100_000)


@case(SCORE, "over the limit")
def model_that_unpacks_to_millions_of_nodes():
    model(gzip.compress(b"a: [" + b"[]," * 20_000_000))


@case("recon --config a", "not valid TOML")
def deep_toml_lists():
    write("size = " + "[" * 100_000)


@case("recon --config a", "32")
def deep_toml_keys():
    write("a." * 400_000 + "a = 1")


@case("recon --config /dev/zero", "over 1 MB")
@case("rtkfdk --config /dev/zero", "over 1 MB")
@case(f"{RECON} --shifts /dev/zero", "over 64 MB")
def text_without_end():
    scans.metaimage("a", FRAMES)


def par(keys):
    write(scans.edf(FRAMES[0]), "p0000.edf")
    write(f"FILE_PREFIX = p\nANGLE_BETWEEN_PROJECTIONS = 1\n{keys}\n", "a.par")


@case("recon a.par", "cannot open", ".edf")
def par_of_millions_of_frames():
    par("NUM_LAST_IMAGE = 4000000")


@case("recon a.par", "FF_FILE_INTERVAL", "1048576")
def par_of_a_billion_flats():
    flats = "CORRECT_FLATFIELD = YES\nFLATFIELD_CHANGING = YES\nFF_FILE_INTERVAL = 1"
    par(f"NUM_LAST_IMAGE = 4000000\nFILE_INTERVAL = 2000000\n{flats}")


@case("recon a -o out.npy", "4000000", "1048576")
def vendor_file_of_millions_of_frames():
    geometry = {"FOD": 9, "FDD": 20, "VoxelSizeX": 1}
    turn = {"NumberImages": 4_000_000, "RotationSector": 360}
    scans.ini("a", {"Geometry": geometry, "CT": turn, "Image": {"DimX": 4000, "DimY": 4000}})


@pytest.mark.parametrize(("make", "arguments", "saying"), CASES)
def test_files(make, arguments, saying):
    make()
    assert_refused(arguments, saying)


@pytest.mark.parametrize(
    ("options", "saying", "status"),
    [
        ("--size 10000000", "not between 1 and 1048576", 2),
        ("--size 1000000", "65535 a side", 2),
        ("--spacing 0.001nm", "65535 a side", 2),
        ("--size 60000", "needs 864 TB", 1),
        ("--projections 0:9000000000000", "60 views", 2),
        ("--raw 1073741824x1073741824:float64", "impossible shape", 2),
    ],
)
def test_options(head, options, saying, status):
    assert_refused(f"recon {head}.mha --geometry {head}.xml -o out.npy {options}", [saying], status)


@pytest.mark.parametrize("kind", ["parallel -o a.h5 --views", "cone -o a.mha --views", "frames -o a.npy --frames"])
def test_simulations(kind):
    assert_refused(f"simulate {kind} 1000000 --rows 16384 --columns 16384", ["needs", "disk"], status=1)


def test_blank_frames_are_no_false_promise():
    """Even deflate's best is within the limit."""
    tifffile.imwrite("a", np.zeros((2, 12_000, 12_000), "u1"), compression="zlib", rowsperstrip=12_000)
    assert "12000 columns" in raymill("info a").stdout
