"""Times the peers that are installed on the work that `raymill_bench` times. Each runs in a process of its own.

python3 bench/peers.py tomocupy astra leap
"""

import argparse
import importlib
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor

import numpy as np


def median_seconds(work: Callable[[], object], runs: int = 3) -> float:
    """After one run to warm up, and waiting for the GPU."""
    synchronize = importlib.import_module("cupy").cuda.runtime.deviceSynchronize
    times = []
    for _ in range(runs + 1):
        synchronize()
        start = time.perf_counter()
        work()
        synchronize()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def tomocupy(size: int = 2048, slices: int = 16) -> None:
    """Its fastest method, log-polar, with the filter."""
    cupy = importlib.import_module("cupy")
    settings = importlib.import_module("tomocupy.global_vars")
    angles = np.linspace(0, np.pi, size, endpoint=False, dtype="float32")
    vars(settings.args).update(dtype="float32", lamino_angle=0, reconstruction_algorithm="lprec", fbp_filter="shepp")
    vars(settings.params).update(
        n=size, nproj=size, ncz=slices, nz=slices, center=size / 2, centeri=size / 2, theta=angles
    )
    peer = importlib.import_module("tomocupy.reconstruction.backproj_functions").BackprojFunctions()
    data, volume = cupy.random.rand(slices, size, size, dtype="f4"), cupy.zeros((slices, size, size), "f4")

    def reconstruct() -> None:
        peer.fbp_filter_center(data, cupy.zeros(slices, "f4"))
        peer.cl_rec.backprojection(volume, data, cupy.cuda.get_current_stream())

    print(f"tomocupy, log-polar: {median_seconds(reconstruct) * 1e3 / slices:.2f} ms a slice")


def astra(size: int = 2048, slices: int = 32) -> None:
    """Direct back-projection, without the filter."""
    cupy, peer = importlib.import_module("cupy"), importlib.import_module("astra")
    backproject = importlib.import_module("astra.experimental").direct_BP3D
    views = peer.create_proj_geom("parallel3d", 1, 1, slices, size, np.linspace(0, np.pi, size, endpoint=False))
    projector = peer.create_projector("cuda3d", views, peer.create_vol_geom(size, size, slices))
    data, volume = cupy.random.rand(slices, size, size, dtype="f4"), cupy.zeros((slices, size, size), "f4")
    seconds = median_seconds(lambda: backproject(projector, volume, data), 2)
    print(f"ASTRA, direct: {seconds * 1e3 / slices:.1f} ms a slice")


def leap(size: int = 1024) -> None:
    """Voxel-driven FDK."""
    torch, peer = importlib.import_module("torch"), importlib.import_module("leapctype").tomographicModels()
    middle = (size - 1) / 2
    peer.set_conebeam(size, size, size, 1.5, 1.5, middle, middle, peer.setAngleArray(size, 360.0), 4 * size, 6 * size)
    peer.set_volume(size, size, size, 1.0, 1.0)
    peer.set_projector("VD")
    data, volume = torch.rand(size, size, size, device="cuda"), torch.zeros(size, size, size, device="cuda")
    print(f"LEAP, on the GPU: {median_seconds(lambda: peer.FBP(data, volume), 1):.2f} s")
    data, volume = data.cpu().numpy(), volume.cpu().numpy()
    print(f"LEAP, host to host: {median_seconds(lambda: peer.FBP(data, volume), 1):.2f} s")


PEERS: dict[str, Callable[[], None]] = {"tomocupy": tomocupy, "astra": astra, "leap": leap}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("peers", nargs="+", choices=PEERS)
    for name in parser.parse_args().peers:
        with ProcessPoolExecutor(1) as process:
            process.submit(PEERS[name]).result()


if __name__ == "__main__":
    main()
