#!/usr/bin/env bash
# Installs missing packages, builds, and runs the tests. Those on real data look in $SLIDEMILL_SHARED
# (default ../shared), and are skipped if it is not there.
set -euo pipefail
cd "$(dirname "$0")/.."

[[ -n ${SLIDEMILL_SKIP_PACKAGES:-} ]] || scripts/packages.sh build test
scripts/build.sh -DSLIDEMILL_TESTS=ON "$@"
ctest --test-dir build --output-on-failure
/usr/bin/python3 -B -m pytest  # Debian's own Python, which sees the packages above
