// A tensor's axes, merged into an index space: the kept axes, or the reduced.

#ifndef AXISFOLD_FUNCTION_PROBLEM_SPACE_H_
#define AXISFOLD_FUNCTION_PROBLEM_SPACE_H_

#include <cstdint>
#include <cstdlib>
#include <utility>

#include "axisfold/dims.h"

namespace axisfold::internal {

// The tensors that a reduction steps through together. The results share one
// set of strides.
enum Operand { kX, kY, kWhere, kOut };
inline constexpr int kNumInputs = kOut;

// A stride or an offset in each operand: in bytes for an input, and in elements
// for the results, since those may differ in type.
struct Offsets {
  int64_t operator[](Operand operand) const { return of[operand]; }
  int64_t& operator[](Operand operand) { return of[operand]; }

  void Add(const Offsets& stride, int64_t steps) {
    for (int i = 0; i <= kOut; ++i) of[i] += stride.of[i] * steps;
  }

  int64_t of[kOut + 1];
};

// One or more of a tensor's axes that act as one.
struct Axis {
  // How far apart the elements of x lie. A broadcast axis counts as the
  // farthest, as nothing is gained by walking it first.
  uint64_t spacing() const {
    return static_cast<uint64_t>(stride[kX] < 0 ? -stride[kX] : stride[kX]) - 1;
  }

  int64_t extent;
  Offsets stride;
};

// This many adjacent elements are read at about full speed, in any type.
inline constexpr int64_t kCoveringElements = 64;

class Space {
 public:
  Space() { axes_[0] = {1, {}}; }

  // Adds an axis outside the others, or merges it with the last one if it
  // continues that one in every operand.
  void Append(const Axis& axis);

  int64_t size() const { return size_; }
  int rank() const { return rank_; }
  // Innermost first. Even a space of no axes has axis 0, of extent 1.
  const Axis& axis(int i) const { return axes_[i]; }

 private:
  int rank_ = 1;
  int64_t size_ = 1;
  Axis axes_[kMaxRank];
};

// A space's axes, innermost first, while they are put in order.
class AxisList {
 public:
  void Add(const Axis& axis) { axes_[size_++] = axis; }

  // Keeps the list in the order of memory. An axis that runs backwards is
  // turned round, which moves the `origin`.
  void AddSorted(Axis axis, Offsets* origin);

  // Once reads cover whole cache lines, lets the output decide the order, so
  // that a transposed input does not scatter its results all over memory.
  // `covered` is how many adjacent elements the other space provides.
  void FavourOutput(int64_t covered);

  // The extent of the axis that is innermost in memory if it is in this list,
  // and otherwise 1.
  int64_t CoverFor(const AxisList& other) const {
    const bool is_innermost = size_ > 0 && other.size_ > 0 &&
                              axes_[0].spacing() < other.axes_[0].spacing();
    return is_innermost ? axes_[0].extent : 1;
  }

  void MergeInto(Space* space) const {
    for (int i = 0; i < size_; ++i) space->Append(axes_[i]);
  }

 private:
  int size_ = 0;
  Axis axes_[kMaxRank];
};

// These are inline because planning is most of a small call's time.

inline void Space::Append(const Axis& axis) {
  Axis& last = axes_[rank_ - 1];
  bool continues = size_ > 1;
  for (int i = 0; continues && i <= kOut; ++i) {
    continues = axis.stride.of[i] == last.stride.of[i] * last.extent;
  }
  if (continues) {
    last.extent *= axis.extent;
  } else {
    // Field by field, as it was just written; wider loads would stall.
    (size_ == 1 ? last : axes_[rank_++]) = {
        axis.extent,
        {{axis.stride[kX], axis.stride[kY], axis.stride[kWhere],
          axis.stride[kOut]}}};
  }
  size_ *= axis.extent;
}

inline void AxisList::AddSorted(Axis axis, Offsets* origin) {
  if (axis.stride[kX] < 0) {
    origin->Add(axis.stride, axis.extent - 1);
    for (int64_t& stride : axis.stride.of) stride = -stride;
  }
  int at = size_++;
  for (; at > 0 && axes_[at - 1].spacing() > axis.spacing(); --at) {
    axes_[at] = axes_[at - 1];
  }
  axes_[at] = axis;
}

inline void AxisList::FavourOutput(int64_t covered) {
  const auto gap = [&](int i) { return std::abs(axes_[i].stride[kOut]); };
  int first = 0;
  for (; first < size_ && covered < kCoveringElements; ++first) {
    covered *= axes_[first].extent;
  }
  for (int i = first + 1; i < size_; ++i) {
    for (int at = i; at > first && gap(at) < gap(at - 1); --at) {
      std::swap(axes_[at], axes_[at - 1]);
    }
  }
}

}  // namespace axisfold::internal

#endif  // AXISFOLD_FUNCTION_PROBLEM_SPACE_H_
