include_directories(${PROJECT_SOURCE_DIR})

find_package(GTest REQUIRED)
find_package(OpenCV QUIET COMPONENTS core imgproc)
if(NOT OpenCV_FOUND)  # Debian keeps OpenCV's CMake files in a package that pulls in every module
  find_path(OpenCV_INCLUDE_DIRS opencv2/imgproc.hpp PATH_SUFFIXES opencv4 REQUIRED)
  set(OpenCV_LIBS opencv_core opencv_imgproc)
endif()

# The tests of the two managers' threads stand alone, so that ThreadSanitizer needs only a small build.
add_executable(resource_manager_tests worker/resource_manager_test.cpp manager/supervise_test.cpp)
target_link_libraries(resource_manager_tests PRIVATE manager worker_resource_manager GTest::gmock_main)

add_library(test_cases STATIC ops/cases.cpp support/picture.cpp)
target_link_libraries(test_cases PUBLIC pipeline GTest::gmock_main PRIVATE PkgConfig::deflate)

file(GLOB sources CONFIGURE_DEPENDS ops/*oracle*.cpp)
add_library(oracles STATIC ${sources})
target_include_directories(oracles SYSTEM PRIVATE ${OpenCV_INCLUDE_DIRS})
target_link_libraries(oracles PUBLIC test_cases ${OpenCV_LIBS})

# These are no part of the product, and would take most of the sanitizers' time.
foreach(library test_cases oracles)
  target_compile_options(${library} PRIVATE -O1 -fno-sanitize=all)
endforeach()

# So do those of the devices, which scripts/gpu-check.sh takes to a node that has no libraries.
add_executable(device_tests device/choice_test.cpp device/conformance_test.cpp device/reading_test.cpp)
target_include_directories(device_tests PRIVATE ${PROJECT_BINARY_DIR}/generated)
target_link_libraries(device_tests PRIVATE test_cases worker PkgConfig::jpeg)

# What the system tests need beside the program.
add_executable(transform system/transform.cpp)
target_link_libraries(transform PRIVATE ops)
add_library(read_faults MODULE system/read_faults.cpp)
add_library(opencl_faults MODULE system/opencl_faults.cpp)
add_library(old_cuda_driver MODULE system/old_cuda_driver.cpp)
set_target_properties(old_cuda_driver PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY old_driver)
target_compile_definitions(opencl_faults PRIVATE CL_TARGET_OPENCL_VERSION=120)

# So do those of the code that works on pixels, which is the quick part of the sanitizers.
file(GLOB sources CONFIGURE_DEPENDS kernels/*_test.cpp ops/*_test.cpp slide/*_test.cpp)
add_executable(pixel_tests ${sources})
target_include_directories(pixel_tests SYSTEM PRIVATE ${OpenCV_INCLUDE_DIRS})
target_link_libraries(pixel_tests PRIVATE input oracles)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
list(FILTER sources EXCLUDE REGEX "resource_manager_test|supervise_test|^fuzz/main|^(device|system|kernels|ops|slide|support)/")
add_executable(unit_tests ${sources})
target_link_libraries(unit_tests PRIVATE cli test_cases)

target_compile_definitions(unit_tests PRIVATE SLIDEMILL_TEST_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")

# This is here for the linter. tests/system/test_library.py builds it as a user would.
add_executable(count_nuclei EXCLUDE_FROM_ALL ../examples/count_nuclei/count_nuclei.cpp)
target_include_directories(count_nuclei PRIVATE ${PROJECT_BINARY_DIR}/include)
target_link_libraries(count_nuclei PRIVATE library)

# scripts/fuzz.sh builds this with Clang.
add_executable(fuzz EXCLUDE_FROM_ALL fuzz/main.cpp fuzz/parsers.cpp)
target_link_libraries(fuzz PRIVATE cli)
target_link_options(fuzz PRIVATE -fsanitize=fuzzer)

# The tests' own code takes longer to optimise than to run. Idle OpenMP threads must not spin beside other tests.
foreach(program unit_tests pixel_tests device_tests resource_manager_tests)
  target_compile_options(${program} PRIVATE -Og)
  add_test(NAME ${program} COMMAND ${program} --gtest_brief=1)
  set_tests_properties(${program} PROPERTIES ENVIRONMENT OMP_WAIT_POLICY=passive)
endforeach()
