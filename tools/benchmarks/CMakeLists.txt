find_package(benchmark 1.7 REQUIRED)
find_package(gflags REQUIRED)
find_package(dlpack REQUIRED)

add_executable(reduce_benchmark
  main.cc
  ours.cc
  plain_eigen.cc
  ratio_table.cc
  read_loop.cc
  workload.cc
  ../reduce_tool/notation.cc)
axisfold_target_defaults(reduce_benchmark)
set_target_properties(reduce_benchmark PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set_source_files_properties(main.cc PROPERTIES
  COMPILE_DEFINITIONS AXISFOLD_WORKLOADS="${CMAKE_CURRENT_SOURCE_DIR}/workloads.tsv")
target_link_libraries(reduce_benchmark PRIVATE
  axisfold::c axisfold benchmark::benchmark gflags Eigen3::Eigen)

add_executable(host_reducer_benchmark host_reducer.cc)
axisfold_target_defaults(host_reducer_benchmark)
set_target_properties(host_reducer_benchmark PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(host_reducer_benchmark PRIVATE axisfold)

if(AXISFOLD_BUILD_OPENCL)
  find_package(OpenCL REQUIRED)
  target_sources(reduce_benchmark PRIVATE on_opencl.cc)
  target_compile_definitions(reduce_benchmark PRIVATE AXISFOLD_WITH_OPENCL)
  target_link_libraries(reduce_benchmark PRIVATE axisfold::opencl OpenCL::OpenCL)
endif()

if(AXISFOLD_BUILD_TESTS)
  add_test(NAME benchmark_runs COMMAND reduce_benchmark
    --contenders=name,plan,c,no_pool,eigen,read --threads=2
    --rounds=1 --seconds=1e-4 "--benchmark_filter=^(tiny|yolov8|classify)")
endif()
