// What to compute, and what its results will look like, without any data.

#ifndef AXISFOLD_REDUCE_DESCRIPTOR_H_
#define AXISFOLD_REDUCE_DESCRIPTOR_H_

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <vector>

#include "axisfold/export.h"
#include "axisfold/reduce_op.h"
#include "axisfold/status.h"
#include "axisfold/tensor_spec.h"

namespace axisfold {

// The axes to reduce, negative or not, in any order. An empty list means all.
class Axes {
 public:
  Axes() {}  // Not defaulted, so that `{}` does not clear the list.
  Axes(std::initializer_list<int64_t> axes)
      : list_(axes), all_(list_.empty()) {}
  template <typename Int>
  Axes(const std::vector<Int>& axes)  // NOLINT(google-explicit-constructor)
      : list_(axes), all_(list_.empty()) {}

  static Axes All() { return {}; }
  // Reduces nothing, and still applies the op to each element.
  static Axes None() { return Exactly({}); }
  // These axes, even if there are none.
  static Axes Exactly(const Dims& list) {
    Axes axes;
    axes.list_ = list;
    axes.all_ = false;
    return axes;
  }

  bool is_all() const { return all_; }
  const Dims& list() const { return list_; }

  friend bool operator==(const Axes& a, const Axes& b) {
    return a.all_ == b.all_ && a.list_ == b.list_;
  }

 private:
  Dims list_;
  bool all_ = true;
};

// An int8 or uint8 `q` stands for (q - zero_point) * scale.
struct Quantization {
  float scale = 1;  // Positive and finite.
  int32_t zero_point = 0;

  friend bool operator==(const Quantization& a, const Quantization& b) {
    return a.scale == b.scale && a.zero_point == b.zero_point;
  }
};

enum class Backend : uint8_t {
  kAuto,   // The fastest that has the op.
  kEigen,  // Eigen Tensor reductions; the seven ops that have a functor.
  kSimd,   // The tuned kernels.
};

// An op ignores the parameters of other ops.
//
//   ReduceDescriptor pooling{ReduceOp::kMean, {2, 3}, /*keep_dims=*/true};
struct ReduceDescriptor {
  ReduceOp op = ReduceOp::kSum;
  // topk takes exactly one axis, and select_above all.
  Axes axes = {};
  bool keep_dims = false;
  // The type of the results that are not indices, if not the op's own. Only the
  // last conversion changes. For argmax and argmin it is the index type.
  std::optional<DType> out_dtype = std::nullopt;
  // int64, int32 or uint8.
  DType index_dtype = DType::kInt64;
  // Leaves NaN out, as a `where` mask would.
  bool skip_nan = false;
  // Marks the input as quantised. The result is then float32, unless...
  std::optional<Quantization> quantization = std::nullopt;
  // ...this requantises it, to out_dtype or else to the input's type.
  std::optional<Quantization> out_quantization = std::nullopt;
  Backend backend = Backend::kAuto;

  double ddof = 0;       // var, std and mean_std divide by max(n - ddof, 0).
  int p = 2;             // normalize: 1 or 2.
  double eps = 1e-12;    // normalize.
  int64_t k = 1;         // topk.
  bool largest = true;   // topk.
  double threshold = 0;  // select_above.
};

AXISFOLD_API bool operator==(const ReduceDescriptor& a,
                             const ReduceDescriptor& b);
inline bool operator!=(const ReduceDescriptor& a, const ReduceDescriptor& b) {
  return !(a == b);
}

// An op's one or two results, which are dense and share a shape.
struct ResultSpecs {
  TensorSpec spec(int result = 0) const { return {dtypes[result], shape}; }
  int64_t num_elements() const { return shape.product(); }

  int count = 0;
  DType dtypes[2] = {};
  Dims shape;  // For select_above, the longest that it can be.
};

// Checks a reduction from shapes and types alone, and says what it gives.
// `where` is a bool or integer mask that broadcasts to x's shape.
AXISFOLD_API StatusOr<ResultSpecs> InferResults(
    const ReduceDescriptor& descriptor, const TensorSpec& x,
    const TensorSpec* where = nullptr);

}  // namespace axisfold

#endif  // AXISFOLD_REDUCE_DESCRIPTOR_H_
