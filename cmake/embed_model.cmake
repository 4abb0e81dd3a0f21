# Writes the files in models/ as C++ strings.
set(names cells cells-ihc cells-fluorescence)

set(entries "")
foreach(name IN LISTS names)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS models/${name}.model)
  file(READ models/${name}.model text HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" text "${text}")
  string(APPEND entries "EmbeddedText{\"${name}\", \"${text}\"sv},\n")
endforeach()
file(CONFIGURE OUTPUT generated/built_in_models.inc CONTENT "@entries@" @ONLY)
target_include_directories(ops PRIVATE ${PROJECT_BINARY_DIR}/generated)
