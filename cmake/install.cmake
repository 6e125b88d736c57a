# What `make install` installs, and what goes into the Python wheel.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# Dependencies outside the system's folders are found where they were at the build. Linking with the
# final path keeps CMake from padding it with empty entries, which mean the working folder.
set_target_properties(krigo krigo_shared PROPERTIES
  INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)

set_target_properties(krigo_shared PROPERTIES EXPORT_NAME krigo)
target_include_directories(krigo_shared INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

if(SKBUILD)
  install(FILES $<TARGET_FILE:krigo_shared> DESTINATION krigo RENAME libkrigo.so COMPONENT wheel)
  install(TARGETS krigo DESTINATION krigo/bin COMPONENT wheel)
  install(PROGRAMS python/launcher.py DESTINATION ${SKBUILD_SCRIPTS_DIR} RENAME krigo
    COMPONENT wheel)
  return()
endif()

set(staged ${PROJECT_BINARY_DIR}/package)
file(MAKE_DIRECTORY ${staged})

add_executable(write_manual scripts/manual.c)
target_link_libraries(write_manual PRIVATE krigo_cli)
add_custom_command(OUTPUT ${staged}/krigo.1 ${staged}/krigo.bash
  COMMAND write_manual man > ${staged}/krigo.1
  COMMAND write_manual bash > ${staged}/krigo.bash
  DEPENDS write_manual)
add_custom_target(installable DEPENDS ${staged}/krigo.1 ${staged}/krigo.bash)
add_dependencies(installable krigo krigo_shared)

# Both package files find the rest from where they lie, so an installed tree can be moved.
file(RELATIVE_PATH libdir_to_headers ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/krigo.pc.in ${staged}/krigo.pc @ONLY)
write_basic_package_version_file(${staged}/krigo-config-version.cmake
  COMPATIBILITY SameMinorVersion)

install(TARGETS krigo)
install(TARGETS krigo_shared EXPORT krigo)
install(DIRECTORY include/krigo TYPE INCLUDE)
install(EXPORT krigo NAMESPACE krigo:: FILE krigo-config.cmake
  DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/krigo)
install(FILES ${staged}/krigo-config-version.cmake DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/krigo)
install(FILES ${staged}/krigo.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
install(FILES ${staged}/krigo.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${staged}/krigo.bash RENAME krigo
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES LICENSE TYPE DOC)
