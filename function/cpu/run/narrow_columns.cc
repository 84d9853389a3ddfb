#include "function/cpu/run/narrow_columns.h"

#include <cstring>

namespace axisfold::internal {
namespace {

// Merges `sets` sets of `outputs` states into the first.
void MergeByHalves(const Kernel& kernel, const States& states, int64_t sets,
                   int64_t outputs) {
  while (sets > 1) {
    const int64_t half = sets / 2;
    sets -= half;
    kernel.Merge(states, states.From(sets * outputs), half * outputs);
  }
}

}  // namespace

void ReduceInStrips(const Job& job, const Tile& tile, const States& states,
                    TileScratch* scratch) {
  const Kernel& kernel = job.schedule.kernel();
  const bool has_index = job.problem.op.has_index();
  const int64_t lines = job.schedule.joins.lines_per_strip;
  const Tile strips{tile.data, tile.stride * lines, tile.outputs * lines,
                    tile.length / lines, tile.route};
  kernel.Reduce(strips, states);
  for (int64_t line = 0; has_index && line < lines; ++line) {
    Reindex(states.From(line * tile.outputs), tile.outputs, line, lines);
  }
  MergeByHalves(kernel, states, lines, tile.outputs);

  const int64_t done = strips.length * lines;
  if (done == tile.length) return;
  // The last lines are too narrow to be read in place. They are less than a
  // strip, and the planner leaves room for them in place of the flags.

  auto* copy = reinterpret_cast<std::byte*>(scratch->flags);
  const Tile rest{
      copy,
      tile.stride,
      tile.outputs,
      tile.length - done,
      {Loop::kColumns, Source::kFirstCache, kernel.loops.most_lines_per_sweep}};
  std::memcpy(copy, tile.line(done), rest.length * rest.stride);
  const States rest_states = states.From(RoundUp(tile.outputs, kMaxLanes));
  kernel.Reduce(rest, rest_states);
  if (has_index) Reindex(rest_states, tile.outputs, done, 1);
  kernel.Merge(states, rest_states, tile.outputs);
}

__attribute__((noinline)) __attribute__((noinline)) void MergeColumns(
    const Schedule& schedule, int64_t outputs, const States& states) {
  const Kernel& kernel = schedule.kernel();
  const int64_t columns = schedule.joins.columns_per_output;
  if (outputs == 1) return MergeByHalves(kernel, states, columns, 1);

  const int size = kernel.field_size;
  TileBuffer scratch;
  const States transposed{scratch.data(), states.pitch};
  Box box;
  box.Add({outputs, columns * size, size});
  box.Add({columns, size, outputs * size});
  for (int i = 0; i < kernel.fields; ++i) {
    const std::byte* field = states.field<std::byte>(i);
    box.Copy(size, field, field + states.pitch, transposed.field<std::byte>(i));
  }
  MergeByHalves(kernel, transposed, columns, outputs);
  for (int i = 0; i < kernel.fields; ++i) {
    std::memcpy(states.field<std::byte>(i), transposed.field<std::byte>(i),
                outputs * size);
  }
}

void Reindex(const States& states, int64_t outputs, int64_t first,
             int64_t step) {
  auto* indices = states.field<int64_t>(1);
  if (step == 1) {
    for (int64_t i = 0; i < outputs; ++i)
      indices[i] += indices[i] < 0 ? 0 : first;
  } else {
    // Strips are never masked, so they have no -1.
    for (int64_t i = 0; i < outputs; ++i)
      indices[i] = first + indices[i] * step;
  }
}

}  // namespace axisfold::internal
