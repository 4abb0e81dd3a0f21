#!/usr/bin/env bash
# Leaves build/wheel/slidemill-*.whl, which holds every library that it needs but MPI. Arguments go to CMake.
# It is for the Python in $PYTHON, or else for the project's. One for 3.12 serves all later ones too.
set -euo pipefail
cd "$(dirname "$0")/.."

[[ -n ${SLIDEMILL_SKIP_PACKAGES:-} ]] || scripts/packages.sh build wheel
python=${PYTHON:-scripts/python.sh}
abi=$("$python" -c 'import sysconfig; print(sysconfig.get_config_var("SOABI"))')
tools=$PWD/build/wheel-tools-$abi
[[ -x $tools/bin/pip ]] || "$python" -m venv "$tools"
"$tools/bin/pip" install --quiet nanobind==2.9.2 scikit-build-core==0.11.6 auditwheel==6.4.2 patchelf==0.17.2.4

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
# Its folder lies as deep as build/, so that ccache sees the same relative paths.
CC=${CC:-cc} CXX=${CXX:-c++} SKBUILD_BUILD_DIR=$PWD/build-wheel-$abi CMAKE_GENERATOR=Ninja CMAKE_ARGS="${CMAKE_ARGS:-} $*" \
  "$tools/bin/pip" wheel --quiet --no-build-isolation --no-deps --wheel-dir "$scratch" .

rm -rf build/wheel
PATH=$tools/bin:$PATH "$tools/bin/auditwheel" repair --exclude 'libmpi.so*' --zip-compression-level 4 \
  --wheel-dir build/wheel "$scratch"/*.whl 2>"$scratch/log" || {
  cat "$scratch/log" >&2
  exit 1
}
ls build/wheel/*.whl
