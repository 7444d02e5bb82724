#!/bin/bash
# Gathers the programs of a build folder, with their libraries and scripts, in a folder and in FOLDER.tar.gz.
# Usage, from the checkout's root: tools/bundle.sh BUILD FOLDER
set -euo pipefail
shopt -s nullglob
build=$1
bundle=${2%/}
mkdir -p "$bundle"/{bin,libexec,lib,bench,docs,tests/cli}

# These belong to the other machine's system or to its GPU driver and toolkit.
theirs='^(ld-linux.*|lib(c|m|dl|rt|pthread|resolv|gcc_s|stdc\+\+|cuda|cufft|nvidia-.*))\.so'

programs=("$build/bin/raymill")
for program in "$build"/bin/*_tests "$build"/bin/raymill_bench*; do programs+=("$program"); done

for program in "${programs[@]}"; do
  name=$(basename "$program")
  copy=$bundle/libexec/$name
  if [[ $program -nt $copy || $program -ot $copy ]]; then
    strip -o "$copy" "$program"
    touch -r "$program" "$copy"
  fi
  install tools/bundle/launch "$bundle/bin/$name"
done

# The launcher starts the program by the name it was called by.
ln -sf raymill "$bundle/libexec/rtkfdk"
ln -sf raymill "$bundle/bin/rtkfdk"

# The module uses the other machine's Open MPI, which has to match its mpirun.
for module in "$build"/lib/raymill-mpi*.so; do strip -o "$bundle/lib/${module##*/}" "$module"; done

modules=("$build"/lib/raymill-{commands,viewer}.so)
for module in "${modules[@]}"; do strip -o "$bundle/lib/${module##*/}" "$module"; done

ldd "${programs[@]}" "${modules[@]}" | awk '$2 == "=>" { print $1, $3 }' | sort -u | while read -r name path; do
  [[ $name =~ $theirs ]] || cp --update --dereference --preserve=timestamps "$path" "$bundle/lib/$name"
done
strip --preserve-dates "$bundle"/lib/libraymill.so.*

rm -rf "$bundle"/bench/* "$bundle"/tests/cli/*.py
cp --parents bench/*.py bench/suite/{,*/}*.py tests/cli/*.py tests/cli/requirements.txt docs/options.md pyproject.toml \
  "$bundle"
install tools/bundle/bench "$bundle/bin/bench"
install tools/bundle/run "$bundle/run"

tar --create --use-compress-program='gzip -1' --file="$bundle.tar.gz" -C "$(dirname "$bundle")" "$(basename "$bundle")"
du -sh "$bundle" "$bundle.tar.gz"
