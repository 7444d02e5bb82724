"""The wheel's `raymill` command. It lies outside the package, so that starting it does not import NumPy."""

import os
import sys


def main() -> None:
    program = os.path.join(os.path.dirname(__file__), "raymill", "bin", "raymill")
    os.execv(program, [program, *sys.argv[1:]])
