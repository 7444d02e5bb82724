"""LEAP, and phase correlation in PyTorch."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

import tifffile

from ..floors import files_in, on_all_cores, remove
from ..processes import seconds_of, warm_seconds


def gpu_seconds(call: Callable[[], object]) -> float:
    cuda = import_module("torch").cuda
    cuda.empty_cache()
    return warm_seconds(lambda: (call(), cuda.synchronize()))


def _leap(
    shape: tuple[int, ...], pitch: float, distances: tuple[float, float], degrees: float, grid: tuple[float, ...]
) -> Any:
    """Voxel-driven, which is its fastest."""
    peer, (views, rows, columns) = import_module("leapctype").tomographicModels(), shape
    angles = peer.setAngleArray(views, float(degrees))
    peer.set_conebeam(views, rows, columns, pitch, pitch, (rows - 1) / 2, (columns - 1) / 2, angles, *distances)
    peer.set_volume(*grid)
    peer.set_projector("VD")
    return peer


def _check_filled(volume: Any) -> None:
    """LEAP only prints its errors."""
    if not abs(volume[len(volume) // 2]).max() > 0:
        raise RuntimeError("the volume is empty")


def leap_fdk(variant: str, voxels: int, views: int, pixels: int, on_host: bool) -> float:
    torch, degrees = import_module("torch"), 200 if variant == "short" else 360
    grid = (voxels, voxels, voxels, 1.0, 1.0)
    peer = _leap((views, pixels, pixels), 1.5 * voxels / pixels, (4 * voxels, 6 * voxels), degrees, grid)
    data, volume = torch.rand(views, pixels, pixels, device="cuda"), torch.zeros(voxels, voxels, voxels, device="cuda")
    if on_host:
        data, volume = data.cpu().numpy(), volume.cpu().numpy()
    seconds = gpu_seconds(lambda: peer.FBP(data, volume))
    _check_filled(volume)
    return seconds


def leap_files(scan: Path, side: int, slices: int) -> float:
    """From what `simulate cone` makes of uint16 to TIFF slices, on all cores, through pinned buffers."""
    torch, files, output = import_module("torch"), files_in(scan), scan.with_suffix(".peer")
    shape = (len(files), *tifffile.imread(files[0]).shape)
    spacing = shape[2] / 2 / side
    peer = _leap(shape, 1, (600, 1200), 360, (side, side, slices, spacing, spacing))
    counts = torch.empty(shape, dtype=torch.uint16, pin_memory=True)
    volume = torch.empty(slices, side, side, pin_memory=True)
    views, images = counts.numpy(), volume.numpy()

    def reconstruct() -> None:
        on_all_cores(lambda view: tifffile.imread(files[view], out=views[view]), len(files))
        integrals = counts.cuda().float().clamp_(min=1).div_(30000).log_().neg_()
        on_gpu = torch.zeros(volume.shape, device="cuda")
        peer.FBP(integrals, on_gpu)
        volume.copy_(on_gpu)
        on_all_cores(lambda number: tifffile.imwrite(output / f"{number}.tif", images[number]), slices)

    times = []
    for _ in range(2):
        output.mkdir()
        times.append(seconds_of(reconstruct))
        remove(output)
    torch.cuda.empty_cache()
    _check_filled(volume)
    return min(times)


def torch_correlation(side: int, frames: int, on_host: bool) -> float:
    """To whole pixels only, with no window."""
    torch = import_module("torch")
    stack = torch.randint(30000, (frames, side, side), dtype=torch.int16, device="cuda")
    base = torch.fft.rfft2(stack[0].float()).conj()
    chunks = (stack.cpu() if on_host else stack).split(max(1, (64 << 20) // side**2))

    def correlate() -> None:
        spectra = (torch.fft.rfft2(chunk.cuda().float()) * base for chunk in chunks)
        torch.cat([torch.fft.irfft2(cross.sgn()).flatten(1).argmax(1) for cross in spectra]).cpu()

    return gpu_seconds(correlate)
