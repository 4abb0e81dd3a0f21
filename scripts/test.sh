#!/usr/bin/env bash
# Installs missing packages, builds, and runs the tests. Those on real data look in $SLIDEMILL_SHARED
# (default ../shared), and are skipped if it is not there.
set -euo pipefail
cd "$(dirname "$0")/.."

if [[ -z ${SLIDEMILL_SKIP_PACKAGES:-} ]]; then
  scripts/packages.sh build test train
  scripts/wheels.sh readers
  scripts/wheels.sh onnxruntime
  scripts/wheels.sh playwright
fi
scripts/build.sh -DSLIDEMILL_TESTS=ON "$@"
scripts/wheel.sh "$@"
scripts/python.sh -m zipfile --extract build/wheel/*.whl build/wheel/installed
chmod +x build/wheel/installed/slidemill/bin/slidemill

# The unit tests take the time in which the system tests wait.
nice -n 10 ctest --test-dir build --output-on-failure >build/unit-tests.log &
unit_tests=$!
status=0
scripts/python.sh -B -m pytest --numprocesses "$(nproc)" --dist loadfile || status=$?
wait "$unit_tests" || status=$?
cat build/unit-tests.log
exit "$status"
