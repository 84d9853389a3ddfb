# End-to-end tests of reduce_tool. They need the `test` extra of pyproject.toml.
find_package(Python REQUIRED COMPONENTS Interpreter)
add_test(NAME reduce_tool_test
  COMMAND Python::Interpreter -m pytest -q ${CMAKE_CURRENT_SOURCE_DIR})
set_property(TEST reduce_tool_test PROPERTY
  ENVIRONMENT REDUCE_TOOL=$<TARGET_FILE:reduce_tool>)
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  set_property(TEST reduce_tool_test APPEND PROPERTY
    ENVIRONMENT REDUCE_TOOL_SANITIZED=1)
endif()
if(AXISFOLD_BUILD_OPENCL)
  set_property(TEST reduce_tool_test APPEND PROPERTY
    ENVIRONMENT REDUCE_TOOL_HAS_OPENCL=1)
endif()
