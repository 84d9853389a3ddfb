# Installs the libraries with their CMake and pkg-config files, and describes
# the .deb. The installed tree may be moved.

include(CMakePackageConfigHelpers)

foreach(target axisfold axisfold_c axisfold_opencl)
  if(TARGET ${target})
    install(TARGETS ${target} EXPORT axisfold INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
    get_target_property(folders ${target} INTERFACE_INCLUDE_DIRECTORIES)
    list(FILTER folders INCLUDE REGEX "/include>$")
    list(TRANSFORM folders REPLACE "^\\$<BUILD_INTERFACE:(.*)>$" "\\1/")
    install(DIRECTORY ${folders} TYPE INCLUDE)
  endif()
endforeach()

get_target_property(library_type axisfold TYPE)
set(config_dir ${CMAKE_INSTALL_LIBDIR}/cmake/axisfold)
install(EXPORT axisfold NAMESPACE axisfold:: FILE axisfoldTargets.cmake DESTINATION ${config_dir})
configure_file(cmake/axisfoldConfig.cmake.in axisfoldConfig.cmake @ONLY)
write_basic_package_version_file(axisfoldConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES
  ${PROJECT_BINARY_DIR}/axisfoldConfig.cmake
  ${PROJECT_BINARY_DIR}/axisfoldConfigVersion.cmake
  DESTINATION ${config_dir})

file(RELATIVE_PATH pc_to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
file(RELATIVE_PATH prefix_to_libdir ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH prefix_to_includedir ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
if(library_type STREQUAL "STATIC_LIBRARY")
  list(JOIN AXISFOLD_CXX_RUNTIME " -l" pc_libs)
  set(pc_libs "-l${pc_libs} -pthread")
  if(hwy_FOUND)
    set(pc_requires libhwy)
    set(CPACK_DEBIAN_PACKAGE_DEPENDS libhwy-dev)
  endif()
endif()
configure_file(cmake/axisfold.pc.in axisfold.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/axisfold.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The Axisfold project")
  set(CPACK_PACKAGE_DESCRIPTION "The library, its headers for C++ and C, and reduce_tool.")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libdlpack-dev, libeigen3-dev")
  include(CPack)
endif()
