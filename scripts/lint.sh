#!/usr/bin/env bash
# The linters on all code, and mypy on the Python that is not tests.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/packages.sh lint
tools=build/lint-tools
[[ -d $tools ]] || /usr/bin/python3 -m venv "$tools"
"$tools/bin/pip" install --quiet ruff==0.8.4 mypy==1.14.0 numpy==1.26.4

files() { git ls-files -z --cached --others --exclude-standard -- "$@"; }

files '*.cpp' '*.h' '*.cl' | xargs -0 clang-format-16 --dry-run --Werror
files '*.sh' '*.sbatch' .ci/run | xargs -0 shellcheck --external-sources
"$tools/bin/ruff" check --no-cache .
"$tools/bin/ruff" format --no-cache --check .
"$tools/bin/mypy" --cache-dir build/mypy

# Most of clang-tidy's time goes to the system's headers, so it takes each library as one unit. Two checks mistake that.
checks=-bugprone-suspicious-include,-bugprone-forward-declaration-namespace
cmake -B build/lint -G Ninja --log-level=WARNING -DSLIDEMILL_TESTS=ON -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=0
sed -n 's/^ *"file": "\(.*\)",\?$/\1/p' build/lint/compile_commands.json |
  xargs -d '\n' -n 1 -P "$(nproc)" clang-tidy-16 -p build/lint --quiet --checks="$checks" \
    2> >(grep -v ' warnings\? generated' >&2)
