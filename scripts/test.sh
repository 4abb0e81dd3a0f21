#!/usr/bin/env bash
# Installs missing packages, builds, and runs the tests. Those on real data look in $SLIDEMILL_SHARED
# (default ../shared), and are skipped if it is not there.
set -euo pipefail
cd "$(dirname "$0")/.."

if [[ -z ${SLIDEMILL_SKIP_PACKAGES:-} ]]; then
  scripts/packages.sh build test train
  scripts/wheels.sh readers
fi
scripts/build.sh -DSLIDEMILL_TESTS=ON "$@"
ctest --test-dir build --output-on-failure --parallel "$(nproc)"
# Debian's own Python sees the packages above.
/usr/bin/python3 -B -m pytest --numprocesses "$(nproc)" --dist loadfile
