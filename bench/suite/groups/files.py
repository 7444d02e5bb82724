"""Whole commands, from files to files. A unit of work is a value read or written."""

import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from .. import floors, inputs
from ..bench import Bench, Case, Peer, in_memory, started
from ..peers import tomocupy_files
from ..processes import Timing, run, seconds_of
from .ct import parallel_peers

STEPS = ("--zingers", 0.04, "--stripes", "vo", "--delta-beta", 100, "--energy", "25keV", "--distance", "100mm")
SINOGRAMS = ("--order", "sinograms")


@dataclass(frozen=True)
class Scan:
    """A DXchange file of uint16, made on first use."""

    bench: Bench
    columns: int
    views: int
    rows: int

    @classmethod
    def of(cls, bench: Bench, columns: int, views: int, rows: int) -> "Scan":
        return cls(bench, bench.side(columns), bench.side(views), bench.count(rows))

    def __str__(self) -> str:
        return f"{self.columns} x {self.views} x {self.rows}"

    @property
    def name(self) -> str:
        return f"{self.columns}x{self.views}x{self.rows}.h5"

    @property
    def voxels(self) -> int:
        return self.columns**2 * self.rows

    @property
    def work(self) -> int:
        return self.voxels + self.columns * self.views * self.rows

    @property
    def center(self) -> tuple[str, float]:
        return "--center", (self.columns - 1) / 2

    def path(self) -> Path:
        sizes = ("--columns", self.columns, "--views", self.views, "--rows", self.rows)
        return self.bench.simulate(self.name, "parallel", *sizes, "--pixel-size", "1.2um")

    def fields(self) -> tuple[object, ...]:
        """For a format that holds only projections."""
        return "--flats", self.path(), "--darks", self.path(), "--angles", "0:180"

    def floor(self, voxel_bytes: int = 4) -> float:
        return self.bench.file_floor(self.path(), voxel_bytes * self.voxels)

    def case(self, label: str, neighbour: Case | None, *flags: object, output: str = "rec", warm: bool = False) -> Case:
        def time() -> Timing:
            return self.bench.command("recon", self.path(), *flags, output=self.bench.ram / output, warm=warm)

        return Case(label, time, self.work, neighbour, self.floor)

    def tomocupy(self, *flags: object, warm: bool = False, name: str = "") -> Peer:
        """`name` is that of another file, of the same size."""
        function = tomocupy_files.warm_process if warm else tomocupy_files.whole_process
        # It pins a chunk for each writer, which for its default of 8 slices can take longer than the job.
        chunk = ("--nsino-per-chunk", 8 if self.rows > 32 else 2)
        files = self.bench.ram / (name or self.name), self.bench.ram / "peer"
        return Peer("tomocupy" + ", warm" * warm, function, (*files, self.columns / 2, *chunk, *flags))


def parallel_files(bench: Bench) -> Iterator[Case]:
    scan = Scan.of(bench, 2048, 2048, 1024)
    tuned = replace(scan.case(f"{scan}", None, *scan.center), peers=[scan.tomocupy()])
    yield replace(tuned, headline="Parallel beam from file to file, 1,024 slices of 2048²")
    corrected = scan.case(f"{scan}, centre found, zingers, `vo` and Paganin", tuned, *STEPS)
    yield replace(corrected, peers=[scan.tomocupy().noting("no step")])
    opencl = scan.case(f"{scan}, OpenCL", tuned, *scan.center, "--devices", "opencl:0")
    yield replace(opencl, peers=tuned.peers, device="opencl:0")
    row = scan.rows // 2
    peer = scan.tomocupy("--start-row", row, "--end-row", row + 1, "--nsino-per-chunk", 2, warm=True)
    for label, peers in (("", started([replace(peer, name="tomocupy")])), (", daemon", [peer])):
        yield replace(
            scan.case(f"One slice of it{label}", None, *scan.center, "--rows", row, warm=bool(label)),
            floor=lambda: bench.start_floor() + bench.file_floor(scan.path(), 4 * scan.columns**2, 1 / scan.rows),
            peers=peers,
        )


def sizes(bench: Bench) -> Iterator[Case]:
    """Through the daemon, as are the formats, so that CUDA's start does not hide the differences."""

    def case(scan: Scan, neighbour: Case | None, *flags: str, label: str = "") -> Case:
        method = ("--reconstruction-algorithm", "linerec") if "direct" in flags else ()
        ours = scan.case(f"{scan}{label}", neighbour, *scan.center, *flags, warm=True)
        return replace(ours, peers=[scan.tomocupy(*method, warm=True)])

    usual = Scan.of(bench, 2048, 2048, 128)
    yield (tuned := case(usual, None))
    for shape in ((777, 901, 1000), (2560, 1801, 100), (5000, 3000, 24), (2048, 90, 128), (2048, 6000, 64)):
        yield case(Scan.of(bench, *shape), tuned)
    yield from (case(Scan.of(bench, 2048, 2048, rows), tuned) for rows in (1, 3))
    yield case(usual, tuned, "--method", "direct", label=", `direct`")
    yield case(usual, tuned, "--memory", "200M", label=", in 200 MB")
    yield replace(case(usual, tuned, "--devices", "opencl:0", label=", OpenCL"), device="opencl:0")
    thin = Scan.of(bench, 2048, 2048, 32)
    gridrec = in_memory(parallel_peers("cpu", "fourier", thin.columns, thin.views, thin.rows))
    yield replace(case(thin, None, "--devices", "cpu", label=", CPU"), peers=gridrec)


def formats(bench: Bench) -> Iterator[Case]:
    scan = Scan.of(bench, 2048, 2048, 128)
    raw = ("--raw", f"{scan.columns}x{scan.rows}:uint16")
    stand_in = scan.tomocupy(warm=True).noting("DXchange to TIFF")
    to_hdf5 = scan.tomocupy("--save-format", "h5nolinks", warm=True)

    def reading(label: str, name: str, make: Callable[..., None], *flags: object) -> Case:
        path = bench.ram / name

        def time() -> Timing:
            make(bench.pool, inputs.projections_of(scan.path()), path)
            fields = () if path.suffix in (".h5", ".nx") else scan.fields()
            return bench.command("recon", path, *scan.center, *fields, *flags, output=bench.ram / "rec", warm=True)

        def floor() -> float:
            """NXtomo's values lie in the first file."""
            seconds = scan.floor() if path.suffix == ".nx" else bench.file_floor(path, 4 * scan.voxels)
            floors.remove(path)
            return seconds

        return Case(f"From {label}", time, scan.work, tuned, floor, [stand_in])

    def writing(label: str, output: str, *flags: object, voxel_bytes: int = 4) -> Case:
        case = scan.case(f"To {label}", tuned, *scan.center, *flags, output=output, warm=True)
        return replace(
            case, floor=partial(scan.floor, voxel_bytes), peers=[to_hdf5 if output == "rec.h5" else stand_in]
        )

    tuned = scan.case(f"DXchange to TIFF slices, {scan}", None, *scan.center, warm=True)
    yield replace(tuned, peers=[scan.tomocupy(warm=True)])
    yield reading("NXtomo", "scan.nx", inputs.as_nxtomo)
    codecs = {"plain": "plain", "gzip": "gzip", "bitshuffle-LZ4": "Bitshuffle", "zstd": "Zstd", "Blosc": "Blosc"}
    for label, codec in (codecs | {"LZ4": "LZ4"}).items():
        yield reading(f"HDF5 in {label} chunks", f"{codec}.h5", partial(inputs.as_chunks, codec=codec))
    for label, suffix in {"`.npy`": "npy", "BigTIFF": "tif", "MetaImage": "mha", "EDF": "edf", "raw": "raw"}.items():
        yield reading(label, f"stack.{suffix}", inputs.as_stack, *(raw if suffix == "raw" else ()))
    yield reading("`.npy` sinograms", "sinograms.npy", partial(inputs.as_stack, sinograms=True), *SINOGRAMS)
    tiff = partial(inputs.as_folder, suffix=".tif")
    yield reading("TIFF files", "tiff", tiff)
    yield reading("TIFF files of sinograms", "sinograms", partial(tiff, sinograms=True), *SINOGRAMS)
    yield reading("deflated TIFF files", "deflated", inputs.as_deflated_folder)
    yield reading("EDF files", "edf", partial(inputs.as_folder, suffix=".edf"))
    yield reading("raw files", "raw", partial(inputs.as_folder, suffix=".raw"), *raw)
    for suffix in (".tif", ".h5", ".npy", ".zarr", ".mha", ".edf", "_####.edf", ".vol"):
        yield writing(f"`rec{suffix}`", f"rec{suffix}")
    for kind, voxel_bytes in {"float16": 2, "uint16": 2, "uint8": 1}.items():
        yield writing(kind, "rec", "--type", kind, voxel_bytes=voxel_bytes)


def disk(bench: Bench) -> Iterator[Case]:
    """Input that is not in the page cache, and output that is flushed."""
    scan = Scan.of(bench, 1024, 512, 512)
    narrow = (*scan.center, "--type", "uint8", "--range", "0:1")

    def tomocupy(path: Path, folder: Path, rows: int, difference: str) -> list[Peer]:
        flags = ("--end-row", rows, "--nsino-per-chunk", 8 if rows > 32 else 2)
        arguments = (path, folder / "peer", scan.columns / 2, *flags)
        return [Peer(f"tomocupy, warm, {difference}", tomocupy_files.on_disk, arguments)]

    def cold(label: str, name: str, share: float = 1) -> Case:
        path, original, rows = bench.disk / name, bench.disk / "scan.h5", max(1, round(scan.rows * share))
        forget = partial(floors.flush_and_forget, path)

        def time() -> Timing:
            if not original.exists():
                shutil.copyfile(scan.path(), original)
            if not path.exists():
                inputs.as_folder(bench.pool, inputs.projections_of(scan.path()), path, ".tif")
            flags = (*narrow, "--rows", f":{rows}", *(() if path.suffix else scan.fields()))
            return bench.command("recon", path, *flags, output=bench.ram / "rec", warm=True, before=forget)

        def floor() -> float:
            forget()
            return bench.file_floor(path, int(scan.voxels * share), share)

        peers = tomocupy(original, bench.ram, rows, "DXchange to float32")
        return Case(f"Cold {label}", time, scan.work * share, None, floor, peers)

    def writing(name: str) -> Case:
        def time() -> Timing:
            output = bench.disk / name
            words = ("recon", scan.path(), *narrow, "-o", output, "--no-daemon")
            return Timing(run(bench.program, *words).seconds + seconds_of(lambda: floors.flush_and_forget(output)))

        def floor() -> float:
            return bench.file_floor(scan.path(), scan.voxels, on_disk=True)

        peers = tomocupy(bench.ram / scan.name, bench.disk, scan.rows, "to float32 TIFF")
        return Case(f"To `{name}` as uint8, flushed, with no daemon", time, scan.work, None, floor, peers)

    yield (whole := cold(f"DXchange, {scan}", "scan.h5"))
    yield replace(cold("DXchange, a sixteenth of the rows", "scan.h5", 1 / 16), neighbour=whole)
    yield replace(cold("TIFF files", "tiff"), neighbour=whole)
    yield (slices := writing("rec"))
    yield replace(writing("rec.h5"), neighbour=slices)
