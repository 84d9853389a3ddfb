target_sources(axisfold PRIVATE
  # The slowest to compile come first.
  simd/sum_kernels.cc
  simd/extreme_kernels.cc
  simd/arg_kernels.cc
  simd/exp_kernels.cc
  simd/moment_kernels.cc
  simd/product_kernels.cc
  simd/move.cc
  simd/convert.cc
  simd/families.cc
  simd/mask.cc
  simd/rank.cc
  simd/target.cc
  accumulator.cc
  accumulator_format.cc
  box.cc
  copy_kernel.cc
  driver.cc
  narrow_columns.cc
  program.cc
  quantization.cc
  reduce.cc
  reduce_descriptor.cc
  reduce_plan.cc
  result_writer.cc
  select_above.cc
  space.cc
  tile_reader.cc
  tiling/direct_tiles.cc
  tiling/packed_tiles.cc
  tiling/ranking_tiles.cc
  tiling/tiling.cc
  top_k.cc)
target_include_directories(axisfold PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(axisfold PRIVATE ${AXISFOLD_HIGHWAY})

add_subdirectory(eigen)
add_subdirectory(inspect)
