// Everything about a tensor except where it is: all that planning needs.

#ifndef AXISFOLD_TENSOR_SPEC_H_
#define AXISFOLD_TENSOR_SPEC_H_

#include <cstdint>

#include "axisfold/dims.h"
#include "axisfold/dtype.h"
#include "axisfold/export.h"
#include "axisfold/status.h"

namespace axisfold {

struct AXISFOLD_API TensorSpec {
  TensorSpec() = default;
  // Dense, in C order.
  TensorSpec(DType dtype, const Dims& shape);
  // Strides count bytes, as NumPy's do, and may be negative or zero.
  TensorSpec(DType dtype, const Dims& shape, const Dims& byte_strides)
      : dtype(dtype), shape(shape), byte_strides(byte_strides) {}

  // Checks the type, the rank and the extents, and that neither the dense size
  // nor the bytes that the strides span overflow 64 bits.
  Status Validate() const;

  int rank() const { return shape.size(); }
  // These require a valid spec.
  int64_t num_elements() const { return shape.product(); }
  int64_t dense_bytes() const { return num_elements() * SizeOf(dtype); }
  bool is_dense() const;

  friend bool operator==(const TensorSpec& a, const TensorSpec& b) {
    return a.dtype == b.dtype && a.shape == b.shape &&
           a.byte_strides == b.byte_strides;
  }
  friend bool operator!=(const TensorSpec& a, const TensorSpec& b) {
    return !(a == b);
  }

  DType dtype = DType::kFloat32;
  Dims shape;
  Dims byte_strides;
};

}  // namespace axisfold

#endif  // AXISFOLD_TENSOR_SPEC_H_
