"""What a case is, and what the groups of cases share."""

import json
import re
from collections.abc import Callable, Hashable, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from . import floors
from .processes import CORES, CppCalls, Run, Timing, Worker, daemon, import_seconds, new_processes, run

# Where arrays lie and which device works on them, as raymill_bench names it, and as the tables do.
PLACES = {
    "gpu": "CUDA",
    "host": "CUDA from the host",
    "opencl": "OpenCL",
    "opencl-host": "OpenCL from the host",
    "cpu": "CPU",
}
MODULES = {"tomocupy": "tomocupy", "ASTRA": "astra", "LEAP": "leapctype", "PyTorch": "torch", "OpenCV": "cv2"}


def device_of(place: str) -> str:
    return "cpu" if place == "cpu" else "opencl:0" if place.startswith("opencl") else "cuda:0"


@dataclass(frozen=True)
class Peer:
    name: str
    function: Callable[..., float]
    arguments: tuple[Hashable, ...]
    scale: float = 1  # The case's work over the peer's, which may get fewer slices or frames.
    imports: str | None = None  # The time to start Python and import this module is added.

    def noting(self, difference: str) -> "Peer":
        return replace(self, name=f"{self.name}, {difference}")


def started(peers: Sequence[Peer]) -> list[Peer]:
    """To stand beside a short process, most of whose time goes on starting."""
    return [replace(peer.noting("with its import"), imports=MODULES[re.split("[ ,]", peer.name)[0]]) for peer in peers]


def in_memory(peers: Sequence[Peer]) -> list[Peer]:
    """To stand beside a job from file to file."""
    return [peer.noting("in memory") for peer in peers]


@dataclass(frozen=True)
class Case:
    label: str
    time: Callable[[], Timing]
    work: float = 1
    neighbour: "Case | None" = None
    floor: Callable[[], float | None] | None = None
    peers: Sequence[Peer] = ()
    headline: str | None = None
    device: str = "cpu"  # The case is left out if this is absent.


class Bench(ExitStack):
    def __init__(self, program: Path, ram: Path, disk: Path, shrink: int) -> None:
        super().__init__()
        self.program, self.ram, self.disk, self.shrink = program, ram, disk, shrink
        self.cpp = self.enter_context(closing(CppCalls(program.with_name("raymill_bench"))))
        self.python = self.enter_context(closing(Worker()))
        self.helper = self.enter_context(closing(Worker()))
        self.pool = self.enter_context(new_processes(CORES))
        self._peer_workers: dict[str, Worker] = {}
        self._peer_seconds: dict[Hashable, float] = {}
        self._file_floors: dict[Hashable, float] = {}
        self._daemon = self.enter_context(ExitStack())
        self._has_daemon = False
        listed = run(program, "devices").said
        self.devices = dict(re.findall(r"^(cpu|\w+:\d+) +(?!.*unusable)(.*?)(?:, [\d.]+ GB.*)?$", listed, re.MULTILINE))

    def side(self, pixels: int) -> int:
        return max(pixels // self.shrink, min(pixels, 32))

    def count(self, items: int) -> int:
        return max(items // self.shrink, min(items, 4))

    @cached_property
    def rates(self) -> dict[str, float]:
        rates = {"host memory": self.helper(floors.host_rate)}
        if "cuda:0" in self.devices:
            with suppress(ModuleNotFoundError):
                rates |= self.python(floors.gpu_rates)
        return rates

    def memory_floor(self, place: str, read: float, written: float) -> Callable[[], float | None]:
        road = "host memory" if place == "cpu" else "GPU memory" if place in ("gpu", "opencl") else "bus"
        moved = max(read, written) if road == "bus" else read + written
        return lambda: moved / self.rates[road] if road in self.rates else None

    def file_floor(self, scan: Path, written: int, share: float = 1, on_disk: bool = False) -> float:
        """Measured once for each job's bytes."""
        job = (scan, (self.disk if on_disk else self.ram) / "floor", written, share, on_disk)
        if job not in self._file_floors:
            self._file_floors[job] = self.helper(floors.move_bytes, *job)
        return self._file_floors[job]

    def start_floor(self) -> float:
        return min(run("true").seconds for _ in range(2))

    def worker_for(self, peer: Peer) -> Worker:
        """One for each module of peers."""
        home = peer.function.__module__
        if home not in self._peer_workers:
            self._peer_workers[home] = self.enter_context(closing(Worker()))
        return self._peer_workers[home]

    def time_peer(self, peer: Peer) -> float:
        key = peer.function, peer.arguments
        if key not in self._peer_seconds:
            self._peer_seconds[key] = self.worker_for(peer)(peer.function, *peer.arguments)
        return self._peer_seconds[key] * peer.scale + (import_seconds(peer.imports) if peer.imports else 0)

    def simulate(self, name: str, *options: object) -> Path:
        """On first use in a group."""
        path = self.ram / name
        if not path.exists():
            run(self.program, "simulate", *options, "--no-daemon", "-o", path, "--report", f"{path}.facts.json")
        return path

    def command(
        self,
        *words: object,
        output: Path | None = None,
        warm: bool = False,
        before: Callable[[], object] = lambda: None,
        reports: bool = True,
    ) -> Timing:
        """The best of two whole processes: of one over 3 s, or of up to five short ones. `warm` uses the daemon."""
        if warm and not self._has_daemon:
            self._daemon.enter_context(daemon(self.program))
            self._has_daemon = True
        report = self.ram / "report.json"
        flags = (
            *(("--report", report) if reports else ()),
            *(() if words[0] == "rtkfdk" else ("--overwrite",)),  # Which always does.
            *(("-o", output) if output else ()),
            *(() if warm else ("--no-daemon",)),
        )
        runs: list[Run] = []
        while len(runs) < 2 or (len(runs) < 5 and sum(each.seconds for each in runs) < 0.3):
            if runs and runs[0].seconds > 3:
                break
            before()
            runs.append(run(self.program, *words, *flags))
            for made in output.parent.glob(f"{output.name.partition('.')[0]}*") if output else ():
                floors.remove(made)
        if warm and "through the daemon" not in runs[-1].said:
            raise RuntimeError(f"the job ran alone: {runs[-1].said[-200:]}")
        facts = json.loads(report.read_text()) if reports else {}
        notes = [f"bound by {facts['bottleneck']}"] if facts.get("bottleneck") else []
        notes += [] if warm else [f"{max(each.peak_bytes for each in runs) / 1e6:.0f} MB"]
        return Timing(min(each.seconds for each in runs), ", ".join(notes))

    def end_group(self) -> None:
        self._file_floors.clear()
        for folder in (self.ram, self.disk):
            for path in folder.iterdir():
                floors.remove(path)
