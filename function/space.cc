#include "function/space.h"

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
  void FavourOutput() {
    int first = 0;
    for (int64_t size = 1; first < size_ && size < 64; ++first) {
      size *= axes_[first].extent;
    }
    for (int i = first + 1; i < size_; ++i) {
      for (int at = i; at > first && std::abs(axes_[at].stride.out) <
                                         std::abs(axes_[at - 1].stride.out);
           --at) {
        std::swap(axes_[at], axes_[at - 1]);
      }
    }
  }

  void MergeInto(Space* space) const {
    for (int i = 0; i < size_; ++i) space->Append(axes_[i]);
  }

 private:
  int size_ = 0;
  Run axes_[kMaxRank];
};

}  // namespace

void Space::Append(const Run& run) {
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

void Space::Cut(int64_t limit) {
  cut_ = 0;
  inner_size_ = 1;
  while (cut_ + 1 < rank_ && 2 * inner_size_ * runs_[cut_].extent <= limit) {
    inner_size_ *= runs_[cut_++].extent;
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
  num_pieces_ = steps_;
  for (int i = cut_ + 1; i < rank_; ++i) num_pieces_ *= runs_[i].extent;
}

void Space::CutInnermost(int64_t limit, int64_t unit) {
  const int64_t extent = runs_[0].extent;
  cut_ = 0;
  inner_size_ = steps_ = 1;
  step_ = max_piece_size_ = extent;
  if (extent > limit) {
    // Even pieces, with room for the last one to take in a remainder.
    const int64_t room =
        std::max<int64_t>((limit - extent % unit) / unit, 1) * unit;
    step_ = RoundUp(CeilDiv(extent, CeilDiv(extent, room)), unit);
    steps_ = std::max<int64_t>((extent - unit) / step_, 0) + 1;
    max_piece_size_ = std::max(step_, extent - (steps_ - 1) * step_);
  }
  num_pieces_ = steps_;
  for (int i = 1; i < rank_; ++i) num_pieces_ *= runs_[i].extent;
}

bool Space::PiecesAreDenseInOutput() const {
  int64_t expected = 1;
  for (int i = 0; i <= cut_ && max_piece_size_ > 1; ++i) {
    if (runs_[i].stride.out != expected) return false;
    expected *= runs_[i].extent;
  }
  return true;
}

void Simplify(const ReduceDescriptor& descriptor, const Signature& signature,
              const TensorSpec& x, const TensorSpec* where, Spaces* spaces) {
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
  kept.FavourOutput();
  kept.MergeInto(&spaces->kept);
  reduced.MergeInto(&spaces->reduced);
}

}  // namespace axisfold::internal
