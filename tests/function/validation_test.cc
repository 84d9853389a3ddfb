// Bad calls get an error that names the cause, and change nothing.

#include <cmath>

#include "axisfold/reduce.h"
#include "axisfold/reduce_plan.h"
#include "axisfold/simd_target.h"
#include "tests/support/assertions.h"
#include "tests/support/check.h"

namespace axisfold::test {
namespace {

using Op = ReduceOp;
constexpr DType kF32 = DType::kFloat32;
constexpr StatusCode kArgument = StatusCode::kInvalidArgument;
constexpr StatusCode kAxis = StatusCode::kInvalidAxis;
constexpr StatusCode kType = StatusCode::kInvalidType;

Status Validate(const ReduceDescriptor& descriptor,
                const TensorSpec& x = {kF32, {2, 3}},
                const TensorSpec* where = nullptr) {
  Status status = InferResults(descriptor, x, where).status();
  EXPECT_EQ(ReducePlan::Create(descriptor, x, where).status().code(),
            status.code());
  return status;
}

class Validation : public OpTest {};
INSTANTIATE_FOR_OPS(Validation, op.form != OpForm::kSelect);

TEST_P(Validation, NamesTheBadAxis) {
  EXPECT_TRUE(Fails(Validate({GetParam().op, {5}}), kAxis, "5"));
  EXPECT_TRUE(Fails(Validate({GetParam().op, {-3}}), kAxis, "-3"));
  EXPECT_TRUE(Fails(Validate({GetParam().op, {INT64_MIN}}), kAxis));
  EXPECT_FALSE(Validate({GetParam().op, {1, -1}}).ok());
}

TEST_P(Validation, EmptyExtentIsAnErrorWhereThereIsNoIdentity) {
  const bool needs =
      GetParam().has(kNeedsElement) || GetParam().form == OpForm::kTopK;
  EXPECT_EQ(Validate({GetParam().op, {1}}, {kF32, {2, 0}}).ok(), !needs);
  EXPECT_OK(Validate({GetParam().op, {1}}, {kF32, {0, 2}}));
}

TEST_P(Validation, FollowsTheTableOfOps) {
  const OpInfo& op = GetParam();
  ReduceDescriptor d{op.op, {1}};
  const TensorSpec bytes(DType::kInt8, {2, 3});
  if (op.results[0].rule == ResultRule::kFloatOnly) {
    EXPECT_TRUE(Fails(Validate(d, bytes), kType, "int8"));
  }
  d.backend = Backend::kEigen;
  const Status on_eigen = ReducePlan::Create(d, {kF32, {2, 3}}).status();
  EXPECT_TRUE(op.has(kHasFunctor)
                  ? IsOk(on_eigen)
                  : Fails(on_eigen, StatusCode::kUnsupported, op.name));
  d.backend = Backend::kAuto;
  d.quantization = {0.5, 3};
  EXPECT_EQ(Validate(d, bytes).ok(), op.has(kTakesQuantized));
  EXPECT_FALSE(Validate(d).ok());
}

TEST(Refuses, RepeatedAxes) {
  EXPECT_TRUE(Fails(Validate({Op::kSum, {0, 0}}), kAxis, "0"));
  EXPECT_TRUE(Fails(Validate({Op::kSum, std::vector<int>(17, 0)}), kAxis));
}

TEST(Refuses, BadSpecsAndEnums) {
  EXPECT_OK(Validate({}, {kF32, std::vector<int>(16, 1)}));
  EXPECT_TRUE(
      Fails(Validate({}, {kF32, std::vector<int>(17, 1)}), kArgument, "rank"));
  EXPECT_TRUE(Fails(Validate({}, {kF32, {1LL << 40, 1LL << 40}}), kArgument));
  EXPECT_FALSE(Validate({static_cast<Op>(200)}).ok());
  EXPECT_FALSE(Validate({Op::kSum, {}, false, static_cast<DType>(200)}).ok());
  EXPECT_TRUE(Fails(SetSimdTarget("Z80"), kArgument, "Z80") ||
              Fails(SetSimdTarget("Z80"), StatusCode::kUnsupported, "Z80"));
}

TEST(Refuses, IndexTypesThatCannotHoldTheAnswer) {
  ReduceDescriptor d{Op::kArgMax};
  d.index_dtype = DType::kUInt8;
  EXPECT_OK(Validate(d, {kF32, {16, 16}}));
  EXPECT_NE(std::string(Validate(d, {kF32, {257}}).message()).find("uint8"),
            std::string::npos);
  const TensorSpec mask(DType::kBool, {3});
  EXPECT_FALSE(Validate(d, {kF32, {3}}, &mask).ok());
  d.skip_nan = true;
  EXPECT_FALSE(Validate(d).ok());
  d.index_dtype = DType::kInt32;
  EXPECT_OK(Validate(d, {kF32, {1LL << 31}}));
  EXPECT_FALSE(Validate(d, {kF32, {(1LL << 31) + 1}}).ok());
  d.index_dtype = kF32;
  EXPECT_TRUE(Fails(Validate(d), kType, "float32"));
}

TEST(Refuses, MasksThatDoNotBroadcast) {
  const auto with_mask = [](DType dtype, const Dims& shape) {
    const TensorSpec mask(dtype, shape);
    return Validate({}, {kF32, {2, 3}}, &mask);
  };
  EXPECT_OK(with_mask(DType::kBool, {}));
  EXPECT_OK(with_mask(DType::kInt64, {2, 1}));
  EXPECT_TRUE(Fails(with_mask(DType::kBool, {2}), kArgument, "(2,)"));
  EXPECT_TRUE(Fails(with_mask(DType::kBool, {2, 2, 3}), kArgument));
  EXPECT_TRUE(Fails(with_mask(kF32, {2, 3}), kType, "float32"));
}

TEST(Refuses, BadParameters) {
  ReduceDescriptor top{Op::kTopK, {1}};
  for (const int k : {-1, 4}) {
    top.k = k;
    EXPECT_TRUE(Fails(Validate(top), kArgument, std::to_string(k)));
  }
  EXPECT_FALSE(Validate({Op::kTopK, {0, 1}}).ok());
  EXPECT_FALSE(Validate({Op::kSelectAbove, {0}}).ok());
  ReduceDescriptor normalize{Op::kNormalize};
  normalize.p = 3;
  EXPECT_TRUE(Fails(Validate(normalize), kArgument, "3"));
  ReduceDescriptor sum{Op::kSum};
  for (const float scale : {0.0F, -1.0F, INFINITY, NAN}) {
    sum.quantization = {scale, 0};
    EXPECT_TRUE(Fails(Validate(sum, {DType::kInt8, {2}}), kArgument, "scale"));
  }
}

TEST(Refuses, OutputsThatDoNotFitAndLeavesThemAlone) {
  const Array x(kF32, {2, 3}, {1, 2, 3, 4, 5, 6});
  const TensorSpec misfits[] = {
      {kF32, {3}}, {DType::kInt32, {2}}, {kF32, {2}, {8}}};
  for (const TensorSpec& spec : misfits) {
    const Array out(spec);
    const std::string before = BytesOf(out);
    EXPECT_FALSE(function::Sum(x, out, {1}).ok());
    EXPECT_EQ(BytesOf(out), before);
  }
  Tensor out;
  ASSERT_OK(function::Sum(x, &out, {1}));
  EXPECT_FALSE(function::Sum(x, &out, {2}).ok());
  EXPECT_FALSE(function::MinMax(x, &out, Output()).ok());
  EXPECT_FALSE(function::MinMax(x, &out, &out).ok());
  EXPECT_EQ(ValuesOf(out), (Reals{6, 15}));
}

TEST(Refuses, NullsAndOverlaps) {
  const Array x(kF32, {2, 3}, {1, 2, 3, 4, 5, 6});
  const Array out(kF32, {0, 0});
  const MutableTensorView inside_x(x.data(), out.spec());
  EXPECT_TRUE(Fails(function::Sum(x, inside_x, {1}), kArgument, "overlap"));
  EXPECT_TRUE(Fails(function::MinMax(x, out, out, {1}), kArgument, "overlap"));
  EXPECT_FALSE(function::Sum({nullptr, x.spec()}, out, {1}).ok());
  EXPECT_FALSE(
      function::Sum(x, MutableTensorView(nullptr, out.spec()), {1}).ok());
  EXPECT_FALSE(function::Sum(x, Output(), {1}).ok());
  EXPECT_EQ(ValuesOf(x), (Reals{1, 2, 3, 4, 5, 6}));
}

TEST(Refuses, OperandsThatWereNotPlanned) {
  const Array x(kF32, {2, 2}, {1, 2, 3, 4});
  const Array out(kF32, {0, 0});
  const Array mask(DType::kBool, {1, 1});
  const auto plan = ReducePlan::Create({Op::kSum, {1}}, x.spec());
  ASSERT_OK(plan.status());
  EXPECT_FALSE(plan->Run(Array(TensorSpec(kF32, {2, 3})), out).ok());
  EXPECT_FALSE(plan->Run(Array(TensorSpec(DType::kInt32, {2, 2})), out).ok());
  EXPECT_FALSE(plan->Run({&x, &mask, &out}).ok());
  EXPECT_FALSE(plan->Run(Operands()).ok());
  EXPECT_EQ(ValuesOf(out), (Reals{0, 0}));
  ASSERT_OK(plan->Run(*x.Transposed({1, 0}), out));
  EXPECT_EQ(ValuesOf(out), (Reals{4, 6}));
}

TEST(Parameters, EachBelongsToItsOpsAndCountsInEquality) {
  EXPECT_TRUE(Takes(ReduceOp::kStd, &ReduceDescriptor::ddof));
  EXPECT_FALSE(Takes(ReduceOp::kStd, &ReduceDescriptor::eps));
  EXPECT_FALSE(Takes(ReduceOp::kSum, &ReduceDescriptor::ddof));
  ForEachParameter([](const auto& parameter) {
    ReduceDescriptor changed;
    auto& value = changed.*parameter.member;
    value = value == 0 ? 1 : 0;
    EXPECT_TRUE(changed != ReduceDescriptor()) << parameter.name;
  });
}

}  // namespace
}  // namespace axisfold::test
