"""Work follows the caller's stream, and has finished when a call returns."""

import numpy as np
import raymill
from libraries import CuPy, relative_rms
from raymill import _libraries, _scans


def stall_before(method, library, monkeypatch):
    """What a method of the library's Place queues then stays unfinished for long enough to be seen."""
    place = type(_libraries.place_of(library.array(np.zeros(1))))
    original = getattr(place, method)

    def stalled(*arguments):
        library.stall()
        return original(*arguments)

    monkeypatch.setattr(place, method, stalled)


def test_a_copy_into_out_can_be_read_on_another_stream(library, counts, setup, volume, monkeypatch):
    stall_before("copy", library, monkeypatch)
    for _ in range(3):  # At first, compiling and allocating wait for the GPU.
        room = library.array(np.zeros((5, 64, 128), "f4"))
        raymill.reconstruct(library.array(counts), **setup, out=room[..., ::2])
        with library.stream():
            assert relative_rms(library.numpy(room)[..., ::2], volume) < 1e-6


def test_results_from_the_host_can_be_read_on_another_stream(library, monkeypatch):
    base = np.random.default_rng(2).poisson(50, (40, 40)).astype("f4")
    stall_before("from_host", library, monkeypatch)
    for shift in [(1, 2), (3, -1), (-2, 4)]:
        result = raymill.register(library.array([np.roll(base, shift, (0, 1))] * 2), base)
        with library.stream():
            np.testing.assert_allclose(library.numpy(result.shifts), [shift] * 2, atol=0.05)


def test_work_waits_for_cupys_per_thread_default_stream(counts, setup, volume):
    library = CuPy()
    with library.cupy.cuda.Stream.ptds:
        for _ in range(3):
            # A job that is not known to be quick runs on another thread, which has its own default stream.
            _scans.job_from.cache_clear()
            _scans._quick_sizes.cache_clear()
            result = raymill.reconstruct(library.late(counts), **setup)
            assert relative_rms(library.numpy(result), volume) < 1e-6
            out = library.late(np.ones_like(volume))
            raymill.reconstruct(counts, **setup, out=out)
            assert relative_rms(library.numpy(out), volume) < 1e-6
