import re
import shutil
from pathlib import Path

import pytest
from installing import BUILD, ROOT, check_program, check_two_ranks, libraries_of, run


def test_the_program_runs_on_the_installed_library(prefix, scan):
    [commands] = prefix.glob("lib*/**/raymill-commands.so")
    ours = [path for name, path in libraries_of(commands).items() if "raymill" in name]
    assert [path.is_relative_to(prefix) for path in ours] == [True]
    check_program(prefix / "bin/raymill", scan)


def test_ranks_find_the_module(prefix, scan):
    check_two_ranks(prefix / "bin/raymill", scan)


def test_rtkfdk_is_installed(prefix):
    run(prefix / "bin/raymill", "simulate cone --views 40 --rows 32 --columns 32 -o scan.mha")
    run(prefix / "bin/rtkfdk", "-g scan.xml -p . -r scan.mha --size 16 -o volume.mha")
    assert b"DimSize = 16 16 16" in Path("volume.mha").read_bytes()


def test_no_library_is_sought_in_the_current_folder():
    for binary in [BUILD / "bin/raymill", *BUILD.glob("lib/*.so")]:
        for search in re.findall(r"PATH\).*\[(.*)\]", run("readelf --dynamic", binary)):
            assert all(folder.startswith(("/", "$ORIGIN")) for folder in search.split(":")), binary


def test_the_library_exports_only_the_api(prefix):
    [library] = prefix.glob("lib*/**/libraymill.so")
    symbols = run("nm --dynamic --defined-only --demangle --format=just-symbols", library).splitlines()
    names = {re.sub(r"^(?:[a-z ]+ for )?raymill::(\w+).*", r"\1", symbol) for symbol in symbols}
    declared = set(re.findall(r"\w+", "".join(path.read_text() for path in prefix.glob("include/raymill/*"))))
    assert {"Engine", "InputError", "register_frames"} <= names <= declared
    assert all("raymill::" in symbol for symbol in symbols)


def test_headers_need_only_the_standard_library(prefix):
    headers = sorted(prefix.glob("include/raymill/*"))
    assert [path.name for path in headers] == sorted(path.name for path in ROOT.glob("include/raymill/*"))
    # Others' headers lie on the compiler's default path, so compiling alone would not show them.
    included = {name for path in headers for name in re.findall(r'#\s*include\s*[<"](.*)[>"]', path.read_text())}
    assert [name for name in included if not re.fullmatch(r"[a-z_]+|raymill/\w+\.hpp", name)] == []
    Path("all.cpp").write_text("".join(f"#include <raymill/{path.name}>\n" for path in headers))
    run("c++ -std=c++20 -fsyntax-only -Wall -Wextra -Wpedantic -Werror -I", prefix / "include", "all.cpp")


def test_the_debian_package_runs_and_names_its_libraries(scan):
    if not shutil.which("dpkg-shlibdeps"):
        pytest.skip("this system does not make Debian packages")
    run("cpack --config", BUILD / "CPackConfig.cmake", "-B", Path.cwd())
    [main], [mpi] = Path().glob("raymill_*.deb"), Path().glob("raymill-mpi_*.deb")
    depends = run("dpkg-deb --field", main, "Depends")
    assert all(name in depends for name in ("libhdf5", "libtbb", "libtiff", "libstdc++"))
    assert "mpi" not in depends
    assert all(name in run("dpkg-deb --field", mpi, "Depends") for name in ("raymill (=", "mpi"))
    run("dpkg-deb --extract", main, "root")
    assert 'ExecStart="/usr/bin/raymill"' in Path("root/usr/share/systemd/user/raymill.service").read_text()
    check_program(Path("root/usr/bin/raymill"), scan)


def test_a_parent_project_gets_the_target_and_keeps_its_settings():
    Path("main.cpp").touch()
    Path("CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.25)
        project(parent LANGUAGES CXX)
        add_subdirectory("{ROOT}" raymill)
        add_executable(main main.cpp)
        target_link_libraries(main PRIVATE raymill::raymill)
    """)
    run("cmake -G Ninja -B build")
    assert "CMAKE_BUILD_TYPE:STRING=\n" in Path("build/CMakeCache.txt").read_text()
    commands = run("ninja -C build -t commands main").splitlines()
    compiled = [line for line in commands if f" -c {ROOT}/src/" in line]
    assert compiled
    assert all(" -O2 " in line for line in compiled)
    assert "libraymill.so" in commands[-1]
    assert "_tests" not in run("ninja -C build -t targets all")
