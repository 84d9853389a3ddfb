// Reads DLPack's description of a tensor, for the C and Python interfaces.

#ifndef AXISFOLD_BINDINGS_DLPACK_VIEW_H_
#define AXISFOLD_BINDINGS_DLPACK_VIEW_H_

#include <dlpack/dlpack.h>

#include <algorithm>
#include <cstdint>

#include "bindings/in_place_view.h"
#include "sdk/error.h"

namespace axisfold::bindings {

inline DLDataType ToDLPack(DType dtype) {
  return {InfoOf(dtype).dlpack_code, static_cast<uint8_t>(8 * SizeOf(dtype)),
          1};
}

inline Status FromDLPack(DLDataType type, DType* dtype) {
  for (int i = kNumDTypes - 1; i >= 0; --i) {  // Floats are the likeliest.
    const DLDataType known = ToDLPack(kDTypes[i].dtype);
    if (type.code == known.code && type.bits == known.bits && type.lanes == 1) {
      *dtype = kDTypes[i].dtype;
      return {};
    }
  }
  return Error(StatusCode::kInvalidType, "unsupported DLPack type: code ",
               int{type.code}, ", ", int{type.bits}, " bits, ", type.lanes,
               " lanes");
}

// The view is mutable because DLPack does not say which tensors are not.
inline Status FromDLPack(const DLTensor& tensor, InPlaceView* view) {
  const DLDeviceType device = tensor.device.device_type;
  if (device != kDLCPU && device != kDLCUDAHost && device != kDLROCMHost) {
    return InvalidArgument("the tensor is not in CPU memory: its DLPack device",
                           " type is ", static_cast<int>(device));
  }
  if (tensor.ndim < 0 || tensor.ndim > kMaxRank) {
    return InvalidArgument("rank ", tensor.ndim, " is outside the limits of 0",
                           " to ", kMaxRank);
  }
  if (tensor.ndim > 0 && tensor.shape == nullptr) {
    return InvalidArgument("a tensor of rank ", tensor.ndim, " has no shape");
  }
  DType dtype{};
  AXISFOLD_RETURN_IF_ERROR(FromDLPack(tensor.dtype, &dtype));
  int64_t byte_strides[kMaxRank];
  uint64_t dense = 1;  // Unsigned: a shape that overflows is refused later.
  for (int i = tensor.ndim - 1; i >= 0; --i) {
    const int64_t stride =
        tensor.strides ? tensor.strides[i] : static_cast<int64_t>(dense);
    if (__builtin_mul_overflow(stride, SizeOf(dtype), &byte_strides[i])) {
      return InvalidArgument("the tensor is too large for 64-bit sizes");
    }
    dense *= std::max<int64_t>(tensor.shape[i], 1);
  }
  char* const data = static_cast<char*>(tensor.data);
  view->Reset(data == nullptr ? nullptr : data + tensor.byte_offset, dtype);
  for (int i = 0; i < tensor.ndim; ++i) {
    view->AddAxis(tensor.shape[i], byte_strides[i]);
  }
  return {};
}

}  // namespace axisfold::bindings

#endif  // AXISFOLD_BINDINGS_DLPACK_VIEW_H_
