cmake_minimum_required(VERSION 3.25)
project(slidemill VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Finds and measures every nucleus in whole-slide images")

option(SLIDEMILL_TESTS "Build the tests and the benchmarks" OFF)
option(SLIDEMILL_CUDA "Build the CUDA back end, if nvcc is found" ON)
option(SLIDEMILL_WEIGHTS "Build in the weights of nuclei-net, which are under CC BY-NC-SA 4.0" ON)
option(SLIDEMILL_WERROR "Treat warnings as errors" OFF)
set(SLIDEMILL_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined or thread")

include(cmake/toolchain.cmake)
include(cmake/dependencies.cmake)

# One library per folder. Each links only to those above it here.
function(slidemill_library folder)
  string(REPLACE "/" "_" target ${folder})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$|/worker/resource_manager/")
  add_library(${target} STATIC ${sources})
  target_link_libraries(${target} ${ARGN})
endfunction()

slidemill_library(core PUBLIC fmt::fmt Threads::Threads PRIVATE spdlog::spdlog OpenMP::OpenMP_CXX PkgConfig::xxhash)
slidemill_library(device PUBLIC core PRIVATE OpenCL::OpenCL)
slidemill_library(kernels/cpu PUBLIC core PRIVATE PkgConfig::highway)
slidemill_library(kernels/gpu PUBLIC device kernels_cpu)
slidemill_library(ops PUBLIC kernels_gpu PRIVATE PkgConfig::deflate)
slidemill_library(scheduler PUBLIC core)
slidemill_library(slide PUBLIC kernels_cpu
                  PRIVATE PkgConfig::tiff PkgConfig::jpeg PkgConfig::jpeg2000 PkgConfig::png PkgConfig::exif PkgConfig::zip
                          openslide pugixml::pugixml nlohmann_json::nlohmann_json)
slidemill_library(pipeline PUBLIC ops PRIVATE yaml-cpp nlohmann_json::nlohmann_json)
slidemill_library(results PUBLIC pipeline nlohmann_json::nlohmann_json
                  PRIVATE PkgConfig::tiff PkgConfig::deflate PkgConfig::jpeg PkgConfig::png)
slidemill_library(transport PUBLIC results PRIVATE MPI::MPI_CXX cereal::cereal)

# Apart from the rest of worker/, so that it can be tested and timed without MPI or slide libraries.
file(GLOB sources CONFIGURE_DEPENDS worker/resource_manager/*.cpp)
add_library(resource_manager STATIC ${sources})
target_link_libraries(resource_manager PUBLIC pipeline scheduler PRIVATE nlohmann_json::nlohmann_json)

slidemill_library(worker PUBLIC transport slide resource_manager)
slidemill_library(manager PUBLIC transport)
slidemill_library(cli PUBLIC manager worker)

add_executable(slidemill cli/main.cpp)
target_link_libraries(slidemill PRIVATE cli CLI11::CLI11)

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
embed_texts(results results/pages/* FILENAME pages.inc)

# SSSE3 without SSE4 is older than any cluster.
target_compile_definitions(kernels_cpu PRIVATE HWY_DISABLED_TARGETS=HWY_SSSE3)

# The sanitizers and the linter take each library as one unit. Highway includes a file once for each instruction set.
get_target_property(sources kernels_cpu SOURCES)
foreach(source IN LISTS sources)
  file(STRINGS ${source} is_vectorised REGEX "HWY_TARGET_INCLUDE" LIMIT_COUNT 1)
  if(is_vectorised)
    set_source_files_properties(${source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  endif()
endforeach()

# Optimising instrumented code takes long, and these have no hot loops.
if(SLIDEMILL_SANITIZE)
  foreach(target slidemill cli manager worker resource_manager transport pipeline device)
    target_compile_options(${target} PRIVATE -O0)
  endforeach()
endif()

include(cmake/package.cmake)

if(SLIDEMILL_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
