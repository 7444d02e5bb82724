"""A write that fails is an exception, and the interpreter lives on and ends well."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

CODE = """
import raymill
try:
    raymill.simulate_parallel("scan.h5", views=8, rows=3, columns=64, gzip={gzip}, overwrite=True)
except raymill.Error as error:
    print(error)
"""


@pytest.mark.parametrize(("gzip", "calls"), [(False, "pwrite64,pwritev"), (True, "pwrite64,pwritev"), (True, "close")])
def test_hdf5_survives_a_failed_write(gzip, calls):
    """The first such calls succeed, so the file has been begun."""
    if not shutil.which("strace"):
        pytest.skip("strace is not installed")
    Path("scan.h5").write_text("old")
    fault = f"inject={calls}:error=ENOSPC:when={3 if calls == 'close' else 2}+"
    tracer = ["strace", "-f", "-o", "/dev/null", "-e", fault, "-P", Path("scan.h5.partial/new/scan.h5").resolve()]
    done = subprocess.run(
        [*tracer, sys.executable, "-c", CODE.format(gzip=gzip)], capture_output=True, text=True, timeout=120
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert "the disk is full" in done.stdout
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("scan.h5", "old")]
