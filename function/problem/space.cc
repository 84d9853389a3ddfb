#include "function/problem/space.h"

#include <algorithm>

#include "sdk/geometry.h"

namespace axisfold::internal {
namespace {

bool Continues(const Run& inner, const Run& outer) {
  return outer.stride.x == inner.stride.x * inner.extent &&
         outer.stride.where == inner.stride.where * inner.extent &&
         outer.stride.out == inner.stride.out * inner.extent;
}

int64_t MaskStride(const TensorSpec* where, int axes_from_end) {
  if (where == nullptr || axes_from_end > where->rank()) return 0;
  const int axis = where->rank() - axes_from_end;
  return where->shape[axis] == 1 ? 0 : where->byte_strides[axis];
}

// A space's axes, innermost first, before they are merged.
class AxisList {
 public:
  void Add(const Run& axis) { axes_[size_++] = axis; }

  // Keeps the list in the order of memory, running forwards.
  void AddSorted(Run axis, Offsets* origin) {
    if (axis.stride.x < 0) {
      origin->Add(axis.stride, axis.extent - 1);
      axis.stride = {-axis.stride.x, -axis.stride.where, -axis.stride.out};
    }
    int at = size_++;
    for (; at > 0 && Spacing(axes_[at - 1]) > Spacing(axis); --at) {
      axes_[at] = axes_[at - 1];
    }
    axes_[at] = axis;
  }

  // Once reads cover whole cache lines, lets the output decide the order, so
  // that a transposed input does not scatter its results all over memory.
  // `covered` is how many adjacent elements the other space provides.
  void FavourOutput(int64_t covered) {
    int first = 0;
    for (; first < size_ && covered < kCoveringElements; ++first) {
      covered *= axes_[first].extent;
    }
    for (int i = first + 1; i < size_; ++i) {
      for (int at = i; at > first && std::abs(axes_[at].stride.out) <
                                         std::abs(axes_[at - 1].stride.out);
           --at) {
        std::swap(axes_[at], axes_[at - 1]);
      }
    }
  }

  // The extent of the axis that is innermost in memory, if it is in this list.
  int64_t CoverFor(const AxisList& other) const {
    const bool innermost = size_ > 0 && other.size_ > 0 &&
                           Spacing(axes_[0]) < Spacing(other.axes_[0]);
    return innermost ? axes_[0].extent : 1;
  }

  void MergeInto(Space* space) const {
    for (int i = 0; i < size_; ++i) space->Append(axes_[i]);
  }

 private:
  int size_ = 0;
  Run axes_[kMaxRank];
};

}  // namespace

void Space::Append(const Run& given) {
  // Field by field, as it was just written; wider loads would stall.
  const Run run{given.extent,
                {given.stride.x, given.stride.where, given.stride.out}};
  Run& last = runs_[rank_ - 1];
  if (size_ == 1) {
    last = run;
  } else if (Continues(last, run)) {
    last.extent *= run.extent;
  } else {
    runs_[rank_++] = run;
  }
  size_ *= run.extent;
}

void Space::DropInnermost() {
  size_ /= runs_[0].extent;
  std::copy(runs_ + 1, runs_ + rank_, runs_);
  --rank_;
}

Space::Parts Space::EvenParts(int64_t extent, int64_t limit, int64_t unit) {
  if (extent <= limit) return {extent, 1, extent};
  // With room for the last part to take in a remainder.
  const int64_t room =
      std::max<int64_t>((limit - extent % unit) / unit, 1) * unit;
  const int64_t step = RoundUp(CeilDiv(extent, CeilDiv(extent, room)), unit);
  const int64_t count = std::max<int64_t>((extent - unit) / step, 0) + 1;
  return {step, count, std::max(step, extent - (count - 1) * step)};
}

void Space::CutRuns(int64_t limit) {
  const auto most = [&](int i) {
    return i == narrowed_ ? widths_.longest : runs_[i].extent;
  };
  cut_ = 0;
  inner_size_ = 1;
  while (cut_ + 1 < rank_ && 2 * inner_size_ * most(cut_) <= limit) {
    inner_size_ *= most(cut_++);
  }
  const int64_t extent = runs_[cut_].extent;
  step_ = extent;
  steps_ = 1;
  if (extent * inner_size_ > limit) {
    step_ = std::max<int64_t>(limit / inner_size_, 1);
    if (step_ > 64) step_ -= step_ % 32;  // Whole vectors.
    steps_ = CeilDiv(extent, step_);
  }
  max_piece_size_ = step_ * inner_size_;
  num_pieces_ = steps_ * widths_.count;
  for (int i = cut_ + 1; i < rank_; ++i) num_pieces_ *= runs_[i].extent;
}

void Space::Cut(int64_t limit) {
  narrowed_ = -1;
  widths_ = {};
  CutRuns(limit);
}

void Space::CutNarrowed(int64_t limit, int run, int64_t width, int64_t unit) {
  narrowed_ = run;
  widths_ = EvenParts(runs_[run].extent, width, unit);
  CutRuns(limit);
}

void Space::CutInnermost(int64_t limit, int64_t unit) {
  const Parts parts = EvenParts(runs_[0].extent, limit, unit);
  cut_ = 0;
  inner_size_ = 1;
  step_ = parts.step;
  num_pieces_ = steps_ = parts.count;
  max_piece_size_ = parts.longest;
  for (int i = 1; i < rank_; ++i) num_pieces_ *= runs_[i].extent;
}

bool Space::PiecesAreDenseInOutput() const {
  if (narrowed_ >= 0) return false;
  int64_t expected = 1;
  for (int i = 0; i <= cut_ && max_piece_size_ > 1; ++i) {
    if (runs_[i].stride.out != expected) return false;
    expected *= runs_[i].extent;
  }
  return true;
}

bool Space::PiecesAreEvenInMemory() const {
  for (int i = 0; i < cut_; ++i) {
    if (runs_[i + 1].stride.x != runs_[i].stride.x * runs_[i].extent)
      return false;
  }
  return narrowed_ < 0;
}

__attribute__((flatten)) void Simplify(const ReduceDescriptor& descriptor,
                                       const Signature& signature,
                                       const TensorSpec& x,
                                       const TensorSpec* where,
                                       Spaces* spaces) {
  const OpInfo& op = InfoOf(descriptor.op);
  AxisList kept;
  AxisList reduced;
  int64_t out_stride = 1;
  for (int i = x.rank() - 1; i >= 0; --i) {
    const bool is_reduced = (signature.axes >> i & 1) != 0;
    Run axis{x.shape[i],
             {x.byte_strides[i], MaskStride(where, x.rank() - i), out_stride}};
    if (!is_reduced || op.form == OpForm::kMap) {
      out_stride *= axis.extent;
    } else if (op.form == OpForm::kTopK) {
      out_stride *= descriptor.k;
    } else {
      axis.stride.out = 0;
    }
    // An empty input has no memory to step through.
    if (signature.extent == 0) axis.stride.x = axis.stride.where = 0;

    if (axis.extent <= 1) continue;
    if (!is_reduced) {
      kept.AddSorted(axis, &spaces->origin);
    } else if (signature.extent == 0) {
      continue;
    } else if (op.has_index()) {
      reduced.Add(axis);
    } else {
      reduced.AddSorted(axis, &spaces->origin);
    }
  }
  if (op.form == OpForm::kMap) {
    const int64_t covered = kept.CoverFor(reduced);
    kept.FavourOutput(reduced.CoverFor(kept));
    reduced.FavourOutput(covered);
  } else {
    kept.FavourOutput(1);
  }
  kept.MergeInto(&spaces->kept);
  reduced.MergeInto(&spaces->reduced);
}

}  // namespace axisfold::internal
