#include "axisfold/tensor_view.h"

#include <algorithm>

#include "sdk/error.h"
#include "sdk/geometry.h"

namespace axisfold {
namespace {

StatusOr<int> FindAxis(const TensorSpec& spec, int64_t axis) {
  AXISFOLD_RETURN_IF_ERROR(spec.Validate());
  uint32_t set = 0;
  AXISFOLD_RETURN_IF_ERROR(internal::ResolveAxes({axis}, spec.rank(), &set));
  return __builtin_ctz(set);
}

const void* Advance(const TensorView& view, int axis, int64_t steps) {
  if (view.num_elements() == 0) return view.data();
  return static_cast<const char*>(view.data()) +
         steps * view.spec().byte_strides[axis];
}

}  // namespace

StatusOr<TensorView> TensorView::Sliced(int64_t axis,
                                        const Slice& slice) const {
  const StatusOr<int> found = FindAxis(spec_, axis);
  if (!found.ok()) return found.status();
  if (slice.step == 0) return InvalidArgument("a slice's step cannot be zero");

  const int64_t extent = shape()[*found];
  const bool forwards = slice.step > 0;
  const int64_t low = forwards ? 0 : -1;
  const int64_t high = low + extent;
  const auto resolve = [&](std::optional<int64_t> at, int64_t otherwise) {
    return at ? std::clamp(*at < 0 ? *at + extent : *at, low, high) : otherwise;
  };
  const int64_t start = resolve(slice.start, forwards ? low : high);
  const int64_t stop = resolve(slice.stop, forwards ? high : low);
  const int64_t distance = forwards ? stop - start : start - stop;
  const int64_t count =
      distance > 0 ? std::abs((distance - 1) / slice.step) + 1 : 0;

  TensorSpec sliced = spec_;
  sliced.shape[*found] = count;
  if (count > 1) sliced.byte_strides[*found] *= slice.step;
  return TensorView(Advance(*this, *found, count > 0 ? start : 0), sliced);
}

StatusOr<TensorView> TensorView::Indexed(int64_t axis, int64_t index) const {
  const StatusOr<int> found = FindAxis(spec_, axis);
  if (!found.ok()) return found.status();
  const int64_t extent = shape()[*found];
  if (index < -extent || index >= extent) {
    return InvalidArgument("index ", index, " is out of range for axis ", axis,
                           " of extent ", extent);
  }
  TensorSpec rest(dtype(), {});
  for (int i = 0; i < rank(); ++i) {
    if (i == *found) continue;
    rest.shape.push_back(shape()[i]);
    rest.byte_strides.push_back(spec_.byte_strides[i]);
  }
  return TensorView(Advance(*this, *found, index < 0 ? index + extent : index),
                    rest);
}

StatusOr<TensorView> TensorView::Transposed(const Dims& order) const {
  AXISFOLD_RETURN_IF_ERROR(spec_.Validate());
  uint32_t set = 0;
  AXISFOLD_RETURN_IF_ERROR(internal::ResolveAxes(order, rank(), &set));
  if (order.size() != rank()) {
    return Error(StatusCode::kInvalidAxis, "the order ", order,
                 " does not name all ", rank(), " axes");
  }
  TensorSpec transposed = spec_;
  for (int i = 0; i < rank(); ++i) {
    const auto from = static_cast<int>((order[i] + rank()) % rank());
    transposed.shape[i] = shape()[from];
    transposed.byte_strides[i] = spec_.byte_strides[from];
  }
  return TensorView(data_, transposed);
}

}  // namespace axisfold
