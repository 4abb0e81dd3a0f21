# Writes the built-in network's file as a C++ string, or nothing with SLIDEMILL_WEIGHTS off.
set(text "")
if(SLIDEMILL_WEIGHTS)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS models/monuseg.model)
  file(READ models/monuseg.model text HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" text "${text}")
endif()
file(CONFIGURE OUTPUT generated/built_in_model.inc CONTENT "\"@text@\"\n" @ONLY)
target_include_directories(ops PRIVATE ${PROJECT_BINARY_DIR}/generated)
