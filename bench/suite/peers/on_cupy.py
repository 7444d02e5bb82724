"""tomocupy and ASTRA."""

import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from ..floors import remove
from ..processes import run, warm_seconds


def gpu_seconds(call: Callable[[], object]) -> float:
    cupy = import_module("cupy")
    cupy.get_default_memory_pool().free_all_blocks()
    return warm_seconds(lambda: (call(), cupy.cuda.runtime.deviceSynchronize()))


def noise(*shape: int) -> Any:
    """From 1 to 2, on the GPU."""
    values = import_module("cupy").random.rand(*shape, dtype="f4")
    values += 1
    return values


def angles(views: int, degrees: float = 180) -> np.ndarray:
    return np.linspace(0, np.radians(degrees), views, endpoint=False, dtype="f4")


def tomocupy_slices(columns: int, views: int, slices: int) -> float:
    """By its fastest method, log-polar, at an even width.

    The filter `none` is applied as any other is, and spares the seconds that it takes to work out their values.
    """
    cupy, settings = import_module("cupy"), import_module("tomocupy.global_vars")
    columns -= columns % 2
    vars(settings.args).update(dtype="float32", lamino_angle=0, reconstruction_algorithm="lprec", fbp_filter="none")
    vars(settings.params).update(
        n=columns, nproj=views, ncz=slices, nz=slices, center=columns / 2, centeri=columns / 2, theta=angles(views)
    )
    peer = import_module("tomocupy.reconstruction.backproj_functions").BackprojFunctions()
    data, volume, shifts = noise(slices, views, columns), noise(slices, columns, columns), cupy.zeros(slices, "f4")
    stream = cupy.cuda.get_current_stream()
    return gpu_seconds(lambda: peer.cl_rec.backprojection(volume, peer.fbp_filter_center(data, shifts), stream))


def tomocupy_step(step: str, columns: int, views: int, rows: int) -> float:
    """The step alone, with the settings of raymill_bench's."""
    stripes = import_module("tomocupy.processing.remove_stripe")
    phase = import_module("tomocupy.processing.retrieve_phase")
    settings = import_module("tomocupy.global_vars")
    vars(settings.args).update(dezinger=3, dezinger_threshold=0.04, beam_hardening_method="none")
    steps = {
        "zingers": import_module("tomocupy.processing.proc_functions").ProcFunctions().remove_outliers,
        "vo": stripes.remove_all_stripe,
        "wavelet": lambda data: stripes.remove_stripe_fw(data, 1, "db5", 4),
        "paganin": lambda data: phase.paganin_filter(data, 1e-4, 10, 20, 1 / (4 * np.pi**2 * 100)),
    }
    data = noise(views, rows, columns)
    return gpu_seconds(lambda: steps[step](data))


def tomocupy_center(columns: int, views: int) -> float:
    """Vo's search within 50 pixels of the middle, on one sinogram that is already on the GPU."""
    search, sinogram = import_module("tomocupy.find_center"), noise(views, columns)
    return gpu_seconds(
        lambda: search._search_fine(sinogram, 6, 0.5, search._search_coarse(sinogram, -50, 50, 0.5, 20), 0.5, 20)
    )


def tomocupy_files(scan: Path, center: float) -> float:
    """The whole process, with its defaults."""
    import_module("tomocupy")
    output = scan.with_suffix(".peer")
    places = ("--file-name", scan, "--out-path-name", output / "slices", "--logs-home", output / "logs")
    job = ("--reconstruction-type", "full", "--rotation-axis", center)
    patience = 30 + scan.stat().st_size / 5e8  # It waits for ever if one of its threads fails.
    seconds = run(sys.executable, "-m", "tomocupy", "recon", *places, *job, patience=patience).seconds
    remove(output)
    return seconds


def _astra_geometry(variant: str, voxels: int, views: int, pixels: int, rows: int) -> tuple[Any, Any]:
    astra = import_module("astra")
    if variant == "parallel":
        detector = astra.create_proj_geom("parallel3d", 1, 1, rows, pixels, angles(views))
        return detector, astra.create_vol_geom(voxels, voxels, rows)
    pitch, turn = 1.5 * voxels / pixels, angles(views, 200 if variant == "short" else 360)
    detector = astra.create_proj_geom("cone", pitch, pitch, rows, pixels, turn, 4 * voxels, 2 * voxels)
    return detector, astra.create_vol_geom(voxels, voxels, 1 if variant == "fan" else voxels)


def astra_projector(direction: str, variant: str, side: int, views: int, rows: int) -> float:
    astra, calls = import_module("astra"), import_module("astra.experimental")
    detector, grid = _astra_geometry(variant, side, views, side, rows)
    projector = astra.create_projector("cuda3d", detector, grid)
    data, volume = noise(*astra.geom_size(detector)), noise(*astra.geom_size(grid))
    apply = calls.direct_FP3D if direction == "forward" else calls.direct_BP3D
    return gpu_seconds(lambda: apply(projector, volume, data))


def astra_fdk(variant: str, voxels: int, views: int, pixels: int) -> float:
    astra = import_module("astra")
    detector, grid = _astra_geometry(variant, voxels, views, pixels, 1 if variant == "fan" else pixels)
    data, volume = noise(*astra.geom_size(detector)), noise(*astra.geom_size(grid))
    links = [astra.data3d.link("-sino", detector, data), astra.data3d.link("-vol", grid, volume)]
    settings = {"ProjectionDataId": links[0], "ReconstructionDataId": links[1]}
    fdk = astra.algorithm.create({"type": "FDK_CUDA", "option": {"ShortScan": variant == "short"}, **settings})
    seconds = gpu_seconds(lambda: astra.algorithm.run(fdk))
    astra.algorithm.delete(fdk)
    astra.data3d.delete(links)
    return seconds
