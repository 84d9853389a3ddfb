#include "sdk/geometry.h"

#include "sdk/error.h"

namespace axisfold::internal {

Status ResolveAxes(const Dims& axes, int rank, uint32_t* set) {
  *set = 0;
  for (const int64_t axis : axes) {
    if (axis < -rank || axis >= rank) {
      return Error(StatusCode::kInvalidAxis, "axis ", axis,
                   " is out of range for a tensor of rank ", rank);
    }
    const uint32_t bit = 1U << (axis < 0 ? axis + rank : axis);
    if ((*set & bit) != 0) {
      return Error(StatusCode::kInvalidAxis, "axis ", axis, " is repeated in ",
                   axes);
    }
    *set |= bit;
  }
  if (axes.overflowed()) {
    return Error(StatusCode::kInvalidAxis, "more than ", kMaxRank, " axes");
  }
  return {};
}

}  // namespace axisfold::internal
