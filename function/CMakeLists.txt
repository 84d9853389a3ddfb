target_sources(axisfold PRIVATE
  # The slowest to compile come first.
  cpu/ops/sum_kernels.cc
  cpu/ops/extreme_kernels.cc
  cpu/ops/arg_kernels.cc
  cpu/ops/exp_kernels.cc
  cpu/ops/moment_kernels.cc
  cpu/ops/product_kernels.cc
  cpu/ops/rank.cc
  cpu/ops/copy_kernel.cc
  cpu/eigen/kernels.cc
  cpu/simd/convert.cc
  cpu/simd/mask.cc
  cpu/simd/move.cc
  cpu/simd/target.cc
  cpu/kernel_table.cc
  cpu/plan/direct_tiles.cc
  cpu/plan/packed_tiles.cc
  cpu/plan/planner.cc
  cpu/plan/ranking_tiles.cc
  cpu/run/box.cc
  cpu/run/fold_walk.cc
  cpu/run/narrow_columns.cc
  cpu/run/quantization.cc
  cpu/run/result_writer.cc
  cpu/run/select_above.cc
  cpu/run/tile_reader.cc
  cpu/run/top_k.cc
  problem/space.cc
  problem/validate.cc
  api/accumulator.cc
  api/accumulator_format.cc
  api/operands.cc
  api/reduce.cc
  api/reduce_plan.cc)
target_include_directories(axisfold PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(axisfold PRIVATE ${AXISFOLD_HIGHWAY})

add_subdirectory(inspect)
