// Between Python's arrays and the library's views. NumPy arrays go through
// NumPy's C API, as the generic protocols cost more than a small reduction.

#ifndef AXISFOLD_BINDINGS_PYTHON_ARRAYS_H_
#define AXISFOLD_BINDINGS_PYTHON_ARRAYS_H_

#include <cstdint>

#include "axisfold/reduce_descriptor.h"
#include "axisfold/tensor.h"
#include "bindings/in_place_view.h"
#include "bindings/python/errors.h"

namespace axisfold::python {

// Must come before anything else here.
void ImportNumPy();

// Takes what numpy.dtype takes, and the names of ml_dtypes' types.
DType ReadDType(nb::handle dtype);

// An argument as a view: of its own memory for native NumPy arrays and DLPack
// tensors, and of a converted copy for anything else.
class Input {
 public:
  // A null handle stands for an argument that was not given.
  explicit Input(nb::handle argument);

  const TensorView* view() const { return owner_ ? &view_ : nullptr; }
  const TensorSpec* spec() const { return owner_ ? &view_.spec() : nullptr; }

 private:
  nb::object owner_;
  bindings::InPlaceView view_;
};

// An array that takes over the tensor's memory.
nb::object ToArray(Tensor tensor);

// The one or two arrays that a call writes and returns.
class Results {
 public:
  Results() {}  // Not defaulted, so that the views are not cleared.
  Results(const Results&) = delete;
  Results& operator=(const Results&) = delete;

  // Takes the caller's `out`: an array, or a tuple of `count`.
  void Adopt(nb::handle out, int count);
  void Allocate(const ResultSpecs& specs);

  // Null past the last result.
  const MutableTensorView* view(int i) const {
    return i < count_ ? &views_[i] : nullptr;
  }

  // One result, or a tuple of two. Allocated ones of rank 0 become scalars.
  nb::object Release();

 private:
  nb::object Release(int i);

  int count_ = 0;
  nb::object arrays_[2];  // Null for a scalar, which needs no array.
  uint64_t scalars_[2];
  bindings::InPlaceView views_[2];
};

}  // namespace axisfold::python

#endif  // AXISFOLD_BINDINGS_PYTHON_ARRAYS_H_
