// The table of ops. Validation, the tool, the bindings, the tests and the
// benchmarks all read it, and know no op by name that they need not.

#ifndef AXISFOLD_REDUCE_OP_H_
#define AXISFOLD_REDUCE_OP_H_

#include <cstdint>
#include <iterator>
#include <optional>
#include <string_view>

namespace axisfold {

// Saved accumulators hold these numbers: append, never reorder.
enum class ReduceOp : uint8_t {
  kMax,
  kMin,
  kSum,
  kMean,
  kProd,
  kAll,
  kAny,
  kArgMax,
  kArgMin,
  kMaxWithIndex,
  kMinWithIndex,
  kSumSquare,
  kL1Norm,
  kL2Norm,
  kNormalize,
  kVar,
  kStd,
  kMeanStd,
  kMinMax,
  kAbsMax,
  kLogSumExp,
  kSoftmax,
  kLogSoftmax,
  kTopK,
  kSelectAbove,
};

// What becomes of the input's shape.
enum class OpForm : uint8_t {
  kReduce,  // The axes go, or stay with extent 1.
  kMap,     // It stays.
  kTopK,    // One axis gets extent k.
  kSelect,  // A list, whose length depends on the values.
};

// How a result's type follows from the input's.
enum class ResultRule : uint8_t {
  kNone,       // There is no such result.
  kSame,       // The input's type.
  kMagnitude,  // Signed integers become unsigned.
  kTotal,      // Integers become 64 bits wide.
  kReal,       // Integers become float64.
  kFloatOnly,  // Integers are an error.
  kTruth,      // bool.
  kIndex,      // The index type.
};

enum OpTrait : uint16_t {
  kNeedsElement = 1 << 0,  // An empty reduced extent is an error.
  kHasFunctor = 1 << 1,    // One of the seven that Eigen can run.
  kAccumulates = 1 << 2,   // Works in an Accumulator.
  kTakesQuantized = 1 << 3,
};

struct ResultInfo {
  ResultRule rule = ResultRule::kNone;
  const char* name = "";
};

struct OpInfo {
  ReduceOp op;
  const char* name;  // As the tool, C and Python spell it.
  OpForm form;
  ResultInfo results[2];
  unsigned traits;
  const char* summary;

  constexpr bool has(OpTrait trait) const { return (traits & trait) != 0; }
  constexpr int num_results() const {
    return results[1].rule == ResultRule::kNone ? 1 : 2;
  }
  constexpr bool has_index() const {
    return results[num_results() - 1].rule == ResultRule::kIndex;
  }
  // If the caller names no axis. Other ops then take all axes.
  constexpr bool defaults_to_last_axis() const {
    return form == OpForm::kMap || form == OpForm::kTopK;
  }
};

// clang-format off
inline constexpr OpInfo kOps[] = {
    {ReduceOp::kMax, "max", OpForm::kReduce, {{ResultRule::kSame, "max"}},
     kNeedsElement | kHasFunctor | kAccumulates | kTakesQuantized,
     "the largest element"},
    {ReduceOp::kMin, "min", OpForm::kReduce, {{ResultRule::kSame, "min"}},
     kNeedsElement | kHasFunctor | kAccumulates | kTakesQuantized,
     "the smallest element"},
    {ReduceOp::kSum, "sum", OpForm::kReduce, {{ResultRule::kTotal, "sum"}},
     kHasFunctor | kAccumulates | kTakesQuantized,
     "the sum"},
    {ReduceOp::kMean, "mean", OpForm::kReduce, {{ResultRule::kReal, "mean"}},
     kHasFunctor | kAccumulates | kTakesQuantized,
     "the arithmetic mean"},
    {ReduceOp::kProd, "prod", OpForm::kReduce, {{ResultRule::kTotal, "prod"}},
     kHasFunctor | kAccumulates | kTakesQuantized,
     "the product"},
    {ReduceOp::kAll, "all", OpForm::kReduce, {{ResultRule::kTruth, "all"}},
     kHasFunctor | kAccumulates,
     "whether every element is non-zero"},
    {ReduceOp::kAny, "any", OpForm::kReduce, {{ResultRule::kTruth, "any"}},
     kHasFunctor | kAccumulates,
     "whether some element is non-zero"},
    {ReduceOp::kArgMax, "argmax", OpForm::kReduce,
     {{ResultRule::kIndex, "indices"}},
     kNeedsElement | kTakesQuantized,
     "the index of the first largest element"},
    {ReduceOp::kArgMin, "argmin", OpForm::kReduce,
     {{ResultRule::kIndex, "indices"}},
     kNeedsElement | kTakesQuantized,
     "the index of the first smallest element"},
    {ReduceOp::kMaxWithIndex, "max_with_index", OpForm::kReduce,
     {{ResultRule::kSame, "values"}, {ResultRule::kIndex, "indices"}},
     kNeedsElement | kTakesQuantized,
     "the largest element and its index"},
    {ReduceOp::kMinWithIndex, "min_with_index", OpForm::kReduce,
     {{ResultRule::kSame, "values"}, {ResultRule::kIndex, "indices"}},
     kNeedsElement | kTakesQuantized,
     "the smallest element and its index"},
    {ReduceOp::kSumSquare, "sum_square", OpForm::kReduce,
     {{ResultRule::kTotal, "sum_square"}},
     kTakesQuantized,
     "the sum of squares"},
    {ReduceOp::kL1Norm, "l1_norm", OpForm::kReduce,
     {{ResultRule::kReal, "l1_norm"}},
     0,
     "the sum of absolute values"},
    {ReduceOp::kL2Norm, "l2_norm", OpForm::kReduce,
     {{ResultRule::kReal, "l2_norm"}},
     0,
     "the Euclidean length"},
    {ReduceOp::kNormalize, "normalize", OpForm::kMap,
     {{ResultRule::kFloatOnly, "normalize"}},
     0,
     "each element over max(p-norm, eps)"},
    {ReduceOp::kVar, "var", OpForm::kReduce, {{ResultRule::kReal, "var"}},
     kAccumulates,
     "the variance"},
    {ReduceOp::kStd, "std", OpForm::kReduce, {{ResultRule::kReal, "std"}},
     kAccumulates,
     "the standard deviation"},
    {ReduceOp::kMeanStd, "mean_std", OpForm::kReduce,
     {{ResultRule::kReal, "mean"}, {ResultRule::kReal, "std"}},
     kAccumulates,
     "the mean and the standard deviation"},
    {ReduceOp::kMinMax, "min_max", OpForm::kReduce,
     {{ResultRule::kSame, "min"}, {ResultRule::kSame, "max"}},
     kNeedsElement | kAccumulates,
     "the smallest and the largest element"},
    {ReduceOp::kAbsMax, "abs_max", OpForm::kReduce,
     {{ResultRule::kMagnitude, "abs_max"}},
     kNeedsElement | kAccumulates,
     "the largest absolute value"},
    {ReduceOp::kLogSumExp, "logsumexp", OpForm::kReduce,
     {{ResultRule::kReal, "logsumexp"}},
     0,
     "log(sum(exp(x))), without overflow"},
    {ReduceOp::kSoftmax, "softmax", OpForm::kMap,
     {{ResultRule::kFloatOnly, "softmax"}},
     0,
     "exp(x) / sum(exp(x))"},
    {ReduceOp::kLogSoftmax, "log_softmax", OpForm::kMap,
     {{ResultRule::kFloatOnly, "log_softmax"}},
     0,
     "x - logsumexp(x)"},
    {ReduceOp::kTopK, "topk", OpForm::kTopK,
     {{ResultRule::kSame, "values"}, {ResultRule::kIndex, "indices"}},
     0,
     "the k largest or smallest along one axis, sorted, and their indices"},
    {ReduceOp::kSelectAbove, "select_above", OpForm::kSelect,
     {{ResultRule::kSame, "values"}, {ResultRule::kIndex, "indices"}},
     0,
     "the elements above a threshold, in order, and their flat indices"},
};
// clang-format on

inline constexpr int kNumOps = static_cast<int>(std::size(kOps));

constexpr bool IsValid(ReduceOp op) { return static_cast<int>(op) < kNumOps; }
constexpr const OpInfo& InfoOf(ReduceOp op) {
  return kOps[static_cast<int>(op)];
}
constexpr const char* NameOf(ReduceOp op) { return InfoOf(op).name; }

constexpr std::optional<ReduceOp> FindOp(std::string_view name) {
  for (const OpInfo& info : kOps) {
    if (name == info.name) return info.op;
  }
  return std::nullopt;
}

}  // namespace axisfold

#endif  // AXISFOLD_REDUCE_OP_H_
