#!/usr/bin/env bash
# Runs the tests under AddressSanitizer and UBSan, and those of the manager and the resource manager under ThreadSanitizer.
# With the argument `quick`, it leaves out the devices, the threads and most tests of the whole program.
set -euo pipefail
cd "$(dirname "$0")/.."
scripts/packages.sh build test

unit_tests=. system_tests=(tests/system) of_devices=(device_tests opencl_faults)
if [[ ${1:-} == quick ]]; then
  unit_tests='unit_tests|resource_manager_tests' of_devices=()
  system_tests=(tests/system/test_{corrections,microarrays,object_steps,region_files,resume,sections,slides,viewer}.py)
fi

build() {
  cmake -B "build-$1" -G Ninja --log-level=WARNING -DSLIDEMILL_TESTS=ON -DSLIDEMILL_CUDA=OFF -DSLIDEMILL_SANITIZE="$2"
  cmake --build "build-$1" --parallel "$(nproc)" --target "${@:3}"
}

# A report must not pass for exit code 1, which some tests expect. The tests of faults preload a library.
export ASAN_OPTIONS=exitcode=99:verify_asan_link_order=0 UBSAN_OPTIONS=exitcode=99:print_stacktrace=1
export LSAN_OPTIONS=suppressions=$PWD/tests/support/leaks.txt:print_suppressions=0
build asan address,undefined slidemill unit_tests resource_manager_tests transform read_faults "${of_devices[@]}"

# Side by side, since the unit tests use one core.
ctest --test-dir build-asan --output-on-failure --tests-regex "$unit_tests" &
ctest=$!
status=0
SLIDEMILL=build-asan/slidemill SLIDEMILL_SANITIZED=1 \
  /usr/bin/python3 -B -m pytest -m "not heavy" --numprocesses "$(nproc)" --dist loadfile "${system_tests[@]}" || status=$?
wait "$ctest"
[[ $status == 0 && ${1:-} != quick ]] || exit "$status"

# libgomp is not instrumented, so its teams would show as races. GCC 12's runtime needs a fixed address layout.
build tsan thread resource_manager_tests
OMP_THREAD_LIMIT=1 setarch -R build-tsan/tests/resource_manager_tests --gtest_brief=1 --gtest_repeat=5
