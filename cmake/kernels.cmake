# The device kernels in kernels/gpu/ become one source. The library of kernels/device/ holds it as text for OpenCL and,
# where nvcc is found, compiled for CUDA.
set(folder ${PROJECT_SOURCE_DIR}/kernels/gpu)
file(GLOB kernel_files CONFIGURE_DEPENDS ${folder}/*.cl)
list(PREPEND kernel_files ${folder}/prelude.cl ${folder}/layout.h ${folder}/groups.cl)
list(REMOVE_DUPLICATES kernel_files)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${kernel_files})

set(source "")
foreach(file IN LISTS kernel_files)
  cmake_path(GET file FILENAME name)
  file(READ ${file} text)
  string(REPLACE "#pragma once" "" text "${text}")
  string(APPEND source "#line 1 \"${name}\"\n${text}")
endforeach()
file(CONFIGURE OUTPUT generated/opencl_source.inc CONTENT "R\"cl(@source@)cl\"\n" @ONLY)
target_include_directories(kernels_device PRIVATE ${PROJECT_BINARY_DIR}/generated)
target_compile_definitions(kernels_device PRIVATE CL_TARGET_OPENCL_VERSION=120)

if(SLIDEMILL_CUDA)
  find_program(NVCC nvcc HINTS ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda PATH_SUFFIXES bin)
endif()
if(NOT SLIDEMILL_CUDA OR NOT NVCC)
  message(STATUS "Building without CUDA")
  return()
endif()

file(REAL_PATH ${NVCC} toolkit)
cmake_path(GET toolkit PARENT_PATH toolkit)
find_path(CUDA_HEADERS cuda_runtime_api.h HINTS ${toolkit}/../include REQUIRED)
find_library(CUDA_RUNTIME cudart_static HINTS ${toolkit}/../lib64 ${toolkit}/../lib REQUIRED)

string(REGEX MATCHALL "\nKERNEL [A-Za-z0-9]+" names "${source}")
list(TRANSFORM names REPLACE "\nKERNEL (.*)" "  if (strcmp(name, \"\\1\") == 0) return (const void*)\\1@semicolon@\n")
list(JOIN names "" lookups)
string(REPLACE "@semicolon@" ";" lookups "${lookups}")
file(CONFIGURE OUTPUT generated/kernels.cu @ONLY CONTENT "#include <string.h>
@source@
const void* FindCudaKernel(const char* name) {
@lookups@  return nullptr;
}
")

# Code for 8.0 runs on 8.6 and 8.9 too, and later cards compile the PTX.
set(flags -O2 --fmad=false -Xcompiler=-fPIC,-Wall -gencode=arch=compute_75,code=sm_75 -gencode=arch=compute_80,code=sm_80
          -gencode=arch=compute_90,code=sm_90 -gencode=arch=compute_90,code=compute_90)
if(SLIDEMILL_WERROR)
  list(APPEND flags -Werror=all-warnings)
endif()
add_custom_command(OUTPUT kernels.o DEPENDS ${PROJECT_BINARY_DIR}/generated/kernels.cu
                   COMMAND ${CMAKE_CXX_COMPILER_LAUNCHER} ${NVCC} ${flags} -c generated/kernels.cu -o kernels.o)
target_sources(kernels_device PRIVATE ${PROJECT_BINARY_DIR}/kernels.o)
set_source_files_properties(kernels/device/cuda.cpp PROPERTIES COMPILE_DEFINITIONS SLIDEMILL_WITH_CUDA)
target_include_directories(kernels_device SYSTEM PRIVATE ${CUDA_HEADERS})
target_link_libraries(kernels_device PRIVATE ${CUDA_RUNTIME} ${CMAKE_DL_LIBS} rt)
