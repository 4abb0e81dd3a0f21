include_directories(${PROJECT_SOURCE_DIR})

add_executable(decode_bench decode.cpp)
target_link_libraries(decode_bench PRIVATE input)

add_executable(manager_bench manager.cpp)
target_link_libraries(manager_bench PRIVATE manager transport)

add_executable(cluster_simulation cluster_simulation.cpp)
target_link_libraries(cluster_simulation PRIVATE manager CLI11::CLI11)

add_executable(node_simulation node_simulation.cpp)
target_link_libraries(node_simulation PRIVATE scheduler)

add_executable(enhance_bench enhance.cpp)
target_link_libraries(enhance_bench PRIVATE ops)

add_executable(steps_bench steps.cpp)
target_link_libraries(steps_bench PRIVATE pipeline input)
