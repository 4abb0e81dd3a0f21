#!/usr/bin/env bash
# Packs a folder (default: build/gpu-check) to copy to a node that has a GPU and its driver, and nothing else.
# Its run.sh is scripts/gpu-check-run.sh.
set -euo pipefail
folder=$(realpath -m "${1:-$(dirname "$0")/../build/gpu-check}")
cd "$(dirname "$0")/.."

[[ -n ${SLIDEMILL_SKIP_PACKAGES:-} ]] || scripts/packages.sh build test
cmake -B build -G Ninja --log-level=WARNING -DSLIDEMILL_TESTS=ON
cmake --build build --parallel "$(nproc)" --target slidemill device_tests
[[ -f build/kernels.o ]] || echo "nvcc was not found, so the folder can check OpenCL alone" >&2

mkdir -p "$folder/lib"
for program in build/slidemill build/tests/device_tests; do
  strip -o "$folder/$(basename "$program")" "$program"
  ldd "$program" | grep -o '/[^ ]*' | xargs cp --dereference --target-directory "$folder/lib"
done
# The driver will ask for these, and they must match the C library that is packed.
libc=$(ldd build/slidemill | grep -o '/[^ ]*/libc\.so\.6')
cp --dereference "$(dirname "$libc")"/lib{dl.so.2,pthread.so.0,rt.so.1} "$folder/lib"

cp scripts/gpu-check-run.sh "$folder/run.sh"
echo "Packed $(du -sm "$folder" | cut -f1) MB. Copy $folder to the node, and run its run.sh"
