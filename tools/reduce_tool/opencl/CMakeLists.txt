add_library(reduce_tool_opencl MODULE module.cc)
axisfold_library_defaults(reduce_tool_opencl)
target_link_libraries(reduce_tool_opencl PRIVATE axisfold::opencl)
set_target_properties(reduce_tool_opencl PROPERTIES
  PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_dependencies(reduce_tool reduce_tool_opencl)

# Beside the tool in the build folder, and with the libraries once installed.
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_source_files_properties(loader.cc TARGET_DIRECTORY reduce_tool PROPERTIES
  COMPILE_DEFINITIONS AXISFOLD_BIN_TO_LIB="${bin_to_lib}")
if(AXISFOLD_INSTALL)
  install(TARGETS reduce_tool_opencl DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()
