"""Every format that `raymill register` reads."""

import json
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
import tifffile
from program import raymill, refused


@pytest.fixture(scope="module")
def frames(tmp_path_factory):
    path = tmp_path_factory.mktemp("frames") / "frames.npy"
    raymill("simulate frames --frames 12 --rows 64 --columns 128 --dose 20 --max-shift 3 -o", path)
    return np.load(path)


@pytest.fixture
def vision(real_data):
    return real_data.parent / "vision"


def read(*parts):
    """The frames as raymill reads them, and its report. No frame is confident enough to be moved."""
    options = "--min-confidence 1e5 --repair off --aligned read.npy --report r.json -o out.csv --overwrite"
    raymill("register", *parts, options)
    return np.load("read.npy").round().astype(int), json.loads(Path("r.json").read_text())


def reads_as(expected, scan, *parts):
    found, report = read(*parts)
    assert np.array_equal(found, expected)
    assert report["scan_shape"] == scan
    return report


def write_mib(path, frames, first=1, exposures=None, kind="U16", depth=12, chips=1):
    with open(path, "wb") as file:
        for at, frame in enumerate(frames):
            exposure = exposures[at] if exposures else 0.001
            fields = f"{first + at:06},00384,{chips:02},{frame.shape[1]:04},{frame.shape[0]:04},{kind}"
            layout = "2x2" if chips == 4 else "1x1"
            header = f"MQ1,{fields},   {layout},01,2021-05-07 18:51:10.9,{exposure:.6f},0,MQ1A,2021Z,1ns,{depth},"
            file.write(header.encode().ljust(384, b"\0"))
            if kind == "U16":
                file.write(frame.astype(">u2").tobytes())
            else:
                file.write(frame.astype("u1" if depth == 6 else "<u2").ravel().view("<u8").byteswap().tobytes())


def test_raw_streams_with_headers_footers_and_byte_order(frames):
    Path("a.bin").write_bytes(b"h" * 7 + b"".join(b"abc" + f.astype(">i4").tobytes() + b"z" * 5 for f in frames))
    layout = "--raw 128x64:int32 --raw-byte-order big --raw-header 7 --raw-frame-header 3 --raw-frame-footer 5"
    reads_as(frames, None, "a.bin", layout)
    reads_as(frames[[1, 2, 3, 5, 6, 7, 9, 10, 11]], [3, 3], "a.bin --scan-shape 3x3 --skip 1 --flyback 1", layout)
    refused("register a.bin -o a.csv --raw 128x64:uint16", saying=[str(Path("a.bin").stat().st_size), "16384"])
    refused("register a.bin -o a.csv", saying=["--raw"])


def test_folders_are_read_in_numeric_order(frames):
    for folder in ("raw", "tif"):
        Path(folder).mkdir()
        Path(folder, "notes.txt").write_text("first try")
    for at, frame in enumerate(frames):
        frame.tofile(f"raw/f{at}.raw")
        tifffile.imwrite(f"tif/f{at}.tif", frame)
    reads_as(frames, None, "raw --raw 128x64:uint16")
    reads_as(frames, None, "tif")
    Path("tif/f5.tif").unlink()
    refused("register tif -o a.csv", saying=["f5.tif is missing"])


def test_four_dimensional_arrays_give_the_scan(frames):
    scan = frames.reshape(3, 4, 64, 128)
    np.save("a.npy", scan)
    reads_as(frames, [3, 4], "a.npy")
    with h5py.File("a.h5", "w") as file:
        file["run/plain"] = scan.astype(">u2")
        file.create_dataset("packed", data=scan, chunks=(2, 3, 32, 32), compression="gzip")
        file["series"] = frames
    reads_as(frames, [3, 4], "a.h5 --h5-data /run/plain")
    reads_as(frames, [3, 4], "a.h5 --h5-data packed")
    reads_as(frames, None, "a.h5 --h5-data series")
    refused("register a.h5 -o a.csv", saying=["/run/plain", "--h5-data"])


@pytest.mark.parametrize("layout", [{}, {"libver": ("v110", "v110"), "userblock_size": 512}])
@pytest.mark.parametrize(
    "storage",
    [
        {"chunks": (1, 1, 64, 128), "compression": "gzip", "shuffle": True},
        {"chunks": (1, 3, 64, 128), "compression": "gzip"},
        {"chunks": (2, 1, 7, 9), "compression": "gzip", "dtype": ">u2"},
        {"chunks": (2, 3, 24, 48)},
        {"chunks": (5, 5, 64, 128), "fletcher32": True, "maxshape": (None, None, 64, 128)},
        {"chunks": (2, 2, 16, 16), "scaleoffset": 0},
    ],
)
def test_a_scan_in_chunks_of_any_shape(frames, layout, storage):
    with h5py.File("a.h5", "w", **layout) as file:
        file.create_dataset("run/scan", data=frames.reshape(3, 4, 64, 128), **storage)
    with h5py.File("master.h5", "w") as file:
        file["scan"] = h5py.ExternalLink("a.h5", "run/scan")
    reads_as(frames, [3, 4], "master.h5")


def test_a_dead_link_is_named_only_where_it_could_be_the_array(frames):
    with h5py.File("a.h5", "w") as file:
        file["scan"] = h5py.ExternalLink("gone.h5", "scan")
    refused("register a.h5 -o a.csv", saying=["gone.h5", "missing"])
    with h5py.File("a.h5", "a") as file:
        file["image"] = frames[0]
    reads_as(frames[:1], None, "a.h5")


def test_a_plain_chunk_that_was_stored_short_is_refused(frames):
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("frames", frames.shape, frames.dtype, chunks=(1, 64, 128))
        for at, frame in enumerate(frames):
            file["frames"].id.write_direct_chunk((at, 0, 0), frame[: 32 if at == 3 else 64].tobytes())
    refused("register a.h5 -o a.csv", saying=["damaged", "(3, 0, 0)"])


def test_frames_that_share_a_chunk_give_the_same_base(frames):
    np.save("a.npy", frames)
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("frames", data=frames, chunks=(5, 24, 48), compression="gzip")
    for kind in ("npy", "h5"):
        raymill(f"register a.{kind} -o {kind}.csv --save-base base_{kind}.npy")
    assert np.array_equal(np.load("base_h5.npy"), np.load("base_npy.npy"))


def test_a_damaged_chunk_of_a_scan_is_named(frames):
    with h5py.File("a.h5", "w") as file:
        scan = file.create_dataset(
            "scan", data=frames.reshape(3, 4, 64, 128), chunks=(2, 2, 32, 128), compression="gzip"
        )
        scan.id.write_direct_chunk((2, 2, 32, 0), b"not deflated")
    refused("register a.h5 -o a.csv", saying=["damaged", "(2, 2, 32, 0)"])


@pytest.mark.parametrize(
    ("name", "shape", "sums"),
    [
        ("001_4x2_6bit", (8, 256, 256), (3623664, 63, 56583977, 18765269)),
        ("003_merlin_test_roi_sig256x64_nav4x2_hot_pixel_52x_39y", (8, 64, 256), (77, 15, 622, 828)),
        ("Single_1_Frame_CounterDepth_12_Rows_256", (1, 256, 256), (28911, 2239, 2987714, 3083445)),
        ("Single_1_Frame_CounterDepth_24_Rows_256", (1, 256, 256), (29416, 2255, 3073280, 3198846)),
        ("Single_1_Frame_CounterDepth_1_Rows_256", (1, 256, 256), (2398, 1, 231906, 213237)),
        ("Single_1_Frame_CounterDepth_1_Rows_256RAW", (1, 256, 256), (2394, 1, 231009, 213278)),
        ("Quad_1_Frame_CounterDepth_1_Rows_256", (1, 512, 512), (10331, 1, 2694330, 2636809)),
        ("Quad_1_Frame_CounterDepth_1_Rows_256RAW", (1, 512, 512), (10348, 1, 2697316, 2643955)),
    ],
)
def test_real_merlin_files(vision, name, shape, sums):
    found, report = read(vision / f"merlin/{name}.mib")
    assert found.shape == shape
    assert (found.sum(), found.max(), *(found[0] * np.indices(shape[1:])).sum(axis=(1, 2))) == sums
    assert report["scan_shape"] == ([2, 4] if name.startswith("003") else None)


def test_the_hot_pixel_of_a_real_merlin_file_is_found(vision):
    np.save("base.npy", np.random.default_rng(1).poisson(9, (64, 256)))
    raymill("register", *vision.glob("merlin/003*.mib"), "--base base.npy --save-repaired bad.npy -o out.csv")
    assert np.argwhere(np.load("bad.npy")[0]).tolist() == [[39, 52]]


def test_merlin_raw_words_and_quads(frames):
    write_mib("6.mib", frames, kind="R64", depth=6)
    reads_as(frames, None, "6.mib")
    deep = frames.astype(int) * 999
    write_mib("24.mib", np.stack([deep >> 12, deep & 4095], axis=1).reshape(12, 64, 256), kind="R64", depth=24)
    reads_as(deep, None, "24.mib")
    top, turned = frames[:, :32], frames[:, :31:-1, ::-1]
    write_mib("q.mib", np.dstack([turned, top[..., 64:], top[..., :64]]), kind="R64", chips=4)
    reads_as(frames, None, "q.mib")


def test_a_merlin_run_spans_files_and_may_stop_early(frames):
    write_mib("run10.mib", frames[5:], first=6)
    write_mib("run2.mib", frames[:5])
    Path("run10.mib").write_bytes(Path("run10.mib").read_bytes()[:-9])
    Path("run.hdr").write_bytes(
        b"HDR,\r\nFrames in Acquisition (Number):\t16\r\nFrames per Trigger (Number):\t4\r\nEnd"
    )
    report = reads_as(frames[:11], [4, 4], "run*.mib --maps maps.npy")
    assert "ends within a frame" in report["warnings"][0]
    assert np.isnan(np.load("maps.npy")[2]).sum() == 5


def test_merlin_flyback_is_found_despite_jitter_and_can_be_overridden(frames):
    write_mib("a.mib", frames, exposures=[0.0011, 0.001, 0.0009, 0.0052] * 3)
    reads_as(frames[np.arange(12) % 4 < 3], [3, 3], "a.mib")
    reads_as(frames, None, "a.mib --flyback 0")
    write_mib("b.mib", frames, exposures=[0.0052, 0.001, 0.0009, 0.0011] * 3)
    reads_as(frames[np.arange(12) % 4 > 0], [3, 3], "b.mib")


def write_empad(name, count):
    frames = np.random.default_rng(1).integers(-50, 500, (count, 130, 128)).astype("<f4")
    frames[:, 128:] = np.nan
    frames.tofile(name)
    return frames[:, :128]


def test_empad_takes_the_first_size_that_fits(vision):
    for settings in vision.glob("empad/*.xml"):
        shutil.copyfile(settings, settings.name)
    scan = write_empad("scan_x4_y4.raw", 16)
    reads_as(scan, [4, 4], "map4x4.xml")
    reads_as(scan, [4, 4], "scan_x4_y4.raw")
    reads_as(write_empad("series_x10.raw", 10), None, "stack_images.xml")

    newer = Path("map128x128_version1.2.0.xml")
    scan = write_empad("scan_x128_y128.raw", 6)
    refused("register -o a.csv", newer, saying=["6 frames", "128 x 128", "64 x 64"])
    newer.write_text(newer.read_text().replace("_x>64", "_x>2").replace("_y>64", "_y>3"))
    reads_as(scan, [3, 2], newer)
