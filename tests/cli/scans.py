"""Writes scans as other programs do, with h5py, NumPy and tifffile alone."""

import zlib
from pathlib import Path

import h5py
import numpy as np
import tifffile

EDF_TYPES = {"uint16": "UnsignedShort", "uint32": "UnsignedLong", "float32": "FloatValue"}
META_TYPES = {"uint16": "MET_USHORT", "float32": "MET_FLOAT"}


def tiff_folder(pattern, frames, first=0, **options):
    Path(pattern).parent.mkdir(exist_ok=True)
    for number, frame in enumerate(frames, first):
        tifffile.imwrite(pattern.format(number), frame, **options)


def edf(values, header_bytes=512, padding=0):
    keys = {f"Dim_{axis}": length for axis, length in enumerate(values.shape[::-1], 1)}
    keys["ByteOrder"] = "HighByteFirst" if values.dtype.byteorder == ">" else "LowByteFirst"
    keys |= {"DataType": EDF_TYPES[values.dtype.name], "Size": values.nbytes + padding}
    text = "{\n" + "".join(f"{key} = {value} ;\n" for key, value in keys.items())
    return (text.ljust(header_bytes - 2) + "}\n").encode() + values.tobytes() + bytes(padding)


def metaimage(path, values, data="LOCAL", line_end="\n", **keys):
    head = {"NDims": values.ndim, "DimSize": " ".join(map(str, values.shape[::-1]))}
    head |= {"ElementType": META_TYPES[values.dtype.name], "ElementByteOrderMSB": values.dtype.byteorder == ">"}
    text = "".join(f"{key} = {value}\n" for key, value in (head | keys | {"ElementDataFile": data}).items())
    pixels = zlib.compress(values.tobytes()) if keys.get("CompressedData") else values.tobytes()
    Path(path).write_bytes(text.replace("\n", line_end).encode() + (pixels if data == "LOCAL" else b""))


def nxtomo(path, frames, keys, angles, entry="entry", mode="w"):
    """`frames` is an array, a link or a virtual layout."""
    with h5py.File(path, mode) as file:
        group = file.create_group(entry)
        group["definition"] = "NXtomo"
        detector = group.create_group("instrument/detector")
        if isinstance(frames, h5py.VirtualLayout):
            detector.create_virtual_dataset("data", frames)
        else:
            detector["data"] = frames
        detector["image_key"] = np.maximum(keys, 0).astype(float)
        detector["image_key_control"] = keys
        group["sample/rotation_angle"] = angles


def virtual(frames, parts, **storage):
    """A layout whose slices `parts` lie in files of their own."""
    layout = h5py.VirtualLayout(frames.shape, frames.dtype)
    for number, part in enumerate(parts):
        with h5py.File(f"part{number}.h5", "w") as file:
            layout[part] = h5py.VirtualSource(file.create_dataset("data", data=frames[part], **storage))
    return layout


def ini(path, sections):
    lines = [line for name, keys in sections.items() for line in (f"[{name}]", *(f"{k}={v}" for k, v in keys.items()))]
    Path(path).write_bytes("\r\n".join(lines).encode())
