# A library of its own, so that the core does not depend on OpenCL.

find_package(OpenCL 1.2 REQUIRED)

set(kernel_source "")
foreach(file config.h wide.cl elements.cl reducers.cl loops.cl)
  file(READ kernels/${file} text)
  string(APPEND kernel_source "${text}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS kernels/${file})
endforeach()
configure_file(source.cc.in source.cc @ONLY)

add_library(axisfold_opencl
  device.cc
  host_tensors.cc
  plan.cc
  recipe.cc
  ${CMAKE_CURRENT_BINARY_DIR}/source.cc)
if(BUILD_SHARED_LIBS)
  # What the back ends share, which a shared core does not export.
  target_sources(axisfold_opencl PRIVATE
    ../problem/problem.cc ../problem/validate.cc ../../sdk/geometry.cc)
endif()
add_library(axisfold::opencl ALIAS axisfold_opencl)
axisfold_library_defaults(axisfold_opencl)
set_target_properties(axisfold_opencl PROPERTIES EXPORT_NAME opencl)
target_include_directories(axisfold_opencl PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(axisfold_opencl PUBLIC axisfold PRIVATE OpenCL::OpenCL)
