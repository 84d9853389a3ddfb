// What the two ways of cutting a kernel's tiles share.

#ifndef AXISFOLD_FUNCTION_CPU_PLAN_TILER_H_
#define AXISFOLD_FUNCTION_CPU_PLAN_TILER_H_

#include <algorithm>
#include <cstdint>

#include "function/cpu/plan/schedule.h"

namespace axisfold::internal {

// Tasks to aim for, by splitting the reduced space if outputs are few.
inline constexpr int64_t kWantedTasks = 64;

// Reads tiles where they lie. Returns false if that would be wrong or slow.
bool TryDirectTiles(Program* program);
void PlanPackedTiles(Program* program);

// `a / b` for a power of two, without the divider.
inline int64_t Shift(int64_t a, int64_t b) { return a >> __builtin_ctzll(b); }

// A cap, so that costs cannot overflow.
inline constexpr int64_t kMaxCountedElements = int64_t{1} << 50;

inline int64_t Elements(const Spaces& spaces) {
  return std::min(spaces.kept.size() * spaces.reduced.size(),
                  kMaxCountedElements);
}

inline Source LikelySource(const Program& program) {
  const int64_t bytes = Elements(program.spaces) * SizeOf(program.x->dtype);
  if (program.packed || bytes <= 2 * kTileBytes) return Source::kFirstCache;
  return bytes <= (12 << 20) ? Source::kOuterCache : Source::kMemory;
}

// How many states a tile needs. A strip's must also hold a second set, for the
// lines left over.
inline int64_t StatesFor(int64_t columns, int64_t lines_per_strip) {
  if (lines_per_strip == 1) return columns;
  return std::max(RoundUp(columns * lines_per_strip, kMaxLanes),
                  2 * RoundUp(columns, kMaxLanes));
}

class Tiler {
 public:
  explicit Tiler(Program* program)
      : program_(*program),
        kernel_(*program->kernel),
        kept_(program->spaces.kept),
        reduced_(program->spaces.reduced),
        size_(SizeOf(kernel_.input)),
        maps_(program->op().form == OpForm::kMap) {}

 protected:
  // As many as the states, and the results on their way out, have room for.
  int64_t MaxOutputs() const {
    if (kept_.size() * program_.columns_per_output <= kMaxLanes)
      return 2 * kMaxLanes;
    int64_t bytes = kernel_.fields * kernel_.field_size;
    if (program_.counts_kept) bytes += sizeof(int64_t);
    if (!program_.finishes_in_place || program_.is_batch || kept_.rank() > 1 ||
        kept_.run(0).stride.out != 1) {
      bytes = std::max<int64_t>(bytes, program_.op().num_results() * 8);
    }
    return kTileBytes / bytes / kMaxLanes * kMaxLanes;
  }

  // If the output's innermost axes lie beyond a long run of the kept space,
  // cuts blocks that reach along both, so that results are written by lines.
  bool TryCutForTransposing(int64_t limit, int64_t unit);

  Program& program_;
  const Kernel& kernel_;
  Space& kept_;
  Space& reduced_;
  const int64_t size_;  // Of a tile's element.
  const bool maps_;
};

}  // namespace axisfold::internal

#endif  // AXISFOLD_FUNCTION_CPU_PLAN_TILER_H_
