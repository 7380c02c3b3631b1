#!/usr/bin/env bash
# Checks that the driver archive defines, hidden, each function that a program can name, and nothing but the API.
# Usage: symbols.sh ARCHIVE C_COMPILER INCLUDE_DIR
set -euo pipefail
export LC_ALL=C
archive=$1 compiler=$2 headers=$3
fail() { echo "FAILED: $*" && exit 1; }

# It reads the headers as a program does, and not as the build does.
declared() {
  {
    "$compiler" -E -P "$@" "$headers/cuda.h"
    local header
    for header in "$headers"/cuda{GL,EGL,VDPAU,Profiler}.h; do
      # Without the graphics libraries' headers.
      [ ! -e "$header" ] || grep -v '^#include.*GL/' "$header" | "$compiler" -E -P "$@" "-I$headers" -include cuda.h -
    done
  } | grep -v '^static inline' | grep -oP 'CUresult\s+\Kcu\w+(?=\s*\()'
}

wanted=$({ declared && declared -DCUDA_API_PER_THREAD_DEFAULT_STREAM; } | sort -u)
grep -qx cuMemcpyHtoD_v2_ptds <<<"$wanted" || fail "the headers were not read"
defined=$(nm --portability --extern-only --defined-only "$archive" | awk 'NF > 1 { print $1 }' | sort)
missing=$(comm -23 <(echo "$wanted") <(echo "$defined"))
[ -z "$missing" ] || fail "the archive lacks $missing"
if grep -Ev '^(cu[A-Z]|__cudartLiteDriverArchive$)' <<<"$defined"; then fail "it defines more than the API"; fi
if readelf -sW "$archive" | grep -E 'GLOBAL +DEFAULT +[0-9]+'; then fail "a plug-in would export these"; fi
if nm -C --undefined-only "$archive" | grep -E 'cudart_lite_impl|std::|__gxx_'; then fail "it cannot reach these"; fi
# They would be a second copy of the library's state.
if nm -C "$archive" | grep -iE ' [bdv] cudart_lite_impl::' | grep -v 'anonymous namespace'; then
  fail "it has variables of the library's"
fi
