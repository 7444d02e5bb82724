#!/bin/bash
# Runs every linter, even after one fails. `make lint` prepares the build folder that this takes.
set -uo pipefail
build=$1
python=$build/venv/bin/python

files() { git ls-files --cached --others --exclude-standard -- "$@"; }
cpp=$(files '*.cpp' '*.hpp' '*.h' '*.cu' '*.cuh') || exit
typed_python=$(files '*.py' ':!tests/')

failed=()
check() {
  local name=$1
  shift
  echo "== $name"
  "$@" || failed+=("$name")
}

tidy_project() {
  cmake -G Ninja -S "$1" -B "$build/$1" -Draymill_DIR="$(realpath "$build")" -DCMAKE_EXPORT_COMPILE_COMMANDS=ON \
    >/dev/null && "$python" tools/tidy.py "$build/$1"
}

check clang-format xargs -d '\n' clang-format-22 --dry-run --Werror <<<"$cpp"
check "ruff check" "$python" -m ruff check
check "ruff format" "$python" -m ruff format --check
check mypy xargs -d '\n' "$python" -m mypy <<<"$typed_python"
check clang-tidy "$python" tools/tidy.py "$build"
for example in examples/*/CMakeLists.txt; do
  check "clang-tidy on ${example%/*}" tidy_project "${example%/*}"
done

if ((${#failed[@]} > 0)); then
  printf 'failed: %s\n' "${failed[@]}" >&2
  exit 1
fi
