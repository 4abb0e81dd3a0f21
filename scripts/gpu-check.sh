#!/usr/bin/env bash
# Packs a folder (default: build/gpu-check) to copy to a node that has a GPU and its driver, and nothing else.
# There, its run.sh compares every kernel with the CPU, times each, and runs `classic` and `cells` with and without the GPU.
set -euo pipefail
folder=$(realpath -m "${1:-$(dirname "$0")/../build/gpu-check}")
cd "$(dirname "$0")/.."

[[ -n ${SLIDEMILL_SKIP_PACKAGES:-} ]] || scripts/packages.sh build test
cmake -B build -G Ninja --log-level=WARNING -DSLIDEMILL_TESTS=ON
cmake --build build --parallel "$(nproc)" --target gpu_check device_tests
[[ -f build/kernels.o ]] || echo "nvcc was not found, so the folder can check OpenCL alone" >&2

mkdir -p "$folder/lib"
for program in build/bench/gpu_check build/tests/device_tests; do
  strip -o "$folder/$(basename "$program")" "$program"
  ldd "$program" | grep -o '/[^ ]*' | xargs cp --dereference --target-directory "$folder/lib"
done
# The driver will ask for these, and they must match the C library that is packed.
libc=$(ldd build/bench/gpu_check | grep -o '/[^ ]*/libc\.so\.6')
cp --dereference "$(dirname "$libc")"/lib{dl.so.2,pthread.so.0,rt.so.1} "$folder/lib"

cat >"$folder/run.sh" <<'END'
#!/bin/sh
# Exits with 0 if all agrees with the CPU, 1 if something does not, and 2 if there is no GPU.
case $0 in */*) cd "${0%/*}" || exit ;; esac
libraries=lib:${LD_LIBRARY_PATH:-/usr/lib64}
lib/ld-linux-*.so.* --library-path "$libraries" ./gpu_check "$@" || exit
lib/ld-linux-*.so.* --library-path "$libraries" ./device_tests --gtest_brief=1
END
chmod +x "$folder/run.sh"
echo "Packed $(du -sm "$folder" | cut -f1) MB. Copy $folder to the node, and run its run.sh"
