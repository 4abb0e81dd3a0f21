#!/usr/bin/env bash
# Installs missing packages and leaves an optimised build/slidemill. Arguments go to CMake.
# Without root, as on a cluster, load the libraries yourself and set SLIDEMILL_SKIP_PACKAGES=1.
set -euo pipefail
cd "$(dirname "$0")/.."

if [[ -z ${SLIDEMILL_SKIP_PACKAGES:-} ]]; then
  scripts/packages.sh build
  scripts/wheels.sh openslide || echo "OpenSlide 4.0.1 could not be fetched. The system's is used, which may not read DICOM." >&2
  scripts/wheels.sh arrow || echo "Apache Arrow could not be fetched. Unless CMake finds it, there is no Parquet." >&2
fi
cmake -B build -G Ninja --log-level=WARNING "$@"
cmake --build build --parallel "$(nproc)"
