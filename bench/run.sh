#!/usr/bin/env bash
# Runs the benchmarks that suit the machine. Usage: run.sh BINARY_DIR gpu|simulator [GOOGLE BENCHMARK ARGS...]
set -euo pipefail
binaries=$1 driver=$2
shift 2

code_bytes() { size "$binaries/one_kernel.$1" | awk 'NR == 2 { print $1 + $2 }'; }

# Instructions that run in the program itself: the library and nvcc's stub, but not the driver.
# callgrind counts the simulator's C++ runtime under the program's copy of it, which a warm launch never calls.
own_instructions() {
  local profile
  profile=$(mktemp)
  valgrind -q --tool=callgrind --callgrind-out-file="$profile" "$binaries/one_kernel.lite" "$1"
  callgrind_annotate --threshold=100 "$profile" |
    awk '/one_kernel\.lite\]$/ && !/:(main|std::|operator )/ { gsub(",", "", $1); total += $1 } END { print total }'
  rm "$profile"
}

awk -v ours="$(code_bytes lite)" -v theirs="$(code_bytes libcudart)" \
  'BEGIN { printf "one-kernel program: %d bytes, %d with libcudart, ratio %.3f\n", ours, theirs, ours / theirs }'

if [ "$driver" = gpu ]; then
  "$binaries/runtime_benchmarks" "$@"
  [ $# != 0 ] || { "$binaries/automatic_frames" && "$binaries/driver_calls"; }
else
  echo "Timing against libcudart needs a GPU. These figures are from the simulator."
  if command -v valgrind >/dev/null; then
    echo "own instructions in a warm launch: $((($(own_instructions 2000) - $(own_instructions 1000)) / 1000))"
  else
    echo "install valgrind to count the instructions in a warm launch"
  fi
  "$binaries/simulator_sort" "$@"
fi
