# Writes the files that match `pattern` as the rows of a C++ table, whenever one of them changes.
# `part` is what of a file's name stands in its row: STEM or FILENAME.
function(embed_texts target pattern part table)
  file(GLOB files CONFIGURE_DEPENDS ${pattern})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  set(rows "")
  foreach(file IN LISTS files)
    cmake_path(GET file ${part} name)
    file(READ ${file} text)
    string(APPEND rows "EmbeddedText{\"${name}\", R\"text(${text})text\"sv},\n")
  endforeach()
  file(CONFIGURE OUTPUT generated/${table} CONTENT "@rows@" @ONLY)
  target_include_directories(${target} PRIVATE ${PROJECT_BINARY_DIR}/generated)
endfunction()
