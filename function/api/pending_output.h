#ifndef AXISFOLD_FUNCTION_API_PENDING_OUTPUT_H_
#define AXISFOLD_FUNCTION_API_PENDING_OUTPUT_H_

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
  explicit PendingOutput(const Output& output)
      : tensor_(output.tensor()), view_(output.buffer()) {}

  // A Tensor keeps its buffer if the result fits, and it is not `in_use`.
  template <typename InUse>
  Status Prepare(DType dtype, const Dims& shape, const InUse& in_use) {
    if (tensor_ == nullptr) return {};
    if (in_use(*tensor_) ||
        shape.product() * SizeOf(dtype) > tensor_->capacity_bytes()) {
      view_ = &fresh_.emplace().view();
      return fresh_->Resize(dtype, shape);
    }
    view_ = &tensor_->view();
    if (dtype != view_->dtype() || shape != view_->shape()) {
      view_ = &reshaped_.emplace(tensor_->data(), TensorSpec(dtype, shape));
    }
    return {};
  }

  const Tensor* tensor() const { return tensor_; }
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

// The same for both of an op's results.
class PendingResults {
 public:
  PendingResults(const Output& first, const Output& second)
      : first_(first), second_(second) {}

  // `in_use(tensor)` tells if a tensor's buffer must stay as it is.
  template <typename InUse>
  Status Prepare(const DType (&dtypes)[2], const Dims& shape,
                 const InUse& in_use) {
    if (first_.tensor() != nullptr && first_.tensor() == second_.tensor()) {
      return InvalidArgument("the two outputs are the same tensor");
    }
    AXISFOLD_RETURN_IF_ERROR(first_.Prepare(dtypes[0], shape, in_use));
    return second_.Prepare(dtypes[1], shape, in_use);
  }
  Status Prepare(const DType (&dtypes)[2], const Dims& shape) {
    return Prepare(dtypes, shape, [](const Tensor&) { return false; });
  }

  const MutableTensorView* view(int i) const {
    return (i == 0 ? first_ : second_).view();
  }

  void Commit() {
    first_.Commit();
    second_.Commit();
  }

 private:
  PendingOutput first_;
  PendingOutput second_;
};

}  // namespace axisfold::internal

#endif  // AXISFOLD_FUNCTION_API_PENDING_OUTPUT_H_
