# shellcheck shell=bash
# Moves to a temporary copy of this folder's projects, and gives what its scripts share.
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -r "$SOURCE"/tests/packaging/*/ "$SOURCE/samples/saxpy/saxpy.cu" "$work"
cd "$work"
unset CXXFLAGS CMAKE_BUILD_TYPE
prefix=$work/prefix

fail() { echo "FAILED: $*" >&2 && exit 1; }
skip() { echo "Skipped: $*" && exit 77; }
need() { command -v "$1" >/dev/null || skip "$1 is not installed"; }
nvcc() { "$CUDACXX" ${CUDAHOSTCXX:+-ccbin "$CUDAHOSTCXX"} "-arch=sm_$CUDAARCHS" "$@"; }

# Installs, then moves the tree, which shows any absolute path in it.
install_project() {
  "$CMAKE" --install "$BUILD" --prefix "$work/first" >/dev/null
  mv "$work/first" "$prefix"
}

package_flags() { PKG_CONFIG_PATH=$prefix/lib/pkgconfig pkg-config "$@" cudart_lite; }

holds_cudart_lite() { grep -qa CUDART_LITE_DRIVER "$1"; }
holds_libcudart() { [[ $(nm "$1") =~ libcudart_static|\ U\ (__)?cuda ]]; }

# The program takes every call from cudart_lite, and works.
verify() {
  holds_cudart_lite "$1" || fail "$1 was linked without cudart_lite"
  if holds_libcudart "$1"; then fail "$1 takes calls from libcudart"; fi
  "$@"
}
