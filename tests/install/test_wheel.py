import os
import re
from pathlib import Path

import pytest
from installing import ROOT, check_program, check_two_ranks, libraries_of, run

GLIBC_AND_GCC = re.compile(r"lib(c|m|mvec|resolv|gcc_s|stdc\+\+)\.so")


@pytest.fixture
def package(venv):
    return next(venv.glob("lib/python*/site-packages/raymill"))


def test_the_command_reconstructs(venv, scan):
    check_program(venv / "bin/raymill", scan)


def test_ranks_find_the_module(venv, scan):
    check_two_ranks(venv / "bin/raymill", scan)


@pytest.mark.parametrize("imports", ["h5py, raymill", "raymill, h5py"])
def test_the_package_reconstructs_beside_another_hdf5(venv, scan, imports):
    Path("use.py").write_text(
        f"import sys, numpy, {imports}\n"
        "with h5py.File(sys.argv[1]) as file:\n"
        "    numpy.save('volume.npy', raymill.reconstruct(sys.argv[1]))\n"
        "    assert file['exchange/data'][0].any()\n"
        "print(raymill.__file__)\n"
    )
    assert run(venv / "bin/python", "use.py", scan.path).startswith(str(venv))
    scan.check("volume.npy")


def test_it_carries_its_libraries_under_names_of_its_own(package):
    for binary in (package / "lib/raymill-commands.so", *package.glob("*.so")):
        carried = {name: path for name, path in libraries_of(binary).items() if not GLIBC_AND_GCC.match(name)}
        assert any("hdf5" in name for name in carried)
        assert {path.parent for path in carried.values()} == {package.resolve() / "lib"}
        assert all("-raymill-" in name for name in carried)
    assert all(GLIBC_AND_GCC.match(name) or "-raymill-" in name for name in libraries_of(package / "bin/raymill"))


def test_it_holds_licences_and_types(package):
    licences = " ".join(path.name for path in package.glob("licenses/*"))
    assert [name for name in ("hdf5", "tbb", "tiff", "curl", "nanobind", "pythran") if name not in licences] == []
    assert (package / "py.typed").exists()
    assert list(package.glob("_core*.pyi")) != []


def test_a_build_by_pip_names_the_system_packages_that_it_lacks():
    query = Path("dpkg-query").resolve()
    query.write_text('#!/bin/sh\ncase "$*" in *libhwy-dev) exit 1;; *) echo installed;; esac\n')
    query.chmod(0o755)
    path = f"{query.parent}:{os.environ['PATH']}"
    message = run("cmake -DSKBUILD=2 -DCMAKE_C_COMPILER=absent -B build -S", ROOT, status=1, PATH=path)
    assert "apt-get install libhwy-dev\n" in message
