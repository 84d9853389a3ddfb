// Shapes that two runtimes give to the same tensor.

#include "axisfold/inspect.h"

namespace axisfold {
namespace {

Dims AxesLongerThanOne(const Dims& shape) {
  Dims axes;
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] != 1) axes.push_back(axis);
  }
  return axes;
}

}  // namespace

std::optional<TensorView> MatchShape(const TensorView& x, const Dims& shape) {
  const Dims from = AxesLongerThanOne(x.shape());
  const Dims to = AxesLongerThanOne(shape);
  if (from.size() != to.size() || !x.spec().Validate().ok()) {
    return std::nullopt;
  }
  TensorSpec spec(x.dtype(), shape);
  for (int i = 0; i < to.size(); ++i) {
    if (x.shape()[from[i]] != shape[to[i]]) return std::nullopt;
    spec.byte_strides[to[i]] = x.spec().byte_strides[from[i]];
  }
  return TensorView(x.data(), spec);
}

std::optional<Dims> FindTransposition(const Dims& from, const Dims& to) {
  // Where the ranks differ, the axes of extent 1 stay where they are.
  Dims wanted = to;
  if (from.size() != to.size()) {
    const Dims slots = AxesLongerThanOne(from);
    const Dims axes = AxesLongerThanOne(to);
    if (slots.size() != axes.size()) return std::nullopt;
    wanted = from;
    for (int i = 0; i < slots.size(); ++i) wanted[slots[i]] = to[axes[i]];
  }
  Dims order;
  bool taken[kMaxRank] = {};
  for (const int64_t extent : wanted) {
    int axis = 0;
    while (axis < from.size() && (taken[axis] || from[axis] != extent)) ++axis;
    if (axis == from.size()) return std::nullopt;
    taken[axis] = true;
    order.push_back(axis);
  }
  return order;
}

}  // namespace axisfold
