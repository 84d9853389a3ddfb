// Answers worked out by hand: the faults that other libraries have shipped, and
// the corners of docs/numerics.md. They check the reference too.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "tests/support/check.h"
#include "tests/support/expected.h"

namespace axisfold::test {
namespace {

using Op = ReduceOp;
constexpr DType kF16 = DType::kFloat16;
constexpr DType kF32 = DType::kFloat32;
constexpr DType kF64 = DType::kFloat64;

// Whether the op gives these results, one after the other, for the list; floats
// within 2^-20. Then the same for the list in every loop shape.
testing::AssertionResult Gives(const ReduceDescriptor& descriptor, DType dtype,
                               const Reals& list, const Reals& answers) {
  const auto find_fault = [&](const Case& c) -> std::string {
    const Results results = RunCase(c);
    if (!results.status.ok()) return results.status.message();
    Reals actual = ValuesOf(results.first);
    if (InfoOf(c.descriptor.op).num_results() == 2) {
      for (const Real value : ValuesOf(results.second)) actual.push_back(value);
    }
    if (actual.size() != answers.size()) return "another number of results";
    const Real slack = IsFloat(results.first.dtype()) ? 0x1p-20 : 0;
    std::vector<Interval> intervals;
    for (const Real answer : answers) {
      const auto [low, high] =
          std::minmax({answer * (1 - slack), answer * (1 + slack)});
      intervals.push_back({low, high});
    }
    return Mismatch(intervals, actual);
  };
  const testing::AssertionResult result =
      OnEveryEngine({descriptor, {dtype, list}}, find_fault);
  if (!result || list.empty()) return result;
  return MatchesInEveryLoopShape(descriptor, dtype, {list});
}

template <typename Field, typename Value>
ReduceDescriptor With(ReduceDescriptor descriptor,
                      Field ReduceDescriptor::*field, Value value) {
  descriptor.*field = value;
  return descriptor;
}

ReduceDescriptor As(Op op, DType out_dtype) {
  return {op, {}, false, out_dtype};
}

ReduceDescriptor SkippingNaN(const ReduceDescriptor& descriptor) {
  return With(descriptor, &ReduceDescriptor::skip_nan, true);
}

ReduceDescriptor Top(int k) {
  return With({Op::kTopK, {0}}, &ReduceDescriptor::k, k);
}

ReduceDescriptor Above(double threshold) {
  return With({Op::kSelectAbove}, &ReduceDescriptor::threshold, threshold);
}

TEST(KnownAnswers, FloatsAccumulateWide) {
  EXPECT_TRUE(Gives({Op::kSum}, kF32, Reals(400'000, 0.1), {40'000}));
  EXPECT_TRUE(Gives({Op::kSum}, kF16, Reals(5000, 1), {5000}));
  EXPECT_TRUE(Gives({Op::kMean}, kF16, Reals(70'000, 1), {1}));
  EXPECT_TRUE(Gives(As(Op::kSum, kF32), kF16, Reals(70'000, 1), {70'000}));
  EXPECT_TRUE(Gives({Op::kVar}, kF32, {10'000, 10'001, 10'002}, {2.0 / 3}));
}

TEST(KnownAnswers, IntegersDoNotWrap) {
  EXPECT_TRUE(Gives({Op::kMean}, DType::kUInt8, Reals(224 * 224, 200), {200}));
  EXPECT_TRUE(
      Gives({Op::kSum}, DType::kUInt8, Reals(9'000'000, 255), {2'295'000'000}));
  EXPECT_TRUE(
      Gives({Op::kSum}, DType::kInt32, Reals(8, INT32_MAX), {17'179'869'176}));
  EXPECT_TRUE(
      Gives({Op::kMean}, DType::kInt32, Reals(8, INT32_MAX), {INT32_MAX}));
  EXPECT_TRUE(Gives({Op::kMean}, DType::kInt64, Reals(8, INT64_MAX), {0x1p63}));
  EXPECT_TRUE(Gives({Op::kSum}, DType::kInt64, {0x1p53, 1}, {0x1p53L + 1}));
  EXPECT_TRUE(Gives({Op::kMax}, DType::kInt64, {1, 0x1p31, 2, 3}, {0x1p31}));
  EXPECT_TRUE(Gives({Op::kAbsMax}, DType::kInt8, {127, -128}, {128}));
  EXPECT_TRUE(
      Gives({Op::kL1Norm}, DType::kInt64, {INT64_MIN, INT64_MIN}, {0x1p64}));
}

TEST(KnownAnswers, IntegerTotalsAreModulo2To64) {
  EXPECT_TRUE(Gives({Op::kSum}, DType::kInt64, {INT64_MAX, 1}, {INT64_MIN}));
  EXPECT_TRUE(Gives({Op::kProd}, DType::kUInt64, {0x1p63L + 1, 2}, {2}));
  EXPECT_TRUE(Gives({Op::kSumSquare}, DType::kInt64, {0x1p32, -3}, {9}));
}

TEST(KnownAnswers, NothingOverflowsOrVanishesMidway) {
  EXPECT_TRUE(Gives({Op::kMean}, kF32, {3e38, 3e38}, {3e38}));
  EXPECT_TRUE(Gives({Op::kSum}, kF32, {3e38, 3e38, -3e38}, {3e38}));
  EXPECT_TRUE(Gives({Op::kL2Norm}, kF32, {3e20, 4e20}, {5e20}));
  EXPECT_TRUE(Gives({Op::kL2Norm}, kF32, {3e-30, 4e-30}, {5e-30}));
  EXPECT_TRUE(Gives({Op::kStd}, kF32, {3e38, -3e38}, {3e38}));
  EXPECT_TRUE(Gives({Op::kStd}, kF32, {1e-30, 3e-30}, {1e-30}));
  EXPECT_TRUE(Gives({Op::kNormalize}, kF32, {3e20, 4e20}, {0.6, 0.8}));
  EXPECT_TRUE(Gives({Op::kSoftmax}, kF32, {-1e30, -1e30}, {0.5, 0.5}));
  EXPECT_TRUE(Gives({Op::kLogSumExp}, kF32, {1e30, 1e30}, {1e30}));
}

TEST(KnownAnswers, NorInFloat64) {
  const auto eps = &ReduceDescriptor::eps;
  const Real half = std::sqrt(0.5L);
  EXPECT_TRUE(Gives({Op::kMean}, kF64, {1e308, 1e308}, {1e308}));
  EXPECT_TRUE(Gives({Op::kSum}, kF64, {1e308, 1e308, -1e308}, {1e308}));
  EXPECT_TRUE(Gives({Op::kSum}, kF64, {1e308, 1e308, -kInf}, {-kInf}));
  EXPECT_TRUE(Gives({Op::kMean}, kF64, Reals(100'000, 1e305), {1e305}));
  EXPECT_TRUE(Gives({Op::kStd}, kF64, {1e200, -1e200}, {1e200}));
  EXPECT_TRUE(Gives({Op::kStd}, kF64, {1e-200, -1e-200}, {1e-200}));
  EXPECT_TRUE(Gives({Op::kVar}, kF64, {1e154, -1e154, 1e154, -1e154}, {1e308}));
  EXPECT_TRUE(
      Gives({Op::kMeanStd}, kF64, {1.7e308, 1.5e308}, {1.6e308, 1e307}));
  EXPECT_TRUE(Gives({Op::kL2Norm}, kF64, {1e200, -1e200}, {1e200 / half}));
  EXPECT_TRUE(Gives({Op::kL2Norm}, kF64, {0x3p-1074, 0x4p-1074}, {0x5p-1074}));
  EXPECT_TRUE(Gives({Op::kNormalize}, kF64, {1e200, -1e200}, {half, -half}));
  EXPECT_TRUE(Gives({Op::kNormalize}, kF64, {1.7e308, 1.7e308}, {half, half}));
  EXPECT_TRUE(Gives({Op::kNormalize}, kF64, {1e140, 1e-160}, {1, 1e-300}));
  EXPECT_TRUE(Gives(With({Op::kNormalize}, eps, 0), kF64, {3e-170, 4e-170},
                    {0.6, 0.8}));
  EXPECT_TRUE(Gives(With({Op::kNormalize}, &ReduceDescriptor::p, 1), kF64,
                    {1e308, 1e308}, {0.5, 0.5}));
}

TEST(KnownAnswers, NorInAProduct) {
  Reals counting(303);
  std::iota(counting.begin(), counting.end(), 0);
  EXPECT_TRUE(Gives({Op::kProd}, kF64, counting, {0}));
  Reals alternating(8000, 2);
  for (size_t i = 1; i < alternating.size(); i += 2) alternating[i] = 0.5;
  EXPECT_TRUE(Gives({Op::kProd}, kF32, alternating, {1}));
  std::sort(alternating.begin(), alternating.end());
  EXPECT_TRUE(Gives({Op::kProd}, kF16, alternating, {1}));
  // The first two give a subnormal number, which has lost most of its bits.
  EXPECT_TRUE(
      Gives({Op::kProd}, kF64, {1.1e-161, 1.1e-161, 1e300}, {1.21e-22}));
  EXPECT_TRUE(Gives({Op::kProd}, kF64, {0x1p-1074, 0x1p1000, 0x1p80}, {64}));
  EXPECT_TRUE(Gives({Op::kProd}, kF64, {1e-300, 1e-300, kInf}, {kInf}));
  EXPECT_TRUE(Gives({Op::kProd}, kF64, {1e300, 0, kInf}, {kNaN}));
}

TEST(KnownAnswers, NorWhereOnlyTheResultIsFloat64) {
  EXPECT_TRUE(
      Gives(As(Op::kLogSoftmax, kF64), kF32, {3e38, -3e38}, {0, -6e38}));
  EXPECT_TRUE(
      Gives(As(Op::kSoftmax, kF64), kF32, {0, -200}, {1, std::exp(-200.0)}));
  EXPECT_TRUE(Gives(As(Op::kNormalize, kF64), kF32, {1e30, 1e-30}, {1, 1e-60}));
}

TEST(KnownAnswers, LongIntegersKeepTheirLowBits) {
  for (const Real first : {17e17L, -0x1p63L, 0x1p63L - 100, 0x1p64L - 100}) {
    Reals counting(100);
    std::iota(counting.begin(), counting.end(), first);
    const DType dtype = first < 0x1p63L ? DType::kInt64 : DType::kUInt64;
    EXPECT_TRUE(Gives({Op::kVar}, dtype, counting, {833.25}));
  }
  EXPECT_TRUE(
      Gives({Op::kStd}, DType::kInt64, {INT64_MIN, INT64_MAX}, {0x1p63}));
  EXPECT_TRUE(
      Gives({Op::kMean}, DType::kInt64, {0x1p62L + 1, -0x1p62L}, {0.5}));
}

TEST(KnownAnswers, Infinities) {
  for (const DType dtype : {kF16, DType::kBFloat16, kF32, kF64}) {
    EXPECT_TRUE(Gives({Op::kMax}, dtype, {-10}, {-10}));
    EXPECT_TRUE(Gives({Op::kMaxWithIndex}, dtype, {-kInf, -kInf}, {-kInf, 0}));
    EXPECT_TRUE(Gives({Op::kMinMax}, dtype, {kInf, kInf}, {kInf, kInf}));
    EXPECT_TRUE(Gives({Op::kSum}, dtype, {1, kInf, 1}, {kInf}));
    EXPECT_TRUE(Gives({Op::kSum}, dtype, {kInf, -kInf}, {kNaN}));
    EXPECT_TRUE(Gives({Op::kLogSumExp}, dtype, {-kInf, -kInf}, {-kInf}));
    EXPECT_TRUE(Gives({Op::kLogSumExp}, dtype, {1, kInf, kInf}, {kInf}));
    EXPECT_TRUE(Gives({Op::kSoftmax}, dtype, {-kInf, 7}, {0, 1}));
    EXPECT_TRUE(Gives({Op::kSoftmax}, dtype, {-kInf, -kInf}, {kNaN, kNaN}));
    EXPECT_TRUE(Gives({Op::kSoftmax}, dtype, {1, kInf}, {kNaN, kNaN}));
  }
}

TEST(KnownAnswers, LogSumExpOfOneLiveElementIsThatElement) {
  for (const int at : {3, 777}) {
    Reals masked(1000, -kInf);
    masked[at] = 0x1.8p-10;
    EXPECT_TRUE(Gives({Op::kLogSumExp}, kF32, masked, {masked[at]}));
  }
}

TEST(KnownAnswers, NaNAndTies) {
  Reals bytes(258, 1);
  bytes.back() = 2;
  EXPECT_TRUE(Gives({Op::kArgMax}, DType::kUInt8, bytes, {257}));
  EXPECT_TRUE(Gives({Op::kArgMin}, kF32, {-kInf, kNaN, -kNaN}, {1}));
  EXPECT_TRUE(Gives({Op::kArgMax}, kF16, {kInf, -kNaN, kNaN}, {1}));
  EXPECT_TRUE(Gives({Op::kArgMax}, kF16, {-1, -0.0, 0.0}, {1}));
  EXPECT_TRUE(Gives({Op::kAll}, kF32, {kNaN, 1}, {1}));
  EXPECT_TRUE(Gives({Op::kAny}, kF16, {-0.0, 0.0}, {0}));
  EXPECT_TRUE(Gives(Top(3), kF32, Reals(10, 7), {7, 7, 7, 0, 1, 2}));
  EXPECT_TRUE(Gives(Top(2), kF32, {1, kInf, -kNaN}, {kNaN, kInf, 2, 1}));
}

TEST(KnownAnswers, Empty) {
  const std::pair<Op, Real> identities[] = {
      {Op::kSum, 0},          {Op::kSumSquare, 0}, {Op::kL1Norm, 0},
      {Op::kL2Norm, 0},       {Op::kProd, 1},      {Op::kAll, 1},
      {Op::kAny, 0},          {Op::kMean, kNaN},   {Op::kVar, kNaN},
      {Op::kLogSumExp, -kInf}};
  for (const auto& [op, identity] : identities) {
    EXPECT_TRUE(Gives({op}, kF32, {}, {identity}));
    EXPECT_TRUE(Gives({op}, DType::kInt8, {}, {identity}));
    EXPECT_TRUE(Gives(SkippingNaN({op}), kF32, {kNaN, kNaN}, {identity}));
    EXPECT_TRUE(MatchesReference({{op, {1}}, {kF32, {2, 0}, {}}}));
  }
  EXPECT_TRUE(MatchesReference({{Op::kMax, {1}}, {kF32, {0, 2}, {}}}));
}

TEST(KnownAnswers, LeftOutElements) {
  EXPECT_TRUE(Gives(SkippingNaN({Op::kMean}), kF32, {1, kNaN, 2}, {1.5}));
  EXPECT_TRUE(Gives(SkippingNaN({Op::kArgMax}), kF32, {kNaN, -kInf}, {1}));
  EXPECT_TRUE(
      Gives(SkippingNaN({Op::kMaxWithIndex}), kF32, {kNaN}, {kNaN, -1}));
  EXPECT_TRUE(Gives(SkippingNaN({Op::kSoftmax}), kF32, {kNaN, 5}, {0, 1}));
  EXPECT_TRUE(Gives(SkippingNaN(Top(2)), kF32, {kNaN, 5}, {5, kNaN, 1, -1}));
}

TEST(KnownAnswers, LeftOutElementsIgnoreTheRestOfTheirRow) {
  const auto gives = [](Op op, const Reals& x, const Reals& mask,
                        const Reals& answers) {
    const Case c = {{op}, {kF32, x}, Array(DType::kBool, mask)};
    return OnEveryEngine(c, [&](const Case& on_engine) {
      const Reals actual = ValuesOf(RunCase(on_engine).first);
      return std::equal(answers.begin(), answers.end(), actual.begin(), Same)
                 ? ""
                 : "other values";
    });
  };
  EXPECT_TRUE(gives(Op::kSoftmax, {1, 2}, {0, 0}, {0, 0}));
  EXPECT_TRUE(gives(Op::kLogSoftmax, {1, 2}, {0, 0}, {-kInf, -kInf}));
  EXPECT_TRUE(gives(Op::kSoftmax, {1, kInf, 2}, {0, 1, 1}, {0, kNaN, kNaN}));
  EXPECT_TRUE(gives(Op::kSoftmax, {-kInf, 2}, {1, 0}, {kNaN, 0}));
  EXPECT_TRUE(gives(Op::kNormalize, {kNaN, 1, 2}, {1, 0, 1}, {kNaN, 0, kNaN}));
  EXPECT_TRUE(Gives(SkippingNaN({Op::kSoftmax}), kF64, {kNaN}, {0}));
}

TEST(KnownAnswers, OutDTypeChangesOnlyTheLastConversion) {
  EXPECT_TRUE(
      Gives(As(Op::kSum, DType::kInt8), DType::kInt8, {100, 100}, {127}));
  EXPECT_TRUE(
      Gives(As(Op::kSum, DType::kInt8), DType::kInt8, {100, 100, -100}, {100}));
  EXPECT_TRUE(Gives(As(Op::kMean, DType::kUInt8), DType::kUInt8, {2, 3}, {2}));
  EXPECT_TRUE(Gives(As(Op::kMean, DType::kUInt8), DType::kUInt8, {3, 4}, {4}));
  EXPECT_TRUE(Gives(As(Op::kMax, DType::kInt32), kF32, {1, kNaN}, {0}));
  EXPECT_TRUE(Gives(As(Op::kMin, DType::kUInt8), kF32, {-3, 1}, {0}));
}

TEST(KnownAnswers, Parameters) {
  const auto ddof = &ReduceDescriptor::ddof;
  EXPECT_TRUE(Gives(With({Op::kVar}, ddof, 1), kF64, {1, 2, 3}, {1}));
  EXPECT_TRUE(Gives(With({Op::kVar}, ddof, 5), kF64, {1, 2, 3}, {kInf}));
  EXPECT_TRUE(Gives({Op::kNormalize}, kF32, {0, 0}, {0, 0}));
  EXPECT_TRUE(Gives(Above(0.1), kF32, {0.1, kNaN, 0.5}, {0.5, 2}));
  EXPECT_TRUE(Gives(Above(0x1p53), DType::kInt64, {0x1p53, 0x1p53L + 1},
                    {0x1p53L + 1, 1}));
  EXPECT_TRUE(Gives(Above(-0.5), DType::kUInt8, {0}, {0, 0}));
}

TEST(KnownAnswers, Quantised) {
  ReduceDescriptor mean{Op::kMean};
  mean.quantization = {0.5, 10};
  EXPECT_TRUE(Gives(mean, DType::kUInt8, {12, 13}, {1.25}));
  mean.out_quantization = {0.5, 100};
  EXPECT_TRUE(Gives(mean, DType::kUInt8, {12, 13}, {102}));
  EXPECT_TRUE(Gives(mean, DType::kUInt8, {13, 14}, {104}));
  EXPECT_TRUE(Gives(mean, DType::kUInt8, {255, 255}, {255}));
}

}  // namespace
}  // namespace axisfold::test
