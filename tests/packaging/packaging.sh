#!/usr/bin/env bash
# Uses the build as other projects would. Usage: packaging.sh TEST, with the settings of CMakeLists.txt.
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -r "$SOURCE"/tests/packaging/{app,installed,fetched} "$SOURCE/samples/saxpy/saxpy.cu" "$work"
cd "$work"
unset CXXFLAGS CMAKE_BUILD_TYPE
prefix=$work/prefix
cuda_lib=$(dirname "$LIBCUDART")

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
  "$1"
}

test_find_package() {
  install_project
  "$CMAKE" -S installed -B out -DCMAKE_PREFIX_PATH="$prefix"
  "$CMAKE" --build out
  verify out/app
  verify out/devices
  [[ $(readelf -d out/app) != *libcudart.so* ]] || fail "the program still loads libcudart"
}

test_fetch_content() {
  need git
  mkdir origin
  tar -C "$SOURCE" -c --exclude='./build*' --exclude=./.git --exclude="./${BUILD#"$SOURCE"/}" . | tar -C origin -x
  git -C origin init --quiet --initial-branch=main
  git -C origin add --all
  git -C origin -c user.name=test -c user.email=test@invalid -c commit.gpgsign=false commit --quiet --message=snapshot
  "$CMAKE" -S fetched -B out -DCUDART_LITE_URL="file://$work/origin" -DCMAKE_UNITY_BUILD=ON
  "$CMAKE" --build out
  verify out/app
  "$CMAKE" --install out --prefix "$prefix"
  [ ! -e "$prefix" ] || fail "the subproject installs files of its own"
}

# shellcheck disable=SC2046 # the flags are several words
test_pkg_config() {
  need pkg-config
  install_project
  cc -std=c11 -Wall -Werror app/devices.c $(package_flags --cflags --libs) -o devices
  verify ./devices
  nvcc -cudart none saxpy.cu $(package_flags --cflags --libs) -o saxpy
  verify ./saxpy
}

test_nvcc_line() {
  install_project
  nvcc -cudart none saxpy.cu "$prefix/lib/libcudart_lite.a" -o saxpy
  verify ./saxpy

  nvcc -rdc=true -c app/main.cu app/scale.cu
  nvcc -dlink main.o scale.o -o device_link.o
  nvcc -cudart none main.o scale.o device_link.o -lcudadevrt "$prefix/lib/libcudart_lite.a" -o relocatable
  verify ./relocatable
}

test_cpack() {
  "$(dirname "$CMAKE")/cpack" --config "$BUILD/CPackConfig.cmake" -B archive
  mkdir "$prefix"
  tar -C "$prefix" -xf archive/cudart_lite-*.tar.gz --strip-components=1
  ls "$prefix"/{include/cudart_lite/cudart_lite.{h,hpp},lib/cudart_lite/{simulator/libcuda.so.1,shared/libcudart.so.*}}
  nvcc -cudart none saxpy.cu "$prefix/lib/libcudart_lite.a" -o saxpy
  verify ./saxpy
  if [ -e "$BUILD/tools/cudart-lite" ]; then
    env -u CUDART_LITE_DRIVER -u LD_LIBRARY_PATH "$prefix/bin/cudart-lite" simulate sh -c \
      "./saxpy && test \"\$CUDART_LITE_DRIVER\" -ef '$prefix/lib/cudart_lite/simulator/libcuda.so.1'"
  fi
}

test_other_toolkit() {
  install_project
  mkdir other
  echo 'set(CUDAToolkit_FOUND TRUE)
    set(CUDAToolkit_VERSION 99.1)
    set(CUDAToolkit_VERSION_MAJOR 99)' >other/FindCUDAToolkit.cmake
  echo 'cmake_minimum_required(VERSION 3.22)
    project(other C)
    find_package(cudart_lite REQUIRED)' >other/CMakeLists.txt
  if "$CMAKE" -S other -B out -DCMAKE_PREFIX_PATH="$prefix" -DCMAKE_MODULE_PATH="$work/other" 2>log; then
    fail "the package took CUDA 99"
  fi
  [[ $(tr -s ' \n' ' ' <log) == *"built for CUDA ${TOOLKIT%.*}, and this project uses CUDA 99.1"* ]] || fail "$(cat log)"
}

# Only configures: the targets that remain are those that the main build has compiled.
test_without_tests() {
  "$CMAKE" -S "$SOURCE" -B out -DBUILD_TESTING=OFF -DCMAKE_CUDA_COMPILER="$CUDACXX" -DCMAKE_EXPORT_COMPILE_COMMANDS=ON \
    -DCMAKE_DISABLE_FIND_PACKAGE_GTest=ON -DCMAKE_DISABLE_FIND_PACKAGE_benchmark=ON
  if grep -E "\"file\": \"$SOURCE/(tests|samples|bench)/" out/compile_commands.json; then fail "tests are built"; fi
  local file
  for file in libcudart_lite.a libcudart.so libcuda.so.1 cudart_lite.pc; do
    grep -rq --include=cmake_install.cmake "$file" out || fail "$file is not installed"
  done
}

# Whatever the order, a link with both runtimes fails or takes all of its calls from one.
test_mixed_runtimes() {
  need pkg-config
  install_project
  nvcc -c -Xcompiler -fPIC saxpy.cu
  local ours nvidia order
  for ours in "$(package_flags --libs)" "$prefix/lib/libcudart_lite.a"; do
    for nvidia in "$cuda_lib/libcudart_static.a" "$LIBCUDART"; do
      for order in "$ours $nvidia" "$nvidia $ours"; do
        link_both "$order" -pie
        link_both "$order" -shared
      done
    done
  done
}

link_both() {
  # shellcheck disable=SC2086 # the flags are several words
  if ! LC_ALL=C c++ $2 saxpy.o $1 -lrt -ldl -lpthread -o mixed 2>log; then
    grep -q "multiple definition" log || fail "$1: $(cat log)"
    echo "refused: $2 $1"
  elif holds_cudart_lite mixed; then
    if holds_libcudart mixed; then fail "$1 mixes the runtimes"; fi
    [ "$2" != -pie ] || LD_LIBRARY_PATH=${LD_LIBRARY_PATH:-}:$cuda_lib ./mixed
    echo "all from cudart_lite: $2 $1"
  else
    # A bare archive that comes second is never opened.
    [[ $1 == *libcudart*" $prefix/lib/libcudart_lite.a" ]] || fail "$1 left cudart_lite out"
    echo "all from libcudart: $2 $1"
  fi
}

# The shared build has libcudart's soname, functions and symbol versions, but for those listed as missing.
test_exports() {
  exports() { nm -D --defined-only --with-symbol-versions "$1" | awk '$2 != "A" { print $3 }' | LC_ALL=C sort; }
  soname() { readelf -d "$1" | grep -o 'soname: .*'; }
  local ours=$BUILD/shared/libcudart.so listed=$SOURCE/tests/packaging/missing-in-$TOOLKIT.txt
  [ "$(soname "$ours")" = "$(soname "$LIBCUDART")" ] || fail "the sonames differ"
  if exports "$ours" | grep -Ev '^(__)?cuda'; then fail "internal symbols are exported"; fi
  if readelf -sW "$BUILD/libcudart_lite.a" | grep -E 'GLOBAL +DEFAULT +[0-9]+'; then
    fail "a plug-in would export these symbols of the archive"
  fi

  LC_ALL=C comm -13 <(exports "$ours") <(exports "$LIBCUDART") | cut -d@ -f1 >missing
  case $TOOLKIT in
    11.8 | 12.0 | 12.9 | 13.0 | 13.2) ;;
    *) skip "no list of missing functions is kept for CUDA $TOOLKIT; they are: $(xargs <missing)" ;;
  esac
  [ -e "$listed" ] || listed=/dev/null
  diff "$listed" missing || fail "the functions that are missing (>) are not those listed (<)"
}

test_shared_build() {
  nvcc -cudart shared saxpy.cu -o saxpy
  export LD_LIBRARY_PATH=$BUILD/shared${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
  [[ $(ldd saxpy) == *"$BUILD/shared/libcudart.so"* ]] || fail "the loader does not choose the shared build"
  LD_BIND_NOW=1 ./saxpy 2>log || fail "$(cat log)"
  [ ! -s log ] || fail "$(cat log)"
}

test_clang() {
  need clang++
  local root
  root=$(dirname "$(dirname "$CUDACXX")")
  # sm_75 is known to every clang that knows CUDA 11, and its PTX runs on later GPUs.
  local compile=(clang++ -x cuda "--cuda-path=$root" --cuda-gpu-arch=sm_75 -Wno-unknown-cuda-version -O1)
  if [[ $(clang++ --help) == *--cuda-include-ptx* ]]; then compile+=(--cuda-include-ptx=all); fi
  mkdir empty && touch empty/curand_mtgp32_kernel.h && compile+=(-idirafter empty)
  "${compile[@]}" -c /dev/null -o probe.o 2>/dev/null || skip "this clang cannot compile against CUDA $TOOLKIT"
  "${compile[@]}" -c saxpy.cu
  c++ saxpy.o "$BUILD/libcudart_lite.a" -o saxpy
  verify ./saxpy
}

"test_$1"
