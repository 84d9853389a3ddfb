if(TARGET axisfold::c)
  axisfold_add_test(c_api_test c_api_test.cc older_host.c)
  target_link_libraries(c_api_test PRIVATE axisfold::c)
endif()

if(AXISFOLD_BUILD_PYTHON)
  find_package(Python REQUIRED COMPONENTS Interpreter)
  add_test(NAME python_test COMMAND Python::Interpreter -m pytest -q ${CMAKE_CURRENT_SOURCE_DIR}/python)
  add_test(NAME example_dataset_statistics
    COMMAND Python::Interpreter ${PROJECT_SOURCE_DIR}/examples/dataset_statistics.py)
  set_tests_properties(python_test example_dataset_statistics PROPERTIES
    ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python)
endif()
