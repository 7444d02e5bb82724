"""Runs clang-tidy, on all cores, on the C++ and CUDA files that a build folder compiles."""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def cuda_flags(nvcc: str) -> list[str]:
    toolkit = Path(nvcc).resolve().parent.parent
    return [
        *("-xcuda", "--cuda-host-only", "-nocudalib", "-Wno-unknown-cuda-version"),
        *(f"--cuda-path={toolkit}", f"-isystem{toolkit}/include/cccl"),
    ]


def clang_flags(file: str, command: str) -> list[str]:
    """Keeps only what decides how the file parses, since clang refuses much of what nvcc takes."""
    compiler, *words = shlex.split(re.sub(r" -isystem[ =]", " -isystem", command))
    flags = [word for word in words if word.startswith(("-I", "-isystem", "-D", "-march="))]
    return ["-std=c++20", *flags, *(cuda_flags(compiler) if file.endswith(".cu") else [])]


def passes(entry: dict[str, str]) -> bool:
    command = ["clang-tidy-22", "--quiet", entry["file"], "--", *clang_flags(entry["file"], entry["command"])]
    result = subprocess.run(command, cwd=entry["directory"], capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(result.stdout + result.stderr, flush=True)
    return result.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("paths", type=Path, nargs="*", help="check only these files and folders")
    arguments = parser.parse_args()

    wanted = [path.resolve() for path in arguments.paths]
    entries = {
        entry["file"]: entry
        for entry in json.loads((arguments.build / "compile_commands.json").read_text())
        if not wanted or any(Path(entry["file"]).resolve().is_relative_to(path) for path in wanted)
    }
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(passes, entries.values()))
    print(f"{sum(results)} of {len(results)} files are clean")
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
