# `cmake --install build`, and a Debian package through `cpack --config build/CPackConfig.cmake`.
include(GNUInstallDirs)
set_target_properties(slidemill PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)  # for libraries from modules or conda
install(TARGETS slidemill)
install(DIRECTORY configs DESTINATION ${CMAKE_INSTALL_DATADIR}/slidemill)
install(FILES scripts/slidemill.sbatch DESTINATION ${CMAKE_INSTALL_DATADIR}/slidemill)
install(FILES README.md LICENSE TYPE DOC)
install(DIRECTORY docs TYPE DOC)
install(FILES models/README.md DESTINATION ${CMAKE_INSTALL_DOCDIR}/models)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The slidemill project")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS openmpi-bin)
include(CPack)
