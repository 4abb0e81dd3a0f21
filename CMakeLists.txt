cmake_minimum_required(VERSION 3.25)
project(slidemill VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Finds and measures every nucleus in whole-slide images")

option(SLIDEMILL_TESTS "Build the tests and the benchmarks" ON)
option(SLIDEMILL_WERROR "Treat warnings as errors" OFF)
set(SLIDEMILL_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined or thread")

include(cmake/toolchain.cmake)
include(cmake/dependencies.cmake)

# One library per folder. Each links only to those above it here.
function(slidemill_library folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(${folder} STATIC ${sources})
  target_link_libraries(${folder} ${ARGN})
endfunction()

slidemill_library(core PUBLIC fmt::fmt Threads::Threads PRIVATE spdlog::spdlog OpenMP::OpenMP_CXX PkgConfig::xxhash)
slidemill_library(kernels PUBLIC core PRIVATE PkgConfig::highway)

# SSSE3 without SSE4 is older than any cluster.
target_compile_definitions(kernels PRIVATE HWY_DISABLED_TARGETS=HWY_SSSE3)
