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
  cpu/simd/target.cc
  cpu/plan/describe.cc
  cpu/plan/ranking_tiles.cc
  cpu/plan/tiler.cc
  cpu/run/box.cc
  cpu/run/fold_walk.cc
  cpu/run/map_writer.cc
  cpu/run/narrow_columns.cc
  cpu/run/quantization.cc
  cpu/run/select_above.cc
  cpu/run/tasks.cc
  cpu/run/top_k.cc
  cpu/run/winner_writer.cc
  api/accumulator.cc
  api/accumulator_format.cc
  api/accumulator_migration.cc
  api/reducer.cc)
# Every call goes through these. They are small, and -O3 makes a small call faster.
set(on_every_call
  api/operands.cc
  api/reduce.cc
  api/reduce_descriptor.cc
  api/reduce_plan.cc
  cpu/plan/direct_tiles.cc
  cpu/plan/kernel_choice.cc
  cpu/plan/packed_tiles.cc
  cpu/plan/partition.cc
  cpu/plan/planner.cc
  cpu/run/result_writer.cc
  cpu/run/tile_reader.cc
  problem/problem.cc
  problem/validate.cc)
target_sources(axisfold PRIVATE ${on_every_call})
set_property(SOURCE ${on_every_call} TARGET_DIRECTORY axisfold
  APPEND PROPERTY COMPILE_OPTIONS $<$<NOT:$<CONFIG:Debug>>:-O3>)

target_include_directories(axisfold PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(axisfold PRIVATE
  ${AXISFOLD_HIGHWAY} $<BUILD_INTERFACE:Eigen3::Eigen>)

add_subdirectory(inspect)
