// Tiles for topk and select_above, which keep lists rather than states.

#include <algorithm>
#include <limits>

#include "function/cpu/ops/rank.h"
#include "function/cpu/plan/planner.h"
#include "function/cpu/plan/tiler.h"

namespace axisfold::internal {
namespace {

// topk ranks a vector of outputs at a time if their rows are short, or if they
// are columns in memory and k is small.
bool TryRankingColumns(Program* program) {
  Space& kept = program->spaces.kept;
  Space& reduced = program->spaces.reduced;
  const int64_t k = program->descriptor->k;
  const bool short_rows = reduced.size() <= (k <= 8 ? 4 : 1) * kMaxColumnRanks;
  const bool columns = Spacing(kept.run(0)) < Spacing(reduced.run(0)) &&
                       kept.run(0).extent >= 4 && k <= 16 &&
                       reduced.size() <= std::numeric_limits<int32_t>::max();
  if (kept.size() < 4 || !(short_rows || columns)) return false;
  program->layout = Layout::kColumns;
  program->packed = true;
  kept.Cut(
      std::max(kMaxRankingElements / reduced.size(), columns ? kMaxLanes : 1));
  reduced.Cut(kMaxRankingElements / kept.max_piece_size());
  return true;
}

// topk finds each chunk's best element, and then reads about k chunks again.
// The length balances the two.
bool TryChunks(Program* program) {
  const ReduceDescriptor& descriptor = *program->descriptor;
  const int64_t extent = program->signature.extent;
  const int64_t k = descriptor.k;
  if (k == 0 || 2 * k + kMaxLanes > kMaxCountedRanks) return false;
  const Kernel* kernel =
      FindSimdKernel({descriptor.largest ? ReduceOp::kMax : ReduceOp::kMin,
                      program->x->dtype});
  int64_t length = std::max(kernel->lanes, 16);
  while (length < 256 && length * length * k <= 4 * extent) length *= 2;
  // A row of few vectors of keys is ranked as it is.
  const bool has_shortcut = k <= kMaxRowRanks && SizeOf(program->x->dtype) > 1;
  const int64_t shortest =
      (has_shortcut ? 128 : 96) * std::min(kernel->lanes, 16);
  if (extent < std::max((4 * k + 8) * length, shortest)) return false;

  program->hints.source = LikelySource(*program);
  program->chunk_length = length;
  program->chunk_kernel = kernel;
  // Each winner costs about as much as reading 2 KB.
  program->cost = Elements(program->spaces) * SizeOf(program->x->dtype) +
                  std::min(program->num_results, kMaxCountedElements) * 2048;
  Spaces& spaces = program->spaces;
  spaces.reduced.CutInnermost(length * kMaxRankingElements, length);
  spaces.kept.CutInnermost(spaces.reduced.num_pieces() > 1
                               ? 1
                               : CeilDiv(kMaxRankingElements * 8, extent),
                           1);
  return true;
}

}  // namespace

void PlanRankingTiles(Program* program) {
  Space& kept = program->spaces.kept;
  Space& reduced = program->spaces.reduced;
  const bool ranks = program->op().form == OpForm::kTopK;
  program->tile_dtype = program->x->dtype;
  program->cost = Elements(program->spaces) * 12;
  if (ranks && TryRankingColumns(program)) return;
  program->packed = program->masked ||
                    reduced.run(0).stride.x != SizeOf(program->x->dtype) ||
                    (reduced.rank() > 1 && reduced.run(0).extent < 256);
  if (ranks && !program->packed && TryChunks(program)) return;
  if (program->packed) {
    reduced.Cut(kMaxRankingElements);
  } else {
    reduced.CutInnermost(kMaxRankingElements, kMaxLanes);
  }
  // A tile is whole rows, or a part of one.
  int64_t rows = 1;
  if (reduced.num_pieces() == 1) {
    rows = ranks && !program->packed && reduced.size() >= kMinRowRankedAlone
               ? kMaxRowsRankedAlone
               : kMaxRankingElements / reduced.size();
  }
  program->packed ? kept.Cut(rows) : kept.CutInnermost(rows, 1);
}

}  // namespace axisfold::internal
