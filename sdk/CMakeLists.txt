# These are private, so the tests and reduce_tool link copies of their own.
target_sources(axisfold PRIVATE cpu_quota.cc file.cc)
axisfold_sources_in_unit(axisfold sdk
  available_cores.cc
  buffer.cc
  float_flags.cc
  geometry.cc
  npy_file.cc
  npy_header.cc
  status.cc
  tensor.cc
  tensor_spec.cc
  tensor_view.cc
  thread_pool.cc)
target_include_directories(axisfold PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(axisfold PRIVATE Threads::Threads)
