// A view that is filled in where it stands. Building a TensorSpec and copying
// it into a view would be a quarter of the cost of a small call.

#ifndef AXISFOLD_BINDINGS_IN_PLACE_VIEW_H_
#define AXISFOLD_BINDINGS_IN_PLACE_VIEW_H_

#include <cstdint>

#include "axisfold/tensor_view.h"

namespace axisfold::bindings {

class InPlaceView : public MutableTensorView {
 public:
  InPlaceView() {}  // Not defaulted, so that `{}` does not clear the lists.

  // Starts afresh, as a scalar.
  void Reset(void* data, DType dtype) {
    data_ = data;
    spec_.dtype = dtype;
    spec_.shape.clear();
    spec_.byte_strides.clear();
  }

  void AddAxis(int64_t extent, int64_t byte_stride) {
    spec_.shape.push_back(extent);
    spec_.byte_strides.push_back(byte_stride);
  }
};

}  // namespace axisfold::bindings

#endif  // AXISFOLD_BINDINGS_IN_PLACE_VIEW_H_
