cmake_minimum_required(VERSION 3.25)
project(count_nuclei CXX)

find_package(slidemill REQUIRED)
add_executable(count_nuclei count_nuclei.cpp)
target_link_libraries(count_nuclei PRIVATE slidemill::slidemill)
