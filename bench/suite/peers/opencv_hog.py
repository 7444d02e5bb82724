"""HOG on all cores. OpenCV 5 has none, so this process may take version 4 from the folder that OPENCV4_PATH names."""

import os
import sys
from importlib import import_module
from typing import Any

from ..processes import CORES, shared_seconds, warm_seconds
from .on_cpu import texture


def _opencv(threads: int) -> Any:
    if (folder := os.environ.get("OPENCV4_PATH")) and folder not in sys.path:
        sys.path.insert(0, folder)
    cv2 = import_module("cv2")
    if not hasattr(cv2, "HOGDescriptor"):
        raise ModuleNotFoundError(f"OpenCV {cv2.__version__} has no HOG")
    cv2.setNumThreads(threads)
    return cv2


def describe(window: tuple[int, int], block: int, cell: int, bins: int, channels: int) -> float:
    """For one region, which is neither resized nor scored."""
    hog = _opencv(1).HOGDescriptor(window, (block, block), (cell, cell), (cell, cell), bins)
    image = texture(*window, channels)
    return shared_seconds(lambda: hog.compute(image))


def detect(width: int, height: int, channels: int, among_many: bool = False) -> float:
    """For one image. Of many, each core takes its own."""
    hog, image = _opencv(1 if among_many else CORES).HOGDescriptor(), texture(width, height, channels)
    hog.setSVMDetector(hog.getDefaultPeopleDetector())
    return (shared_seconds if among_many else warm_seconds)(lambda: hog.detectMultiScale(image))
