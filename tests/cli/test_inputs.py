"""One scan, saved in every input format, gives one volume; damaged ones are refused by name."""

import shutil
import struct
import zlib
from pathlib import Path

import h5py
import numpy as np
import pytest
import scans
import tifffile
from program import raymill, read_scan, refused, relative_rms

ANGLES = "--angles 0:180"
FIELDS = f"--flats flats.npy --darks darks.npy {ANGLES}"
FORMATS = []


def saved_as(save):
    FORMATS.append(save)
    return save


class Parts:
    def __init__(self, arrays):
        self.data, self.flats, self.darks, self.angles = (
            arrays[k] for k in ("data", "data_white", "data_dark", "theta")
        )
        self.sinograms = np.ascontiguousarray(self.data.swapaxes(0, 1))
        # Darks, flats, projections with an invalid frame among them, and two alignment frames.
        self.stack = np.concatenate(
            [self.darks, self.flats, self.data[:40], self.flats[:1], self.data[40:], self.data[:2]]
        )
        self.keys = np.repeat([2, 1, 0, 3, 0, -1], [len(self.darks), len(self.flats), 40, 1, 50, 2])
        self.stack_angles = np.full(len(self.keys), np.nan)
        self.stack_angles[self.keys == 0] = self.angles

    def nxtomo(self, frames, **options):
        scans.nxtomo("scan.nx", frames, self.keys, self.stack_angles, **options)
        return "scan.nx"


@pytest.fixture
def parts(scan):
    parts = Parts(read_scan(scan))
    np.save("flats.npy", parts.flats)
    np.save("darks.npy", parts.darks)
    return parts


@saved_as
def tiff_folder_with_strays(s):
    scans.tiff_folder("ébène/white oak 2_{}.TIF", s.data, first=1)
    scans.tiff_folder("ébène/Flat_white oak_{}.tiff", s.flats.astype("f4"))
    scans.tiff_folder("ébène/dark fields/{}.tif", s.darks)
    tifffile.imwrite("ébène/preview.tif", s.data[0, :2])
    for stray in ("Thumbs.db", "._white oak 2_1.TIF", "notes.log"):
        Path("ébène", stray).write_text("other")
    return f"ébène {ANGLES}"


@saved_as
def tiff_patterns(s):
    for name, frames in {"a": s.data, "b": s.data[::-1], "c": s.flats, "d": s.darks}.items():
        scans.tiff_folder(f"t/{name}_{{:04}}_25keV.tif", frames, byteorder=">", rowsperstrip=2)
    return f"t/a_* --flats t/c*.tif --darks t/d_* {ANGLES}"


@saved_as
def tiff_folders_of_mixed_compression(s):
    scans.tiff_folder("t/p{}.tif", s.data)
    scans.tiff_folder("t/p{}.tif", s.data[:30], compression="zlib", predictor=True, rowsperstrip=2)
    scans.tiff_folder("f/{}.tif", s.flats, tile=(16, 16))
    tifffile.imwrite("d.tif", s.darks, photometric="minisblack", compression="lzma")
    return f"t --flats f --darks d.tif {ANGLES}"


@saved_as
def tiff_sinograms(s):
    scans.tiff_folder("t/sino{}.tif", s.sinograms.astype("f4"))
    return f"t --order sinograms {FIELDS}"


@saved_as
def bigtiff_stack(s):
    tifffile.imwrite("s.tif", s.data.astype("i4"), bigtiff=True)
    return f"s.tif {FIELDS}"


@saved_as
def imagej_stack_with_one_page(s):
    tifffile.imwrite("s.tif", s.data, imagej=True, truncate=True, byteorder=">")
    return f"s.tif {FIELDS}"


@saved_as
def tiff_of_interleaved_channels(s):
    tifffile.imwrite("s.tif", np.stack([s.data * 0, s.data, s.data // 2], -1), photometric="rgb", tile=(16, 16))
    return f"s.tif --channel 1 {FIELDS}"


@saved_as
def tiff_of_planes(s):
    tifffile.imwrite(
        "s.tif", np.stack([s.data * 0, s.data // 2, s.data], 1), photometric="rgb", planarconfig="separate"
    )
    return f"s.tif --channel 2 {FIELDS}"


@saved_as
def esrf_folder(s):
    Path("e").mkdir()
    for number, frame in enumerate([*s.data, *s.data[:3]]):
        Path(f"e/oak_1_{number:04}.edf").write_bytes(scans.edf(frame, 512 * (1 + number % 4)))
    for number, frame in enumerate(s.flats):
        for view in (0, 90):
            Path(f"e/ref{number:04}_{view:04}.edf").write_bytes(scans.edf(frame))
    Path("e/darkend0000.edf").write_bytes(scans.edf(s.darks.sum(0).astype(">u4")))
    Path("e/oak_1_.info").write_text(f"TOMO_N=   90\nDARK_N= {len(s.darks)}\nScanRange= 180\n")
    return "e"


@saved_as
def edf_with_a_header_a_frame(s):
    Path("s.edf").write_bytes(b"".join(scans.edf(frame, padding=7) for frame in s.data))
    return f"s.edf {FIELDS}"


@saved_as
def edf_block_of_sinograms(s):
    Path("s.edf").write_bytes(scans.edf(s.sinograms))
    return f"s.edf --order sinograms {FIELDS}"


@saved_as
def raw_with_gaps(s):
    for name, frames in {"s": s.data, "f": s.flats}.items():
        Path(f"{name}.bin").write_bytes(b"12345" + b"".join(b"abc" + f.astype(">u2").tobytes() + b"z" for f in frames))
    gaps = "--raw-header 5 --raw-frame-header 3 --raw-frame-footer 1"
    return f"s.bin --raw 64x5:uint16 --raw-byte-order big {gaps} --flats f.bin --darks darks.npy {ANGLES}"


@saved_as
def raw_folder_of_sinograms(s):
    Path("r").mkdir()
    for number, sinogram in enumerate(s.sinograms):
        sinogram.astype("f4").tofile(f"r/{number}.raw")
    Path("r/readme.txt").write_text("five rows")
    return f"r --raw 64x90:float32 --order sinograms {FIELDS}"


@saved_as
def metaimage_compressed_sinograms(s):
    scans.metaimage("s.mha", s.sinograms.astype(">u2"), line_end="\r\n", CompressedData=True)
    return f"s.mha --order sinograms {FIELDS}"


@saved_as
def metaimage_at_the_end_of_another_file(s):
    scans.metaimage("s.mhd", s.data, "the data.raw", HeaderSize=-1)
    Path("the data.raw").write_bytes(b"junk" + s.data.tobytes())
    return f"s.mhd {FIELDS}"


@saved_as
def metaimage_list(s):
    scans.metaimage("s.mhd", s.data, "LIST\n" + "\n".join(f"{-view}.z" for view in range(90)), CompressedData=True)
    for view, frame in enumerate(s.data):
        Path(f"{-view}.z").write_bytes(zlib.compress(frame.tobytes()))
    return f"s.mhd {FIELDS}"


@saved_as
def metaimage_pattern_with_channels(s):
    scans.metaimage("s.mhd", s.data, "a b%03d.raw 2 180 2", HeaderSize=3, ElementNumberOfChannels=2)
    for view, frame in enumerate(s.data):
        Path(f"a b{2 + 2 * view:03}.raw").write_bytes(b"abc" + np.stack([frame * 0, frame], -1).tobytes())
    return f"s.mhd --channel 1 {FIELDS}"


@saved_as
def nxtomo_nested(s):
    return s.nxtomo(s.stack, entry="entry1/tomo")


@saved_as
def nxtomo_among_several(s):
    s.nxtomo(s.stack[::-1], entry="a")
    return s.nxtomo(s.stack, entry="b", mode="a") + " --entry b"


@saved_as
def nxtomo_sinograms_behind_a_link(s):
    with h5py.File("frames.h5", "w") as file:
        file["data"] = s.stack.swapaxes(0, 1)
    return s.nxtomo(h5py.ExternalLink("/moved/frames.h5", "data")) + " --order sinograms"


@saved_as
def nxtomo_virtual_runs(s):
    return s.nxtomo(scans.virtual(s.stack, [np.s_[50:], np.s_[:7], np.s_[7:50]], chunks=(3, 2, 64), compression="gzip"))


@saved_as
def nxtomo_virtual_file_a_frame(s):
    return s.nxtomo(scans.virtual(s.stack, range(len(s.stack))))


@saved_as
def nxtomo_virtual_interleaved(s):
    return s.nxtomo(scans.virtual(s.stack, [np.s_[0::2], np.s_[1::2]]))


@saved_as
def fields_from_an_nxtomo_file(s):
    np.save("s.npy", s.data)
    return f"s.npy --flats {s.nxtomo(s.stack)} --darks scan.nx {ANGLES}"


@saved_as
def named_data_sets(s):
    with h5py.File("s.h5", "w") as file:
        file.update({"x/p": s.data, "f": s.flats, "d": s.darks, "a": -np.radians(s.angles)})
    return "s.h5 --h5-data x/p --h5-flats /f --h5-darks d --h5-angles a --angle-unit radians --rotation cw"


@saved_as
def frames_left_out(s):
    np.save("s.npy", np.concatenate([s.data[:5] * 0, s.data[:9], s.data[:2] * 0, s.data[9:], s.data[:1] * 0]))
    np.save("a.npy", np.concatenate([s.angles[:5], s.angles[:9], [0, 0], s.angles[9:], [0]]))
    np.save("f.npy", np.concatenate([s.flats[:1] * 0, s.flats]))
    return (
        "s.npy --angles a.npy --flats f.npy --darks darks.npy --projections 5:97 --exclude 14,15:16 --exclude-flats 0"
    )


@pytest.mark.parametrize("save", FORMATS)
def test_every_format_gives_one_volume(save, parts, volume):
    raymill("recon", save(parts), "-o out.npy")
    assert relative_rms(np.load("out.npy"), volume) < 1e-6


def test_tifffile_saves_three_flats_as_colour_planes(parts):
    tifffile.imwrite("f.tif", parts.flats[:3], photometric="rgb", planarconfig="separate")
    assert "3 x 5 x 64" in raymill("info", bigtiff_stack(parts).split()[0], "--flats f.tif").stdout


def test_quantities_obey_their_units(parts):
    with h5py.File(parts.nxtomo(parts.stack), "a") as file:
        for path, value, unit in [
            ("detector/x_pixel_size", 6.5e-7, "m"),
            ("detector/distance", 12, "cm"),
            ("beam/incident_energy", 19500, "eV"),
        ]:
            file.create_dataset(f"entry/instrument/{path}", data=value).attrs["units"] = unit
    facts = raymill("info scan.nx").stdout
    assert [text for text in ("0.65 um", "120 mm", "19.5 keV", "3 alignment or invalid") if text not in facts] == []
    facts = raymill("info scan.nx --energy 25keV --distance 0.1m").stdout
    assert "25 keV  (--energy)" in facts
    assert "100 mm  (--distance)" in facts


def test_faults_in_a_series(parts):
    scans.tiff_folder("t/p_{:03}.tif", parts.data)
    job = f"recon t {FIELDS} -o out.npy"
    tifffile.imwrite("t/p_070.tif", parts.data[0, :4])
    refused(job, saying=["p_070.tif", "4 rows", "5 rows"])
    tifffile.imwrite("t/p_070.tif", parts.data[0].astype("f4"))
    refused(job, saying=["p_070.tif", "float32"])
    tifffile.imwrite("t/p_070.tif", parts.data[0])
    Path("t/p_070.tif").write_bytes(Path("t/p_070.tif").read_bytes()[:-10])
    refused(job, saying=["p_070.tif", "cut off"])
    Path("t/p_070.tif").write_bytes(b"")
    refused(job, saying=["p_070.tif"])
    Path("t/p_010.tif").unlink()
    refused(job, saying=["p_010.tif is missing"])


def test_unclear_folders(parts):
    scans.tiff_folder("t/a{}.tif", parts.data)
    refused("info t --flats t", saying=["projections themselves"])
    shutil.copy("t/a7.tif", "t/a07.tif")
    refused("info t", saying=["a07.tif", "a7.tif", "same number"])
    scans.tiff_folder("t/b{}.tif", parts.data)
    refused("info t", saying=["more than one series", "b0.tif", "pattern"])
    refused("info t/c*", saying=["no file matches"])


def test_headers_that_promise_too_much(parts):
    scans.metaimage("s.mha", parts.data, DimSize="64 5 91")
    refused("info s.mha", saying=["s.mha", "cut off"])
    scans.metaimage("s.mha", parts.data, DimSize="4000000000 4000000000 9")
    refused("info s.mha", saying=["impossible"])
    Path("s.edf").write_bytes(scans.edf(parts.data)[:-1])
    refused("info s.edf", saying=["s.edf", "cut off"])
    imagej_stack_with_one_page(parts)
    Path("s.tif").write_bytes(Path("s.tif").read_bytes()[:-1000])
    refused("info s.tif", saying=["s.tif", "cut off"])
    refused("info s.tif --raw 63x5:uint16", saying=["whole frames of 630"])


def test_a_tiff_stack_whose_pages_loop(parts):
    tifffile.imwrite("s.tif", parts.data[0])
    data = bytearray(Path("s.tif").read_bytes())
    struct.pack_into("<I", data, 10 + 12 * struct.unpack_from("<H", data, 8)[0], 8)
    Path("s.tif").write_bytes(data)
    refused("info s.tif", saying=["s.tif", "damaged"])


def test_channels_must_be_chosen(parts):
    tiff_of_interleaved_channels(parts)
    refused("info s.tif", saying=["3 values a pixel", "--channel"])
    refused("info s.tif --channel 3", saying=["0 to 2"])


def test_missing_hdf5_sources(parts):
    refused("info", parts.nxtomo(h5py.ExternalLink("gone.h5", "data")), saying=["gone.h5"])
    refused("info", parts.nxtomo(scans.virtual(parts.stack, [np.s_[:50]])), saying=["a source for only"])
    parts.nxtomo(scans.virtual(parts.stack, [np.s_[:50], np.s_[50:]]))
    with h5py.File("part1.h5", "w") as file:
        file["data"] = parts.stack[50:60]
    refused("info scan.nx", saying=["part1.h5", "10 x 5 x 64"])
    h5py.File("part1.h5", "w").close()
    refused("info scan.nx", saying=["part1.h5 has no"])
    Path("part1.h5").unlink()
    refused("info scan.nx", saying=["part1.h5", "missing"])


def test_unclear_nxtomo(parts):
    refused("info", parts.nxtomo(parts.stack[1:]), saying=[f"{len(parts.keys)} keys", f"{len(parts.keys) - 1} frames"])
    nxtomo_among_several(parts)
    refused("info scan.nx", saying=["--entry", "/a, /b"])
