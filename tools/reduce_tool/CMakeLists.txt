find_package(gflags REQUIRED)
find_package(glog REQUIRED)
find_package(nlohmann_json 3.9 REQUIRED)
find_package(PNG REQUIRED)
find_package(ZLIB REQUIRED)
# Debian's CMake package for libzip fails unless its programs are installed too.
find_path(LIBZIP_INCLUDE_DIR zip.h REQUIRED)
find_library(LIBZIP_LIBRARY zip REQUIRED)
# Headers alone, so that the tool has no protobuf library to load.
find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_reader.hpp REQUIRED)

# file.cc is private to the library, so a shared one does not export it.
add_executable(reduce_tool ${PROJECT_SOURCE_DIR}/sdk/file.cc)
axisfold_sources_in_unit(reduce_tool input
  input/folder.cc
  input/foreign_formats.cc
  input/formats.cc
  input/input_file.cc
  input/layer_order.cc
  input/mapping.cc
  input/mask.cc
  input/member.cc
  input/name_list.cc
  input/npy.cc
  input/npz.cc
  input/onnx_tensor.cc
  input/safetensors.cc
  input/shard_index.cc
  input/sources.cc
  input/tensor_file.cc
  zip_stream.cc)
axisfold_sources_in_unit(reduce_tool commands
  commands/compare.cc
  commands/help.cc
  commands/op.cc
  commands/stats.cc
  compare/columns.cc
  compare/error_profile.cc
  compare/html_charts.cc
  compare/html_page.cc
  compare/layer_check.cc
  compare/overview.cc
  compare/pairing.cc
  compare/rules.cc
  flags.cc
  main.cc
  notation.cc
  opencl/loader.cc
  output/destination.cc
  output/picture.cc
  output/report.cc
  output/results_numpy.cc
  output/results_png.cc
  output/results_text.cc
  output/text.cc
  output/values.cc
  parameter_flags.cc
  progress.cc
  request.cc
  spelling.cc)
axisfold_target_defaults(reduce_tool)
set_target_properties(reduce_tool PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_compile_definitions(reduce_tool PRIVATE AXISFOLD_VERSION="${PROJECT_VERSION}")
# The library does the heavy work.
target_compile_options(reduce_tool PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O2>)
target_include_directories(reduce_tool SYSTEM PRIVATE
  ${LIBZIP_INCLUDE_DIR} ${PROTOZERO_INCLUDE_DIR})
target_link_libraries(reduce_tool PRIVATE
  axisfold gflags glog::glog nlohmann_json::nlohmann_json PNG::PNG ZLIB::ZLIB
  ${LIBZIP_LIBRARY} ${CMAKE_DL_LIBS})

if(AXISFOLD_BUILD_OPENCL)
  add_subdirectory(opencl)
endif()

if(AXISFOLD_INSTALL)
  install(TARGETS reduce_tool)
endif()
