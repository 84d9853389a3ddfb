cmake_minimum_required(VERSION 3.21)
project(axisfold VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Fast, exact tensor reductions")

option(AXISFOLD_BUILD_TOOLS "Build reduce_tool" ${PROJECT_IS_TOP_LEVEL})
option(AXISFOLD_BUILD_PYTHON "Build the Python package into <build>/python" OFF)
option(AXISFOLD_BUILD_OPENCL "Build axisfold::opencl" OFF)
option(AXISFOLD_BUILD_TESTS "Build the tests" OFF)
option(AXISFOLD_BUILD_BENCHMARKS "Build the benchmarks" OFF)
option(AXISFOLD_INSTALL "Add install rules" ${PROJECT_IS_TOP_LEVEL})
option(AXISFOLD_WERROR "Treat compiler warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()

include(GNUInstallDirs)
if(BUILD_SHARED_LIBS AND NOT APPLE)
  # So that the installed tool finds the library under any prefix.
  file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  list(APPEND CMAKE_INSTALL_RPATH $ORIGIN/${bin_to_lib})
endif()
include(cmake/target_defaults.cmake)
include(third_party/dependencies.cmake)

# Each folder adds its sources to this one library.
add_library(axisfold)
add_library(axisfold::axisfold ALIAS axisfold)
axisfold_library_defaults(axisfold)
add_subdirectory(sdk)
add_subdirectory(function)
if(AXISFOLD_BUILD_OPENCL)
  add_subdirectory(function/opencl)
endif()
if(TARGET dlpack::dlpack)
  add_subdirectory(bindings/c)
else()
  message(STATUS "DLPack (libdlpack-dev) is not installed: leaving out the C interface")
endif()

if(AXISFOLD_BUILD_TOOLS)
  add_subdirectory(tools/reduce_tool)
endif()

if(AXISFOLD_BUILD_PYTHON)
  add_subdirectory(bindings/python)
endif()

if(AXISFOLD_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(examples)
endif()

if(AXISFOLD_BUILD_BENCHMARKS)
  add_subdirectory(tools/benchmarks)
endif()

if(AXISFOLD_INSTALL)
  include(cmake/install.cmake)
endif()
