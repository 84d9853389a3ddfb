#ifndef AXISFOLD_TENSOR_H_
#define AXISFOLD_TENSOR_H_

#include <cstdint>

#include "axisfold/buffer.h"
#include "axisfold/export.h"
#include "axisfold/status.h"
#include "axisfold/tensor_view.h"

namespace axisfold {

// An owned, dense tensor in C order, 64-byte aligned. It keeps its buffer when
// it is reused for a result that fits. It moves, and does not copy.
class AXISFOLD_API Tensor {
 public:
  // float32, of shape (0).
  Tensor() = default;
  Tensor(Tensor&& other) noexcept;
  Tensor& operator=(Tensor&& other) noexcept;

  // The elements are not initialised.
  static StatusOr<Tensor> Create(DType dtype, const Dims& shape);

  // Keeps the buffer and its bytes if the new size fits. On failure the tensor
  // is as it was.
  Status Resize(DType dtype, const Dims& shape);

  const TensorSpec& spec() const { return view_.spec(); }
  DType dtype() const { return view_.dtype(); }
  const Dims& shape() const { return view_.shape(); }
  int rank() const { return view_.rank(); }
  int64_t num_elements() const { return view_.num_elements(); }
  int64_t capacity_bytes() const { return buffer_.capacity(); }

  void* data() { return view_.data(); }
  const void* data() const { return view_.data(); }
  // Null unless T is the element type.
  template <typename T>
  T* data() {
    return dtype() == kDTypeOf<T> ? static_cast<T*>(data()) : nullptr;
  }
  template <typename T>
  const T* data() const {
    return const_cast<Tensor*>(this)->data<T>();
  }

  const MutableTensorView& view() { return view_; }
  const TensorView& view() const { return view_; }
  // NOLINTNEXTLINE(google-explicit-constructor)
  operator const TensorView&() const { return view_; }

 private:
  Buffer buffer_;
  MutableTensorView view_{nullptr, {DType::kFloat32, {0}, {4}}};
};

}  // namespace axisfold

#endif  // AXISFOLD_TENSOR_H_
