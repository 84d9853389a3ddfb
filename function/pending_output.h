#ifndef AXISFOLD_FUNCTION_PENDING_OUTPUT_H_
#define AXISFOLD_FUNCTION_PENDING_OUTPUT_H_

#include <optional>
#include <utility>

#include "axisfold/output.h"
#include "axisfold/reduce_descriptor.h"
#include "sdk/error.h"

namespace axisfold::internal {

// Memory for one result. The Output changes only on Commit, so a call that
// fails leaves it as it was.
class PendingOutput {
 public:
  explicit PendingOutput(Output output)
      : tensor_(output.tensor()), view_(output.buffer()) {}

  // A Tensor keeps its buffer if the result fits, and it is not `in_use`.
  Status Prepare(DType dtype, const Dims& shape, bool in_use) {
    if (tensor_ == nullptr) return {};
    if (in_use || shape.product() * SizeOf(dtype) > tensor_->capacity_bytes()) {
      view_ = &fresh_.emplace().view();
      return fresh_->Resize(dtype, shape);
    }
    view_ = &tensor_->view();
    if (dtype != view_->dtype() || shape != view_->shape()) {
      view_ = &reshaped_.emplace(tensor_->data(), TensorSpec(dtype, shape));
    }
    return {};
  }

  // Null if the caller gave no output.
  const MutableTensorView* view() const { return view_; }

  void Commit() {
    if (fresh_) {
      *tensor_ = std::move(*fresh_);
    } else if (reshaped_) {
      // It fits, so this cannot fail.
      tensor_->Resize(view_->dtype(), view_->shape()).ok();
    }
  }

 private:
  Tensor* tensor_;
  const MutableTensorView* view_;
  std::optional<MutableTensorView> reshaped_;
  std::optional<Tensor> fresh_;
};

inline Status CheckDistinct(Output first, Output second) {
  if (first.tensor() == nullptr || first.tensor() != second.tensor()) return {};
  return InvalidArgument("the two outputs are the same tensor");
}

}  // namespace axisfold::internal

#endif  // AXISFOLD_FUNCTION_PENDING_OUTPUT_H_
