// What to compute, and what its results will look like, without any data.

#ifndef AXISFOLD_REDUCE_DESCRIPTOR_H_
#define AXISFOLD_REDUCE_DESCRIPTOR_H_

#include <cmath>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <tuple>
#include <type_traits>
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

  // The ops' scalar parameters. Each has a row in kParameters.
  double ddof = 0;       // var, std and mean_std divide by max(n - ddof, 0).
  int p = 2;             // normalize: 1 or 2.
  double eps = 1e-12;    // normalize.
  int64_t k = 1;         // topk.
  bool largest = true;   // topk.
  double threshold = 0;  // select_above.
};

class OpSet {
 public:
  constexpr OpSet(std::initializer_list<ReduceOp> ops) {
    for (const ReduceOp op : ops) bits_ |= uint64_t{1} << static_cast<int>(op);
  }
  constexpr bool has(ReduceOp op) const {
    return (bits_ >> static_cast<int>(op) & 1) != 0;
  }

 private:
  static_assert(kNumOps <= 64);
  uint64_t bits_ = 0;
};

// How Python takes an argument. reduce_tool too insists on a required one.
enum class Passing : uint8_t { kRequired, kPositional, kKeyword };

template <typename T>
struct ParameterInfo {
  using Type = T;

  const char* name;  // As the tool, C and Python spell it.
  T ReduceDescriptor::*member;
  OpSet ops;  // Those that take it.
  Passing passing;
  const char* help;
  // If some values are wrong whatever the input is: the others, in words and as
  // a test.
  const char* allowed = nullptr;
  bool (*allows)(T) = nullptr;
};

// The table of scalar parameters. Validation, equality, the Accumulator, the
// bindings and the tool all read it.
// clang-format off
inline constexpr std::tuple kParameters = {
    ParameterInfo<double>{
        "ddof", &ReduceDescriptor::ddof,
        {ReduceOp::kVar, ReduceOp::kStd, ReduceOp::kMeanStd},
        Passing::kKeyword, "divide by n - ddof",
        "finite", [](double ddof) { return std::isfinite(ddof); }},
    ParameterInfo<int>{
        "p", &ReduceDescriptor::p, {ReduceOp::kNormalize},
        Passing::kKeyword, "the norm, 1 or 2",
        "1 or 2", [](int p) { return p == 1 || p == 2; }},
    ParameterInfo<double>{
        "eps", &ReduceDescriptor::eps, {ReduceOp::kNormalize},
        Passing::kKeyword, "the least divisor",
        "0 or more", [](double eps) { return eps >= 0; }},
    ParameterInfo<int64_t>{
        "k", &ReduceDescriptor::k, {ReduceOp::kTopK},
        Passing::kRequired, "how many to take"},
    ParameterInfo<bool>{
        "largest", &ReduceDescriptor::largest, {ReduceOp::kTopK},
        Passing::kPositional, "take the largest, not the smallest"},
    ParameterInfo<double>{
        "threshold", &ReduceDescriptor::threshold, {ReduceOp::kSelectAbove},
        Passing::kRequired, "what an element must exceed"},
};
// clang-format on

inline constexpr int kNumParameters = std::tuple_size_v<decltype(kParameters)>;

// Calls `visit` with each row, in order.
template <typename Visitor>
constexpr void ForEachParameter(const Visitor& visit) {
  std::apply([&](const auto&... row) { (visit(row), ...); }, kParameters);
}

// Whether an op takes a parameter, as in Takes(op, &ReduceDescriptor::ddof).
template <typename T>
constexpr bool Takes(ReduceOp op, T ReduceDescriptor::*member) {
  bool takes = false;
  ForEachParameter([&](const auto& row) {
    using Row = std::decay_t<decltype(row)>;
    if constexpr (std::is_same_v<Row, ParameterInfo<T>>) {
      takes |= row.member == member && row.ops.has(op);
    }
  });
  return takes;
}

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
