# Leaves an importable package in <build>/python, which is also what a wheel holds.

include(${PROJECT_SOURCE_DIR}/third_party/python.cmake)

set(package ${PROJECT_BINARY_DIR}/python/axisfold)

nanobind_add_module(axisfold_python NB_STATIC NOMINSIZE NOSTRIP NB_SUPPRESS_WARNINGS
  NB_DOMAIN axisfold
  accumulator.cc
  arrays.cc
  conversion.cc
  functions.cc
  inspect.cc
  module.cc
  signature.cc
  threads.cc)
axisfold_target_defaults(axisfold_python)
target_compile_definitions(axisfold_python PRIVATE AXISFOLD_VERSION="${PROJECT_VERSION}")
target_link_libraries(axisfold_python PRIVATE axisfold dlpack::dlpack Python::NumPy)
set_target_properties(axisfold_python PROPERTIES
  OUTPUT_NAME _core
  LIBRARY_OUTPUT_DIRECTORY $<1:${package}>)
if(NOT APPLE)
  # Exports the entry point alone, which also makes calls into the library direct.
  target_link_options(axisfold_python PRIVATE LINKER:--exclude-libs,ALL)
endif()

configure_file(axisfold/__init__.py ${package}/__init__.py COPYONLY)
configure_file(axisfold/py.typed ${package}/py.typed COPYONLY)
set_property(TARGET axisfold_python PROPERTY LINK_DEPENDS
  ${CMAKE_CURRENT_SOURCE_DIR}/write_stubs.py ${CMAKE_CURRENT_SOURCE_DIR}/core.pyi.in)
add_custom_command(TARGET axisfold_python POST_BUILD
  COMMAND Python::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/write_stubs.py ${package}
  VERBATIM)

if(SKBUILD)
  install(TARGETS axisfold_python DESTINATION axisfold COMPONENT python)
  install(FILES ${package}/_core.pyi DESTINATION axisfold COMPONENT python)
  if(TARGET reduce_tool)
    install(TARGETS reduce_tool DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python)
  endif()
endif()
