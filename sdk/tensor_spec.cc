#include "axisfold/tensor_spec.h"

#include <algorithm>
#include <limits>

#include "sdk/error.h"

namespace axisfold {
namespace {

// Leaves room to round sizes up, and to step once past the end of an axis.
constexpr int64_t kMaxBytes = std::numeric_limits<int64_t>::max() / 4;

}  // namespace

TensorSpec::TensorSpec(DType dtype, const Dims& shape)
    : dtype(dtype), shape(shape), byte_strides(shape) {
  // Unsigned, because a shape that overflows is for Validate to report.
  uint64_t stride = IsValid(dtype) ? SizeOf(dtype) : 0;
  for (int i = rank() - 1; i >= 0; --i) {
    byte_strides[i] = static_cast<int64_t>(stride);
    stride *= static_cast<uint64_t>(std::max<int64_t>(shape[i], 1));
  }
}

Status TensorSpec::Validate() const {
  if (!IsValid(dtype)) {
    return Error(StatusCode::kInvalidType, "unknown element type ",
                 static_cast<int>(dtype));
  }
  if (shape.overflowed()) {
    return InvalidArgument("the rank is above the limit of ", kMaxRank);
  }
  if (byte_strides.size() != rank() || byte_strides.overflowed()) {
    return InvalidArgument("shape ", shape, " and strides ", byte_strides,
                           " differ in length");
  }
  int64_t bytes = SizeOf(dtype);
  int64_t span = 0;
  for (int i = 0; i < rank(); ++i) {
    if (shape[i] < 0) {
      return InvalidArgument("shape ", shape, " has a negative extent");
    }
    if (shape[i] <= 1) continue;
    if (__builtin_mul_overflow(bytes, shape[i], &bytes) || bytes > kMaxBytes) {
      return InvalidArgument("shape ", shape, " is too large for 64-bit sizes");
    }
    int64_t reach = 0;
    if (__builtin_mul_overflow(shape[i] - 1, byte_strides[i], &reach) ||
        reach > kMaxBytes - span || reach < span - kMaxBytes) {
      return InvalidArgument("strides ", byte_strides, " of shape ", shape,
                             " are too large for 64-bit sizes");
    }
    span += std::abs(reach);
  }
  return {};
}

bool TensorSpec::is_dense() const {
  if (byte_strides.size() != rank()) return false;
  bool dense = true;
  int64_t stride = SizeOf(dtype);
  for (int i = rank() - 1; i >= 0; --i) {
    dense &= shape[i] == 1 || byte_strides[i] == stride;
    stride *= shape[i];
  }
  return dense || stride == 0;
}

}  // namespace axisfold
