#!/usr/bin/env bash
# Installs the Debian 12 packages that are missing from the named groups: build, test, train, wheel, lint, package, cluster,
# containers.
set -euo pipefail

declare -A groups=(
  [build]="g++ cmake ninja-build ccache pkg-config ca-certificates libcereal-dev libcli11-dev libdeflate-dev libexif-dev
           libgeos-dev libhwy-dev libopencv-imgproc-dev libopencv-ml-dev libjpeg-dev libminizip-dev libnanoflann-dev libopenjp2-7-dev libopenmpi-dev libopenslide-dev libpng-dev
           libpugixml-dev libspdlog-dev libtiff-dev libxxhash-dev libyaml-cpp-dev nlohmann-json3-dev
           libblosc-dev libcurl4-openssl-dev libzstd-dev libcpp-httplib-dev libjs-chart.js libjs-leaflet ocl-icd-opencl-dev openmpi-bin python3-pip zlib1g-dev"
  [test]="chromium libgmock-dev libgtest-dev libtiff-tools libvips-tools oclgrind
          pocl-opencl-icd python3-jsonschema python3-matplotlib python3-opencv python3-openpyxl python3-openslide python3-pandas
          python3-pyproj python3-pytest python3-pytest-xdist python3-pywt python3-shapely python3-skimage python3-sklearn python3-tifffile
          python3-yaml time python3-anndata python3-ipykernel python3-nbclient python3-onnx python3-tqdm python3-zarr"
  [train]="python3-opencv python3-openslide python3-scipy python3-torch"
  [lint]="clang-16 clang-format-16 clang-tidy-16 eslint git libclang-rt-16-dev libomp-16-dev python3-venv shellcheck"
  [wheel]="python3-dev python3-venv"
  [package]="dpkg-dev file"
  [containers]="buildah debootstrap netavark"
  [cluster]="iproute2 munge slurm-wlm"
)

if ! command -v apt-get >/dev/null; then
  echo "This is not Debian, so nothing is installed. $0 lists the libraries that the build needs." >&2
  exit 0
fi

missing=()
for group in "$@"; do
  for package in ${groups[$group]:?"there is no group of packages named $group"}; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
done
((${#missing[@]} > 0)) || exit 0

as_root=()
((EUID == 0)) || as_root=(sudo)
echo "Installing ${missing[*]}" >&2
"${as_root[@]}" apt-get update -qq
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
