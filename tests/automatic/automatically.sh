#!/usr/bin/env bash
# Runs a command with automatic frames, and fails if they were off. With --records, also if they recorded nothing.
set -uo pipefail
wanted='^Automatic frames: on'
if [ "$1" = --records ]; then
  wanted='^Launches, copies and fills: [1-9]'
  shift
fi
report=$(mktemp)
trap 'rm -f "$report"' EXIT
CUDART_LITE_FRAMES=auto CUDART_LITE_FRAME_REPORT=$report "$@" || exit
grep -q "$wanted" "$report" || { cat "$report" && exit 1; }
