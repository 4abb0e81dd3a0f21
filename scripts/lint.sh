#!/usr/bin/env bash
# The linters on all code, mypy on the Python that is not tests, and MkDocs on the manual.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/packages.sh lint wheel
tools=build/lint-tools
[[ -d $tools ]] || /usr/bin/python3 -m venv "$tools"
"$tools/bin/pip" install --quiet ruff==0.8.4 mypy==1.14.0 numpy==1.26.4 nanobind==2.9.2

files() { git ls-files -z --cached --others --exclude-standard -- "$@"; }

files '*.cpp' '*.h' '*.cl' | xargs -0 clang-format-16 --dry-run --Werror
files '*.sh' '*.sbatch' .ci/run | xargs -0 shellcheck --external-sources
"$tools/bin/ruff" check --no-cache .
"$tools/bin/ruff" format --no-cache --check .
"$tools/bin/mypy" --cache-dir build/mypy
scripts/site.sh
files '*.js' | NODE_PATH=/usr/share/nodejs xargs -0 eslint --format unix

# Most of clang-tidy's time goes to the system's headers, so it takes each library as one unit. Two checks mistake that.
tidy=(clang-tidy-16 --quiet --config-file=.clang-tidy "--checks=-bugprone-suspicious-include,-bugprone-forward-declaration-namespace")
exec 2> >(grep -v ' warnings\? generated' >&2)
cmake -B build/lint -G Ninja --log-level=WARNING -DSLIDEMILL_TESTS=ON -DSLIDEMILL_PYTHON=ON "-DPython_EXECUTABLE=$PWD/$tools/bin/python"
mapfile -t vectorised < <(grep -l HWY_TARGET_INCLUDE "$PWD"/kernels/cpu/*.cpp)
sed -n 's/^ *"file": "\(.*\)",\?$/\1/p' build/lint/compile_commands.json | grep -vxF "$(printf '%s\n' "${vectorised[@]}")" |
  xargs -d '\n' -n 1 -P "$(nproc)" "${tidy[@]}" -p build/lint

# The vectorised kernels are one unit too. Their code differs only between vectors and none, so it is read in those two ways.
printf '#include "%s"\n' "${vectorised[@]}" >build/lint/vectorised.cpp
printf '%s\n' STATIC SCALAR | xargs -P 2 -I{} "${tidy[@]}" build/lint/vectorised.cpp -- \
  -std=c++20 -I"$PWD" -Wall -Wextra -Wshadow -Wno-missing-field-initializers -march=native -DHWY_COMPILE_ONLY_{}
