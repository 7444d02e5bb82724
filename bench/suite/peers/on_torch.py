"""LEAP, and phase correlation in PyTorch."""

from collections.abc import Callable
from importlib import import_module

from ..processes import warm_seconds


def gpu_seconds(call: Callable[[], object]) -> float:
    cuda = import_module("torch").cuda
    cuda.empty_cache()
    return warm_seconds(lambda: (call(), cuda.synchronize()))


def leap_fdk(variant: str, voxels: int, views: int, pixels: int, on_host: bool) -> float:
    """Voxel-driven, which is its fastest."""
    torch, peer = import_module("torch"), import_module("leapctype").tomographicModels()
    middle, pitch = (pixels - 1) / 2, 1.5 * voxels / pixels
    angles = peer.setAngleArray(views, 200.0 if variant == "short" else 360.0)
    peer.set_conebeam(views, pixels, pixels, pitch, pitch, middle, middle, angles, 4 * voxels, 6 * voxels)
    peer.set_volume(voxels, voxels, voxels, 1.0, 1.0)
    peer.set_projector("VD")
    data, volume = torch.rand(views, pixels, pixels, device="cuda"), torch.zeros(voxels, voxels, voxels, device="cuda")
    if on_host:
        data, volume = data.cpu().numpy(), volume.cpu().numpy()
    seconds = gpu_seconds(lambda: peer.FBP(data, volume))
    if not abs(volume[voxels // 2]).max() > 0:  # It only prints its errors.
        raise RuntimeError("the volume is empty")
    return seconds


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
