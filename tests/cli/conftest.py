import os
import signal
import tempfile
from pathlib import Path

import numpy as np
import pytest
from daemons import Daemon
from interruptions import make_jobs
from program import raymill

os.environ["RAYMILL_DAEMON"] = "off"  # No test may reach the developer's own.
signal.signal(signal.SIGINT, signal.default_int_handler)  # A background shell would have its children ignore Ctrl-C.

DATA = Path(os.environ["RAYMILL_TEST_DATA"]).resolve() if os.environ.get("RAYMILL_TEST_DATA") else None


@pytest.fixture(autouse=True)
def in_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def scan(tmp_path_factory):
    """A small noisy scan, 90 x 5 x 64, that no test may change."""
    path = tmp_path_factory.mktemp("scan") / "scan.h5"
    raymill("simulate parallel --views 90 --rows 5 --columns 64 -o", path)
    return path


@pytest.fixture(scope="session")
def volume(scan):
    """The default reconstruction of `scan`."""
    raymill("recon", scan, "-o", scan.with_name("volume.npy"))
    return np.load(scan.with_name("volume.npy"))


@pytest.fixture(params=["auto", "opencl"])
def devices(request):
    if request.param == "opencl" and "opencl:0" not in raymill("devices").stdout:
        pytest.skip("there is no OpenCL device")
    return f"--devices {request.param}"


@pytest.fixture(scope="session")
def real_data():
    if DATA is None:
        pytest.skip("set RAYMILL_TEST_DATA to a folder with parallel/tooth.h5")
    return DATA / "parallel"


@pytest.fixture(scope="session")
def cone_data(real_data):
    return real_data.with_name("cone")


@pytest.fixture(scope="session")
def head(tmp_path_factory):
    """Line integrals of RTK's phantom at a scale of 100 mm, 60 x 40 x 64, that no test may change. Has no extension."""
    stem = tmp_path_factory.mktemp("head") / "head"
    options = "--views 60 --rows 40 --columns 64 --pixel-size 8 --densities rtk --scale 100"
    raymill("simulate cone", options, "-o", stem.with_suffix(".mha"))
    return stem


@pytest.fixture(scope="session")
def jobs(tmp_path_factory):
    return make_jobs(tmp_path_factory.mktemp("jobs"))


@pytest.fixture
def on_ram_disk(in_new_folder, monkeypatch):
    """There, slabs are journalled within milliseconds."""
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        monkeypatch.chdir(folder)
        yield


@pytest.fixture
def serve():
    """Starts a daemon. All those of one test share a socket folder, whose name is short enough for Python."""
    started = []
    with tempfile.TemporaryDirectory(dir="/tmp") as parent:

        def start(*options, **popen):
            started.append(Daemon(start.folder, *options, **popen))
            return started[-1]

        start.folder = Path(parent, "raymill")
        yield start
        for daemon in started:
            daemon.stop()
            daemon.log.close()


@pytest.fixture
def daemon(serve):
    return serve()
