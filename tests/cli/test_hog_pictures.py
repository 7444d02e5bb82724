"""The image files that `raymill hog` reads."""

import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
import tifffile
from hog_tools import PLAIN, describe, opencv, save, texture, write_linear_model
from PIL import Image
from program import raymill, refused

WIDTH, HEIGHT = 45, 37


def decoded(folder, *images):
    """RGB by name. Where nothing is detected, the annotated picture is the image as it was decoded."""
    model = write_linear_model(folder.with_suffix(".model"), np.zeros(36))
    options = "--window 16 --levels 1 --threshold 1 --model"
    raymill("hog detect", *images, PLAIN, options, model, "--picture", folder, "-o", folder.with_suffix(".csv"))
    return {path.stem: np.asarray(Image.open(path)) for path in folder.iterdir()}


def png_chunk(name, data):
    return struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))


def png_bytes(width, height, rows, interlaced=False, chunks=b""):
    header = png_chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, interlaced))
    data = png_chunk(b"IDAT", zlib.compress(b"".join(b"\0" + row.tobytes() for row in rows)))
    return b"\x89PNG\r\n\x1a\n" + header + chunks + data + png_chunk(b"IEND", b"")


def write_samples(folder):
    grey, rgb, rgba = (texture(channels, WIDTH, HEIGHT, channels) for channels in (1, 3, 4))
    colour = Image.fromarray(rgb)
    kinds = {mode: colour.convert(mode) for mode in ("1", "L", "P", "RGB", "CMYK")}
    kinds |= {"RGBA": Image.fromarray(rgba), "LA": Image.fromarray(rgba).convert("LA"), "P16": colour.quantize(16)}
    formats = {"png": "1 L LA P P16 RGB RGBA", "jpg": "L RGB CMYK", "tif": "1 L LA P RGB RGBA CMYK", "ppm": "1 L RGB"}
    for extension, modes in formats.items():
        for mode in modes.split():
            kinds[mode].save(folder / f"{mode}-{extension}.{extension}")
    kinds["P"].save(folder / "clear.png", transparency=3)
    colour.save(folder / "progressive.jpg", progressive=True, subsampling=0)
    colour.save(folder / "misnamed.png", format="JPEG")
    for compression in ("tiff_lzw", "tiff_adobe_deflate", "packbits", "jpeg"):
        colour.save(folder / f"{compression}.tif", compression=compression)
    tifffile.imwrite(folder / "tiles.tif", rgb, tile=(16, 16), compression="zlib", byteorder=">")
    tifffile.imwrite(folder / "plain-tiles.tif", rgb, tile=(16, 16))
    tifffile.imwrite(folder / "planes.tif", rgb.transpose(2, 0, 1), photometric="rgb", planarconfig="separate")
    tifffile.imwrite(folder / "inverted.tif", grey, photometric="miniswhite", rowsperstrip=5, bigtiff=True)
    tifffile.imwrite(folder / "pages.tif", np.stack([grey, ~grey]), photometric="minisblack")
    for orientation in range(2, 9):
        exif = Image.Exif()
        exif.endian, exif[0x112] = "<>"[orientation % 2], orientation
        for extension in ("jpg", "png"):
            colour.save(folder / f"turned{orientation}-{extension}.{extension}", exif=exif)
        tifffile.imwrite(folder / f"turned{orientation}.tif", rgb, extratags=[(0x112, "H", 1, orientation, True)])

    adam7 = [(0, 8, 0, 8), (0, 8, 4, 8), (4, 8, 0, 4), (0, 4, 2, 4), (2, 4, 0, 2), (0, 2, 1, 2), (1, 2, 0, 1)]
    passes = [row for top, down, left, across in adam7 for row in grey[top::down, left::across]]
    (folder / "interlaced.png").write_bytes(png_bytes(WIDTH, HEIGHT, passes, interlaced=True))
    linear = png_chunk(b"gAMA", struct.pack(">I", 100000))
    (folder / "gamma.png").write_bytes(png_bytes(WIDTH, HEIGHT, grey, chunks=linear))
    size = f"\n# made by hand\n{WIDTH} {HEIGHT}\n"
    for kind, white, values in (("P1", "", grey // 128), ("P2", "63\n", grey // 4), ("P3", "255\n", rgb)):
        (folder / f"{kind}.pnm").write_text(kind + size + white + " ".join(map(str, values.ravel())) + "\n")
    (folder / "dim.pgm").write_bytes(f"P5{size}63\n".encode() + (grey // 4).tobytes())


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    write_samples(folder)
    return folder, decoded(tmp_path_factory.mktemp("decoded") / "pictures", folder)


def test_every_kind_of_file_gives_the_pixels_of_imread(samples):
    folder, found = samples
    files = sorted(folder.iterdir())
    expected = opencv([{"call": "imread", "image": file} for file in files])
    pairs = zip(files, expected, strict=True)
    assert [file.name for file, bgr in pairs if not np.array_equal(found[file.stem], bgr[..., ::-1])] == []


def test_lossless_files_give_what_was_saved_and_are_turned_upright(samples):
    found, rgb = samples[1], texture(3, WIDTH, HEIGHT, 3)
    for name in ("RGB-png", "RGB-tif", "RGB-ppm", "P3", "tiles", "planes", "tiff_lzw"):
        np.testing.assert_array_equal(found[name], rgb)
    for name in ("turned6", "turned6-png"):
        np.testing.assert_array_equal(found[name], np.rot90(rgb, -1))


def test_grey_files_need_no_colour_option(samples):
    names = ("L-png.png", "LA-png.png", "L-jpg.jpg", "L-tif.tif", "L-ppm.ppm")
    assert len(describe(*(samples[0] / name for name in names), "--preset opencv --gamma on")) == len(names)


@pytest.mark.parametrize(
    "name", ["RGB-png.png", "RGB-jpg.jpg", "progressive.jpg", "tiles.tif", "RGB-tif.tif", "P2.pnm", "L-ppm.ppm"]
)
@pytest.mark.parametrize("share", [0, 0.005, 0.5, 0.95])
def test_a_file_that_is_cut_off_is_named(samples, name, share):
    whole = (samples[0] / name).read_bytes()
    Path(name).write_bytes(whole[: int(share * len(whole))])
    refused("hog describe", samples[0] / "L-png.png", name, PLAIN, "-o out.npy", saying=[name])


@pytest.mark.parametrize("name", ["deep.png", "deep.tif", "deep.pgm"])
def test_sixteen_bits_are_refused(name):
    save(name, texture(0, WIDTH, HEIGHT).astype(np.uint16) * 16)
    refused("hog describe", name, PLAIN, "-o out.npy", saying=[name, "16 bits"])


def test_other_formats_are_refused_rather_than_passed_over():
    save("images/a.png", texture(0, WIDTH, HEIGHT))
    save("images/b.bmp", texture(0, WIDTH, HEIGHT))
    refused("hog describe images", PLAIN, "-o out.npy", saying=["b.bmp", "PNG"])


def test_sizes_are_refused_before_memory_is_taken():
    Path("vast.png").write_bytes(png_bytes(40000, 40000, []))
    refused("hog describe vast.png", PLAIN, "-o out.npy", saying=["vast.png", "40000x40000", str(2**30)])
    Path("large.png").write_bytes(png_bytes(20000, 20000, []) + bytes(400_000))  # As long as a blank one.
    refused("hog describe large.png", PLAIN, "--memory 100M -o out.npy", saying=["large.png", "--memory"])
