#!/usr/bin/env bash
# Makes the weights of the three `cells` pipelines again, in about 100 minutes of one core. models/README.md tells of the data.
# Usage: training/make_models.sh SETS OUT, where SETS holds nuinsseg, nucls, dsb-colour, dsb-fluorescence and bsst265.
# $PYTHON may name another Python than Debian's, such as that of training/environment.yml.
set -euo pipefail
sets=${1:?"name the folder of the labelled sets"}
out=${2:?"name a folder for the results"}

run() { "${PYTHON:-/usr/bin/python3}" -B "$(dirname "$0")/$1" "${@:2}"; }

run open_sets.py "$sets" "$out"
run train.py "$out/train.csv" -o "$out/cells.model" --seed 1 --steps 12000
run train.py "$out/train.csv" -o "$out/cells-ihc.model" --seed 2 --steps 2000 --rate 0.008 \
  --start "$out/cells.model.pt" --no-classes --as-hdab 0.9
run fluorescence_sets.py "$sets" "$out"
run train.py "$out/fluorescence.csv" -o "$out/cells-fluorescence.model" --seed 3 --steps 2000 --rate 0.008 \
  --start "$out/cells-ihc.model" --no-classes --fluorescence
