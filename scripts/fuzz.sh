#!/usr/bin/env bash
# usage: fuzz.sh [SECONDS [PARSER...]]
# Runs each parser under libFuzzer with sanitizers, from the seeds in tests/fuzz/seeds. Findings go to build-fuzz/.
set -euo pipefail
cd "$(dirname "$0")/.."

seconds=${1:-600}
parsers=("${@:2}")
((${#parsers[@]} > 0)) || mapfile -t parsers < <(ls tests/fuzz/seeds)

scripts/packages.sh build test lint
CC=clang-16 CXX=clang++-16 cmake -B build-fuzz -G Ninja --log-level=WARNING -DSLIDEMILL_TESTS=ON \
  -DSLIDEMILL_SANITIZE=fuzzer-no-link,address,undefined
cmake --build build-fuzz --parallel "$(nproc)" --target fuzz

# OpenSlide asks for as much memory as a TIFF tag claims, up to 32 GiB, and touches none of it. So single
# requests are not limited, only the memory in use.
export ASAN_OPTIONS=allocator_may_return_null=1
for parser in "${parsers[@]}"; do
  mkdir -p "build-fuzz/corpus/$parser"
  cp --dereference "tests/fuzz/seeds/$parser"/* "build-fuzz/corpus/$parser"
  SLIDEMILL_PARSER=$parser build-fuzz/tests/fuzz "build-fuzz/corpus/$parser" -max_total_time="$seconds" -timeout=20 \
    -artifact_prefix="build-fuzz/$parser-" -malloc_limit_mb=1000000 -verbosity=0 -print_final_stats=1
done
