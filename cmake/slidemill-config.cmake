# find_package(slidemill) gives the target slidemill::slidemill.
include(CMakeFindDependencyMacro)
find_dependency(fmt)
include(${CMAKE_CURRENT_LIST_DIR}/slidemill-targets.cmake)
