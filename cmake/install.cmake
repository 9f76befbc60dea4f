# Headers, libraries and package files, as the component `development`. Each program has its own
# install rule, beside its target.
include(CMakePackageConfigHelpers)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME development)
set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/fencepost)

install(DIRECTORY primitives/include/ TYPE INCLUDE)
install(TARGETS fencepost_primitives EXPORT primitives-targets)
install(EXPORT primitives-targets NAMESPACE fencepost:: DESTINATION ${package_directory})

if(TARGET fencepost_checker)
  install(DIRECTORY checker/include/ TYPE INCLUDE)
  # Users' ledgers link to it for the primitives' sites.
  install(DIRECTORY docs/proofs DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/fencepost)
  foreach(name checker checker_main instrumented_main own_main engines commands hooked hooked_main
               program hook_flags)
    if(TARGET fencepost_${name})
      install(TARGETS fencepost_${name} EXPORT checker-targets)
    endif()
  endforeach()
  install(EXPORT checker-targets NAMESPACE fencepost:: DESTINATION ${package_directory})
endif()

list(TRANSFORM public_modules REPLACE ".*/" "" OUTPUT_VARIABLE public_module_names)
configure_package_config_file(cmake/fencepost-config.cmake.in package/fencepost-config.cmake
  INSTALL_DESTINATION ${package_directory} NO_SET_AND_CHECK_MACRO)
write_basic_package_version_file(package/fencepost-config-version.cmake
  COMPATIBILITY SameMinorVersion)
install(DIRECTORY cmake/public/ DESTINATION ${package_directory})
install(FILES ${PROJECT_BINARY_DIR}/package/fencepost-config.cmake
              ${PROJECT_BINARY_DIR}/package/fencepost-config-version.cmake
        DESTINATION ${package_directory})

# Relative to the file itself, so that an installation can be moved.
cmake_path(RELATIVE_PATH CMAKE_INSTALL_PREFIX BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
           OUTPUT_VARIABLE prefix_from_pc_file)
cmake_path(APPEND pc_includedir "\${prefix}" ${CMAKE_INSTALL_INCLUDEDIR})
configure_file(cmake/fencepost.pc.in package/fencepost.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/package/fencepost.pc
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

install(FILES LICENSE TYPE DOC RENAME copyright)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_SOURCE_GENERATOR "")
  set(CPACK_PACKAGE_CONTACT "The Fencepost contributors")
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libboost-context-dev, libfmt-dev, libzydis-dev, libdw-dev")
  set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
      "Header-only C++20 primitives for garbage collectors, and a model checker.")
  include(CPack)
endif()
