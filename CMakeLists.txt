cmake_minimum_required(VERSION 3.25)
project(slidemill VERSION 0.2.0 LANGUAGES C CXX
        DESCRIPTION "Finds and measures every nucleus in whole-slide images")

option(SLIDEMILL_TESTS "Build the tests and the benchmarks" OFF)
option(SLIDEMILL_CUDA "Build the CUDA back end, if nvcc is found" ON)
option(SLIDEMILL_PYTHON "Build the Python extension outside a wheel, as the linter does" OFF)
option(SLIDEMILL_WERROR "Treat warnings as errors" OFF)
set(SLIDEMILL_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined or thread")

include(cmake/toolchain.cmake)
include(cmake/dependencies.cmake)

include(cmake/layers.cmake)

# One library per folder, from the bottom up. Each sees the headers of those that it links to, and no others.
slidemill_library(core WITHOUT curl PUBLIC fmt::fmt Threads::Threads nlohmann_json::nlohmann_json
                  PRIVATE OpenMP::OpenMP_CXX PkgConfig::xxhash Iconv::Iconv ${CMAKE_DL_LIBS})
slidemill_library(kernels/device PUBLIC core PRIVATE OpenCL::OpenCL)
slidemill_library(kernels/cpu PUBLIC core PRIVATE PkgConfig::highway)
slidemill_library(kernels/gpu PUBLIC kernels_device kernels_cpu)
slidemill_library(scheduler PUBLIC core)
slidemill_library(objects PUBLIC kernels_cpu PRIVATE nanoflann::nanoflann PkgConfig::geos)
slidemill_library(input PUBLIC kernels_cpu
                  PRIVATE PkgConfig::tiff PkgConfig::jpeg PkgConfig::jpeg2000 PkgConfig::png PkgConfig::exif PkgConfig::zip
                          PkgConfig::zarr_codecs openslide pugixml::pugixml)
slidemill_library(ops PUBLIC kernels_gpu objects PRIVATE PkgConfig::deflate)
slidemill_library(pipeline WITHOUT survey PUBLIC ops PRIVATE yaml-cpp)
slidemill_library(pipeline/survey PUBLIC pipeline input PRIVATE PkgConfig::zip)
slidemill_library(results WITHOUT "arrow|writers" PUBLIC pipeline_survey)
slidemill_library(results/writers PUBLIC results PRIVATE PkgConfig::tiff PkgConfig::deflate PkgConfig::jpeg PkgConfig::zarr_codecs)
slidemill_library(report PUBLIC results_writers PRIVATE PkgConfig::png)
slidemill_library(study WITHOUT opencv PUBLIC results)
slidemill_library(transport WITHOUT mpi PUBLIC core PRIVATE cereal::cereal)
slidemill_library(manager PUBLIC transport)
# This stands apart from the rest of worker/, so that it can be tested and timed without the slide libraries.
slidemill_library(worker/resource_manager PUBLIC pipeline scheduler)
slidemill_library(worker WITHOUT resource_manager PUBLIC transport report worker_resource_manager)
slidemill_library(api PUBLIC manager worker study PRIVATE PkgConfig::zip pugixml::pugixml)
slidemill_library(viewer WITHOUT http PUBLIC api)
slidemill_library(cli PUBLIC viewer PRIVATE spdlog::spdlog CLI11::CLI11)

add_executable(slidemill cli/main.cpp)
target_link_libraries(slidemill PRIVATE cli)

# cli/main.cpp says why. Clang's OpenMP reads its settings at its first use, and so needs no such care.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  find_library(static_openmp libgomp.a HINTS ${CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES} NO_CACHE)
  if(static_openmp)
    target_link_libraries(slidemill PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,${static_openmp}> ${CMAKE_DL_LIBS})
    target_link_options(slidemill PRIVATE LINKER:--as-needed)
  else()
    message(WARNING "There is no libgomp.a, so run slidemill with OMP_WAIT_POLICY=passive and OMP_PROC_BIND=false")
  endif()
endif()

set_source_files_properties(core/version.cpp PROPERTIES COMPILE_DEFINITIONS SLIDEMILL_VERSION="${PROJECT_VERSION}")

include(cmake/kernels.cmake)
include(cmake/embed_model.cmake)
include(cmake/embed_texts.cmake)
embed_texts(pipeline configs/*.yaml STEM built_in_pipelines.inc)
embed_texts(ops ops/models/host.py STEM model_host.inc)
embed_texts(viewer viewer/pages/* FILENAME viewer_pages.inc)
embed_texts(viewer "${leaflet}/leaflet.js;${leaflet}/leaflet.css" FILENAME viewer_leaflet.inc)
embed_texts(report "report/pages/*;${chart_js}/chart.min.js" FILENAME pages.inc)

# SSSE3 without SSE4 is older than any cluster. The sets beyond AVX-512, which have the lower bits, add nothing that we use.
target_compile_definitions(kernels_cpu PRIVATE "HWY_DISABLED_TARGETS=(HWY_SSSE3|(HWY_AVX3-1))")

# Highway includes a file once for each instruction set, so such a file is a unit of its own.
get_target_property(sources kernels_cpu SOURCES)
foreach(source IN LISTS sources)
  file(STRINGS ${source} is_vectorised REGEX "HWY_TARGET_INCLUDE" LIMIT_COUNT 1)
  if(is_vectorised)
    set_source_files_properties(${source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  endif()
endforeach()

# Optimising these fully takes longer than it saves, above all when they are instrumented.
set(cold_targets slidemill cli api worker pipeline kernels_device)
set(cold_level -O1)
if(SLIDEMILL_SANITIZE)
  list(APPEND cold_targets manager transport worker_resource_manager results pipeline_survey study input ops report viewer
       objects kernels_gpu)
  set(cold_level -Og)
endif()
foreach(target IN LISTS cold_targets)
  target_compile_options(${target} PRIVATE ${cold_level})
endforeach()

include(cmake/modules.cmake)
include(cmake/library.cmake)
if(SKBUILD OR SLIDEMILL_PYTHON)
  include(cmake/python.cmake)
endif()
include(cmake/package.cmake)

if(SLIDEMILL_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
