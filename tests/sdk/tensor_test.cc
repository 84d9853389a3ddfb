// Tensor, its views and their specs.

#include "axisfold/tensor.h"

#include "tests/support/array.h"
#include "tests/support/assertions.h"

namespace axisfold::test {
namespace {

constexpr DType kF32 = DType::kFloat32;
constexpr StatusCode kArgument = StatusCode::kInvalidArgument;

TEST(TensorSpec, RefusesWhatCannotBeAddressed) {
  const auto validate = [](const TensorSpec& spec) { return spec.Validate(); };
  EXPECT_OK(validate({kF32, {}}));
  EXPECT_OK(validate({kF32, {3, 0}}));
  EXPECT_TRUE(Fails(validate({kF32, {2, -1}}), kArgument, "negative"));
  EXPECT_TRUE(
      Fails(validate({kF32, std::vector<int>(17, 1)}), kArgument, "16"));
  EXPECT_TRUE(
      Fails(validate({kF32, {1LL << 32, 1LL << 32}}), kArgument, "large"));
  EXPECT_TRUE(Fails(validate({kF32, {3}, {INT64_MIN}}), kArgument, "large"));
  EXPECT_TRUE(Fails(validate({kF32, {3, 3}, {4}}), kArgument, "strides"));
  EXPECT_TRUE(Fails(validate({static_cast<DType>(kNumDTypes), {1}}),
                    StatusCode::kInvalidType));
}

TEST(TensorSpec, DensityIgnoresStridesThatAreNeverUsed) {
  EXPECT_TRUE(TensorSpec(kF32, {2, 1, 3}, {12, 999, 4}).is_dense());
  EXPECT_TRUE(TensorSpec(kF32, {2, 0}, {7, 7}).is_dense());
  EXPECT_FALSE(TensorSpec(kF32, {2, 3}, {4, 8}).is_dense());
}

TEST(TensorView, SlicesAsPythonDoes) {
  const Array x(kF32, {0, 1, 2, 3, 4});
  const auto sliced = [&](const Slice& slice) {
    return ValuesOf(*x.Sliced(0, slice));
  };
  EXPECT_EQ(sliced({3}), (Reals{3, 4}));
  EXPECT_EQ(sliced({-99, 99, 2}), (Reals{0, 2, 4}));
  EXPECT_EQ(sliced({{}, {}, -2}), (Reals{4, 2, 0}));
  EXPECT_EQ(sliced({-2, 0, -1}), (Reals{3, 2, 1}));
  EXPECT_EQ(sliced({3, 1}), Reals());
  EXPECT_EQ(sliced({INT64_MIN, INT64_MAX, INT64_MAX}), Reals{0});
  EXPECT_EQ(sliced({{}, {}, INT64_MIN}), Reals{4});
  EXPECT_TRUE(Fails(x.Sliced(0, {0, 1, 0}).status(), kArgument, "step"));
  EXPECT_TRUE(Fails(x.Sliced(1, {}).status(), StatusCode::kInvalidAxis, "1"));
}

TEST(TensorView, IndexesAndTransposes) {
  const Array x(kF32, {2, 3}, {0, 1, 2, 3, 4, 5});
  EXPECT_EQ(ValuesOf(*x.Indexed(-1, -2)), (Reals{1, 4}));
  EXPECT_EQ(ValuesOf(*x.Transposed({-1, 0})), (Reals{0, 3, 1, 4, 2, 5}));
  EXPECT_TRUE(Fails(x.Indexed(0, 2).status(), kArgument, "index 2"));
  EXPECT_FALSE(x.Transposed({0}).ok());
  EXPECT_FALSE(x.Transposed({0, 0}).ok());
}

TEST(Tensor, IsAlignedAndKeepsItsBuffer) {
  StatusOr<Tensor> tensor = Tensor::Create(kF32, {5, 7});
  ASSERT_OK(tensor.status());
  const void* buffer = tensor->data();
  EXPECT_EQ(reinterpret_cast<uintptr_t>(buffer) % 64, 0);
  EXPECT_EQ(tensor->data<double>(), nullptr);
  ASSERT_OK(tensor->Resize(DType::kFloat64, {3}));
  EXPECT_EQ(tensor->data<double>(), buffer);
  const Tensor moved = *std::move(tensor);
  EXPECT_EQ(moved.data(), buffer);
}

TEST(Tensor, SurvivesAFailedResize) {
  Tensor tensor = *Tensor::Create(kF32, {2});
  Store({1, 2}, tensor.view());
  EXPECT_TRUE(Fails(tensor.Resize(kF32, {-1}), kArgument));
  EXPECT_TRUE(
      Fails(tensor.Resize(kF32, {1LL << 58}), StatusCode::kOutOfMemory));
  EXPECT_EQ(ValuesOf(tensor), (Reals{1, 2}));
}

}  // namespace
}  // namespace axisfold::test
