"""Threads, processes, progress, Ctrl-C and importing."""

import _thread
import concurrent.futures
import importlib.util
import io
import os
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import pytest
import raymill
import tqdm
from libraries import has_gpu
from raymill import _calls


def python(code):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def long_job(**keywords):
    """It takes many seconds on any CPU, with no memory to speak of."""
    scan = np.zeros((4000, 64, 2048), "u1")
    return raymill.reconstruct(
        scan, (0, 180), values="line-integrals", center=1024, method="direct", devices="cpu", **keywords
    )


def test_eight_threads_equal_serial_results(library, counts, setup):
    def work(number):
        with library.stream():
            keywords = {**setup, "center": 30 + number % 4, "filter": ["ramp", "hann"][number % 2]}
            return library.numpy(raymill.reconstruct(library.array(counts + number), **keywords))

    serial = [work(number) for number in range(48)]
    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        np.testing.assert_array_equal(list(pool.map(work, range(48))), serial)


@pytest.mark.parametrize("interrupt", [lambda: os.kill(os.getpid(), signal.SIGINT), _thread.interrupt_main])
@pytest.mark.parametrize("destination", [{}, {"output": "volume.npy"}])
def test_ctrl_c_cancels_at_once(interrupt, destination, counts, setup, volume, tmp_path):
    sent = []

    def press():
        sent.append(time.perf_counter())
        interrupt()

    timer = threading.Timer(0.5, press)  # It runs only if the job has released the GIL.
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            long_job(**destination)
    finally:
        timer.cancel()
    assert time.perf_counter() - sent[0] < 0.2
    assert "raymill" not in [thread.name for thread in threading.enumerate()]
    assert not list(tmp_path.iterdir())
    np.testing.assert_array_equal(raymill.reconstruct(counts, **setup), volume)


def test_ctrl_c_does_not_wait_for_private_work_that_cannot_stop():
    may_end = threading.Event()
    threading.Timer(0.05, _thread.interrupt_main).start()
    start = time.perf_counter()
    with pytest.raises(KeyboardInterrupt):
        _calls.run(lambda watch: may_end.wait(5), is_private=True)
    may_end.set()
    assert time.perf_counter() - start < 1
    for thread in threading.enumerate():
        if thread.name == "raymill":
            thread.join()


def test_ctrl_c_cancels_the_copying_of_an_array():
    projector = raymill.Projector((2, 256, 512), (0, 180), devices="cpu")
    volume = np.ones(projector.volume_shape, "f4", order="F")
    start = time.thread_time()
    threading.Timer(0.02, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        projector.forward(volume)
    assert time.thread_time() - start < 0.2


def test_ctrl_c_cancels_the_building_of_a_base():
    frames = np.tile(np.random.default_rng(0).integers(0, 200, (1024, 1024), "u1"), (64, 1, 1))
    start = time.process_time()
    threading.Timer(0.05, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        raymill.register(frames, output="shifts.csv")
    assert time.process_time() - start < 2  # Of all cores together. The whole takes twice that.


def test_a_handler_that_raises_nothing_cancels_nothing(counts, setup, volume):
    seen = []
    before = signal.signal(signal.SIGINT, lambda *_: seen.append(True))
    try:
        result = raymill.reconstruct(counts, **setup, progress=lambda now: signal.raise_signal(signal.SIGINT))
    finally:
        signal.signal(signal.SIGINT, before)
    assert seen
    np.testing.assert_array_equal(result, volume)


def test_progress_comes_on_the_callers_thread_and_reaches_its_end(counts, setup):
    for _ in range(3):
        seen = []
        raymill.reconstruct(counts, **setup, progress=lambda now, seen=seen: seen.append((threading.get_ident(), now)))
        assert {thread for thread, _ in seen} == {threading.get_ident()}
        assert seen[-1][1] == raymill.Progress("reconstructing", "slices", 5, 5)


def test_progress_drives_tqdm(counts, setup, capsys):
    with tqdm.tqdm(file=io.StringIO()) as bar:
        raymill.reconstruct(counts, **setup, progress=bar)
        assert (bar.n, bar.total) == (5, 5)
    raymill.reconstruct(counts, **setup, progress=True)
    assert "reconstructing: 100%" in capsys.readouterr().err


def test_an_exception_from_progress_cancels_on_any_thread():
    def give_up(now):
        raise TimeoutError

    with pytest.raises(TimeoutError):
        long_job(progress=give_up)
    with concurrent.futures.ThreadPoolExecutor(1) as pool, pytest.raises(TimeoutError):
        pool.submit(long_job, progress=give_up).result()


def test_a_call_holds_no_array_after_it_returns(setup, counts):
    scan = counts.copy()
    before = sys.getrefcount(scan)
    for _ in range(3):
        result = raymill.reconstruct(scan, **setup)
        raymill.release()
    assert sys.getrefcount(scan) == before
    assert sys.getrefcount(result) <= 2


def test_import_starts_nothing():
    code = """
import numpy, os, sys
threads = os.listdir("/proc/self/task")
import raymill
assert os.listdir("/proc/self/task") == threads
assert not {"torch", "cupy", "h5py", "zarr", "tqdm"} & set(sys.modules)
print(open("/proc/self/maps").read())
"""
    maps = python(code)
    assert "libraymill" in maps
    assert "libcuda.so" not in maps
    assert "libcufft" not in maps


POOL = """
import multiprocessing, numpy, raymill, sys, warnings
warnings.simplefilter("ignore", DeprecationWarning)

def work(center, devices=None):
    scan = numpy.ones((90, 9, 64))
    return raymill.reconstruct(scan, (0, 180), values="line-integrals", center=center, devices=devices)

if __name__ == "__main__":
    if {used}:
        work(30, "cpu")
    with multiprocessing.get_context("{method}").Pool(2) as pool:
        results = pool.map(work, [30, 31])
        try:
            pool.apply(work, [999])
        except raymill.InputError as error:
            print(error)
    numpy.testing.assert_array_equal(results, [work(30), work(31)])
"""


@pytest.mark.parametrize(("method", "used"), [("fork", False), ("fork", True), ("spawn", True)])
def test_multiprocessing(method, used, tmp_path):
    (tmp_path / "pool.py").write_text(POOL.format(method=method, used=used))
    assert "center=999" in python("import runpy; runpy.run_path('pool.py', run_name='__main__')")


def test_a_child_that_cannot_use_its_parents_gpu_says_so():
    if not has_gpu():
        pytest.skip("there is no GPU")
    code = """
import multiprocessing, numpy, raymill, warnings
warnings.simplefilter("ignore")
def work(devices):
    return raymill.reconstruct(numpy.ones((90, 64)), (0, 180), values="line-integrals", center=30, devices=devices)
work("cuda")
with multiprocessing.get_context("fork").Pool(1) as pool:
    numpy.testing.assert_array_equal(pool.apply(work, ["cpu"]), work("cpu"))
    try:
        pool.apply(work, ["cuda"])
    except raymill.Error as error:
        print(error)
"""
    assert "spawn" in python(code)


USES = {
    "h5py": "assert h5py.File(sys.argv[1])['exchange/data'][...].shape == (90, 5, 64)",
    "raymill": "assert raymill.reconstruct(sys.argv[1], center=32).any()",
    "torch": "assert torch.fft.fft(torch.ones(8, device='cuda' if torch.cuda.is_available() else 'cpu'))[0] == 8",
    "cupy": "assert cupy.fft.fft(cupy.ones(8))[0] == 8",
}


def test_imports_in_any_order(scan_file):
    others = [name for name in USES if name != "raymill" and importlib.util.find_spec(name)]
    orders = {
        (*order[:at], "raymill", *order[at:]) for order in (others, others[::-1]) for at in range(len(others) + 1)
    }
    start = f"import sys; sys.argv[1:] = [{str(scan_file)!r}]\n"
    codes = [start + "".join(f"import {name}\n{USES[name]}\n" for name in order * 2) for order in orders]
    with concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool:
        assert list(pool.map(python, codes)) == [""] * len(orders)
