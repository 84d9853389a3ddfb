// Zero-copy views of the caller's memory, at any strides and alignment.

#ifndef AXISFOLD_TENSOR_VIEW_H_
#define AXISFOLD_TENSOR_VIEW_H_

#include <cstdint>
#include <optional>
#include <type_traits>

#include "axisfold/export.h"
#include "axisfold/status.h"
#include "axisfold/tensor_spec.h"

namespace axisfold {

// Python's start:stop:step. Negative positions count from the end, and
// positions past either end are clamped.
struct Slice {
  std::optional<int64_t> start = std::nullopt;
  std::optional<int64_t> stop = std::nullopt;
  int64_t step = 1;
};

// Making a view checks nothing; the call that receives it does.
//
//   TensorView output(floats, {1, 84, 8400});
//   StatusOr<TensorView> scores = output.Sliced(1, {4});  // [:, 4:, :]
class AXISFOLD_API TensorView {
 public:
  TensorView() = default;
  // `data` is the address of the element whose indices are all zero.
  TensorView(const void* data, const TensorSpec& spec)
      : data_(data), spec_(spec) {}
  // Dense, in C order.
  template <typename T, typename = std::enable_if_t<kIsElement<T>>>
  TensorView(const T* data, const Dims& shape)
      : data_(data), spec_(kDTypeOf<T>, shape) {}

  const void* data() const { return data_; }
  const TensorSpec& spec() const { return spec_; }
  DType dtype() const { return spec_.dtype; }
  const Dims& shape() const { return spec_.shape; }
  int rank() const { return spec_.rank(); }
  int64_t num_elements() const { return spec_.num_elements(); }

  // Axes and indices may be negative.
  StatusOr<TensorView> Sliced(int64_t axis, const Slice& slice) const;
  // One position along `axis`, which is dropped.
  StatusOr<TensorView> Indexed(int64_t axis, int64_t index) const;
  // Axis i of the result is axis order[i] of this view.
  StatusOr<TensorView> Transposed(const Dims& order) const;

 protected:
  const void* data_ = nullptr;
  TensorSpec spec_;
};

// Memory that a result may be written to.
class AXISFOLD_API MutableTensorView : public TensorView {
 public:
  MutableTensorView() = default;
  MutableTensorView(void* data, const TensorSpec& spec)
      : TensorView(data, spec) {}
  template <typename T,
            typename = std::enable_if_t<kIsElement<T> && !std::is_const_v<T>>>
  MutableTensorView(T* data, const Dims& shape) : TensorView(data, shape) {}

  void* data() const { return const_cast<void*>(data_); }
};

}  // namespace axisfold

#endif  // AXISFOLD_TENSOR_VIEW_H_
