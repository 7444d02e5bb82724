"""OpenCV and tomopy, on all cores."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np

from ..floors import on_all_cores
from ..processes import CORES, warm_seconds


def tomopy_gridrec(columns: int, views: int, slices: int) -> float:
    """Without padding."""
    tomopy = import_module("tomopy")
    data = np.random.default_rng(1).random((slices, views, columns), np.float32)
    options = {"algorithm": "gridrec", "sinogram_order": True, "ncore": CORES}
    return warm_seconds(lambda: tomopy.recon(data, tomopy.angles(views), columns / 2, **options))


def _seconds_for_each(call: Callable[[], object], count: int) -> float:
    import_module("cv2").setNumThreads(1)

    def share(worker: int) -> None:
        for _ in range(worker, count, CORES):
            call()

    return warm_seconds(call if count == 1 else lambda: on_all_cores(share))


def opencv_correlation(side: int, frames: int) -> float:
    cv2 = import_module("cv2")
    base, frame = np.random.default_rng(1).integers(1000, 2000, (2, side, side), np.uint16)
    floats = base.astype("f4")
    return _seconds_for_each(lambda: cv2.phaseCorrelate(floats, frame.astype("f4")), frames)


def _opencv_with_hog() -> Any:
    cv2 = import_module("cv2")
    if not hasattr(cv2, "HOGDescriptor"):
        raise ModuleNotFoundError(f"OpenCV {cv2.__version__} has no HOG")
    return cv2


def texture(width: int, height: int, channels: int = 1) -> np.ndarray:
    coarse = np.random.default_rng(1).integers(0, 200, (height // 8 + 1, width // 8 + 1, channels), np.uint8)
    fine = np.random.default_rng(2).integers(0, 50, (height, width, channels), np.uint8)
    fine += coarse.repeat(8, 0).repeat(8, 1)[:height, :width]
    return fine.squeeze()


def opencv_hog(window: tuple[int, int], block: int, cell: int, bins: int, channels: int, regions: int) -> float:
    """Descriptors alone."""
    hog = _opencv_with_hog().HOGDescriptor(window, (block, block), (cell, cell), (cell, cell), bins)
    image = texture(*window, channels)
    return _seconds_for_each(lambda: hog.compute(image), regions)


def opencv_detect(width: int, height: int, channels: int) -> float:
    cv2 = _opencv_with_hog()
    cv2.setNumThreads(CORES)
    hog, image = cv2.HOGDescriptor(), texture(width, height, channels)
    hog.setSVMDetector(hog.getDefaultPeopleDetector())
    return warm_seconds(lambda: hog.detectMultiScale(image))
