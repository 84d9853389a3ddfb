#include "function/cpu/plan/planner.h"

#include <algorithm>
#include <cstdlib>

#include "function/cpu/plan/tiler.h"

namespace axisfold::internal {
namespace {

// The least work that repays merging another split's states.
constexpr int64_t kMinSplitCost = 64 << 10;
// Results are worth transposing while each takes at most this much input.
constexpr int64_t kMaxBytesPerTransposedResult = 128;
// How many adjacent results a transposed block aims for.
constexpr int64_t kTransposedLine = 16;

}  // namespace

bool Tiler::TryCutForTransposing(int64_t limit, int64_t unit) {
  if (!maps_ && reduced_.size() * size_ > kMaxBytesPerTransposedResult) {
    return false;
  }
  // The runs up to this one are in the order of memory, and the rest in that of
  // the output.
  int run = 0;
  int64_t inner = 1;
  while (run + 1 < kept_.rank() &&
         inner * kept_.run(run).extent < kCoveringElements) {
    inner *= kept_.run(run++).extent;
  }
  if (run + 1 == kept_.rank() || (run > 0 && !program_.packed) ||
      std::abs(kept_.run(run + 1).stride.out) >
          std::abs(kept_.run(run).stride.out)) {
    return false;
  }
  const int64_t extent = kept_.run(run).extent;
  const int64_t across =
      std::min(kept_.size() / (inner * extent), kTransposedLine);
  const int64_t width = std::max(limit / across, kCoveringElements) / inner;
  if (width >= extent || width < 2 * unit || 2 * width * inner > limit) {
    return false;
  }
  kept_.CutNarrowed(limit, run, width, unit);
  return true;
}

void SizeStates(int64_t outputs, Program* program) {
  const int64_t padded = RoundUp(outputs, kMaxLanes);
  // The extra line keeps fields from sharing cache sets.
  program->state_pitch = padded * program->kernel->field_size + 64;
  program->state_bytes = program->state_pitch * program->kernel->fields +
                         (program->counts_kept ? padded * 8 : 0);
}

void PlanKernelTiles(Program* program) {
  if (!TryDirectTiles(program)) PlanPackedTiles(program);

  const Space& kept = program->spaces.kept;
  const int64_t parts = program->spaces.reduced.num_pieces();
  const int64_t columns = program->columns_per_output;
  const bool maps = program->op().form == OpForm::kMap;
  program->hints.source = LikelySource(*program);
  program->hints.has_few_rows = kept.max_piece_size() < 4;
  program->finishes_in_place &= maps || kept.PiecesAreDenseInOutput();
  SizeStates(
      StatesFor(kept.max_piece_size() * columns, program->lines_per_strip),
      program);
  program->tiles_span_extent = parts == 1 && program->lines_per_strip == 1 &&
                               columns == 1 && !program->is_batch;
  program->is_one_tile =
      program->tiles_span_extent && kept.num_pieces() == 1 && !maps;

  program->cost =
      std::min(Elements(program->spaces) * columns, kMaxCountedElements) *
      SizeOf(program->tile_dtype) *
      (program->kernel->cost + (program->packed ? 1 : 0) +
       (program->masked ? 2 : 0));
  if (parts > 1 && kept.num_pieces() < kWantedTasks) {
    const int64_t tasks = std::min(kWantedTasks, program->cost / kMinSplitCost);
    program->splits = std::clamp<int64_t>(tasks / kept.num_pieces(), 1, parts);
  }
}

}  // namespace axisfold::internal
