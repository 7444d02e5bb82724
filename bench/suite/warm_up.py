"""Has the peers load and compile their kernels, all at once, before anything is timed."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from functools import partial
from importlib import import_module

from .bench import Bench, Case, Peer
from .groups.files import Scan
from .peers import on_cpu, on_cupy, on_torch, opencv_hog, rtk, tomocupy_files
from .processes import CORES, Worker

STEPS = ("normalize", "zingers", "sorting", "vo", "wavelet", "paganin")
SMALL_CALLS: dict[Callable[..., float], list[tuple[object, ...]]] = {
    on_cupy.tomocupy_slices: [(256, 256, 4)],
    on_cupy.tomocupy_from_host: [(256, 256, 4, 1)],
    on_cupy.tomocupy_steps: [((step,), 256, 256, 4) for step in STEPS],
    on_cupy.tomocupy_center: [(256, 256)],
    on_cupy.astra_projector: [("back", "parallel", 64, 64, 4)],
    on_torch.leap_fdk: [("upright", 64, 64, 64, False)],
    on_torch.torch_correlation: [(64, 4, False)],
    on_cpu.tomopy_gridrec: [(64, 64, 2)],
    opencv_hog.describe: [((64, 128), 16, 8, 9, 1)],
    rtk.fdk: [(32, 32, False)],
}


def _load(module: str) -> None:
    import_module(module)


def _in_new_worker(function: Callable[..., float], arguments: tuple[object, ...]) -> None:
    with closing(Worker()) as worker:
        worker(function, *arguments)


def _tomocupy_command(bench: Bench, peer: Peer) -> None:
    bench.worker_for(peer)(tomocupy_files.warm_process, Scan(bench, 256, 256, 16).path(), bench.ram / "peer", 128)


def warm_up(bench: Bench, cases: Sequence[Case]) -> None:
    """Failures are left for the cases themselves to report."""
    peers: dict[Callable[..., float], Peer] = {peer.function: peer for case in cases for peer in case.peers}
    tasks: list[Callable[[], object]] = [partial(bench.python, _load, "cupy"), partial(bench.helper, _load, "numpy")]
    tasks.append(lambda: list(bench.pool.map(_load, ["h5py"] * CORES)))
    for function, peer in peers.items():
        for arguments in SMALL_CALLS.get(function, ()):
            # CuPy compiles for seconds, and keeps the kernels on disk for other processes.
            compiles = function.__name__.startswith("tomocupy")
            tasks.append(
                partial(_in_new_worker, function, arguments)
                if compiles
                else partial(bench.worker_for(peer), function, *arguments)
            )
    commands = [peer for function, peer in peers.items() if function.__module__ == tomocupy_files.__name__]
    tasks += [partial(_tomocupy_command, bench, peer) for peer in commands[:1]]
    with ThreadPoolExecutor(len(tasks)) as threads:
        wait([threads.submit(task) for task in tasks])
