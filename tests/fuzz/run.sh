#!/bin/bash
# Usage: run.sh BUILD SECONDS [HARNESS...]
# Fuzzes each harness for SECONDS of CPU time, or with 0 checks that it accepts its seeds. Give no harness for all.
# BUILD/fuzz holds the seeds, and gets each harness's corpus, log and findings.
set -euo pipefail
program=$(realpath "$1")/bin/raymill_fuzz
folder=$(realpath "$1")/fuzz
numbers=$(dirname "$(realpath "$0")")/numbers.dict
seconds=$2
shift 2

TMPDIR=$(mktemp -d)
trap 'rm -rf "$TMPDIR"' EXIT
export TMPDIR program folder numbers seconds

run_one() {
  local log=$folder/$1.log status=0 arguments TIMEFORMAT='CPU seconds: %U %S'
  if ((seconds == 0)); then
    export RAYMILL_FUZZ_SEEDS=1
    arguments=("$folder/seeds/$1"/*)
  else
    mkdir -p "$folder/corpus/$1" "$folder/findings"
    arguments=(-artifact_prefix="$folder/findings/$1-" -dict="$numbers" -max_len=4096
      "$folder/corpus/$1" "$folder/seeds/$1")
    ulimit -S -t "$seconds"
  fi
  { time RAYMILL_FUZZ=$1 "$program" -close_fd_mask=1 -malloc_limit_mb=1000 -report_slow_units=600 \
    -print_final_stats=1 "${arguments[@]}"; } &>"$log" || status=1
  if ((status != 0)); then tail -n 60 "$log"; fi
  awk -v name="$1" -v status=$status '/^Executed / { runs++ } /number_of_executed_units/ && $2 > 0 { runs = $2 }
    /^CPU seconds/ { printf "%-10s %6.1f CPU s %10d inputs  %s\n", name, $3 + $4, runs, status ? "FAILED" : "ok" }' "$log"
  return $status
}
export -f run_one

printf '%s\n' "${@:-$("$program")}" | xargs -P "$(nproc)" -n 1 bash -c 'run_one "$1"' -
