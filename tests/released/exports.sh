#!/usr/bin/env bash
# Checks that the archive defines every name that the release did. Usage: exports.sh ARCHIVE TOOLKIT_MAJOR
set -euo pipefail
# NVIDIA's own names differ in older toolkits, where packaging.exports compares them with libcudart's.
wanted=.
[ "$2" -ge 13 ] || wanted=^cudartLite
released=$(grep "$wanted" "$(dirname "$0")/0.1/exports.txt")
defined=$(nm --portability --defined-only --extern-only "$1" | cut -d' ' -f1 | LC_ALL=C sort)
missing=$(LC_ALL=C comm -23 <(echo "$released") <(echo "$defined"))
[ -z "$missing" ] || { echo "The archive no longer defines: $missing" && exit 1; }
