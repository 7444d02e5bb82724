"""Runs a job so that its caller sees progress and warnings, and can interrupt it."""

from __future__ import annotations

import contextlib
import os
import queue
import threading
import time
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple, Protocol, TypeAlias, TypeVar

from . import _core
from ._errors import warn

T = TypeVar("T")

# A call that ends within this time needs no way to be interrupted.
QUICK_SECONDS = 0.03
POLL_SECONDS = 0.02

# A GPU cannot drop the batch that it has begun. After this long, a job that the caller cannot see ends by itself.
PATIENCE_SECONDS = 0.1


class Progress(NamedTuple):
    """How far one pass of a job has come, such as 12 of 64 slices in `reconstructing`."""

    stage: str
    unit: str
    done: float
    total: float


class Bar(Protocol):
    """What is used of a tqdm bar."""

    n: Any
    unit: Any

    def reset(self, total: Any = ...) -> Any: ...
    def update(self, n: Any = ...) -> Any: ...
    def set_description(self, desc: Any = ...) -> Any: ...


ProgressLike: TypeAlias = bool | Bar | Callable[[Progress], object] | None

_engines = [_core.Engine()]


def engine() -> _core.Engine:
    return _engines[-1]


def release() -> None:
    """Gives back the host and GPU memory that is kept to make the next call quick. Running jobs go on."""
    _engines[-1] = _core.Engine()


# A child can neither use nor close what its parent had opened.
os.register_at_fork(after_in_child=lambda: _engines.append(_core.Engine()))


def _drive(bar: Bar) -> Callable[[Progress], None]:
    shown = None

    def show(now: Progress) -> None:
        nonlocal shown
        if shown != (now.stage, now.total):
            shown = (now.stage, now.total)
            bar.unit = f" {now.unit}"
            bar.reset(total=round(now.total))
            bar.set_description(now.stage)
        bar.update(round(now.done) - bar.n)

    return show


class _Abandoned(Exception):
    """The caller no longer waits for the job."""


class _Worker(threading.Thread):
    """Runs a job off the main thread, the only one on which Python handles signals, and leaves its callbacks there."""

    def __init__(self, work: Callable[[_core.Watch], Any], on_progress: Callable[..., object] | None) -> None:
        super().__init__(name="raymill")
        self._work = work
        self._tasks: queue.SimpleQueue[Callable[[], object] | None] = queue.SimpleQueue()
        self._answers: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._watch = _core.Watch(on_progress and self._posting(on_progress), self._posting(warn))
        self._outcome: list[Any] = []
        self._is_abandoned = False

    def _posting(self, callback: Callable[..., object]) -> Callable[..., None]:
        tasks = self._tasks
        return lambda *arguments: tasks.put(lambda: callback(*arguments))

    def ask(self, question: Callable[[], T]) -> T:
        self._tasks.put(lambda: self._answers.put(question()))
        answer: T = self._answers.get()
        if answer is _Abandoned:
            raise _Abandoned
        return answer

    def run(self) -> None:
        try:
            self._outcome.append(self._work(self._watch))
        except BaseException as error:
            self._outcome.append(error)
        del self._work
        if self._is_abandoned:
            self._outcome.clear()  # A traceback would keep the job's arrays until the next collection.
        self._tasks.put(None)

    def _next_task(self) -> Callable[[], object] | None:
        while True:
            # A signal that another thread received does not end the wait.
            with contextlib.suppress(queue.Empty):
                return self._tasks.get(timeout=POLL_SECONDS)

    def attend(self, is_private: bool) -> Any:
        try:
            self.start()
            for task in iter(self._next_task, None):
                task()
        except BaseException:
            self._is_abandoned = True
            self._answers.put(_Abandoned)
            self._watch.cancel()
            raise
        finally:
            if self.is_alive():
                self.join(PATIENCE_SECONDS if is_private and self._is_abandoned else None)
        if isinstance(self._outcome[0], BaseException):
            raise self._outcome.pop()
        return self._outcome.pop()


def on_callers_thread(question: Callable[[], T]) -> T:
    """For a job's callbacks. Array libraries keep their stream and allocator for each thread."""
    thread = threading.current_thread()
    return thread.ask(question) if isinstance(thread, _Worker) else question()


_UNWATCHED = _core.Watch(None, warn)


def run(
    work: Callable[[_core.Watch], T],
    progress: ProgressLike = None,
    quick: set[Hashable] | None = None,
    size: Hashable = None,
    is_private: bool = False,
) -> T:
    """`quick` holds the sizes for which this work was quick last time. Those spare the 0.1 ms that a thread takes.

    Private work writes to no file and to no array of the caller's.
    """
    if progress is True:
        from tqdm.auto import tqdm

        with tqdm() as bar:
            return run(work, bar, is_private=is_private)
    on_progress = None
    if progress is not None and progress is not False:
        show: Any = _drive(progress) if hasattr(progress, "update") else progress  # type: ignore[arg-type]
        if not callable(show):
            raise TypeError(f"progress must be True, a tqdm bar or a function, not {type(progress).__name__}")

        def on_progress(*values: Any) -> None:
            show(Progress(*values))

    start = time.perf_counter()
    if (quick is not None and size in quick) or threading.current_thread() is not threading.main_thread():
        result = work(_UNWATCHED if on_progress is None else _core.Watch(on_progress, warn))
    else:
        result = _Worker(work, on_progress).attend(is_private)
    if quick is not None:
        (quick.add if time.perf_counter() - start < QUICK_SECONDS else quick.discard)(size)
    return result
