#ifndef AXISFOLD_OUTPUT_H_
#define AXISFOLD_OUTPUT_H_

#include "axisfold/tensor.h"
#include "axisfold/tensor_view.h"

namespace axisfold {

// Where a result goes, as a function's parameter. It is one of:
//  - a Tensor, which takes the result's type and shape, and may be the input;
//  - the caller's dense buffer, which must have them already, and must not
//    overlap the input.
// A failed call leaves either as it was.
class Output {
 public:
  Output() = default;
  // NOLINTBEGIN(google-explicit-constructor)
  Output(Tensor* tensor) : tensor_(tensor) {}
  Output(const MutableTensorView& buffer) : buffer_(&buffer) {}
  // NOLINTEND(google-explicit-constructor)

  Tensor* tensor() const { return tensor_; }
  const MutableTensorView* buffer() const { return buffer_; }

 private:
  Tensor* tensor_ = nullptr;
  const MutableTensorView* buffer_ = nullptr;
};

}  // namespace axisfold

#endif  // AXISFOLD_OUTPUT_H_
