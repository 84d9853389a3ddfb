#include "axisfold/tensor.h"

#include <utility>

namespace axisfold {

Tensor::Tensor(Tensor&& other) noexcept { *this = std::move(other); }

Tensor& Tensor::operator=(Tensor&& other) noexcept {
  std::swap(buffer_, other.buffer_);
  std::swap(view_, other.view_);
  return *this;
}

StatusOr<Tensor> Tensor::Create(DType dtype, const Dims& shape) {
  Tensor tensor;
  AXISFOLD_RETURN_IF_ERROR(tensor.Resize(dtype, shape));
  return tensor;
}

Status Tensor::Resize(DType dtype, const Dims& shape) {
  if (dtype == this->dtype() && shape == this->shape()) return {};
  const TensorSpec resized(dtype, shape);
  AXISFOLD_RETURN_IF_ERROR(resized.Validate());
  AXISFOLD_RETURN_IF_ERROR(buffer_.Reserve(resized.dense_bytes()));
  view_ = MutableTensorView(buffer_.data(), resized);
  return {};
}

}  // namespace axisfold
