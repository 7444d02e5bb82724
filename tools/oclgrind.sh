#!/bin/sh
# Runs a test program's OpenCL tests in Debian's oclgrind, and fails if that finds a fault. It is a slow simulator:
# a later --gtest_filter picks fewer tests. It runs kernels from one thread only.
set -eu
program=${1:?usage: tools/oclgrind.sh TEST_PROGRAM [ARGUMENT...]}
shift
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

# The wrapper preloads its runtime, which a library opened by name never sees, so it is named as the only driver.
echo "${OCLGRIND_LIBRARY:-/usr/lib/oclgrind/liboclgrind-rt-icd.so}" > "$work/oclgrind.icd"
OCL_ICD_VENDORS=$work XDG_CACHE_HOME=$work OCLGRIND_LOG=$work/log OCLGRIND_CHECK_API=1 OCLGRIND_DATA_RACES=1 \
  OCLGRIND_GLOBAL_MEM_SIZE=2000000000 "$program" --gtest_filter='*opencl*-*Threads*' "$@"
if [ ! -e "$work/log" ]; then
  echo "oclgrind did not run; is it installed?" >&2
  exit 1
fi
cat "$work/log"
[ ! -s "$work/log" ]
