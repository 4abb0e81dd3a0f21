#!/usr/bin/env bash
# Builds build/slidemill_VERSION_ARCHITECTURE.deb.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/packages.sh package
scripts/build.sh "$@"
cpack --config build/CPackConfig.cmake
