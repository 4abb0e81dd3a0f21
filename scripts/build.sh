#!/usr/bin/env bash
# Installs missing packages and leaves an optimised build/slidemill. Arguments go to CMake.
# Without root, as on a cluster, load the libraries yourself and set SLIDEMILL_SKIP_PACKAGES=1.
set -euo pipefail
cd "$(dirname "$0")/.."

[[ -n ${SLIDEMILL_SKIP_PACKAGES:-} ]] || scripts/packages.sh build
cmake -B build -G Ninja --log-level=WARNING "$@"
cmake --build build --parallel "$(nproc)"
