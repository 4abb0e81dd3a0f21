# All that builds and tests slidemill, for a machine on which you are not root:
#
#   conda env create -f environment.yml && conda activate slidemill && scripts/test.sh
name: slidemill
channels: [conda-forge, nodefaults]
variables:
  SLIDEMILL_SKIP_PACKAGES: "1"
  # Otherwise this OpenCV lets OpenMP shrink its teams on a busy machine, and a test that waits for two threads hangs.
  OPENCV_FOR_OPENMP_DYNAMIC_DISABLE: "1"
dependencies:
  # The compiler and the tools.
  - gcc_linux-64=12
  - gxx_linux-64=12
  - sysroot_linux-64=2.28
  - ccache
  - cmake>=3.25
  - ninja
  - pkg-config
  # The libraries.
  - blosc
  - cereal
  - cli11
  - cpp-httplib
  - geos
  - libcurl
  - libdeflate
  - libexif
  - libhwy
  - libjpeg-turbo
  - libopencv=4
  - libparquet
  - libpng
  - libtiff
  - minizip
  - nanoflann
  - nlohmann_json
  - ocl-icd
  - opencl-headers
  - openjpeg
  - openmpi>=5
  - openslide
  - pugixml
  - spdlog
  - xxhash
  - yaml-cpp
  - zlib
  - zstd
  # The Python package.
  - python=3.13
  - pip
  - nanobind
  - scikit-build-core
  - numpy
  - pandas
  - openpyxl
  - tqdm
  # The tests.
  - anndata
  - geopandas-base
  - gmock
  - gtest
  - ipykernel
  - jsonschema
  - libvips
  - matplotlib-base
  - nbclient
  - onnx
  - onnxruntime=*=*cpu*
  - openslide-python
  - pocl-cpu>=6
  - py-opencv
  - pyarrow
  - pyproj
  - pytest
  - pytest-xdist
  - python-duckdb
  - pywavelets
  - pyyaml
  - scikit-image
  - scikit-learn
  - tifffile
  - time
  - zarr=2
