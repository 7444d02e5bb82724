"""tomocupy and ASTRA."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from importlib import import_module
from typing import Any

import numpy as np

from ..processes import CORES, warm_seconds
from . import on_cpu
from .on_cpu import PAGANIN, angles


def gpu_seconds(call: Callable[[], object]) -> float:
    cupy = import_module("cupy")
    cupy.get_default_memory_pool().free_all_blocks()
    return warm_seconds(lambda: (call(), cupy.cuda.runtime.deviceSynchronize()))


def noise(*shape: int) -> Any:
    """From 1 to 2, on the GPU."""
    values = import_module("cupy").random.rand(*shape, dtype="f4")
    values += 1
    return values


def _log_polar(columns: int, views: int, slices: int) -> Callable[[Any, Any], None]:
    """tomocupy's fastest method.

    The filter `none` is applied as any other is, and spares the seconds that it takes to work out their values.
    """
    cupy, settings = import_module("cupy"), import_module("tomocupy.global_vars")
    vars(settings.args).update(dtype="float32", lamino_angle=0, reconstruction_algorithm="lprec", fbp_filter="none")
    vars(settings.params).update(
        n=columns, nproj=views, ncz=slices, nz=slices, center=columns / 2, centeri=columns / 2, theta=angles(views)
    )
    peer = import_module("tomocupy.reconstruction.backproj_functions").BackprojFunctions()
    shifts, stream = cupy.zeros(slices, "f4"), cupy.cuda.get_current_stream()
    return lambda data, volume: peer.cl_rec.backprojection(volume, peer.fbp_filter_center(data, shifts), stream)


def tomocupy_slices(columns: int, views: int, slices: int) -> float:
    """At an even width."""
    columns -= columns % 2
    reconstruct = _log_polar(columns, views, slices)
    data, volume = noise(slices, views, columns), noise(slices, columns, columns)
    return gpu_seconds(lambda: reconstruct(data, volume))


def tomocupy_from_host(columns: int, views: int, slices: int, chunks: int) -> float:
    """From and to ordinary memory, through pinned buffers that threads fill and empty, or plainly if that is quicker.

    Up to four chunks of so many slices are under way, so that the copies overlap the kernels.
    """
    cupy, cupyx, lanes, columns = import_module("cupy"), import_module("cupyx"), min(chunks, 4), columns - columns % 2
    reconstruct, turn = _log_polar(columns, views, slices), threading.Lock()
    scan = np.stack([on_cpu.noise(slices, views, columns)] * chunks)
    volume = np.zeros((chunks, slices, columns, columns), "f4")
    on_gpu = [(cupy.asarray(scan[0]), cupy.asarray(volume[0])) for _ in range(lanes)]
    pinned = [[cupyx.empty_pinned(array.shape, "f4") for array in pair] for pair in on_gpu]
    streams = [cupy.cuda.Stream(non_blocking=True) for _ in range(lanes)]
    threads = ThreadPoolExecutor(lanes + CORES)

    def copy(target: np.ndarray, source: np.ndarray) -> np.ndarray:
        parts = min(CORES, 1 + source.nbytes // (2 << 20))
        list(threads.map(np.copyto, *(np.array_split(array.reshape(-1), parts) for array in (target, source))))
        return target

    def work(lane: int, staged: bool) -> None:
        (data, image), (inward, outward), stream = on_gpu[lane], pinned[lane], streams[lane]
        for chunk in range(lane, chunks, lanes):
            data.set(copy(inward, scan[chunk]) if staged else scan[chunk], stream)
            stream.synchronize()
            with turn:
                reconstruct(data, image)
                cupy.cuda.get_current_stream().synchronize()
            image.get(stream, out=outward if staged else volume[chunk])
            if staged:
                copy(volume[chunk], outward)

    def whole(staged: bool) -> None:
        others = threads.map(work, range(1, lanes), [staged] * (lanes - 1))
        work(0, staged)
        list(others)

    with threads:
        return min(gpu_seconds(partial(whole, staged)) for staged in ((True, False) if chunks == 1 else (True,)))


@cache
def _tomocupy_step(step: str, columns: int, views: int, rows: int) -> float:
    stripes = import_module("tomocupy.processing.remove_stripe")
    phase = import_module("tomocupy.processing.retrieve_phase")
    settings = import_module("tomocupy.global_vars")
    vars(settings.args).update(dezinger=3, dezinger_threshold=0.04, beam_hardening_method="none")
    vars(settings.args).update(dtype="float32", bright_ratio=1, flat_linear="False")
    pixels = import_module("tomocupy.processing.proc_functions").ProcFunctions()
    steps = {
        "normalize": lambda data: pixels.minus_log(pixels.darkflat_correction(data, data[:1] / 8, data[:1] * 2)),
        "zingers": pixels.remove_outliers,
        "sorting": lambda data: stripes._rs_sort3(data, 21, 1),
        "vo": stripes.remove_all_stripe,
        "wavelet": lambda data: stripes.remove_stripe_fw(data, 1, "db5", 4),
        "paganin": lambda data: phase.paganin_filter(data, *PAGANIN),
    }
    few = rows if step in ("paganin", "normalize") else min(rows, 8)
    data = noise(views, few, columns)
    return gpu_seconds(lambda: steps[step](data)) * rows / few


def tomocupy_steps(steps: tuple[str, ...], columns: int, views: int, rows: int) -> float:
    """With the settings of raymill_bench's."""
    return sum(_tomocupy_step(step, columns, views, rows) for step in steps)


def tomocupy_center(columns: int, views: int) -> float:
    """Vo's search within 50 pixels of the middle, on one sinogram that is already on the GPU."""
    search, sinogram = import_module("tomocupy.find_center"), noise(views, columns)
    return gpu_seconds(
        lambda: search._search_fine(sinogram, 6, 0.5, search._search_coarse(sinogram, -50, 50, 0.5, 20), 0.5, 20)
    )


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
