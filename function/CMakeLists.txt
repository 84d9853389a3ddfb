target_sources(axisfold PRIVATE
  # The slowest to compile come first.
  cpu/ops/sum_kernels.cc
  cpu/ops/extreme_kernels.cc
  cpu/ops/arg_kernels.cc
  cpu/ops/moment_kernels.cc
  cpu/ops/exp_kernels.cc
  cpu/ops/product_kernels.cc
  cpu/ops/rank.cc
  cpu/simd/convert.cc
  cpu/simd/mask.cc
  cpu/simd/move.cc
  cpu/eigen/kernels.cc
  cpu/ops/copy_kernel.cc
  cpu/simd/target.cc)
axisfold_sources_in_unit(axisfold core
  api/accumulator.cc
  api/accumulator_format.cc
  api/accumulator_migration.cc
  api/operands.cc
  api/reduce.cc
  api/reduce_descriptor.cc
  api/reduce_plan.cc
  api/reducer.cc
  cpu/plan/describe.cc
  cpu/plan/direct_tiles.cc
  cpu/plan/kernel_choice.cc
  cpu/plan/packed_tiles.cc
  cpu/plan/partition.cc
  cpu/plan/planner.cc
  cpu/plan/ranking_tiles.cc
  cpu/plan/tiler.cc
  cpu/run/box.cc
  cpu/run/fold_walk.cc
  cpu/run/map_writer.cc
  cpu/run/narrow_columns.cc
  cpu/run/quantization.cc
  cpu/run/result_writer.cc
  cpu/run/select_above.cc
  cpu/run/tasks.cc
  cpu/run/tile_reader.cc
  cpu/run/top_k.cc
  cpu/run/winner_writer.cc
  problem/problem.cc
  problem/validate.cc)

target_include_directories(axisfold PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(axisfold PRIVATE
  ${AXISFOLD_HIGHWAY} $<BUILD_INTERFACE:Eigen3::Eigen>)

add_subdirectory(inspect)
