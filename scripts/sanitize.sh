#!/usr/bin/env bash
# Runs the tests under AddressSanitizer and UBSan, and those of the manager and the resource manager under ThreadSanitizer.
# With the argument `quick`, it takes only the kernels, the operations and the readers of slides.
set -euo pipefail
cd "$(dirname "$0")/.."
scripts/packages.sh build test

build() {
  cmake -B "build-$1" -G Ninja --log-level=WARNING -DSLIDEMILL_TESTS=ON -DSLIDEMILL_CUDA=OFF -DSLIDEMILL_SANITIZE="$2"
  cmake --build "build-$1" --parallel "$(nproc)" --target "${@:3}"
}

# A report must not pass for exit code 1, which some tests expect. The tests of faults preload a library.
export ASAN_OPTIONS=exitcode=99:verify_asan_link_order=0 UBSAN_OPTIONS=exitcode=99:print_stacktrace=1
export LSAN_OPTIONS=suppressions=$PWD/tests/support/leaks.txt:print_suppressions=0
if [[ ${1:-} == quick ]]; then
  build asan address,undefined pixel_tests
  exec ctest --test-dir build-asan --output-on-failure --tests-regex pixel_tests
fi
build asan address,undefined slidemill {unit,pixel,device,resource_manager}_tests transform {read,opencl}_faults

# Side by side, since the unit tests use one core.
ctest --test-dir build-asan --output-on-failure &
ctest=$!
status=0
SLIDEMILL=build-asan/slidemill SLIDEMILL_SANITIZED=1 \
  /usr/bin/python3 -B -m pytest -m "not heavy and not repeat" --numprocesses "$(nproc)" --dist loadfile || status=$?
wait "$ctest"
[[ $status == 0 ]] || exit "$status"

# libgomp is not instrumented, so its teams would show as races. GCC 12's runtime needs a fixed address layout.
build tsan thread resource_manager_tests
OMP_THREAD_LIMIT=1 setarch -R build-tsan/tests/resource_manager_tests --gtest_brief=1 --gtest_repeat=5
