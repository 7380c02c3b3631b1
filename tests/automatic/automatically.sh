#!/usr/bin/env bash
# Runs a command with automatic frames, and fails if they went off. With --records, also if they recorded nothing.
set -uo pipefail
must_record=
[ "$1" != --records ] || { must_record=1 && shift; }
report=$(mktemp)
trap 'rm -f "$report"' EXIT
CUDART_LITE_FRAMES=auto CUDART_LITE_FRAME_REPORT=$report "$@" || exit
! grep '^Automatic frames: off' "$report" || exit 1
[ -z "$must_record" ] || grep '^Launches, copies and fills: [1-9]' "$report"
