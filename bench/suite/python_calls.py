"""Calls of the Python package, on the work of raymill_bench's cases."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from .bench import device_of
from .floors import remove
from .peers.on_cpu import noise, texture
from .processes import Timing, seconds_of, warm_seconds

# Those that raymill_bench calls `all`.
ALL_STEPS = {
    "zingers": 0.04,
    "stripes": "vo",
    "delta_beta": 100,
    "pixel_size": "1um",
    "energy": "20keV",
    "distance": "100mm",
}


def _placed(values: np.ndarray, place: str, repeats: int, axis: int) -> Any:
    library = import_module("cupy") if place == "gpu" else np
    return library.concatenate([library.asarray(values)] * repeats, axis) if repeats > 1 else library.asarray(values)


def _time(call: Callable[[], object]) -> Timing:
    seconds = warm_seconds(call)
    import_module("raymill").release()
    return Timing(seconds)


def parallel(place: str, method: str, columns: int, views: int, slices: int, reuses_output: bool) -> Timing:
    return _parallel(place, columns, views, slices, reuses_output, method=method)


def corrected(place: str, columns: int, views: int, rows: int) -> Timing:
    return _parallel(place, columns, views, rows, True, **ALL_STEPS)


def correction_alone(place: str, step: str, columns: int, views: int, rows: int) -> Timing:
    """From counts to line integrals."""
    raymill, counts = import_module("raymill"), (1000 + 1000 * noise(views, 1, columns)).astype(np.uint16)
    scan, fields = _placed(counts, place, rows, 1), _placed(counts[:1], place, rows, 1)
    job = {
        "flats": 2 * fields,
        "darks": fields // 8,
        "devices": device_of(place),
        **(ALL_STEPS if step == "all" else {}),
    }
    out = raymill.correct(scan, **job)
    return _time(lambda: raymill.correct(scan, out=out, **job))


def inside_tomopy(place: str, columns: int, views: int, slices: int) -> Timing:
    tomopy, data = import_module("tomopy"), noise(slices, views, columns)
    job = {"algorithm": import_module("raymill").tomopy_algorithm, "options": {"devices": device_of(place)}}
    return _time(lambda: tomopy.recon(data, tomopy.angles(views), columns / 2, sinogram_order=True, ncore=1, **job))


def _parallel(place: str, columns: int, views: int, slices: int, reuses_output: bool, **options: object) -> Timing:
    raymill, scan = import_module("raymill"), _placed(noise(views, 1, columns), place, slices, 1)
    job = {"values": "line-integrals", "center": columns / 2 + 3.3, "devices": device_of(place), **options}
    out = raymill.reconstruct(scan, (0, 180), **job) if reuses_output else None
    return _time(lambda: raymill.reconstruct(scan, (0, 180), out=out, **job))


def _cone_geometry(place: str, side: int) -> dict[str, object]:
    distances = {"source_distance": 4 * side, "detector_distance": 6 * side, "pixel_size": "1.5mm"}
    return {
        "size": (side,) * 3,
        "spacing": (1, 1, 1),
        "center": (side - 1) / 2,
        "devices": device_of(place),
        **distances,
    }


def cone(place: str, side: int, views: int) -> Timing:
    raymill, scan = import_module("raymill"), _placed(noise(1, side, side), place, views, 0)
    return _time(lambda: raymill.reconstruct(scan, (0, 360), values="line-integrals", **_cone_geometry(place, side)))


def forward_projection(place: str, side: int, views: int) -> Timing:
    projector = import_module("raymill").Projector((views, side, side), (0, 360), **_cone_geometry(place, side))
    volume = _placed(noise(1, side, side), place, side, 0)
    return _time(lambda: projector.forward(volume))


def files(scan: Path, center: float, output: Path) -> Timing:
    raymill = import_module("raymill")

    def once() -> float:
        seconds = seconds_of(lambda: raymill.reconstruct(scan, center=center, output=output))
        remove(output)
        return seconds

    seconds = min(once() for _ in range(3))
    raymill.release()
    return Timing(seconds)


def center(scan: Path, truth: float) -> Timing:
    raymill = import_module("raymill")
    if abs((found := raymill.find_center(scan)) - truth) > 0.5:
        raise RuntimeError(f"found {found}, not {truth}")
    return _time(lambda: raymill.find_center(scan))


def registration(place: str, side: int, frames: int) -> Timing:
    field = (1000 + 1000 * noise(1, side + 3, side)).astype(np.uint16)
    registrar = import_module("raymill").Registrar(field[0, 3:], devices=device_of(place))
    stack = _placed(field[:, :side], place, frames, 0)
    return _time(lambda: registrar.measure(stack))


def hog_descriptors(place: str, side: int, images: int) -> Timing:
    hog = import_module("raymill").Hog(window=(side, side), gamma=True, devices=device_of(place))
    stack = _placed(texture(side, side)[None], place, images, 0)
    out = hog.describe(stack)
    return _time(lambda: hog.describe(stack, out=out))
