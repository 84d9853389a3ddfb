find_package(GTest REQUIRED)

# A GoogleTest program. Assertions compile several times faster unoptimised.
function(axisfold_add_test name)
  add_executable(${name} ${ARGN})
  axisfold_target_defaults(${name})
  target_compile_options(${name} PRIVATE -O0)
  target_link_libraries(${name} PRIVATE axisfold_test_support GTest::gtest_main)
  add_test(NAME ${name} COMMAND ${name} --gtest_brief=1)
  set_tests_properties(${name} PROPERTIES TIMEOUT 1200)  # A deadlock fails.
endfunction()

add_library(axisfold_test_support STATIC
  support/array.cc
  support/case.cc
  support/check.cc
  support/expected.cc
  support/loop_shapes.cc
  support/random_case.cc
  support/random_values.cc
  support/real.cc
  support/reference.cc)
axisfold_target_defaults(axisfold_test_support)
target_compile_options(axisfold_test_support PRIVATE -O2)
target_link_libraries(axisfold_test_support PUBLIC axisfold GTest::gtest)

axisfold_add_test(sdk_test
  ../sdk/cpu_quota.cc  # A shared library does not export it.
  sdk/available_cores_test.cc
  sdk/cast_test.cc
  sdk/npy_test.cc
  sdk/tensor_test.cc
  sdk/thread_pool_test.cc)
axisfold_add_test(function_test
  function/accumulator_test.cc
  function/inspect_test.cc
  function/known_answers_test.cc
  function/named_functions_test.cc
  function/reducer_test.cc
  function/stack_test.cc
  function/threads_test.cc
  function/validation_test.cc)
target_compile_definitions(function_test PRIVATE
  AXISFOLD_TESTS_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
axisfold_add_test(reference_test
  function/reference_test.cc
  function/schedules_test.cc)
axisfold_add_test(allocation_test function/allocation_test.cc)
axisfold_add_test(functors_test function/functors_test.cc)
target_link_libraries(functors_test PRIVATE Eigen3::Eigen)

if(TARGET reduce_tool)
  add_subdirectory(tools)
  add_subdirectory(packaging/host)  # Which needs glog and gflags, as the tool does.
endif()

# Minutes and gigabytes: tests/extended.sh runs it, and ctest does not.
axisfold_add_test(size_test function/size_test.cc)
set_tests_properties(size_test PROPERTIES DISABLED ON)

if(AXISFOLD_BUILD_OPENCL)
  find_package(OpenCL REQUIRED)
  axisfold_add_test(opencl_test function/opencl_test.cc
    ${PROJECT_BINARY_DIR}/function/opencl/source.cc)
  target_link_libraries(opencl_test PRIVATE axisfold::opencl OpenCL::OpenCL)
  # Or PoCL compiles each kernel again for each size of work group.
  set_tests_properties(opencl_test PROPERTIES
    ENVIRONMENT POCL_WORK_GROUP_SPECIALIZATION=0)
  # As a device that flushes subnormals.
  add_test(NAME opencl_flushing_test COMMAND opencl_test --gtest_filter=*NorVanish)
  set_tests_properties(opencl_flushing_test PROPERTIES ENVIRONMENT
    "POCL_WORK_GROUP_SPECIALIZATION=0;POCL_EXTRA_BUILD_FLAGS=-cl-denorms-are-zero")
endif()
add_subdirectory(bindings)
