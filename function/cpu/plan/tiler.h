// The planner's second step: cutting the two spaces into tiles. Only speed is
// at stake, within the limits that the kernel and the scratch memory set.

#ifndef AXISFOLD_FUNCTION_CPU_PLAN_TILER_H_
#define AXISFOLD_FUNCTION_CPU_PLAN_TILER_H_

#include <algorithm>
#include <cstdint>

#include "function/cpu/plan/schedule.h"
#include "function/cpu/plan/tuning.h"

namespace axisfold::internal {

// What a tiler has found out for the choice of a loop.
struct Cut {
  Layout layout = Layout::kRows;
  bool is_band = false;  // See TileShape.
};

// Each sets the schedule's packing, blocks, parts and joins.
// Tiles that are read where they lie. False if that would be wrong or slow.
bool TryDirectTiles(const Problem& problem, Schedule* schedule, Cut* cut);
// Tiles that are copied to a buffer first, which suits any input.
void CutPackedTiles(const Problem& problem, Schedule* schedule, Cut* cut);

// All of the schedule for topk or select_above.
void PlanRanking(const Problem& problem, Schedule* schedule);

// `a / b` for a power of two, without the divider.
inline int64_t Shift(int64_t a, int64_t b) { return a >> __builtin_ctzll(b); }

// A cap, so that costs cannot overflow.
inline constexpr int64_t kMaxCountedElements = int64_t{1} << 50;

inline int64_t Elements(const Problem& problem) {
  return std::min(problem.kept.size() * problem.reduced.size(),
                  kMaxCountedElements);
}

inline Source LikelySource(const Problem& problem, Packing packing) {
  const int64_t bytes = Elements(problem) * SizeOf(problem.dtype());
  if (packing != Packing::kNone || bytes <= tuning::kFirstCacheBytes) {
    return Source::kFirstCache;
  }
  return bytes <= tuning::kOuterCacheBytes ? Source::kOuterCache
                                           : Source::kMemory;
}

// How many states a tile needs. A strip's must also hold a second set, for the
// lines left over.
inline int64_t StatesFor(int64_t columns, int64_t lines_per_strip) {
  if (lines_per_strip == 1) return columns;
  return std::max(RoundUp(columns * lines_per_strip, kMaxLanes),
                  2 * RoundUp(columns, kMaxLanes));
}

// What the two ways of cutting a kernel's tiles share.
class Tiler {
 public:
  Tiler(const Problem& problem, Schedule* schedule, Cut* cut)
      : problem_(problem),
        schedule_(*schedule),
        cut_(*cut),
        loops_(schedule->kernel().loops),
        blocks_(schedule->blocks),
        parts_(schedule->parts),
        size_(SizeOf(schedule->choice.tile_dtype)),
        maps_(problem.is_map()) {}

 protected:
  // Of one output, with its count.
  int64_t StateBytes() const {
    const Kernel& kernel = schedule_.kernel();
    return kernel.fields * kernel.field_size +
           (schedule_.choice.counter ? sizeof(int64_t) : 0);
  }

  // As many as the states, and the results on their way out, have room for.
  int64_t MaxOutputs() const {
    if (blocks_.size() * schedule_.joins.columns_per_output <= kMaxLanes) {
      return 2 * kMaxLanes;
    }
    int64_t bytes = StateBytes();
    if (!schedule_.choice.finishes_result_types || problem_.is_batch() ||
        blocks_.rank() > 1 || blocks_.axis(0).stride[kOut] != 1) {
      bytes = std::max<int64_t>(bytes, problem_.results.count * 8);
    }
    return kTileBytes / bytes / kMaxLanes * kMaxLanes;
  }

  // If the output's innermost axes lie beyond a long axis of the kept space,
  // cuts blocks that reach along both, so that results are written by lines.
  bool TryCutForTransposing(int64_t limit, int64_t unit);

  const Problem& problem_;
  Schedule& schedule_;
  Cut& cut_;
  const LoopSet& loops_;
  Partition& blocks_;
  Partition& parts_;
  const int64_t size_;  // Of a tile's element.
  const bool maps_;
};

}  // namespace axisfold::internal

#endif  // AXISFOLD_FUNCTION_CPU_PLAN_TILER_H_
