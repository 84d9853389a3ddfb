#include "function/cpu/plan/tiler.h"

#include <algorithm>
#include <cstdlib>

namespace axisfold::internal {

bool Tiler::TryCutForTransposing(int64_t limit, int64_t unit) {
  if (!maps_ && parts_.size() * size_ > tuning::kMaxBytesPerTransposedResult) {
    return false;
  }
  // The axes up to this one are in the order of memory, and the rest in that of
  // the output.
  int axis = 0;
  int64_t inner = 1;
  while (axis + 1 < blocks_.rank() &&
         inner * blocks_.axis(axis).extent < kCoveringElements) {
    inner *= blocks_.axis(axis++).extent;
  }
  if (axis + 1 == blocks_.rank() || (axis > 0 && !schedule_.is_packed()) ||
      std::abs(blocks_.axis(axis + 1).stride[kOut]) >
          std::abs(blocks_.axis(axis).stride[kOut])) {
    return false;
  }
  const int64_t extent = blocks_.axis(axis).extent;
  const int64_t across =
      std::min(blocks_.size() / (inner * extent), tuning::kTransposedLine);
  const int64_t width = std::max(limit / across, kCoveringElements) / inner;
  if (width >= extent || width < 2 * unit || 2 * width * inner > limit) {
    return false;
  }
  blocks_.CutNarrowed(limit, axis, width, unit);
  return true;
}

}  // namespace axisfold::internal
