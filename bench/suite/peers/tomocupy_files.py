"""tomocupy's command, from file to file."""

import faulthandler
import io
import sys
from contextlib import redirect_stderr, redirect_stdout
from importlib import import_module
from pathlib import Path

from ..floors import flush_and_forget, remove
from ..processes import run, seconds_of


def _words(scan: Path, output: Path, center: float, *flags: object) -> list[str]:
    places = ("--file-name", scan, "--out-path-name", output / "slices", "--logs-home", output / "logs")
    return list(map(str, ("recon", *places, "--reconstruction-type", "full", "--rotation-axis", center, *flags)))


def _patience(scan: Path) -> float:
    """It waits for ever if one of its threads fails."""
    return 30 + scan.stat().st_size / 5e8


def whole_process(scan: Path, output: Path, center: float, *flags: object) -> float:
    import_module("tomocupy")
    words = _words(scan, output, center, *flags)
    seconds = run(sys.executable, "-m", "tomocupy", *words, patience=_patience(scan)).seconds
    remove(output)
    return seconds


def warm_process(scan: Path, output: Path, center: float, *flags: object, flush: bool = False) -> float:
    """As though it had a daemon, which also kept the filter's values. `none` is applied as any other filter is."""
    main = import_module("tomocupy.__main__").main
    sys.argv[1:] = _words(scan, output, center, *flags, "--fbp-filter", "none")
    faulthandler.dump_traceback_later(_patience(scan), exit=True)
    try:
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            return seconds_of(main) + (seconds_of(lambda: flush_and_forget(output)) if flush else 0)
    finally:
        faulthandler.cancel_dump_traceback_later()
        remove(output)
        import_module("cupy").get_default_memory_pool().free_all_blocks()


def on_disk(scan: Path, output: Path, center: float, *flags: object) -> float:
    """Warm, but the scan is not in the page cache, and the output is flushed."""
    flush_and_forget(scan)
    return warm_process(scan, output, center, *flags, flush=True)
