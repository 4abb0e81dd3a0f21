# The extension under the Python package. pyproject.toml installs it with the component "program".
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module OPTIONAL_COMPONENTS Development.SABIModule)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_core STABLE_ABI NB_SUPPRESS_WARNINGS python/bindings.cpp)
target_link_libraries(_core PRIVATE api)
# Other packages in the process have their own versions of our libraries.
target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL LINKER:--as-needed)
set_target_properties(_core PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON INSTALL_RPATH "$ORIGIN/lib/slidemill")
foreach(runtime nanobind-static nanobind-static-abi3)
  if(TARGET ${runtime})
    set_target_properties(${runtime} PROPERTIES UNITY_BUILD OFF EXPORT_COMPILE_COMMANDS OFF)
    target_compile_options(${runtime} PRIVATE -w)
  endif()
endforeach()

if(SKBUILD)
  set_target_properties(library PROPERTIES EXCLUDE_FROM_ALL ON)
  install(TARGETS _core DESTINATION . COMPONENT program)
endif()
