# Makes a folder a static library. WITHOUT matches the subfolders that are built apart, and the rest goes to
# target_link_libraries.
#
# The source tree is on no include path. Each library has a folder with one link to its own, and passes that on to
# those that link to it. So an #include from a higher layer does not compile.
function(slidemill_library folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" WITHOUT "")
  string(REPLACE "/" "_" target ${folder})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/cli/main\\.cpp$|/${folder}/(${arg_WITHOUT})/")
  add_library(${target} STATIC ${sources})
  target_link_libraries(${target} ${arg_UNPARSED_ARGUMENTS})

  set(link ${PROJECT_BINARY_DIR}/layers/${target}/${folder})
  cmake_path(GET link PARENT_PATH parent)
  file(MAKE_DIRECTORY ${parent})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${link} SYMBOLIC)
  target_include_directories(${target} PUBLIC ${PROJECT_BINARY_DIR}/layers/${target})
endfunction()
