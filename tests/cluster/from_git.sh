#!/usr/bin/env bash
# Installs the committed files with `pip install git+URL`: first without any library in sight, and then as it should be.
set -euo pipefail
"$(dirname "$0")/../../scripts/packages.sh" build wheel
# shellcheck source=tests/cluster/study.sh
source "$(dirname "$0")/study.sh"
trap 'rm -rf "$work"' EXIT

/usr/bin/python3 -m venv environment
install=(environment/bin/pip install --quiet "git+file://$root")
if PKG_CONFIG_LIBDIR=/absent "${install[@]}" 2>refusal; then exit 1; fi
tr -s ' \n' ' ' <refusal | grep --quiet 'are missing: libdeflate, .*libtiff-4'

"${install[@]}"
draw_study 2
environment/bin/slidemill run classic study.csv -o out --write table,geojson,parquet
expect_undisturbed_bytes out
environment/bin/python -c 'import slidemill; assert len(slidemill.open("out")["slide1"].objects) > 100'
echo "What pip has compiled gives the checkout's bytes."
