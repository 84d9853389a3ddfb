// The functors, called directly on each device. Every combination is an
// instantiation of Eigen, so they are sampled rather than multiplied out.

#define EIGEN_USE_THREADS
#include "axisfold/functors.h"

#include "tests/support/assertions.h"
#include "tests/support/executors.h"
#include "tests/support/expected.h"
#include "tests/support/random_values.h"

namespace axisfold::test {
namespace {

using Op = ReduceOp;
using OneAxis = Eigen::array<int, 1>;
using TwoAxes = Eigen::array<int, 2>;
template <int... kAxes>
using Fixed = Eigen::IndexList<Eigen::type2index<kAxes>...>;
template <typename T, int kRank = 2>
using Rows = Eigen::Tensor<T, kRank, Eigen::RowMajor>;

template <typename X>
MutableTensorView ViewOf(X& x) {
  TensorSpec spec = detail::SpecOf(x);
  if (detail::kIsColMajor<X>) {
    spec.byte_strides = detail::Reversed(
        TensorSpec(spec.dtype, detail::Reversed(spec.shape)).byte_strides);
  }
  return {x.data(), spec};
}

// Compares `y` with the reference, on several fillings of `x`.
void ExpectReduces(Op op, const Dims& axes, const MutableTensorView& x,
                   const TensorView& y, const std::function<Status()>& reduce) {
  for (int seed = 0; seed < 20; ++seed) {
    Random random(seed);
    Case c = {{op, Axes::Exactly(axes), false, y.dtype()}, Array(x.spec())};
    c.origin = FillRandomly(c.x, &random);
    Store(ValuesOf(c.x), x);
    ASSERT_OK(reduce());
    ASSERT_EQ(Mismatch(Expect(c), y), "") << Describe(c);
  }
}

class Functors : public testing::Test {
 protected:
  // On `device` and on SimdDevice.
  template <Op kOp, typename T, typename Out, int kLayout, typename Device,
            typename List>
  void Check(const Device& device, const List& dims) {
    constexpr int kKept = 3 - detail::kLengthOf<List>;
    const Dims axes = detail::ToDims<detail::kLengthOf<List>>(dims);
    Eigen::Tensor<T, 3, kLayout> x(37, 21, 35);
    Eigen::Tensor<Out, kKept, kLayout> y(detail::ToSizes<kKept>(
        InferResults({kOp, Axes::Exactly(axes)}, detail::SpecOf(x))->shape));
    const Eigen::TensorMap<const Eigen::Tensor<T, 3, kLayout>> map(
        x.data(), x.dimensions());
    const ReduceFunctor<kOp> functor;
    ExpectReduces(kOp, axes, ViewOf(x), ViewOf(y),
                  [&] { return functor(device, &map, &y, dims); });
    ExpectReduces(kOp, axes, ViewOf(x), ViewOf(y),
                  [&] { return functor(simd, &map, &y, dims); });
  }

  Eigen::ThreadPool eigen_pool{2};
  const Eigen::ThreadPoolDevice threads{&eigen_pool, 2};
  const Eigen::DefaultDevice cpu{};
  EagerPool pool{2};
  const SimdDevice simd{&pool};
};

constexpr int kRow = Eigen::RowMajor;
constexpr int kCol = Eigen::ColMajor;

TEST_F(Functors, OnDefaultDevice) {
  Check<Op::kMax, float, float, kRow>(cpu, Fixed<2>());
  Check<Op::kMax, Eigen::half, Eigen::half, kCol>(cpu, OneAxis{-1});
  Check<Op::kMin, float, int8_t, kCol>(cpu, Fixed<-1>());
  Check<Op::kSum, float, float, kRow>(cpu, Fixed<0, 1>());
  Check<Op::kSum, int32_t, int64_t, kCol>(cpu, TwoAxes{2, 0});
  Check<Op::kMean, uint8_t, uint8_t, kRow>(cpu, TwoAxes{0, 1});
  Check<Op::kMean, int64_t, double, kCol>(cpu, OneAxis{1});
  Check<Op::kProd, int8_t, int64_t, kRow>(cpu, OneAxis{1});
  Check<Op::kAll, float, bool, kRow>(cpu, OneAxis{0});
  Check<Op::kAny, bool, bool, kCol>(cpu, Fixed<0>());
}

TEST_F(Functors, OnThreadPoolDevice) {
  Check<Op::kMax, int64_t, int64_t, kCol>(threads, OneAxis{1});
  Check<Op::kMin, double, double, kRow>(threads, Fixed<0, 1, 2>());
  Check<Op::kSum, double, double, kCol>(threads, Fixed<0, 1, 2>());
  Check<Op::kMean, Eigen::bfloat16, float, kRow>(threads, TwoAxes{1, 2});
  Check<Op::kProd, float, float, kCol>(threads, OneAxis{2});
  Check<Op::kAll, bool, bool, kCol>(threads, OneAxis{1});
  Check<Op::kAny, int16_t, bool, kRow>(threads, OneAxis{1});
}

TEST_F(Functors, AccumulateWide) {
  Rows<float> x(400'000, 2);
  Rows<float, 1> y(2);
  x.setConstant(0.1F);
  SumFunctor()(cpu, &x, &y, OneAxis{0});
  EXPECT_EQ(y(1), 40'000);

  Rows<double> wide(400'000, 1);
  Rows<double, 1> total(1);
  wide.setConstant(0x1p-53);
  wide(0, 0) = 1;
  SumFunctor()(cpu, &wide, &total, OneAxis{0});
  EXPECT_NEAR(total(0), 1 + 399'999 * 0x1p-53, 0x1p-52);
}

TEST_F(Functors, TakeExpressions) {
  Rows<float> x(2, 3);
  Rows<float, 1> y(2);
  x.setValues({{1, -2, 3}, {4, 5, -6}});
  const auto squares = x.square();
  ASSERT_OK(SumFunctor()(threads, &squares, &y, OneAxis{1}));
  EXPECT_EQ(ValuesOf(ViewOf(y)), (Reals{14, 77}));
  const auto tail = x.slice(TwoAxes{0, 1}, TwoAxes{2, 2});
  ASSERT_OK(MinFunctor()(simd, &tail, &y, OneAxis{1}));
  EXPECT_EQ(ValuesOf(ViewOf(y)), (Reals{-2, -6}));
}

TEST_F(Functors, RefuseBadCallsAndLeaveYAlone) {
  Rows<float> x(2, 3);
  Rows<float> empty(2, 0);
  Rows<float, 1> y(2);
  y.setConstant(7);
  const auto kArgument = StatusCode::kInvalidArgument;
  EXPECT_TRUE(Fails(SumFunctor()(cpu, &x, &y, OneAxis{5}),
                    StatusCode::kInvalidAxis, "5"));
  EXPECT_TRUE(Fails(SumFunctor()(cpu, &x, &y, OneAxis{0}), kArgument, "shape"));
  EXPECT_FALSE(MaxFunctor()(simd, &empty, &y, OneAxis{1}).ok());
  Eigen::TensorMap<Rows<float, 1>> inside(x.data() + 4, 2);
  EXPECT_TRUE(
      Fails(SumFunctor()(simd, &x, &inside, OneAxis{1}), kArgument, "overlap"));
  EXPECT_EQ(y(0), 7);
  ASSERT_OK(SumFunctor()(cpu, &empty, &y, OneAxis{1}));
  EXPECT_EQ(y(0), 0);
}

template <Op kOp, int kLayout, typename Device>
Reals Gradient(const Device& device, const Reals& values, int axis) {
  Eigen::Tensor<float, 2, kLayout> x(2, 2);
  Eigen::Tensor<float, 2, kLayout> dx(2, 2);
  Eigen::Tensor<float, 1, kLayout> y(2);
  Eigen::Tensor<float, 1, kLayout> dy(2);
  Store(values, ViewOf(x));
  Store({10, 20}, ViewOf(dy));
  EXPECT_OK(ReduceFunctor<kOp>()(SimdDevice(), &x, &y, OneAxis{axis}));
  EXPECT_OK(ReduceGrad<kOp>(device, &x, &y, &dy, &dx, OneAxis{axis}));
  EXPECT_FALSE(ReduceGrad<kOp>(device, &x, &y, &dy, &dx, OneAxis{2}).ok());
  dy.resize(3);
  EXPECT_FALSE(ReduceGrad<kOp>(device, &x, &y, &dy, &dx, OneAxis{axis}).ok());
  return ValuesOf(ViewOf(dx));
}

TEST_F(Functors, Gradients) {
  const Reals x = {1, 2, 3, 3};
  EXPECT_EQ((Gradient<Op::kSum, kRow>(cpu, x, 0)), (Reals{10, 20, 10, 20}));
  EXPECT_EQ((Gradient<Op::kMean, kCol>(simd, x, -1)), (Reals{5, 5, 10, 10}));
  EXPECT_EQ((Gradient<Op::kMax, kRow>(cpu, x, 1)), (Reals{0, 10, 20, 20}));
  EXPECT_EQ((Gradient<Op::kMin, kCol>(cpu, x, 0)), (Reals{10, 20, 0, 0}));
  EXPECT_EQ((Gradient<Op::kMax, kRow>(cpu, {kNaN, 2, 4, 3}, 1)),
            (Reals{10, 0, 20, 0}));
}

}  // namespace
}  // namespace axisfold::test
