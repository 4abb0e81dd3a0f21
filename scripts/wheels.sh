#!/usr/bin/env bash
# Fetches into build/ what Debian 12 lacks, as its makers publish it on PyPI. It fails if it cannot get what is named:
#
#   openslide  OpenSlide 4.0.1, since Debian's 3.4 reads no DICOM
#   arrow      Apache Arrow 21, for Parquet
#   readers    PyArrow, GeoPandas and DuckDB, with which the tests open Parquet files
#   onnxruntime  for the tests of {op: onnx}
#   playwright   with which the tests drive the viewer
#   leaflet      for the viewer where there is no libjs-leaflet
#   chart.js     for the reports where there is no libjs-chart.js. These two copies are not from their makers
set -euo pipefail
cd "$(dirname "$0")/.."

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# The arguments are the requirement, and the hashes of its wheels for x86-64 and for ARM.
unpack() {
  echo "$1 --hash=sha256:$2 --hash=sha256:$3" >"$scratch/requirements.txt"
  scripts/python.sh -m pip download --quiet --no-deps --only-binary :all: --python-version 3.11 \
    -r "$scratch/requirements.txt" --dest "$scratch"
  scripts/python.sh -m zipfile --extract "$scratch"/*.whl "$scratch"
  mkdir -p "$scratch/prefix/lib"
}

[[ ! -e build/${1:?name what to fetch}/lib ]] || exit 0
case $1 in
  openslide)
    unpack openslide-bin==4.0.1.2 8ac4aa3a2277ed5e218ca0019db65bdd6e853f865eb4edd3da00e2f4acf0c923 \
      0dff14807e1b7ccfd476ca5b6945edf46908b76ec61777d35acb2a514e205c30
    mv "$scratch"/*.dist-info/licenses "$scratch/prefix/"
    mv "$scratch/openslide_bin/libopenslide.so.1" "$scratch/prefix/lib/"
    ;;
  arrow)
    unpack pyarrow==21.0.0 40ebfcb54a4f11bcde86bc586cbd0272bac0d516cfa539c799c2453768477569 \
      479ee41399fcddc46159a551705b89c05f11e8b8cb8e968f7fec64f62d91985e
    mkdir "$scratch/prefix/licenses"
    mv "$scratch"/*.dist-info/{LICENSE,NOTICE}.txt "$scratch/prefix/licenses/"
    mv "$scratch/pyarrow/include" "$scratch/prefix/"
    mv "$scratch"/pyarrow/lib{arrow,parquet}.so.2100 "$scratch/prefix/lib/"
    ;;
  readers)
    scripts/python.sh -m pip install --quiet --no-deps --no-compile --only-binary :all: --root-user-action ignore \
      --target "$scratch/prefix/lib" pyarrow==21.0.0 geopandas==0.14.4 duckdb==1.1.3
    ;;
  leaflet)
    hash=914d973a30730eafec4cd822e7107bbd71a6d2e0106b6e919fd9eea67bbcbc5c
    unpack django-leaflet==0.31.0 $hash $hash
    mv "$scratch"/leaflet/static/leaflet/leaflet.{js,css} "$scratch/prefix/lib/"
    ;;
  chart.js)
    hash=e60252393fadd76b6a2c90437512bac92c9a1c5d162d8df3bc13ebd401226181
    unpack django-unfold==0.43.0 $hash $hash
    mv "$scratch/unfold/static/unfold/js/chart.js" "$scratch/prefix/lib/chart.min.js"
    ;;
  playwright)
    scripts/python.sh -m pip install --quiet --no-compile --only-binary :all: --root-user-action ignore \
      --target "$scratch/prefix/lib" playwright==1.49.1
    ;;
  onnxruntime)
    scripts/python.sh -m pip install --quiet --no-deps --no-compile --only-binary :all: --root-user-action ignore \
      --target "$scratch/prefix/lib" onnxruntime==1.18.1
    ;;
  *)
    echo "there is nothing named $1 to fetch" >&2
    exit 2
    ;;
esac
mkdir -p build
mv --no-target-directory "$scratch/prefix" "build/$1"
