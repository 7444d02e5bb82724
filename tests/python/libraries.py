"""The array libraries behind one interface, and how results are compared."""

import contextlib
import functools

import numpy as np
import pytest
import raymill

BUSY_CYCLES = 100_000_000  # About 50 ms of a GPU's clock.


@functools.cache
def has_gpu():
    return any(device.id.startswith("cuda:") and device.usable for device in raymill.devices())


def relative_rms(result, truth):
    truth = np.asarray(truth, float)
    assert np.shape(result) == truth.shape
    return np.linalg.norm(np.asarray(result, float) - truth) / np.linalg.norm(truth)


class NumPy:
    on_gpu = False

    def stream(self):
        return contextlib.nullcontext()

    def array(self, values):
        return np.array(values)

    def numpy(self, array):
        """Also checks that the array is this library's, and on its device."""
        assert type(array) is np.ndarray
        return array

    def stall(self):
        """Queues some slow work on the current stream."""

    def late(self, values):
        """An array that has these values only once the current stream has done some slow work."""
        ready, array = self.array(values), self.array(np.zeros_like(values))
        self.stall()
        array[...] = ready
        return array


class TorchCpu(NumPy):
    device = "cpu"

    def __init__(self):
        self.torch = pytest.importorskip("torch")

    def array(self, values):
        return self.torch.from_numpy(np.array(values)).to(self.device)

    def numpy(self, array):
        assert type(array) is self.torch.Tensor
        assert array.device.type == self.device
        return array.detach().cpu().numpy()


class TorchCuda(TorchCpu):
    device = "cuda"
    on_gpu = True

    def __init__(self):
        if not has_gpu():
            pytest.skip("there is no GPU")
        super().__init__()

    def stream(self):
        return self.torch.cuda.stream(self.torch.cuda.Stream())

    def stall(self):
        self.torch.cuda._sleep(BUSY_CYCLES)


class CuPy(NumPy):
    on_gpu = True

    def __init__(self):
        if not has_gpu():
            pytest.skip("there is no GPU")
        self.cupy = pytest.importorskip("cupy")
        code = 'extern "C" __global__ void spin(long long n) { for (auto t = clock64(); clock64() - t < n;) {} }'
        self.spin = self.cupy.RawKernel(code, "spin")

    def stream(self):
        return self.cupy.cuda.Stream(non_blocking=True)

    def array(self, values):
        return self.cupy.array(values, blocking=True)

    def numpy(self, array):
        assert type(array) is self.cupy.ndarray
        return array.get()

    def stall(self):
        self.spin((1,), (1,), (np.int64(BUSY_CYCLES),))


LIBRARIES = [NumPy, TorchCpu, CuPy, TorchCuda]
