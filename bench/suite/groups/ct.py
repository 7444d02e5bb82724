"""Warm calls of C++ and Python on CT data in memory. Each case changes one thing about its neighbour."""

import json
import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from .. import python_calls
from ..bench import PLACES, Bench, Case, Peer, device_of
from ..peers import on_cpu, on_cupy, on_torch, rtk
from ..processes import Timing

SEARCHED_VIEWS = 96  # What the search for the centre reads of half a turn.


def from_python(
    bench: Bench, twin: Case, function: Callable[..., Timing], *arguments: object, label: str = "Python"
) -> Case:
    """The same work as a case of C++."""
    time = partial(bench.python, function, *arguments)
    return replace(twin, label=f"{twin.label}, {label}", time=time, neighbour=twin, headline=None)


def astra_parallel(way: str, columns: int, views: int, slices: int, few: int) -> list[Peer]:
    """A few slices in one call, and a call for each, which is at times the quicker."""
    return [
        Peer(name, on_cupy.astra_projector, (way, "parallel", columns, views, count), slices / count)
        for count, name in {1: "ASTRA by slice", few: "ASTRA"}.items()
    ]


def parallel_peers(place: str, method: str, columns: int, views: int, slices: int) -> list[Peer]:
    """Those of the same kind of method."""
    if place == "cpu" and method == "direct":
        return [Peer("ASTRA, unfiltered", on_cpu.astra_projector, ("back", columns), views * slices)]
    if place == "cpu":
        return [Peer("tomopy gridrec", on_cpu.tomopy_gridrec, (columns, views, slices))]
    few = min(slices, 16 if columns * max(columns, views) < 8e6 else 6)
    if method == "direct":
        difference = "unfiltered" + ", on the GPU" * place.endswith("host")
        return [peer.noting(difference) for peer in astra_parallel("back", columns, views, slices, few)]
    if place.endswith("host"):
        few = min(slices, 8 if columns > 1024 else 16)
        chunks = slices // few
        return [
            Peer("tomocupy lprec", on_cupy.tomocupy_from_host, (columns, views, few, chunks), slices / few / chunks)
        ]
    return [Peer("tomocupy lprec", on_cupy.tomocupy_slices, (columns, views, few), slices / few)]


def step_peers(place: str, step: str, columns: int, views: int, rows: int) -> list[Peer]:
    """The peer's step alone, or its reconstruction alone where it has no such step."""
    if step in ("none", "double-flat", "polynomial", "bin"):
        sizes = (columns // 2, views, rows // 2) if step == "bin" else (columns, views, rows)
        (peer,) = parallel_peers(place, "fourier", *sizes)
        return [replace(peer, name=peer.name + ", no step" * (step != "none"))]
    steps = ("zingers", "vo", "paganin") if step == "all" else (step,)
    name, function = ("tomopy", on_cpu.tomopy_steps) if place == "cpu" else ("tomocupy", on_cupy.tomocupy_steps)
    return [Peer(f"{name}, step{'s' * (step == 'all')} alone", function, (steps, columns, views, rows))]


def cone_peers(place: str, variant: str, voxels: int, views: int, pixels: int) -> list[Peer]:
    """Those on the GPU keep an upright detector where raymill's is tilted."""
    if place == "cpu":
        return [Peer("RTK", rtk.fdk, (voxels, pixels, variant == "tilted"), views)]
    arguments = (variant if variant in ("short", "fan") else "upright", voxels, views, pixels)
    on_host = place.endswith("host")
    peers = [Peer("LEAP", on_torch.leap_fdk, (*arguments, on_host))] if variant != "fan" else []
    if not on_host and (variant == "fan" or voxels**3 * views < 1e11):  # At full size the two are within a tenth.
        peers.append(Peer("ASTRA", on_cupy.astra_fdk, arguments))
    return peers


def _parallel(bench: Bench, method: str) -> Iterator[Case]:
    """Sizes are columns x views x slices."""

    def shape(columns: int, views: int, slices: int) -> tuple[int, int, int]:
        return bench.side(columns), bench.side(views), bench.count(slices)

    def case(place: str, sizes: tuple[int, int, int], neighbour: Case | None, precision: str = "default") -> Case:
        columns, views, slices = sizes = shape(*sizes)
        read, written = columns * views * slices, columns**2 * slices
        return Case(
            f"{PLACES[place]}, {columns} x {views} x {slices}" + (", high" if precision == "high" else ""),
            partial(bench.cpp, "parallel", place, method, *sizes, precision),
            written * views if method == "direct" else read + written,
            neighbour,
            bench.memory_floor(place, 4 * read, 4 * written),
            parallel_peers(place, method, *sizes),
            device=device_of(place),
        )

    def python(twin: Case, place: str, sizes: tuple[int, int, int], out: bool = False) -> Case:
        call = (python_calls.parallel, place, method, *shape(*sizes), out)
        return from_python(bench, twin, *call, label="Python with `out`" if out else "Python")

    usual, slab, lone = (2048, 2048, 256), (2048, 2048, 64), (2048, 2048, 1)
    odd = [(777, 901, 263), (2048, 2048, 3), (5000, 3000, 64), (2048, 90, 256), (2048, 6000, 64)]
    long = [(512, 6000, 32), (256, 360, 1000)]
    tuned = replace(case("gpu", usual, None), headline=f"Parallel beam on the GPU, {method}, 256 slices of 2048²")
    yield tuned
    for sizes in (*odd, lone, (2048, 2048, 1000), (2560, 1801, 128), (256, 360, 256)):
        yield case("gpu", sizes, tuned)
    yield case("gpu", slab, tuned, "high")
    yield (opencl := case("opencl", slab, tuned))
    for sizes in odd if method == "fourier" else odd[:2]:
        yield case("opencl", sizes, opencl)
    yield python(tuned, "gpu", usual)
    if method == "direct":
        yield (host := case("opencl-host", slab, opencl))
        yield python(host, "opencl-host", slab, out=True)
        yield (cpu := case("cpu", (1024, 1024, 32), None))
        yield python(cpu, "cpu", (1024, 1024, 32), out=True)
        yield from (
            case("cpu", sizes, cpu)
            for sizes in ((777, 901, 39), (1024, 1024, 1), (1024, 1024, 3), (1024, 90, 32), *long)
        )
        return
    yield (host := case("host", (2048, 2048, 128), None))
    yield python(host, "host", (2048, 2048, 128))
    yield from (case("host", sizes, host) for sizes in odd[:2])
    yield (opencl := case("opencl-host", slab, host))
    yield python(opencl, "opencl-host", slab, out=True)
    for sizes in (lone, (512, 512, 1)):
        yield (one := case("host", sizes, host))
        yield python(one, "host", sizes, out=True)
    yield (cpu := case("cpu", (2048, 2048, 32), None))
    yield python(cpu, "cpu", (2048, 2048, 32), out=True)
    yield from_python(bench, cpu, python_calls.inside_tomopy, "cpu", *shape(2048, 2048, 32), label="in `tomopy.recon`")
    yield from (case("cpu", sizes, cpu) for sizes in ((777, 901, 71), lone, (2048, 2048, 3), (2048, 90, 32), *long))
    yield replace(case("cpu", (5000, 3000, 8), cpu), peers=())  # gridrec takes seconds to plan for this size.


fourier = partial(_parallel, method="fourier")
direct = partial(_parallel, method="direct")


def corrections(bench: Bench) -> Iterator[Case]:
    """Whole reconstructions with the step, beside the peer's step alone."""

    def case(place: str, step: str, columns: int, views: int, rows: int, neighbour: Case | None) -> Case:
        columns, views, rows = bench.side(columns), bench.side(views), bench.count(rows)
        return Case(
            f"{PLACES[place]}, {step}, {columns} x {views} x {rows}",
            partial(bench.cpp, "steps", place, step, columns, views, rows),
            columns * (views + columns) * rows,
            neighbour,
            bench.memory_floor(place, 4 * columns * views * rows, 4 * columns**2 * rows),
            step_peers(place, step, columns, views, rows),
            device=device_of(place),
        )

    def python(twin: Case, place: str, side: int, rows: int) -> Case:
        sizes = bench.side(side), bench.side(side), bench.count(rows)
        return from_python(bench, twin, python_calls.corrected, place, *sizes, label="Python with `out`")

    def alone(place: str, step: str, side: int, rows: int) -> Case:
        sizes = bench.side(side), bench.side(side), bench.count(rows)
        values = math.prod(sizes)
        return Case(
            f"{PLACES[place]}, `correct` alone, {step}, " + " x ".join(map(str, sizes)),
            partial(bench.python, python_calls.correction_alone, place, step, *sizes),
            values,
            None,
            bench.memory_floor(place, 2 * values, 4 * values),
            step_peers("gpu" if place == "gpu" else "cpu", step, *sizes),
            device=device_of(place),
        )

    for step in ("none", "zingers", "double-flat", "wavelet", "sorting", "vo", "paganin", "polynomial", "bin", "all"):
        yield (tuned := case("gpu", step, 2048, 2048, 128, None))
        if step in ("wavelet", "vo", "paganin"):
            yield case("gpu", step, 777, 901, 131, tuned)
        if step in ("wavelet", "vo"):
            yield case("gpu", step, 2560, 6000, 32, tuned)
        if step == "all":
            yield python(tuned, "gpu", 2048, 128)
            yield case("gpu", step, 2048, 2048, 3, tuned)
            yield case("gpu", step, 5000, 3000, 32, tuned)
    for step in ("none", "wavelet", "all"):
        yield (tuned := case("cpu", step, 1024, 1024, 32, None))
    yield python(tuned, "cpu", 1024, 32)
    yield case("cpu", "all", 777, 901, 39, tuned)
    yield (opencl := case("opencl-host", "all", 1024, 1024, 32, tuned))  # Its steps run on the CPU.
    yield python(opencl, "opencl-host", 1024, 32)
    yield from (alone("gpu", step, 2048, 128) for step in ("normalize", "all"))
    yield from (alone(place, "normalize", 2048, 32) for place in ("host", "cpu"))


def center(bench: Bench) -> Iterator[Case]:
    """On a file of 16 rows whose axis is 13.3 pixels off the middle. Sizes are columns x views."""

    def case(columns: int, views: int, neighbour: Case | None, python: bool = False) -> Case:
        columns, views = bench.side(columns), bench.side(views)
        truth = columns / 2 + 13.3 / bench.shrink

        def scan() -> Path:
            sizes = ("--columns", columns, "--views", views, "--center", truth)
            return bench.simulate(f"{columns}x{views}.h5", "parallel", *sizes)

        def time() -> Timing:
            if python:
                return bench.python(python_calls.center, scan(), truth)
            return bench.cpp("center", "cpu", truth, json.dumps(str(scan()), ensure_ascii=False))

        return Case(
            f"{columns} x {views}" + ", Python" * python,
            time,
            columns * views,
            neighbour,
            lambda: bench.file_floor(scan(), 0, min(1, SEARCHED_VIEWS / views)),
            [Peer("tomocupy, search alone", on_cupy.tomocupy_center, (columns, views))],
        )

    yield (tuned := case(2048, 2048, None))
    yield case(2048, 2048, tuned, python=True)
    yield from (case(*sizes, tuned) for sizes in ((777, 901), (5000, 3000), (2048, 90), (2048, 6000)))


def cone(bench: Bench) -> Iterator[Case]:
    def case(
        place: str, voxels: int, views: int, pixels: int, neighbour: Case | None, variant: str = "upright"
    ) -> Case:
        voxels, views, pixels = map(bench.side, (voxels, views, pixels))
        axes = 2 if variant == "fan" else 3
        power = "²" if variant == "fan" else "³"
        return Case(
            f"{PLACES[place]}, {voxels}{power} from {views} x {pixels}" + f", {variant}" * (variant != "upright"),
            partial(bench.cpp, "cone", place, variant, voxels, views, pixels),
            voxels**axes * views,
            neighbour,
            bench.memory_floor(place, 4 * views * pixels ** (axes - 1), 4 * voxels**axes),
            cone_peers(place, variant, voxels, views, pixels),
            device=device_of(place),
        )

    def python(twin: Case, place: str, side: int) -> Case:
        return from_python(bench, twin, python_calls.cone, place, bench.side(side), bench.side(side))

    yield (tuned := replace(case("gpu", 1024, 1024, 1024, None), headline="FDK on the GPU, 1024³"))
    yield replace(case("host", 1024, 1024, 1024, tuned), headline="FDK from host to host, 1024³")
    yield (half := case("gpu", 512, 512, 512, tuned))
    yield python(half, "gpu", 512)
    yield from (case("gpu", 512, 512, 512, half, variant) for variant in ("tilted", "short", "high"))
    for sizes in ((777, 90, 777), (256, 6000, 256), (777, 360, 300), (300, 360, 1500), (128, 180, 128)):
        yield case("gpu", *sizes, half)
    yield case("gpu", 2560, 1440, 2560, half, "fan")
    yield case("opencl", 1024, 1024, 1024, tuned)
    yield (opencl := case("opencl", 512, 512, 512, half))
    yield case("opencl", 512, 512, 512, opencl, "tilted")
    yield case("opencl", 300, 360, 1500, opencl)
    yield (host := case("opencl-host", 512, 512, 512, opencl))
    yield python(host, "opencl-host", 512)
    yield (cpu := case("cpu", 256, 256, 256, None))
    yield python(cpu, "cpu", 256)
    yield case("cpu", 256, 256, 256, cpu, "tilted")
    yield case("cpu", 333, 90, 777, cpu)
    yield case("cpu", 128, 6000, 128, cpu)


def projectors(bench: Bench) -> Iterator[Case]:
    """Sizes are columns x views x rows."""

    def case(place: str, way: str, variant: str, side: int, views: int, rows: int, neighbour: Case | None) -> Case:
        rows = bench.side(rows) if rows == side else bench.count(rows)
        side, views = bench.side(side), bench.side(views)
        peer = Peer("ASTRA", on_cupy.astra_projector, (way, variant.replace("tilted", "upright"), side, views, rows))
        if place == "cpu" and variant == "parallel":
            peer = Peer("ASTRA", on_cpu.astra_projector, (way, side), views * rows)
        elif place == "cpu":
            peer = Peer("RTK", rtk.projector, (way, side), views)
        return Case(
            f"{PLACES[place]}, {way}, {variant.replace('upright', 'cone')}, {side} x {views} x {rows}",
            partial(bench.cpp, "project", place, way, variant, side, views, rows),
            side**2 * views * rows,
            neighbour,
            bench.memory_floor(place, 4 * side**2 * rows, 4 * side * views * rows),
            astra_parallel(way, side, views, rows, rows) if (place, variant) == ("gpu", "parallel") else [peer],
            device=device_of(place),
        )

    def python(twin: Case, place: str, side: int) -> Case:
        return from_python(bench, twin, python_calls.forward_projection, place, bench.side(side), bench.side(side))

    for way in ("forward", "back"):
        yield (tuned := case("gpu", way, "parallel", 1024, 1024, 64, None))
        for sizes in ((777, 901, 71), (2048, 2048, 1), (2048, 2048, 3), (2560, 90, 64)):
            yield case("gpu", way, "parallel", *sizes, tuned)
        yield (tuned := case("gpu", way, "upright", 512, 512, 512, None))
        if way == "forward":
            yield python(tuned, "gpu", 512)
        yield case("gpu", way, "upright", 777, 90, 777, tuned)
        yield case("gpu", way, "tilted", 512, 256, 512, tuned)
        yield case("gpu", way, "fan", 2048, 1440, 1, tuned)
        yield case("cpu", way, "parallel", 512, 512, 32, None)
        yield (cpu := case("cpu", way, "upright", 160, 160, 160, None))
        if way == "forward":
            yield python(cpu, "cpu", 160)
