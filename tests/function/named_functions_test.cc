// Each function in reduce.h hands the right op and parameters on.

#include <type_traits>

#include "axisfold/reduce.h"
#include "tests/support/assertions.h"
#include "tests/support/expected.h"

namespace axisfold::test {
namespace {

using Op = ReduceOp;

class NamedFunctions : public testing::Test {
 protected:
  testing::AssertionResult Did(const ReduceDescriptor& descriptor,
                               const Status& status) const {
    if (!status.ok()) return IsOk(status);
    const std::string fault = Mismatch(Expect({descriptor, x}), a, b);
    return testing::AssertionResult(fault.empty()) << fault;
  }

  const Array x{DType::kFloat32, {2, 3}, {1, -5, 3, 0, 4, 2}};
  Tensor a;
  Tensor b;
};

TEST_F(NamedFunctions, WithoutParameters) {
  const std::pair<Op, decltype(&function::Max)> one_result[] = {
      {Op::kMax, function::Max},       {Op::kMin, function::Min},
      {Op::kSum, function::Sum},       {Op::kMean, function::Mean},
      {Op::kProd, function::Prod},     {Op::kAll, function::All},
      {Op::kAny, function::Any},       {Op::kArgMax, function::ArgMax},
      {Op::kArgMin, function::ArgMin}, {Op::kSumSquare, function::SumSquare},
      {Op::kL1Norm, function::L1Norm}, {Op::kL2Norm, function::L2Norm},
      {Op::kAbsMax, function::AbsMax}, {Op::kLogSumExp, function::LogSumExp}};
  for (const auto& [op, call] : one_result) {
    EXPECT_TRUE(Did({op, {1}, true}, call(x, &a, {1}, true, {}))) << NameOf(op);
  }
  EXPECT_TRUE(Did({Op::kMinMax}, function::MinMax(x, &a, &b)));
  EXPECT_TRUE(Did({Op::kMaxWithIndex}, function::MaxWithIndex(x, &a, &b)));
  EXPECT_TRUE(Did({Op::kMinWithIndex}, function::MinWithIndex(x, &a, &b)));
  EXPECT_TRUE(Did({Op::kSoftmax, {1}}, function::Softmax(x, &a)));
  EXPECT_TRUE(Did({Op::kLogSoftmax, {1}}, function::LogSoftmax(x, &a)));
}

TEST_F(NamedFunctions, WithParameters) {
  ReduceDescriptor d{Op::kVar, {1}};
  d.ddof = 1;
  d.p = 1;
  d.eps = 7;
  d.k = 2;
  d.largest = false;
  d.threshold = 2;
  const auto as = [&](Op op) {
    d.op = op;
    return d;
  };
  EXPECT_TRUE(Did(as(Op::kVar), function::Var(x, &a, {1}, false, 1)));
  EXPECT_TRUE(Did(as(Op::kStd), function::Std(x, &a, {1}, false, 1)));
  EXPECT_TRUE(
      Did(as(Op::kMeanStd), function::MeanStd(x, &a, &b, {1}, false, 1)));
  EXPECT_TRUE(Did(as(Op::kNormalize), function::Normalize(x, &a, {1}, 1, 7)));
  EXPECT_TRUE(Did(as(Op::kTopK), function::TopK(x, &a, &b, 2, 1, false)));
  d.axes = {};
  EXPECT_TRUE(Did(as(Op::kSelectAbove), function::SelectAbove(x, &a, &b, 2)));
}

TEST_F(NamedFunctions, TakeOptions) {
  const Array mask(DType::kBool, {1, 0, 1});
  ReduceOptions options;
  options.where = &mask;
  options.out_dtype = DType::kInt8;
  ASSERT_OK(function::Sum(x, &a, {1}, false, options));
  EXPECT_EQ(a.dtype(), DType::kInt8);
  EXPECT_EQ(ValuesOf(a), (Reals{4, 2}));
}

TEST_F(NamedFunctions, ReuseATensorEvenIfItIsTheInput) {
  ASSERT_OK(function::SumSquare(x, &a, Axes::None()));
  const void* buffer = a.data();
  ASSERT_OK(function::Sum(x, &a, {0}));
  EXPECT_EQ(a.data(), buffer);
  ASSERT_OK(
      function::SumSquare(*a.view().Sliced(0, {{}, {}, -1}), &a, Axes::None()));
  EXPECT_EQ(ValuesOf(a), (Reals{25, 1, 1}));
}

TEST_F(NamedFunctions, SelectAboveCountsBeyondItsCapacity) {
  const Array values(DType::kFloat32, {0, 0});
  const Array indices(DType::kInt64, {0, 0});
  const StatusOr<int64_t> count =
      function::SelectAbove(x, values, indices, 0.5);
  ASSERT_OK(count.status());
  EXPECT_EQ(*count, 4);
  EXPECT_EQ(ValuesOf(values), (Reals{1, 3}));
  EXPECT_EQ(ValuesOf(indices), (Reals{0, 2}));
}

// Whether a call compiles with an argument of type T as its `value`.
#define TAKES(T, ...)                              \
  Compiles<T>([](const TensorView& x, Tensor* out, \
                 auto value) -> decltype(function::__VA_ARGS__, void()) {})

template <typename T, typename Call>
constexpr bool Compiles(Call /*call*/) {
  return std::is_invocable_v<Call, TensorView, Tensor*, T>;
}

enum FDDataType { BOOL, INT16, INT32 };  // Unscoped, as FastDeploy's is.

#define TAKES_ONLY(as_bool, as_integer, as_float, ...)        \
  static_assert(TAKES(bool, __VA_ARGS__) == (as_bool) &&      \
                TAKES(int, __VA_ARGS__) == (as_integer) &&    \
                TAKES(size_t, __VA_ARGS__) == (as_integer) && \
                TAKES(float, __VA_ARGS__) == (as_float) &&    \
                TAKES(double, __VA_ARGS__) == (as_float) &&   \
                !TAKES(FDDataType, __VA_ARGS__) &&            \
                !TAKES(DType, __VA_ARGS__) && !TAKES(Tensor*, __VA_ARGS__))
#define TAKES_A_BOOL(...) TAKES_ONLY(true, false, false, __VA_ARGS__)
#define TAKES_AN_INTEGER(...) TAKES_ONLY(false, true, false, __VA_ARGS__)
#define TAKES_A_NUMBER(...) TAKES_ONLY(false, true, true, __VA_ARGS__)

TEST(Parameters, TakeOnlyTheirOwnKindOfValue) {
  TAKES_A_BOOL(Max(x, out, {1}, value));
  TAKES_A_BOOL(Min(x, out, {1}, value));
  TAKES_A_BOOL(AbsMax(x, out, {1}, value));
  TAKES_A_BOOL(Sum(x, out, {1}, value));
  TAKES_A_BOOL(SumSquare(x, out, {1}, value));
  TAKES_A_BOOL(Prod(x, out, {1}, value));
  TAKES_A_BOOL(Mean(x, out, {1}, value));
  TAKES_A_BOOL(L1Norm(x, out, {1}, value));
  TAKES_A_BOOL(L2Norm(x, out, {1}, value));
  TAKES_A_BOOL(All(x, out, {1}, value));
  TAKES_A_BOOL(Any(x, out, {1}, value));
  TAKES_A_BOOL(ArgMax(x, out, {1}, value));
  TAKES_A_BOOL(ArgMin(x, out, {1}, value));
  TAKES_A_BOOL(Var(x, out, {1}, value));
  TAKES_A_BOOL(Std(x, out, {1}, value));
  TAKES_A_BOOL(LogSumExp(x, out, {1}, value));
  TAKES_A_BOOL(MinMax(x, out, out, {1}, value));
  TAKES_A_BOOL(MaxWithIndex(x, out, out, {1}, value));
  TAKES_A_BOOL(MinWithIndex(x, out, out, {1}, value));
  TAKES_A_BOOL(MeanStd(x, out, out, {1}, value));
  TAKES_A_BOOL(TopK(x, out, out, 1, 0, value));
  TAKES_AN_INTEGER(TopK(x, out, out, value));
  TAKES_AN_INTEGER(TopK(x, out, out, 1, value));
  TAKES_AN_INTEGER(Normalize(x, out, {1}, value));
  TAKES_A_NUMBER(Normalize(x, out, {1}, 2, value));
  TAKES_A_NUMBER(Var(x, out, {1}, false, value));
  TAKES_A_NUMBER(Std(x, out, {1}, false, value));
  TAKES_A_NUMBER(MeanStd(x, out, out, {1}, false, value));
  TAKES_A_NUMBER(SelectAbove(x, out, out, value));
  TAKES_A_NUMBER(SelectAbove(x, out->view(), out->view(), value));
}

TEST(Descriptors, DifferInEveryField) {
  using D = ReduceDescriptor;
  void (*const changes[])(D&) = {
      [](D& d) { d.op = Op::kMax; },
      [](D& d) { d.axes = Axes::None(); },
      [](D& d) { d.keep_dims = true; },
      [](D& d) { d.out_dtype = DType::kInt8; },
      [](D& d) { d.index_dtype = DType::kInt32; },
      [](D& d) { d.skip_nan = true; },
      [](D& d) { d.quantization = Quantization(); },
      [](D& d) { d.out_quantization = Quantization(); },
      [](D& d) { d.backend = Backend::kEigen; },
      [](D& d) { d.ddof = 1; },
      [](D& d) { d.p = 1; },
      [](D& d) { d.eps = 1; },
      [](D& d) { d.k = 2; },
      [](D& d) { d.largest = false; },
      [](D& d) { d.threshold = 1; }};
  EXPECT_TRUE(D() == D());
  for (const auto& change : changes) {
    D changed;
    change(changed);
    EXPECT_TRUE(changed != D()) << &change - changes;
  }
}

TEST(OpTable, IsInTheOrderOfItsEnum) {
  for (const OpInfo& op : kOps) {
    EXPECT_EQ(&InfoOf(op.op), &op);
    EXPECT_EQ(FindOp(op.name), op.op);
  }
}

}  // namespace
}  // namespace axisfold::test
