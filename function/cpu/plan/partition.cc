#include "function/cpu/plan/partition.h"

#include <algorithm>

#include "sdk/geometry.h"

namespace axisfold::internal {

Partition::Stretches Partition::EvenStretches(int64_t extent, int64_t limit,
                                              int64_t unit) {
  if (extent <= limit) return {extent, 1, extent};
  // With room for the last stretch to take in a remainder.
  const int64_t room =
      std::max<int64_t>((limit - extent % unit) / unit, 1) * unit;
  const int64_t step = RoundUp(CeilDiv(extent, CeilDiv(extent, room)), unit);
  const int64_t count = std::max<int64_t>((extent - unit) / step, 0) + 1;
  return {step, count, std::max(step, extent - (count - 1) * step)};
}

void Partition::CutAxes(int64_t limit) {
  const auto most = [&](int i) {
    return i == narrowed_ ? widths_.longest : axes_[i].extent;
  };
  cut_ = 0;
  inner_size_ = 1;
  while (cut_ + 1 < rank_ && 2 * inner_size_ * most(cut_) <= limit) {
    inner_size_ *= most(cut_++);
  }
  const int64_t extent = axes_[cut_].extent;
  step_ = extent;
  steps_ = 1;
  if (extent * inner_size_ > limit) {
    step_ = std::max<int64_t>(limit / inner_size_, 1);
    if (step_ > 64) step_ -= step_ % 32;  // Whole vectors.
    steps_ = CeilDiv(extent, step_);
  }
  max_piece_size_ = step_ * inner_size_;
  num_pieces_ = steps_ * widths_.count;
  for (int i = cut_ + 1; i < rank_; ++i) num_pieces_ *= axes_[i].extent;
}

void Partition::Cut(int64_t limit) {
  narrowed_ = -1;
  widths_ = {};
  CutAxes(limit);
}

void Partition::CutNarrowed(int64_t limit, int axis, int64_t width,
                            int64_t unit) {
  narrowed_ = axis;
  widths_ = EvenStretches(axes_[axis].extent, width, unit);
  CutAxes(limit);
}

void Partition::CutInnermost(int64_t limit, int64_t unit) {
  const Stretches stretches = EvenStretches(axes_[0].extent, limit, unit);
  cut_ = 0;
  inner_size_ = 1;
  step_ = stretches.step;
  num_pieces_ = steps_ = stretches.count;
  max_piece_size_ = stretches.longest;
  for (int i = 1; i < rank_; ++i) num_pieces_ *= axes_[i].extent;
}

}  // namespace axisfold::internal
