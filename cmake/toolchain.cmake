# How everything is compiled.
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()

# Most of the compiler's time goes to the same headers, so it takes each library as one unit.
option(CMAKE_UNITY_BUILD "Compile each library as one unit" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

find_program(CCACHE ccache)
if(CCACHE)
  # With relative paths, the wheel's build and another checkout's find the objects of this one.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${CCACHE})
  add_compile_options(-ffile-prefix-map=${PROJECT_SOURCE_DIR}=.)
endif()

# The program and the shared library are linked from the same objects, which cost the program nothing this way.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options(-fno-semantic-interposition)

add_link_options(LINKER:--build-id)  # for HashOfBuild

# A fused multiply-add rounds differently, so results would depend on the processor.
add_compile_options(-ffp-contract=off -fno-math-errno)

add_compile_options(-Wall -Wextra -Wshadow -Wnon-virtual-dtor -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options(-Wno-restrict)  # false alarms inside std::string: GCC bug 105329
endif()
if(SLIDEMILL_WERROR)
  add_compile_options(-Werror)
endif()

if(SLIDEMILL_SANITIZE)
  set(CMAKE_CXX_FLAGS_RELEASE "-O1 -g1")  # with assertions
  add_compile_options(-fsanitize=${SLIDEMILL_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${SLIDEMILL_SANITIZE})
endif()
