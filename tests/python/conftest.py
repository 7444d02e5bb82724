import os
from pathlib import Path

import h5py
import numpy as np
import pytest
import raymill
from libraries import LIBRARIES

DATA = Path(os.environ.get("RAYMILL_TEST_DATA", "")).resolve()

# Child processes find the same packages, from any folder.
FOLDERS = [Path(raymill.__file__).parent.parent, *filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))]
SEARCH_PATH = os.pathsep.join(str(Path(folder).resolve()) for folder in FOLDERS)


@pytest.fixture(autouse=True)
def in_new_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", SEARCH_PATH)
    monkeypatch.chdir(tmp_path)


@pytest.fixture(params=LIBRARIES, ids=lambda library: library.__name__)
def library(request):
    """Each array library in turn. On a GPU, the test runs on a stream that is not the default."""
    chosen = request.param()
    with chosen.stream():
        yield chosen


@pytest.fixture(scope="session")
def scan_file(tmp_path_factory):
    """A small noisy scan, 90 x 5 x 64, that no test may change."""
    path = tmp_path_factory.mktemp("scan") / "scan.h5"
    raymill.simulate_parallel(path, views=90, rows=5, columns=64, center=32.25)
    return path


def frozen(array):
    array.flags.writeable = False
    return array


@pytest.fixture(scope="session")
def counts(scan_file):
    with h5py.File(scan_file) as file:
        return frozen(file["exchange/data"][...])


@pytest.fixture(scope="session")
def fields(scan_file):
    with h5py.File(scan_file) as file:
        return {"flats": frozen(file["exchange/data_white"][...]), "darks": frozen(file["exchange/data_dark"][...])}


@pytest.fixture(scope="session")
def setup(fields):
    """The keywords that reconstruct `counts`."""
    return {"angles": (0, 180), "center": 32.25, **fields}


@pytest.fixture(scope="session")
def volume(scan_file):
    """What the job from file to file makes."""
    output = scan_file.with_name("volume.npy")
    raymill.reconstruct(scan_file, center=32.25, output=output)
    return frozen(np.load(output))


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("RAYMILL_TEST_DATA"):
        pytest.skip("set RAYMILL_TEST_DATA to a folder with parallel/tooth.h5")
    return DATA
