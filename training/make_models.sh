#!/usr/bin/env bash
# Makes the weights of `cells` and `cells-ihc` again, in about 90 minutes of one core. models/README.md tells of the data.
# Usage: training/make_models.sh SETS OUT, where SETS holds nuinsseg, nucls and dsb-colour.
# $PYTHON may name another Python than Debian's, such as that of training/environment.yml.
set -euo pipefail
sets=${1:?"name the folder of the labelled sets"}
out=${2:?"name a folder for the results"}

run() { "${PYTHON:-/usr/bin/python3}" -B "$(dirname "$0")/$1" "${@:2}"; }

run open_sets.py "$sets" "$out"
run train.py "$out/train.csv" -o "$out/cells.model" --seed 1 --steps 12000
run train.py "$out/train.csv" -o "$out/cells-ihc.model" --seed 2 --steps 2000 --rate 0.008 \
  --start "$out/cells.model.pt" --no-classes --as-hdab 0.9
