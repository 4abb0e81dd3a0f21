# shellcheck shell=bash
# Sourced by the cluster tests: a scratch folder with a drawn study, and the bytes of an undisturbed run.

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
export SLIDEMILL=$root/build/slidemill OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
work=$(mktemp -d)
cd "$work" || exit

# usage: draw_study SLIDES
draw_study() {
  "$root/build/slidemill" demo -o demo >/dev/null 2>&1
  { echo path,id && seq -f "demo/demo.tif,slide%g" "$1"; } >study.csv
}

# usage: expect_undisturbed_bytes OUT
expect_undisturbed_bytes() {
  local folder file
  for folder in $(tail -n +2 study.csv | cut -d, -f2); do
    for file in objects.csv objects.geojson; do cmp "demo/demo/$file" "$1/$folder/$file"; done
  done
}

# usage: from_record OUT EXPRESSION, where the Python expression sees run.json as `run`
from_record() { /usr/bin/python3 -c "import json; run = json.load(open('$1/run.json')); print($2)"; }
