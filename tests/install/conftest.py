"""Installs the build in each way that a user can, outside the checkout. `make test` first makes the wheel."""

import os
import sys
from pathlib import Path

import pytest
from installing import BUILD, ROOT, Scan, build_project, run

os.environ["RAYMILL_DAEMON"] = "off"  # No test may reach the developer's own.


@pytest.fixture(autouse=True)
def in_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def scan(tmp_path_factory):
    """The tooth, or without test data a simulated scan."""
    folder = tmp_path_factory.mktemp("scan")
    if data := os.environ.get("RAYMILL_TEST_DATA"):
        return Scan(Path(data, "parallel/tooth.h5").resolve(), 295.9, folder)
    run(BUILD / "bin/raymill", "simulate parallel --columns 128 --rows 4 --views 180 --center 61.5 -o", folder / "a.h5")
    return Scan(folder / "a.h5", 61.5, folder)


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    """An installation that has since been moved."""
    first = tmp_path_factory.mktemp("prefix") / "first"
    run("cmake --install", BUILD, "--prefix", first)
    return first.rename(first.with_name("moved"))


@pytest.fixture(scope="session")
def examples(prefix, tmp_path_factory):
    return build_project(ROOT / "examples/cpp", prefix, tmp_path_factory.mktemp("examples"))


@pytest.fixture(scope="session")
def venv(tmp_path_factory):
    """A new environment with the wheel, and the h5py that brings another HDF5."""
    folder = tmp_path_factory.mktemp("venv")
    [wheel] = BUILD.glob("dist/*.whl")
    run(Path(sys.executable), "-m venv --without-pip", folder)
    run(Path(sys.executable), "-m pip --python", folder / "bin/python", "install --no-compile h5py", wheel)
    return folder
