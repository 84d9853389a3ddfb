// The questions that people ask of a tensor dump: what is in it, where did the
// NaN appear, and does it match the reference? Each call takes any view, reads
// memory once, and gives the same bits with any executor.
//
// A position counts elements in C order, and is -1 where there is none.

#ifndef AXISFOLD_INSPECT_H_
#define AXISFOLD_INSPECT_H_

#include <cstdint>
#include <type_traits>
#include <variant>
#include <vector>

#include "axisfold/cast.h"
#include "axisfold/executor.h"
#include "axisfold/export.h"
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

  // Over the pairs in which both are finite.
  LargestError absolute;
  LargestError relative;  // Leaves out pairs whose reference is zero.
  double rmse = 0;        // NaN if there are no such pairs.
  double cosine = 0;      // NaN if either side is all zeros.
};

// The shapes must be equal. The types and strides need not be.
AXISFOLD_API StatusOr<Comparison> Compare(const TensorView& x,
                                          const TensorView& reference,
                                          const Tolerance& tolerance = {},
                                          Executor* executor = nullptr);

}  // namespace axisfold

#endif  // AXISFOLD_INSPECT_H_
