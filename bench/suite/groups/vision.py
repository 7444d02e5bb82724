"""Warm calls of registration and HOG on images in memory. A unit of work is a pixel, or a value of a descriptor."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from .. import python_calls
from ..bench import PLACES, Bench, Case, Peer, device_of
from ..peers import on_cpu, on_torch, opencv_hog
from .ct import from_python


def registration(bench: Bench) -> Iterator[Case]:
    def count(place: str, side: int) -> int:
        return bench.count((1 << {"gpu": 29, "host": 28, "cpu": 26}[place]) // side**2)

    def case(place: str, side: int, neighbour: Case | None, recipe: str = "precise", frames: int = 0) -> Case:
        frames = frames or count(place, side)
        side = max(bench.side(side), min(side, 64))
        return Case(
            f"{PLACES[place]}, {recipe}, {frames:,} of {side}²",
            partial(bench.cpp, "register", place, recipe, side, frames),
            frames * side**2,
            neighbour,
            bench.memory_floor(place, 2 * frames * side**2, 0),
            [
                Peer("OpenCV", on_cpu.opencv_correlation, (side,), frames)
                if place == "cpu"
                else Peer("PyTorch, whole pixels", on_torch.torch_correlation, (side, frames, place == "host"))
            ],
            device=device_of(place),
        )

    def python(twin: Case, place: str, frames: int) -> Case:
        return from_python(bench, twin, python_calls.registration, place, max(bench.side(256), 64), frames)

    yield (tuned := case("gpu", 256, None))
    yield python(tuned, "gpu", count("gpu", 256))
    yield case("gpu", 256, tuned, "hot")
    yield from (case("gpu", side, tuned) for side in (32, 48, 64, 100, 128, 512, 777, 1024, 2048, 4096))
    yield (fast := case("gpu", 256, None, "fast"))
    yield from (case("gpu", side, fast, "fast") for side in (64, 100, 512, 777, 2048, 4096))
    yield (host := replace(case("host", 256, None), headline="Registration from host memory, 4,096 frames of 256²"))
    yield from (case("host", side, host) for side in (64, 2048))
    yield (one := case("host", 256, None, frames=1))
    yield python(one, "host", 1)
    yield case("host", 2048, one, frames=1)
    yield (cpu := case("cpu", 256, None))
    yield python(cpu, "cpu", count("cpu", 256))
    yield from (case("cpu", side, cpu) for side in (64, 777, 2048))
    yield case("cpu", 256, None, "fast")


@dataclass(frozen=True)
class HogWork:
    call: str = "score"
    image: tuple[int, int] = (256, 256)
    window: tuple[int, int] | None = None  # The image's size, unless that is to be resized or searched.
    block: int = 16
    cell: int = 8  # And stride.
    bins: int = 9
    channels: int = 1
    vectors: int = 1
    threads: int = 1

    def values(self) -> int:
        width, height = self.window or self.image
        blocks = ((width - self.block) // self.cell + 1) * ((height - self.block) // self.cell + 1)
        return blocks * (self.block // self.cell) ** 2 * self.bins

    def words(self) -> str:
        extras = {
            f"block {self.block}, cell {self.cell}, {self.bins} bins": (self.block, self.cell, self.bins) != (16, 8, 9),
            "resized": self.window is not None and self.call != "detect",
            "BGR": self.channels > 1,
            f"RBF of {self.vectors}": self.vectors > 1,
            f"{self.threads} threads": self.threads > 1,
        }
        return ", ".join([f"{self.image[0]} x {self.image[1]}", *(extra for extra in extras if extras[extra])])


def hog(bench: Bench) -> Iterator[Case]:
    def count(place: str, work: HogWork) -> int:
        pixels = 1 << (25 if place == "cpu" or work.call == "each" else 28)
        return 1 if work.call == "detect" else bench.count(pixels // (work.image[0] * work.image[1]))

    def case(place: str, work: HogWork, neighbour: Case | None) -> Case:
        images, window, shape = count(place, work), work.window or work.image, (work.block, work.cell, work.bins)
        regions = images * work.threads
        request = (*work.image, *window, *shape, work.channels, work.vectors, work.threads, images)
        pixels = regions * work.image[0] * work.image[1]
        call = "score, one a call" if work.call == "each" else work.call
        return Case(
            f"{PLACES[place]}, {call}, {regions:,} of {work.words()}",
            partial(bench.cpp, "hog", place, work.call, *request),
            pixels + regions * work.values(),
            neighbour,
            bench.memory_floor(place, pixels * work.channels, 0),
            [
                Peer("OpenCV, CPU", opencv_hog.detect, (*work.image, work.channels))
                if work.call == "detect"
                else Peer("OpenCV, CPU", opencv_hog.describe, (window, *shape, work.channels), regions)
            ],
            device=device_of(place),
        )

    shapes = [HogWork(bins=18), HogWork(block=8, cell=4), HogWork(block=32, cell=16)]
    shapes.append(HogWork(image=(96, 96), block=18, cell=6, bins=12))
    sizes = [HogWork(image=(64, 64)), HogWork(image=(1024, 1024)), HogWork(image=(333, 301), window=(256, 256))]
    describe, detect = HogWork("describe"), HogWork("detect", (1920, 1080), (64, 128))

    yield (tuned := case("gpu", HogWork(), None))
    for work in (*shapes, *sizes, HogWork(channels=3), HogWork(image=(64, 128), vectors=500)):
        yield case("gpu", work, tuned)
    yield (described := case("gpu", describe, tuned))
    yield from_python(bench, described, python_calls.hog_descriptors, "gpu", 256, count("gpu", describe))
    headline = "HOG from host memory, 4,096 regions of 256², with the peer on the CPU"
    yield (host := replace(case("host", HogWork(), None), headline=headline))
    yield case("host", sizes[0], host)
    yield (each := case("host", HogWork("each"), None))
    yield case("host", HogWork("each", threads=4), each)
    yield (found := case("host", detect, None))
    yield case("host", replace(detect, image=(bench.side(4096),) * 2), found)
    yield (cpu := case("cpu", HogWork(), None))
    yield from (case("cpu", work, cpu) for work in (shapes[0], shapes[3], sizes[0]))
    yield (described := case("cpu", describe, cpu))
    yield from_python(bench, described, python_calls.hog_descriptors, "cpu", 256, count("cpu", describe))
    yield case("cpu", detect, None)
