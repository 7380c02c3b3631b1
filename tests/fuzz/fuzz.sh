#!/usr/bin/env bash
# Fuzzes the fatbin reader and the PTX parser with libFuzzer, starting from the images of a build.
# Usage: fuzz.sh BUILD_DIR [LIBFUZZER ARGS...]
set -euo pipefail
root=$(readlink -f "$(dirname "$0")/../..") build=$1
shift
mkdir -p "$build/fuzz/corpus"
cp "$build"/tests/{support,guest}/*.fatbin "$build"/tests/support/*.{ptx,cubin} "$build/fuzz/corpus"
printf '#include "%s"\n' "$root"/simulator/ptx/{,*/}*.cpp "$root"/simulator/image/decompress.cpp >"$build/fuzz/ptx.cpp"
"${CLANGXX:-clang++}" -std=c++20 -O1 -g1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all -I"$root" \
  "$build/fuzz/ptx.cpp" "$root"/registry/{fatbin,image_names}.cpp "$root/tests/fuzz/fuzzer.cpp" -llz4 -lzstd \
  -o "$build/fuzz/fuzzer"
"$build/fuzz/fuzzer" -artifact_prefix="$build/fuzz/" -timeout=10 -max_total_time=600 "$@" "$build/fuzz/corpus"
