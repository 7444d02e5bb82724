"""MetaImage files, RTK's test phantom, and the shared cone-beam data."""

import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from program import raymill, relative_rms

ELEMENTS = {"MET_UCHAR": "u1", "MET_SHORT": "<i2", "MET_USHORT": "<u2", "MET_FLOAT": "<f4"}

# Semi-axes, centre, the first axis's angle from x towards z, and density.
HEAD = [
    ((0.69, 0.90, 0.92), (0, 0, 0), 0, 2),
    ((0.6624, 0.88, 0.874), (0, 0, 0), 0, -0.98),
    ((0.41, 0.21, 0.16), (-0.22, -0.25, 0), 108, -0.02),
    ((0.31, 0.22, 0.11), (0.22, -0.25, 0), 72, -0.02),
    ((0.21, 0.50, 0.25), (0, -0.25, 0.35), 0, 0.02),
    ((0.046, 0.046, 0.046), (0, -0.25, 0.10), 0, 0.02),
    ((0.046, 0.02, 0.023), (-0.08, -0.25, -0.65), 0, 0.01),
    ((0.046, 0.02, 0.023), (0.06, -0.25, -0.65), 90, 0.01),
    ((0.056, 0.10, 0.04), (0.06, 0.625, -0.105), 90, 0.02),
    ((0.056, 0.10, 0.056), (0, 0.625, 0.10), 0, -0.02),
]


@dataclass
class Image:
    """`values` is indexed (z, y, x), or (view, row, column); the rest run the other way, as in the header."""

    values: np.ndarray
    origin: np.ndarray
    spacing: np.ndarray
    direction: np.ndarray

    def points(self):
        """The x, y and z of every voxel."""
        indices = np.indices(self.values.shape)[::-1]
        return np.tensordot(self.direction * self.spacing, indices, 1) + self.origin[:, None, None, None]

    def within(self, radius):
        x, _, z = self.points()
        return np.hypot(x, z) <= radius


def read_image(path):
    header, _, data = Path(path).read_bytes().partition(b"ElementDataFile = LOCAL\n")
    keys = dict(line.split(" = ", 1) for line in header.decode().splitlines())
    origin, spacing, axes, size = (
        np.array(keys[name].split(), float) for name in ("Offset", "ElementSpacing", "TransformMatrix", "DimSize")
    )
    data = zlib.decompress(data) if keys["CompressedData"] == "True" else data
    values = np.frombuffer(data, ELEMENTS[keys["ElementType"]]).reshape(size[::-1].astype(int))
    return Image(values, origin, spacing, axes.reshape(3, 3).T)


def image_header(shape, dtype, origin, spacing):
    keys = {
        "NDims": [3],
        "Offset": origin,
        "ElementSpacing": spacing,
        "DimSize": shape[::-1],
        "ElementType": [name for name, code in ELEMENTS.items() if np.dtype(code) == dtype],
        "ElementDataFile": ["LOCAL"],
    }
    return "".join(f"{key} = {' '.join(map(str, words))}\n" for key, words in keys.items()).encode()


def write_image(path, values, origin, spacing):
    Path(path).write_bytes(image_header(values.shape, values.dtype, origin, spacing) + values.tobytes())


def with_views(xml, views):
    """An RTK geometry file's text, with only a slice of its views."""
    head, *rest = (
        Path(xml).read_text().removesuffix("\n").removesuffix("</RTKThreeDCircularGeometry>").split("<Projection>")
    )
    return "<Projection>".join([head, *rest[views]]) + "</RTKThreeDCircularGeometry>\n"


def phantom(points, scale):
    total = np.zeros(points.shape[1:])
    for (a, b, c), centre, degrees, density in HEAD:
        x, y, z = (along / scale - middle for along, middle in zip(points, centre, strict=True))
        cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
        total += density * (((x * cos + z * sin) / a) ** 2 + (y / b) ** 2 + ((z * cos - x * sin) / c) ** 2 <= 1)
    return total


def made_by(*arguments):
    raymill(*arguments, "-o volume.mha")
    volume = read_image("volume.mha")
    Path("volume.mha").unlink()
    return volume


def error_within(radius, volume, truth):
    """Also checks that the two have one grid."""
    assert volume.values.shape == truth.values.shape
    assert np.allclose(volume.points(), truth.points(), atol=1e-4)
    inside = truth.within(radius)
    return relative_rms(volume.values[inside], truth.values[inside])
