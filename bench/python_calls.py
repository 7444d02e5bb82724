"""Times the Python package: its import, small repeated calls, and large calls beside `raymill_bench`'s."""

import argparse
import json
import random
import statistics
import subprocess
import sys
import time
from collections.abc import Callable

import numpy as np
import raymill

IMPORT = "import numpy, time; start = time.perf_counter(); import raymill; print(time.perf_counter() - start)"


def median_ms(call: Callable[[], object], seconds: float) -> float:
    for _ in range(3):
        call()
    times: list[float] = []
    while len(times) < 3 or sum(times) < seconds:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return 1e3 * statistics.median(times)


def cpp_ms(bench: str, name: str, seconds: float) -> float:
    options = [f"--benchmark_filter=^{name}/real_time", "--benchmark_format=json", f"--benchmark_min_time={seconds}"]
    return float(json.loads(subprocess.check_output([bench, *options]))["benchmarks"][0]["real_time"])


def time_reconstruction(arguments: argparse.Namespace, place: str, side: int, slices: int) -> None:
    """The work of raymill_bench's case of the same name."""
    scan = np.random.default_rng(0).random((side, 1, side), np.float32).repeat(slices, axis=1)
    if place == "gpu":
        import cupy

        scan = cupy.asarray(scan)

    def call(out: object = None, move: float = 0) -> object:
        center = side / 2 + 3.3 + move
        return raymill.reconstruct(scan, (0, 180), values="line-integrals", center=center, method="fourier", out=out)

    out = call()
    name = f"parallel/{place}/fourier/{side}x{side}x{slices}"
    line = f"{name}: {median_ms(call, arguments.seconds):.3f} ms"
    line += f", with out= {median_ms(lambda: call(out), arguments.seconds):.3f} ms"
    if slices == 1:
        line += f", with a new centre {median_ms(lambda: call(move=random.random()), arguments.seconds):.3f} ms"
    if arguments.bench:
        line += f", from C++ {cpp_ms(arguments.bench, name, arguments.seconds):.3f} ms"
    print(line, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bench", help="the path of raymill_bench")
    parser.add_argument("--seconds", type=float, default=1, help="for each figure")
    arguments = parser.parse_args()

    imports = [float(subprocess.check_output([sys.executable, "-c", IMPORT])) for _ in range(5)]
    print(f"import after NumPy: {1e3 * statistics.median(imports):.0f} ms", flush=True)
    has_gpu = any(device.usable and device.id.startswith("cuda:") for device in raymill.devices())
    for place in ("host", "gpu") if has_gpu else ("cpu",):
        for side, slices in ((512, 1), (2048, 1), (2048, 256 if has_gpu else 32)):
            time_reconstruction(arguments, place, side, slices)


if __name__ == "__main__":
    main()
