# Libraries that only some commands need are behind modules, which core/module.h loads. Without one, slidemill builds, and
# refuses what needs it.
set(slidemill_modules "")
macro(slidemill_module name source)
  add_library(${name} MODULE ${source})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name} PRIVATE ${ARGN})
  add_dependencies(slidemill ${name})
  list(APPEND slidemill_modules ${name})
endmacro()

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI COMPONENTS CXX)
if(MPI_FOUND)
  slidemill_module(slidemill_mpi transport/mpi/module.cpp MPI::MPI_CXX)
else()
  message(WARNING "There is no MPI, so slidemill will refuse to run under a launcher")
endif()

# Apache Arrow comes from the environment, or else from where scripts/wheels.sh has put it.
find_package(Parquet QUIET)
if(SKBUILD AND NOT Parquet_FOUND)
  fetch_for_pip(arrow)
endif()
set(fetched_arrow ${PROJECT_SOURCE_DIR}/build/arrow)
file(GLOB fetched_arrow_libraries ${fetched_arrow}/lib/*.so.*)
if(Parquet_FOUND)
  slidemill_module(slidemill_arrow store/arrow/module.cpp Parquet::parquet_shared)
elseif(fetched_arrow_libraries)
  slidemill_module(slidemill_arrow store/arrow/module.cpp ${fetched_arrow_libraries})
  target_include_directories(slidemill_arrow SYSTEM PRIVATE ${fetched_arrow}/include)
  set(brings_arrow ON)
else()
  message(WARNING "There is no Apache Arrow, so slidemill will refuse Parquet. scripts/wheels.sh arrow fetches it")
endif()

# Debian keeps OpenCV's CMake files in a package that pulls in all of its parts.
find_path(opencv_headers opencv2/ml.hpp PATH_SUFFIXES opencv4)
if(SKBUILD)
  # Debian's shared OpenCV needs X11, which a wheel may not bring along and a cluster's nodes lack.
  find_library(opencv_core libopencv_core.a)
  find_library(opencv_ml libopencv_ml.a)
endif()
find_library(opencv_core opencv_core)
find_library(opencv_ml opencv_ml)
if(opencv_headers AND opencv_core AND opencv_ml)
  slidemill_module(slidemill_opencv study/opencv/module.cpp ${opencv_ml} ${opencv_core})
  target_include_directories(slidemill_opencv SYSTEM PRIVATE ${opencv_headers})
  if(opencv_core MATCHES "\\.a$")
    target_link_libraries(slidemill_opencv PRIVATE -l:libtbb.so.12 -l:liblapack.so.3 -l:libblas.so.3 z)
    target_link_options(slidemill_opencv PRIVATE LINKER:--exclude-libs,ALL LINKER:--gc-sections LINKER:--no-undefined
                                                 LINKER:--defsym,glXGetProcAddressARB=0)  # Only drawing with OpenGL calls it.
  endif()
else()
  message(WARNING "There is no OpenCV with its ml module, so slidemill will refuse to fit")
endif()

# dlopen looks along its caller's path. Under a sanitizer the caller is the sanitizer, which sees only the older kind.
set(CMAKE_BUILD_RPATH ${PROJECT_BINARY_DIR})
set_property(TARGET slidemill APPEND PROPERTY BUILD_RPATH $ORIGIN)
if(SLIDEMILL_SANITIZE)
  add_link_options(LINKER:--disable-new-dtags)
  target_link_options(slidemill PRIVATE LINKER:--disable-new-dtags)
endif()
