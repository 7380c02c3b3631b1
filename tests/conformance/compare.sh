#!/usr/bin/env bash
# Runs conformance programs on a GPU with both runtimes, compares them, and records libcudart's output.
# Usage: compare.sh BINARY_DIR EXPECTED_DIR NAME...
set -u
binaries=$1 expected=$2
shift 2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

run() { timeout 120 "$binaries/$1" >"$work/$1" 2>"$work/$1.stderr" || echo "!! exit status $?" >>"$work/$1"; }

compare() {
  run "$1.libcudart" &
  run "$1.lite"
  wait
  if grep -q '^!! exit status 77' "$work/$1.libcudart"; then
    echo "skipped   $1: $(head -n 1 "$work/$1.libcudart")"
    return
  fi
  grep -v '^~' "$work/$1.libcudart" >"$expected/$1.expected"
  if diff -U0 -F '^==' "$work/$1.libcudart" "$work/$1.lite" >"$work/$1.diff" && ! grep -q '^!!' "$work/$1.lite"; then
    echo "same      $1"
  else
    printf 'DIFFERENT %s (- libcudart, + cudart_lite)\n%s\n' "$1" \
      "$(grep -B1 '^!!' "$work/$1.libcudart"; [ -x "$binaries/$1.lite" ] && tail -n +3 "$work/$1.diff")"
    touch "$work/failed"
  fi
}

for name; do
  while [ "$(jobs -rp | wc -l)" -ge 8 ]; do wait -n; done
  compare "$name" &
done
wait
[ ! -e "$work/failed" ]
