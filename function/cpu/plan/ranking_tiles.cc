// Schedules for topk and select_above, which keep lists rather than states.

#include <algorithm>
#include <limits>

#include "function/cpu/kernel_table.h"
#include "function/cpu/ops/rank.h"
#include "function/cpu/plan/route_choice.h"
#include "function/cpu/plan/tiler.h"

namespace axisfold::internal {
namespace {

class RankingPlanner {
 public:
  RankingPlanner(const Problem& problem, Schedule* schedule)
      : problem_(problem),
        schedule_(*schedule),
        blocks_(schedule->blocks),
        parts_(schedule->parts),
        k_(problem.descriptor.k) {
    schedule_.choice.tile_dtype = ComputedAs(problem.dtype());
    schedule_.sharing.cost = Elements(problem) * tuning::kCostPerKey;
  }

  void PlanSelecting() {
    if (!HasReadableRows()) Pack();
    CutRows();
    blocks_.Cut(1);
    Name(Loop::kSelect);
    schedule_.sharing.tasks = std::clamp<int64_t>(
        parts_.num_pieces() / tuning::kMinTilesPerSelectingTask, 1,
        kMaxSelectingTasks);
  }

  void PlanTopK() {
    if (!TryColumns() && !TryChunks()) PlanRows();
    ShareOutTopK();
  }

 private:
  void Name(Loop loop) {
    const Route route{loop, LikelySource(problem_, schedule_.packing)};
    schedule_.routes = {route, route};
  }

  void Pack() {
    schedule_.packing =
        problem_.leaves_out() ? Packing::kMasked : Packing::kCopied;
  }

  bool HasReadableRows() const {
    const Axis& row = parts_.axis(0);
    return !problem_.leaves_out() && !IsWidened(problem_.dtype()) &&
           row.stride[kX] == SizeOf(problem_.dtype()) &&
           (parts_.rank() == 1 || row.extent >= tuning::kMinRankedStretch);
  }

  void CutRows() {
    schedule_.is_packed() ? parts_.Cut(kMaxRankingElements)
                          : parts_.CutInnermost(kMaxRankingElements, kMaxLanes);
  }

  // A vector of outputs is ranked at a time if their rows are short, or if they
  // are columns in memory and k is small.
  bool TryColumns() {
    const bool has_short_rows =
        parts_.size() <= (k_ <= kMaxQuadRanks ? 4 : 1) * kMaxColumnRanks;
    const bool has_columns =
        blocks_.axis(0).spacing() < parts_.axis(0).spacing() &&
        blocks_.axis(0).extent >= 4 && k_ <= tuning::kMaxInsertedRanks &&
        parts_.size() <= std::numeric_limits<int32_t>::max();
    if (blocks_.size() < 4 || !(has_short_rows || has_columns)) return false;
    Pack();
    blocks_.Cut(std::max(kMaxRankingElements / parts_.size(),
                         has_columns ? kMaxLanes : 1));
    parts_.Cut(kMaxRankingElements / blocks_.max_piece_size());
    Name(Loop::kRankColumns);
    return true;
  }

  // Each chunk's best element is found, and then about k chunks are read again.
  // The chunks' length balances the two.
  bool TryChunks() {
    if (!HasReadableRows() || 2 * k_ + kMaxLanes > kMaxCountedRanks) {
      return false;
    }
    const int64_t extent = problem_.extent;
    const Kernel* kernel = FindKernel(
        {problem_.descriptor.largest ? ReduceOp::kMax : ReduceOp::kMin,
         problem_.dtype()});
    const int lanes = kernel->loops.lanes;
    int64_t length = std::max(lanes, 16);
    while (length < tuning::kMaxChunkLength &&
           length * length * k_ <= 4 * extent) {
      length *= 2;
    }
    const int64_t least_vectors = QuadRankerFor(kMinRowRankedAlone) != nullptr
                                      ? tuning::kMinChunkedVectorsOverQuads
                                      : tuning::kMinChunkedVectors;
    if (extent <
        std::max((4 * k_ + 8) * length, least_vectors * std::min(lanes, 16))) {
      return false;
    }

    parts_.CutInnermost(length * kMaxRankingElements, length);
    blocks_.CutInnermost(
        parts_.num_pieces() > 1 ? 1 : CeilDiv(kMaxRankingElements * 8, extent),
        1);
    Name(Loop::kRankChunks);
    const int64_t size = SizeOf(problem_.dtype());
    RankingPlan& ranking = schedule_.ranking;
    ranking.chunk_length = length;
    ranking.chunk_kernel = kernel;
    ranking.chunk_route = ChooseRoute(
        kernel->loops, {Layout::kRows, schedule_.routes.usual.source, size,
                        parts_.max_piece_size() / length, length});
    schedule_.sharing.cost =
        Elements(problem_) * size +
        std::min(problem_.num_results, kMaxCountedElements) *
            tuning::kCostPerChunkedWinner;
    return true;
  }

  // A tile is whole rows, or a part of one.
  void PlanRows() {
    if (!HasReadableRows()) Pack();
    CutRows();
    const int64_t length = parts_.size();
    const bool is_whole = parts_.num_pieces() == 1;
    const bool ranks_alone =
        length >= kMinRowRankedAlone && schedule_.packing != Packing::kMasked;
    int64_t rows = is_whole ? kMaxRankingElements / length : 1;
    if (schedule_.is_packed()) {
      blocks_.Cut(rows);
    } else {
      blocks_.CutInnermost(is_whole && ranks_alone ? kMaxRowsRankedAlone : rows,
                           1);
    }
    if (is_whole && ranks_alone) {
      schedule_.ranking.rank_quads = QuadRankerFor(length);
    }
    Name(schedule_.ranking.rank_quads != nullptr ? Loop::kRankQuads
         : is_whole                              ? Loop::kRankRows
                                                 : Loop::kRankParts);
  }

  RowRanker QuadRankerFor(int64_t length) const {
    return k_ <= kMaxQuadRanks
               ? FindQuadRanker(schedule_.choice.tile_dtype, length)
               : nullptr;
  }

  void ShareOutTopK() {
    Sharing& sharing = schedule_.sharing;
    int64_t& capacity = schedule_.ranking.list_capacity;
    if (schedule_.loop() == Loop::kRankColumns) {
      capacity = k_ * RoundUp(blocks_.max_piece_size(), kColumnListUnit);
    } else {
      capacity = std::min(2 * k_ + kMaxRankingElements, problem_.extent);
      // Tasks share a row if rows are few, and far longer than k.
      const int64_t least = std::max(tuning::kMinElementsPerRankingSplit,
                                     64 * std::min(k_, kMaxCountedElements));
      sharing.splits = std::max<int64_t>(
          std::min({tuning::kMaxRankingTasks / blocks_.size(),
                    problem_.extent / least, parts_.num_pieces()}),
          1);
    }
    sharing.tasks = std::min(blocks_.num_pieces() * sharing.splits,
                             tuning::kMaxRankingTasks);
    // No allocation of the capped size succeeds, and it cannot overflow.
    sharing.workspace_bytes = sharing.tasks *
                              std::min(capacity, kMaxCountedElements) *
                              int64_t{sizeof(Candidate)};
  }

  const Problem& problem_;
  Schedule& schedule_;
  Partition& blocks_;
  Partition& parts_;
  const int64_t k_;
};

}  // namespace

void PlanRanking(const Problem& problem, Schedule* schedule) {
  RankingPlanner planner(problem, schedule);
  problem.op.form == OpForm::kTopK ? planner.PlanTopK()
                                   : planner.PlanSelecting();
}

}  // namespace axisfold::internal
