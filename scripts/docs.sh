#!/usr/bin/env bash
# Makes the parts of docs/ that come from the program: the reference pages, the schema and the tutorial's pictures.
set -euo pipefail
cd "$(dirname "$0")/.."
docs=$PWD/docs
export PATH=$PWD/build:/usr/bin:$PATH

slidemill ops --markdown > docs/operations.md
slidemill columns > docs/columns.md
slidemill schema > docs/pipeline.schema.json

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
awk '/^```/ { inside = /^```sh/; next } inside' "$docs/tutorial.md" > tutorial.sh
bash -euo pipefail tutorial.sh
mkdir -p "$docs/pictures"
cp look/{05-contrast,11-mask,outlines}.png out/demo/overview.png plot.png "$docs/pictures"
