#!/usr/bin/env bash
# The checks that take too long for .ci/run. Run them before an issue is closed.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/test.sh
scripts/python.sh -B -m pytest -m repeat --numprocesses "$(nproc)"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
for cases in study reported channel; do
  PYTHONPATH=build/readers/lib scripts/python.sh -B "${SLIDEMILL_SHARED:-../shared}/tools/${cases}_cases.py" build/slidemill "$scratch/$cases"
done
tests/cluster/from_git.sh
scripts/sanitize.sh
