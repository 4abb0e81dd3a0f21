#!/usr/bin/env bash
# Leaves two manylinux_2_28 wheels in build/portable-wheel/: one for Python 3.11, and one for 3.12 and later.
# They hold the CUDA kernels, and every library but MPI. All that builds them comes from conda-forge and PyPI.
set -euo pipefail
cd "$(dirname "$0")/.."

conda=$(command -v micromamba || command -v mamba || command -v conda) || {
  echo "This needs micromamba, mamba or conda." >&2
  exit 2
}
tools=$PWD/build/portable-tools
if [[ ${CONDA_PREFIX:-} != "$tools" ]]; then
  [[ -d $tools ]] || "$conda" env create --yes --quiet --prefix "$tools" --file scripts/portable-wheel.yml
  [[ -d $tools-3.11 ]] || "$conda" create --yes --quiet --prefix "$tools-3.11" --channel conda-forge python=3.11 pip
  exec "$conda" run --prefix "$tools" env SLIDEMILL_SKIP_PACKAGES=1 scripts/portable-wheel.sh
fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
python -m pip install --quiet --root-user-action ignore auditwheel==6.4.2 patchelf==0.17.2.4 wheel
rm -rf build/portable-wheel
for python in "$tools/bin/python" "$tools-3.11/bin/python"; do
  "$python" -m pip install --quiet --root-user-action ignore nanobind==2.9.2 scikit-build-core==0.11.6
  abi=$("$python" -c 'import sysconfig; print(sysconfig.get_config_var("SOABI"))')
  work=$scratch/$abi

  # conda's own flags would lower the optimisation to -O2, and its rules for CMake would hide the second Python.
  env -u CXXFLAGS -u CFLAGS CMAKE_ARGS=-DSLIDEMILL_MPI_LIBRARY=libmpi.so.40 CMAKE_GENERATOR=Ninja \
    SKBUILD_BUILD_DIR="$PWD/build-portable-$abi" \
    "$python" -m pip wheel --quiet --no-build-isolation --no-deps --wheel-dir "$work/built" .
  wheel unpack --dest "$work/open" "$work"/built/*.whl >/dev/null
  python scripts/portable_libraries.py "$tools" "$work"/open/* "$work/libraries"
  wheel pack --dest-dir "$work" "$work"/open/* >/dev/null
  LD_LIBRARY_PATH=$work/libraries auditwheel repair --plat "manylinux_2_28_$(uname -m)" --only-plat \
    --wheel-dir build/portable-wheel "$work"/*.whl 2>"$work/log" || {
    cat "$work/log" >&2
    exit 1
  }
done
ls build/portable-wheel/*.whl
