#!/usr/bin/env bash
# Installs missing packages, builds, and runs `slidemill demo`, to which any arguments go.
set -euo pipefail
root=$(realpath --relative-base=. "$(dirname "$0")/..")

"$root/scripts/build.sh"
"$root/build/slidemill" demo "$@"
