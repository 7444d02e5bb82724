"""tomocupy's command, from file to file."""

import faulthandler
import io
import sys
from contextlib import redirect_stderr, redirect_stdout
from importlib import import_module
from pathlib import Path

from ..floors import remove
from ..processes import run, seconds_of


def _words(scan: Path, center: float, *flags: object) -> list[str]:
    output = scan.with_suffix(".peer")
    places = ("--file-name", scan, "--out-path-name", output / "slices", "--logs-home", output / "logs")
    return list(map(str, ("recon", *places, "--reconstruction-type", "full", "--rotation-axis", center, *flags)))


def _patience(scan: Path) -> float:
    """It waits for ever if one of its threads fails."""
    return 30 + scan.stat().st_size / 5e8


def whole_process(scan: Path, center: float, *flags: object) -> float:
    import_module("tomocupy")
    seconds = run(sys.executable, "-m", "tomocupy", *_words(scan, center, *flags), patience=_patience(scan)).seconds
    remove(scan.with_suffix(".peer"))
    return seconds


def warm_process(scan: Path, center: float, *flags: object) -> float:
    """As though it had a daemon, which also kept the filter's values. `none` is applied as any other filter is."""
    main = import_module("tomocupy.__main__").main
    sys.argv[1:] = _words(scan, center, "--fbp-filter", "none", *flags)
    faulthandler.dump_traceback_later(_patience(scan), exit=True)
    try:
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            return seconds_of(main)
    finally:
        faulthandler.cancel_dump_traceback_later()
        remove(scan.with_suffix(".peer"))
        import_module("cupy").get_default_memory_pool().free_all_blocks()
