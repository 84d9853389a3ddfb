target_sources(axisfold PRIVATE
  available_cores.cc
  buffer.cc
  cpu_quota.cc
  file.cc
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
