#!/usr/bin/env bash
# Fetches OpenSlide 4.0.1 into build/openslide, as its makers publish it on PyPI. Debian 12 has 3.4, which reads no DICOM.
set -euo pipefail
cd "$(dirname "$0")/.."
[[ ! -e build/openslide/lib/libopenslide.so.1 ]] || exit 0

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
# The hashes are those for x86-64 and for ARM.
echo "openslide-bin==4.0.1.2 \
  --hash=sha256:8ac4aa3a2277ed5e218ca0019db65bdd6e853f865eb4edd3da00e2f4acf0c923 \
  --hash=sha256:0dff14807e1b7ccfd476ca5b6945edf46908b76ec61777d35acb2a514e205c30" >"$scratch/requirements.txt"
/usr/bin/python3 -m pip download --quiet --no-deps --only-binary :all: -r "$scratch/requirements.txt" --dest "$scratch"
/usr/bin/python3 -m zipfile --extract "$scratch"/*.whl "$scratch"

mkdir -p build/openslide/lib
cp -r "$scratch"/*.dist-info/licenses build/openslide/
mv "$scratch/openslide_bin/libopenslide.so.1" build/openslide/lib/
