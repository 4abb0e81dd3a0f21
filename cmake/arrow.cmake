# Apache Arrow is behind a module that is loaded only for Parquet. It comes from the environment, or else from where
# scripts/wheels.sh has put it.
find_package(Parquet QUIET)
set(fetched_arrow ${PROJECT_SOURCE_DIR}/build/arrow)
file(GLOB fetched_arrow_libraries ${fetched_arrow}/lib/*.so.*)
if(NOT Parquet_FOUND AND NOT fetched_arrow_libraries)
  message(WARNING "There is no Apache Arrow, so slidemill will refuse Parquet. scripts/wheels.sh arrow fetches it")
  return()
endif()

add_library(slidemill_arrow MODULE store/arrow/module.cpp)
target_include_directories(slidemill_arrow PRIVATE ${PROJECT_SOURCE_DIR})
if(Parquet_FOUND)
  target_link_libraries(slidemill_arrow PRIVATE Parquet::parquet_shared)
else()
  target_include_directories(slidemill_arrow SYSTEM PRIVATE ${fetched_arrow}/include)
  target_link_libraries(slidemill_arrow PRIVATE ${fetched_arrow_libraries})
  set(brings_arrow ON)
endif()
add_dependencies(slidemill slidemill_arrow)

# dlopen looks along its caller's path. Under a sanitizer the caller is the sanitizer, which sees only the older kind.
set(CMAKE_BUILD_RPATH ${PROJECT_BINARY_DIR})
set_property(TARGET slidemill APPEND PROPERTY BUILD_RPATH $ORIGIN)
if(SLIDEMILL_SANITIZE)
  add_link_options(LINKER:--disable-new-dtags)
  target_link_options(slidemill PRIVATE LINKER:--disable-new-dtags)
endif()
