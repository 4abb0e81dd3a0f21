# The outside libraries. scripts/packages.sh names their Debian packages.
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS CXX)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(Threads REQUIRED)

find_package(cereal REQUIRED)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(pugixml REQUIRED)
find_package(spdlog REQUIRED)
find_package(yaml-cpp REQUIRED)

find_package(PkgConfig REQUIRED)
pkg_check_modules(deflate REQUIRED IMPORTED_TARGET libdeflate)
pkg_check_modules(highway REQUIRED IMPORTED_TARGET libhwy)
pkg_check_modules(jpeg REQUIRED IMPORTED_TARGET libjpeg)
pkg_check_modules(png REQUIRED IMPORTED_TARGET libpng)
pkg_check_modules(tiff REQUIRED IMPORTED_TARGET libtiff-4>=4.5)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

# Only OpenSlide's own header and library are taken from the prefix, which may hold a libtiff and a libjpeg too.
set(SLIDEMILL_OPENSLIDE_PREFIX "" CACHE PATH "Where an OpenSlide other than the system's is installed")
find_path(openslide_headers openslide.h HINTS ${SLIDEMILL_OPENSLIDE_PREFIX}/include PATH_SUFFIXES openslide REQUIRED NO_CACHE)
find_library(openslide_library openslide HINTS ${SLIDEMILL_OPENSLIDE_PREFIX}/lib REQUIRED NO_CACHE)
add_library(openslide INTERFACE)
target_include_directories(openslide SYSTEM INTERFACE ${openslide_headers})
target_link_libraries(openslide INTERFACE ${openslide_library})
