#!/bin/bash
# Installs what is missing from the named groups of tools/packages.txt. With --advise, only says what to install.
set -euo pipefail

wanted=()
while read -r group package _; do
  if [[ " $* " == *" $group "* ]]; then wanted+=("$package"); fi
done <"$(dirname "$0")/packages.txt"

if ! command -v apt-get >/dev/null; then
  echo "There is no apt-get here. raymill needs this system's equivalents of: ${wanted[*]}"
  exit 0
fi

missing=()
for package in "${wanted[@]}"; do
  status=$(dpkg-query --show --showformat='${db:Status-Status}\n' "$package" 2>/dev/null || true)
  grep -qx installed <<<"$status" || missing+=("$package")
done
((${#missing[@]} > 0)) || exit 0

if [[ $1 == --advise ]]; then
  echo "System packages that raymill builds with are missing. As root, run: apt-get install ${missing[*]}"
  exit 0
fi

apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120 -o Dpkg::Use-Pty=0)
if ((EUID != 0)); then
  if ! command -v sudo >/dev/null; then
    echo "Packages are missing, and there is no sudo. As root, run: apt-get install ${missing[*]}" >&2
    exit 1
  fi
  apt=(sudo "${apt[@]}")
fi

echo "Installing missing packages: ${missing[*]}"
# One unreachable source fails the update, though the others may have all that is needed.
"${apt[@]}" update || true
if ! "${apt[@]}" install --yes --no-install-recommends "${missing[@]}" >/dev/null; then
  echo "Could not install: ${missing[*]}. See docs/building.md." >&2
  exit 1
fi
