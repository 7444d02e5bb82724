"""Lays out a wheel from a finished build: the package, the program, and their libraries with their licences.

Each library gets a name made from its contents, so the loader never takes it for another package's, or the reverse.
"""

import argparse
import hashlib
import importlib.metadata
import re
import shutil
import subprocess
from pathlib import Path

# The process has one of each of these, and it is the system's.
SYSTEM = re.compile(r"(ld-linux.*|lib(c|m|mvec|dl|rt|util|pthread|resolv|gcc_s|stdc\+\+))\.so")

# Where NVIDIA's wheels put cuFFT for CUDA 13 and 12. The loader goes on to the system's folders.
CUFFT_FOLDERS = ["$ORIGIN/../../nvidia/cu13/lib", "$ORIGIN/../../nvidia/cufft/lib"]

# These Debian packages are compiled in from their headers.
HEADER_PACKAGES = ["libcli11-dev", "libvkfft-dev", "nlohmann-json3-dev", "opencl-c-headers", "python3-pythran"]


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def libraries_of(binaries: list[Path]) -> dict[str, Path]:
    """All that they load at start, by the names they ask for."""
    found = re.findall(r"^\s+(\S+) => (.+?)(?: \(0x\w+\))?$", output_of("ldd", *binaries), re.MULTILINE)
    if missing := {name for name, path in found if path == "not found"}:
        raise SystemExit(f"the build needs libraries that the loader does not find: {', '.join(sorted(missing))}")
    return {name: Path(path).resolve() for name, path in found if not SYSTEM.match(name)}


def private_name(name: str, library: Path) -> str:
    digest = hashlib.sha256(library.read_bytes()).hexdigest()[:8]
    return name.replace(".so", f"-raymill-{digest}.so", 1)


def relink(binary: Path, names: dict[str, str], search: list[str]) -> None:
    """Stripping comes first, since `strip` can damage what patchelf has rearranged."""
    output_of("strip", "--strip-unneeded", binary)
    renames = [word for pair in names.items() for word in ("--replace-needed", *pair)]
    output_of("patchelf", *renames, binary)
    output_of("patchelf", "--set-rpath", ":".join(search), binary)


def copy_licences(libraries: list[Path], folder: Path) -> None:
    """Each Debian package's copyright file, and the common texts that those refer to."""
    # dpkg knows some files under /lib and others under /usr/lib. It fails for raymill's own, having listed the rest.
    search = ["dpkg-query", "--search", *(f"*/{library.parent.name}/{library.name}" for library in libraries)]
    owners = subprocess.run(search, capture_output=True, text=True, check=False).stdout
    for package in {*re.findall(r"^([^\s:]+):", owners, re.MULTILINE), *HEADER_PACKAGES}:
        licence = Path("/usr/share/doc", package, "copyright")
        if not licence.exists():
            print(f"warning: {licence} is missing; add that licence before passing the wheel on")
            continue
        shutil.copyfile(licence, folder / f"{package}.txt")
        text = licence.read_text(errors="replace")
        for common in Path("/usr/share/common-licenses").iterdir():
            if str(common) in text:
                shutil.copyfile(common, folder / common.name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("wheel", type=Path)
    arguments = parser.parse_args()
    built, package = arguments.build / "python/raymill", arguments.wheel / "raymill"
    program = arguments.build / "bin/raymill"
    parts = [arguments.build / f"lib/raymill-{name}.so" for name in ("commands", "viewer")]

    shutil.copytree(built, package, ignore=shutil.ignore_patterns("__pycache__"), ignore_dangling_symlinks=True)
    shutil.copy(Path(__file__).with_name("raymill_command.py"), arguments.wheel)
    for folder in ("bin", "lib", "licenses"):
        (package / folder).mkdir()

    libraries = libraries_of([program, *parts, *built.glob("*.so")])
    names = {name: private_name(name, library) for name, library in libraries.items()}
    for name, library in libraries.items():
        copy = Path(shutil.copy(library, package / "lib" / names[name]))
        relink(copy, names, ["$ORIGIN", *(CUFFT_FOLDERS if name.startswith("libraymill.") else [])])
        output_of("patchelf", "--set-soname", copy.name, copy)
    relink(Path(shutil.copy(program, package / "bin")), names, ["$ORIGIN/../lib"])
    for part in parts:
        relink(Path(shutil.copy(part, package / "lib")), names, ["$ORIGIN"])
    for module in package.glob("*.so"):
        relink(module, names, ["$ORIGIN/lib"])

    # The module uses the machine's own Open MPI, which has to match its mpirun.
    for module in arguments.build.glob("lib/raymill-mpi.so"):
        shutil.copy(module, package / "lib")

    nanobind = importlib.metadata.distribution("nanobind").read_text("licenses/LICENSE")
    (package / "licenses/nanobind.txt").write_text(nanobind or "")
    if shutil.which("dpkg-query"):
        copy_licences(list(libraries.values()), package / "licenses")
    else:
        print("warning: only Debian's licence files are gathered; add the libraries' before passing the wheel on")


if __name__ == "__main__":
    main()
