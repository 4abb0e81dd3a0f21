# libslidemill.so, and its headers as they are installed. The program does not load it, and has its own copy.
add_library(library SHARED core/version.cpp)
set_target_properties(library PROPERTIES OUTPUT_NAME slidemill EXPORT_NAME slidemill VERSION ${PROJECT_VERSION}
                                         SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_link_libraries(library PUBLIC fmt::fmt PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,api>)
target_link_options(library PRIVATE LINKER:--no-undefined LINKER:--as-needed)
target_compile_features(library PUBLIC cxx_std_20)
target_include_directories(library INTERFACE $<INSTALL_INTERFACE:include>)

# The public headers are api/slidemill.h and all that it includes. They move under slidemill/, so that no folder of the
# user's can hide one.
function(publish_header header)
  get_property(published GLOBAL PROPERTY slidemill_public_headers)
  if(header IN_LIST published)
    return()
  endif()
  set_property(GLOBAL APPEND PROPERTY slidemill_public_headers ${header})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
  file(READ ${header} text)
  string(REGEX MATCHALL "#include \"[^\"]+" includes "${text}")
  string(REGEX REPLACE "#include \"(api/)?" "#include \"slidemill/" text "${text}")
  string(REGEX REPLACE "^api/" "" name ${header})
  file(CONFIGURE OUTPUT include/slidemill/${name} CONTENT "@text@" @ONLY)
  list(TRANSFORM includes REPLACE "#include \"" "")
  foreach(included IN LISTS includes)
    publish_header(${included})
  endforeach()
endfunction()
publish_header(api/slidemill.h)
