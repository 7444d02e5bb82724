"""Writes small valid inputs for each harness into the folder that is named. parsers.hpp gives their form."""

import io
import json
import os
import shutil
import sys
import tempfile
import zlib
from pathlib import Path

import h5py
import hdf5plugin
import numpy as np
import scans
import text_seeds
import tifffile
from PIL import Image

FRAMES = np.arange(2 * 3 * 4, dtype="u2").reshape(2, 3, 4) % 11
FRAME = scans.edf(FRAMES[0], 0)


def saved(save):
    file = io.BytesIO()
    save(file)
    return file.getvalue()


def npy(values):
    return saved(lambda file: np.save(file, values))


def metaimage(values=FRAMES, data="LOCAL", **keys):
    scans.metaimage("a.mha", values, data, **keys)
    return Path("a.mha").read_bytes()


def angles():
    yield "angles", npy(np.arange(4.0) * 45)


def shifts():
    yield "shifts", npy(np.ones((2, 4), "f4").T)


def geometry():
    yield "geometry", npy(np.array(text_seeds.VECTORS, ">f4"))


def settings():
    info = "TOMO_N= 2\nDARK_N= 3\nScanRange= 180\nPixelSize= 1,5\nDistance= 100\nEnergy= 20\n"
    yield "esrf", info, FRAME, FRAME, FRAME, FRAME


def headers():
    yield "header", npy(FRAMES)
    yield "header", npy(FRAMES.astype(">f8"))
    yield "header", FRAME + scans.edf(FRAMES[1], 0, padding=3)
    yield "header", scans.edf(FRAMES.astype(">f4"), 0).replace(b"Size", b"Compression = None ;\nEDF_BinarySize")
    yield "header", metaimage(Offset="1 2 3", ElementSpacing="1 1 2", TransformMatrix="1 0 0 0 -1 0 0 0 1")
    yield "header", metaimage(CompressedData=True, CompressedDataSize=0, BinaryData=True)
    yield "header", metaimage(data="p1", HeaderSize=-1), FRAMES.tobytes()
    for names in ("p%1d 1 2 1", "LIST 2D\np1\np2"):
        yield "header", metaimage(data=names), FRAMES[0].tobytes(), FRAMES[1].tobytes()
    yield "channels", metaimage(ElementNumberOfChannels=2) + FRAMES.tobytes()


def tiff():
    def stack(values=FRAMES, **options):
        return saved(lambda file: tifffile.imwrite(file, values, software="", **options))

    for options in ({"rowsperstrip": 1}, {"bigtiff": True, "byteorder": ">"}, {"compression": "zlib", "predictor": 2}):
        yield "grey", stack(photometric="minisblack", **options)
    yield "grey", stack(photometric="minisblack", compression="zlib", tile=(16, 16))
    yield "grey", stack(imagej=True, truncate=True)
    colours = np.ones((3, 3, 3), "u1")
    for parser, planes in (("grey", "separate"), ("colour", "separate"), ("colour", "contig")):
        yield parser, stack(colours, photometric="rgb", planarconfig=planes)


def frames():
    def merlin(kind, columns, pixel_bytes, depth=12, chips=1, exposures=(1, 1)):
        layout = "2x2" if chips == 4 else "1x1"
        return b"".join(
            f"MQ1,{at},128,{chips},{columns},1,{kind},{layout},01,t,{time},0,MQ1A,t,1ns,{depth},".encode().ljust(128)
            + bytes(pixel_bytes)
            for at, time in enumerate(exposures, 1)
        )

    yield "merlin", merlin("U16", 2, 4), "ScanX:\t2\nScanY:\t1\n"
    yield "merlin", merlin("U08", 2, 2, exposures=[1, 1, 9] * 3), "Frames in Acquisition:\t9\nFrames per Trigger:\t3\n"
    yield "merlin", merlin("R64", 64, 8, depth=1, chips=4)
    yield "merlin", merlin("R64", 128, 256, depth=24)
    yield "npy", npy(FRAMES.reshape(2, 3, 2, 2))


def pictures():
    exif = Image.Exif()
    exif[0x112] = 6
    for mode in ("1", "L", "RGB"):
        image = Image.fromarray(FRAMES[0].astype("u1") * 20).convert(mode)
        for kind in ("PPM", "PNG", "JPEG", "TIFF"):
            yield "picture", saved(lambda file: image.save(file, kind, exif=exif))  # noqa: B023
    yield "picture", saved(lambda file: image.convert("CMYK").save(file, "JPEG", progressive=True))


def chunks():
    """In the order in which the harness numbers its decoders."""
    filters = [{"compression": "gzip"}, hdf5plugin.Zstd(), hdf5plugin.Blosc(), hdf5plugin.LZ4(), {"fletcher32": True}]
    filters += [{"shuffle": True}, *(hdf5plugin.Bitshuffle(cname=name) for name in ("none", "lz4", "zstd"))]
    with h5py.File("a.h5", "w") as file:
        for kind, options in enumerate(filters):
            for power in (1, 2):
                values = np.arange(203, dtype=f"u{1 << power}") // 16
                stored = file.create_dataset(f"{kind} {power}", data=values, chunks=values.shape, **options)
                yield "chunk", bytes([kind, power, 0, len(values) - 1]) + stored.id.read_direct_chunk((0,))[1]
        stored = file.create_dataset("blocks", data=values, chunks=values.shape, **hdf5plugin.Bitshuffle(nelems=16))
        yield "blocks", bytes([50, 100]) + stored.id.read_direct_chunk((0,))[1]


def pyhst():
    for keys in text_seeds.PAR_KEYS:
        yield "par", text_seeds.PAR + keys, FRAME, FRAME, FRAME, "0\n90\n"


def journal():
    def sealed(text, seal=""):
        return f"{text}{zlib.crc32((seal + text).encode()):08x}"

    fields, lines = '"--center" "1 \\" 2"\n', ["0 2 6 0 1 2 ", "2 4 7 0 0 0 ", "8 9 7 0 0 0 "]
    terms = sealed(f"raymill journal 1\n{fields}")
    yield "torn", terms, *(sealed(line, terms[-8:]) + "\n" for line in lines[:2])
    yield "sealed", fields, "\n".join(lines)


def results():
    metadata = {"units": "1/mm", "voxel_size_mm": [1, 2, 3], "range": [0, 1], "first_slice": 2}
    array = {"shape": FRAMES.shape, "chunks": FRAMES.shape, "dtype": "<u2", "order": "C", "dimension_separator": "/"}
    yield "zarr", json.dumps(array), json.dumps({"raymill": metadata}), FRAMES.tobytes()
    info = (
        f"NUM_X = 2\nNUM_Y = 3\nNUM_Z = 2\nvoxelSize = 5\nBYTEORDER = LOWBYTEFIRST\nraymill = {json.dumps(metadata)}\n"
    )
    yield "vol", info, FRAMES.tobytes()
    escaped = json.dumps(metadata).replace("{", "\\(").replace("}", "\\)")
    yield "edf", FRAME.replace(b"Size", f"raymill = {escaped} ;\nSize".encode())
    yield "mha", metaimage(RaymillUnits="1pixel", RaymillFirstSlice=1, RaymillRange="0 1", ElementSpacing="1 1 1")


def main():
    folder = Path(sys.argv[1]).resolve()
    shutil.rmtree(folder, ignore_errors=True)
    seeds = {harness: list(inputs) for harness, inputs in text_seeds.SEEDS.items()}
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for make in (
            angles,
            shifts,
            geometry,
            settings,
            headers,
            tiff,
            frames,
            pictures,
            chunks,
            pyhst,
            journal,
            results,
        ):
            seeds.setdefault(make.__name__, []).extend(make())
    for harness, inputs in seeds.items():
        (folder / harness).mkdir(parents=True)
        for number, (parser, *files) in enumerate(inputs):
            contents = b"\n=====\n".join(file.encode() if isinstance(file, str) else file for file in files)
            (folder / harness / f"{number}-{parser}").write_bytes(f"{parser}\n".encode() + contents)


if __name__ == "__main__":
    main()
