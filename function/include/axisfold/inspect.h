// The questions that people ask of a tensor dump: what is in it, where did the
// NaN appear, and does it match the reference? Each call takes any view, as a
// rule reads memory once, and gives the same bits with any executor.
//
// A position counts elements in C order, and is -1 where there is none.

#ifndef AXISFOLD_INSPECT_H_
#define AXISFOLD_INSPECT_H_

#include <cstdint>
#include <optional>
#include <type_traits>
#include <variant>
#include <vector>

#include "axisfold/cast.h"
#include "axisfold/executor.h"
#include "axisfold/export.h"
#include "axisfold/reduce_descriptor.h"
#include "axisfold/status.h"
#include "axisfold/tensor_view.h"

namespace axisfold {

// An element of any type, exactly. bool counts as unsigned.
using Number = std::variant<double, int64_t, uint64_t>;

template <typename T>
Number ToNumber(T element) {
  using Integer = std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>;
  return Cast<std::conditional_t<kIsFloat<T>, double, Integer>>(element);
}

inline double ToDouble(const Number& number) {
  if (const auto* n = std::get_if<int64_t>(&number)) return Cast<double>(*n);
  if (const auto* n = std::get_if<uint64_t>(&number)) return Cast<double>(*n);
  return *std::get_if<double>(&number);
}

// The indices of the element at `position`.
inline Dims Unravel(int64_t position, const Dims& shape) {
  Dims indices = shape;
  for (int axis = shape.size() - 1; axis >= 0; --axis) {
    indices[axis] = position % shape[axis];
    position /= shape[axis];
  }
  return indices;
}

struct Summary {
  // Of the finite elements. All four are NaN if there are none.
  Number min;
  Number max;
  double mean = 0;
  double std = 0;

  int64_t finite_count = 0;
  int64_t nan_count = 0;
  int64_t inf_count = 0;
  int64_t zero_count = 0;
  int64_t first_nan = -1;
  int64_t first_inf = -1;
};

AXISFOLD_API StatusOr<Summary> Summarize(const TensorView& x,
                                         Executor* executor = nullptr);

// As np.histogram: bin i is [edges[i], edges[i + 1]), and the last one includes
// its upper edge.
struct Histogram {
  std::vector<double> edges;
  std::vector<int64_t> counts;
};

inline constexpr int kMaxHistogramBins = 4096;

// Counts the elements from `low` to `high` in equal bins. Both are finite; if
// they are equal, the range is widened by a half on each side.
AXISFOLD_API StatusOr<Histogram> ComputeHistogram(const TensorView& x,
                                                  double low, double high,
                                                  int bins,
                                                  Executor* executor = nullptr);

// As in np.isclose, x matches if |x - reference| <= atol + rtol * |reference|.
// NaN matches NaN, and an infinity only itself. Two integers are subtracted
// exactly, and have an rtol of their own, so that by default they must be
// equal.
struct Tolerance {
  double atol = 1e-8;
  double rtol = 1e-5;
  double integer_rtol = 0;
};

struct LargestError {
  double value = 0;
  int64_t position = -1;  // The first such. There is none if value is 0.
};

struct Comparison {
  int64_t mismatch_count = 0;
  int64_t first_mismatch = -1;
  // The mismatches with a NaN or an infinity on either side.
  int64_t nonfinite_mismatch_count = 0;

  // The rest covers the pairs in which both are finite. The mean errors are NaN
  // if there are none.
  int64_t finite_count = 0;
  LargestError absolute;
  LargestError relative;  // Leaves out pairs whose reference is zero.
  double rmse = 0;
  double mean_absolute = 0;
  double p99_absolute = 0;  // Exact, and interpolated as by np.percentile.

  double cosine = 0;  // NaN if either side is all zeros.
  // 10 log10(sum of reference^2 / sum of error^2). Infinite with no error.
  double sqnr_db = 0;
  // How many pairs those two leave out, because they would hide the errors of
  // the rest, as an attention mask's -3.4e38 does. Such a pair is equal, or
  // negative and equal to 2^-7. Its magnitude is in a narrow band that starts
  // at 8192 or above, and at least 16 times above all smaller ones.
  int64_t huge_count = 0;
};

// Which pairs count, and what x stands for.
struct CompareOptions {
  // A bool or integer mask that broadcasts to the shape. Pairs where it is zero
  // are left out.
  const TensorView* where = nullptr;
  // Of x, which has any integer type.
  std::optional<Quantization> quantization = std::nullopt;
};

// The shapes must be equal. The types and strides need not be.
AXISFOLD_API StatusOr<Comparison> Compare(const TensorView& x,
                                          const TensorView& reference,
                                          const Tolerance& tolerance = {},
                                          Executor* executor = nullptr,
                                          const CompareOptions& options = {});

// Bounds on a whole tensor, which replace the elementwise test.
struct AXISFOLD_API Thresholds {
  Status Validate() const;

  std::optional<double> min_cosine = std::nullopt;
  std::optional<double> min_sqnr_db = std::nullopt;
};

// A NaN or an infinity on one side always fails. A reference of zeros has
// neither figure, so there the elementwise test decides.
AXISFOLD_API bool Matches(const Comparison& found,
                          const Thresholds& bounds = {});

// Means over the rows of two tensors of logits. A row in which nothing is above
// -inf on either side, or all is left out, does not count.
struct ClassAgreement {
  double top1 = 0;  // The share of rows with the same argmax.
  double kl = 0;    // KL(softmax(reference) || softmax(x)), in nats.
};

// A row runs over `axes`.
AXISFOLD_API StatusOr<ClassAgreement> CompareClasses(
    const TensorView& x, const TensorView& reference, const Axes& axes,
    Executor* executor = nullptr, const CompareOptions& options = {});

// Writes x - reference in float64, for the `count` positions from `first` on. A
// NaN or an infinity on one side gives +inf. A pair that is left out, or the
// same NaN or infinity twice, gives NaN.
AXISFOLD_API Status ComputeErrors(const TensorView& x,
                                  const TensorView& reference, int64_t first,
                                  int64_t count, double* errors,
                                  const CompareOptions& options = {});

// x in `shape`, if the two shapes differ by extents of 1 alone.
AXISFOLD_API std::optional<TensorView> MatchShape(const TensorView& x,
                                                  const Dims& shape);

// An order for Transposed after which MatchShape succeeds, if there is one.
// Axes of equal extent keep their order.
AXISFOLD_API std::optional<Dims> FindTransposition(const Dims& from,
                                                   const Dims& to);

}  // namespace axisfold

#endif  // AXISFOLD_INSPECT_H_
