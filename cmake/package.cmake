# `cmake --install build`, and a Debian package through `cpack --config build/CPackConfig.cmake`.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# The wheel takes this component alone.
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME program)

# What slidemill brings along is in lib/slidemill. The link path serves libraries from modules or conda.
set_target_properties(slidemill PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON INSTALL_RPATH "$ORIGIN/../lib/slidemill")
set_target_properties(library PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON INSTALL_RPATH "$ORIGIN/slidemill")
install(TARGETS slidemill)
if(brings_openslide)
  install(FILES ${openslide_library} DESTINATION lib/slidemill)
  install(DIRECTORY ${fetched_openslide}/licenses/ DESTINATION ${CMAKE_INSTALL_DOCDIR}/openslide)
endif()
foreach(module IN LISTS slidemill_modules)
  set_target_properties(${module} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON INSTALL_RPATH "$ORIGIN")
  install(TARGETS ${module} DESTINATION lib/slidemill)
endforeach()
if(brings_arrow)
  install(FILES ${fetched_arrow_libraries} DESTINATION lib/slidemill)
  install(DIRECTORY ${fetched_arrow}/licenses/ DESTINATION ${CMAKE_INSTALL_DOCDIR}/arrow)
endif()

install(DIRECTORY training models DESTINATION ${CMAKE_INSTALL_DATADIR}/slidemill
        FILES_MATCHING PATTERN *.py PATTERN *.model PATTERN __pycache__ EXCLUDE)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME rest)
install(TARGETS library EXPORT slidemill-targets DESTINATION lib)
install(DIRECTORY ${PROJECT_BINARY_DIR}/include/ DESTINATION include)
install(EXPORT slidemill-targets NAMESPACE slidemill:: DESTINATION lib/cmake/slidemill)
write_basic_package_version_file(slidemill-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/slidemill-config.cmake ${PROJECT_BINARY_DIR}/slidemill-config-version.cmake
        DESTINATION lib/cmake/slidemill)

install(DIRECTORY configs DESTINATION ${CMAKE_INSTALL_DATADIR}/slidemill)
install(FILES scripts/slidemill.sbatch DESTINATION ${CMAKE_INSTALL_DATADIR}/slidemill COMPONENT program)
install(FILES README.md CHANGELOG.md LICENSE TYPE DOC)
install(DIRECTORY docs examples TYPE DOC)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The slidemill project")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS openmpi-bin)
include(CPack)
