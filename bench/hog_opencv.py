"""Times OpenCV's HOG on one core, on the cases of `raymill_bench --benchmark_filter=hog/cpu`. It needs cv2."""

import time
from collections.abc import Callable

import cv2
import numpy as np


def best_milliseconds(work: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return 1e3 * min(times)


def main() -> None:
    cv2.setNumThreads(1)
    colour = cv2.resize(np.random.default_rng(1).integers(0, 256, (135, 240, 3), np.uint8), (1920, 1080))
    grey = cv2.cvtColor(colour, cv2.COLOR_BGR2GRAY)
    region = grey[:256, :256].copy()
    square = cv2.HOGDescriptor((256, 256), (16, 16), (8, 8), (8, 8), 9)
    people = cv2.HOGDescriptor()
    people.setSVMDetector(people.getDefaultPeopleDetector())
    print(f"describe   {best_milliseconds(lambda: square.compute(region), 200):.3f} ms a region")
    print(f"detect     {best_milliseconds(lambda: people.detectMultiScale(grey), 3):.0f} ms")
    print(f"detectbgr  {best_milliseconds(lambda: people.detectMultiScale(colour), 3):.0f} ms")


if __name__ == "__main__":
    main()
