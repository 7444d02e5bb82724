"""The processes that do the timed work. The suite's own stays small, since a child's peak memory starts from it."""

import json
import multiprocessing
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TypeVar

CORES = len(os.sched_getaffinity(0))
T = TypeVar("T")


@dataclass(frozen=True)
class Timing:
    seconds: float
    note: str = ""


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_bytes: int
    said: str


def seconds_of(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def warm_seconds(call: Callable[[], object]) -> float:
    """As raymill_bench does: the median over a tenth of a second, after one call to warm up."""
    call()
    times = [seconds_of(call)]
    while sum(times) < 0.1:
        times.append(seconds_of(call))
    return statistics.median_low(times)


def in_each_process(work: Callable[[int, Callable[[], object]], float]) -> list[float]:
    """In a forked process for each core, since threads would wait for Python's lock.

    `work` gets its number, and a call that waits for the others.
    """
    context = multiprocessing.get_context("fork")
    answers, ready = context.Array("d", CORES), context.Barrier(CORES, timeout=60)

    def answer(core: int) -> None:
        answers[core] = work(core, ready.wait)

    processes = [context.Process(target=answer, args=(core,)) for core in range(CORES)]
    for process in processes:
        process.start()
    for process in processes:
        process.join()
    if any(process.exitcode for process in processes):
        raise RuntimeError("a core's process failed")
    return list(answers[:])


def shared_seconds(call: Callable[[], object], count: float = 1) -> float:
    """For `count` calls that are shared perfectly among the cores, from their rate while each repeats the call."""

    def rate(_: int, wait: Callable[[], object]) -> float:
        wait()
        return 1 / warm_seconds(call)

    call()
    return count / sum(in_each_process(rate))


def run(*command: object, patience: float = 3600) -> Run:
    with tempfile.TemporaryFile("w+") as log:
        start = time.perf_counter()
        with subprocess.Popen([str(word) for word in command], stdout=log, stderr=log) as process:
            guard = threading.Timer(patience, process.kill)
            guard.start()
            try:
                _, status, usage = os.wait4(process.pid, 0)
            finally:
                guard.cancel()
        seconds = time.perf_counter() - start
        log.seek(0)
        said = log.read()
    if status != 0:
        raise RuntimeError(f"status {os.waitstatus_to_exitcode(status)}: {said[-300:]}")
    return Run(seconds, usage.ru_maxrss * 1024, said)


@cache
def import_seconds(module: str) -> float:
    """With the start of Python."""
    return run(sys.executable, "-c", f"import {module}").seconds


def new_processes(count: int) -> ProcessPoolExecutor:
    return ProcessPoolExecutor(count, multiprocessing.get_context("spawn"))


class Worker:
    """Keeps its imports and its GPU open between calls. It is replaced after a failure, which may have broken CUDA."""

    def __init__(self) -> None:
        self._process = new_processes(1)

    def __call__(self, function: Callable[..., T], *arguments: object) -> T:
        try:
            return self._process.submit(function, *arguments).result()
        except ModuleNotFoundError:
            raise
        except Exception:
            self.close()
            self._process = new_processes(1)
            raise

    def close(self) -> None:
        self._process.shutdown()


class CppCalls:
    """`raymill_bench --requests`, whose source lists what may be asked."""

    def __init__(self, program: Path) -> None:
        self._command = [str(program), "--requests", "--benchmark_min_time=0"]
        self._process: subprocess.Popen[str] | None = None

    def __call__(self, *words: object) -> Timing:
        if self._process is None:
            self._process = subprocess.Popen(self._command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        assert self._process.stdout is not None
        print(*words, file=self._process.stdin, flush=True)
        reply = ""
        while not reply.endswith("\n}\n"):
            if not (line := self._process.stdout.readline()):
                self.close()
                raise RuntimeError("raymill_bench ended")
            reply += line
        (result,) = json.loads(reply)["benchmarks"]
        if "error_message" in result:
            raise RuntimeError(result["error_message"])
        return Timing(result["median_ms"] / 1e3)

    def close(self) -> None:
        if self._process is not None:
            self._process.communicate()
        self._process = None


@contextmanager
def daemon(program: Path) -> Iterator[subprocess.Popen[str]]:
    """At the place that RAYMILL_DAEMON names."""
    with subprocess.Popen([program, "serve", "--idle", "3600"], stderr=subprocess.PIPE, text=True) as process:
        try:
            assert process.stderr is not None
            print(process.stderr.readline(), end="", file=sys.stderr)  # It is listening.
            yield process
        finally:
            process.terminate()
