// A host's reducers, held to the reference of the ops that they imitate.

#include "axisfold/reducer.h"

#include <algorithm>
#include <cmath>

#include "tests/support/assertions.h"
#include "tests/support/check.h"
#include "tests/support/executors.h"
#include "tests/support/expected.h"
#include "tests/support/random_case.h"

namespace axisfold::test {
namespace {

// Its state is one word, so rows may be read as columns.
struct WrappingSum {
  using State = uint64_t;
  State Identity() const { return 0; }
  State Step(State state, int64_t x) const { return state + x; }
  State Merge(State a, State b) const { return a + b; }
  int64_t Finish(State state, int64_t) const {
    return static_cast<int64_t>(state);
  }
};

// Its state has an odd size, and its result needs the count.
struct Mean {
  struct State {
    double sum;
    int64_t steps;
    int64_t unused;
  };
  State Identity() const { return {0, 0, 0}; }
  State Step(State state, float x) const {
    return {state.sum + x, state.steps + 1, 0};
  }
  State Merge(State a, State b) const {
    return {a.sum + b.sum, a.steps + b.steps, 0};
  }
  float Finish(State state, int64_t count) const {
    return state.steps == count ? static_cast<float>(state.sum / count)
                                : -12345;
  }
};

struct CountWithin {
  using State = int32_t;
  State Identity() const { return 0; }
  State Step(State state, float x) const {
    return state + ((x > low) & (x < high));
  }
  State Merge(State a, State b) const { return a + b; }
  int32_t Finish(State state, int64_t) const { return state; }

  float low;
  float high;
};

template <typename T, typename Reducer>
void ExpectImitates(ReduceOp op, DType dtype, Size size, int cases) {
  EagerPool pool(3);
  for (const uint64_t seed : Seeds(cases)) {
    Case c = RandomCase(InfoOf(op), dtype, seed, size);
    c.descriptor.out_dtype = dtype == DType::kFloat32 ? dtype : DType::kInt64;
    const Expected expected = Expect(c);
    ASSERT_TRUE(OnEveryEngine(c, [&](const Case&) -> std::string {
      Tensor results[2];
      for (Tensor& out : results) {
        const Status status = function::ReduceWith<T>(
            Reducer(), c.x, &out, c.descriptor.axes, c.descriptor.keep_dims,
            {&out == results ? nullptr : &pool, c.mask(),
             c.descriptor.skip_nan});
        if (!status.ok()) return status.message();
      }
      if (BytesOf(results[0]) != BytesOf(results[1]))
        return "threads changed bits";
      return Mismatch(expected, results[0]);
    }));
  }
}

TEST(HostReducer, TakesAnyAxesStridesAndMasks) {
  ExpectImitates<int64_t, WrappingSum>(ReduceOp::kSum, DType::kInt64,
                                       Size::kMixed, 300);
  ExpectImitates<float, Mean>(ReduceOp::kMean, DType::kFloat32, Size::kMixed,
                              300);
}

TEST(HostReducer, ConvertsItsInput) {
  ExpectImitates<int64_t, WrappingSum>(ReduceOp::kSum, DType::kInt16,
                                       Size::kSmall, 50);
}

TEST(HostReducer, GivesTheSameBitsWhenThreadsShareIt) {
  ExpectImitates<float, Mean>(ReduceOp::kMean, DType::kFloat32, Size::kLarge,
                              6);
}

TEST(HostReducer, HasParametersAndAResultType) {
  const Array x(DType::kFloat16, {2, 3}, {0, 0.5, 1, 0.25, 0.75, kNaN});
  Tensor out;
  ASSERT_OK(function::ReduceWith<float>(CountWithin{0.1F, 0.9F}, x, &out, {1}));
  EXPECT_EQ(out.dtype(), DType::kInt32);
  EXPECT_EQ(ValuesOf(out), (Reals{1, 2}));

  ReduceOptions options;
  options.out_dtype = DType::kFloat64;
  ASSERT_OK(function::ReduceWith<float>(CountWithin{0.1F, 0.9F}, x, &out, {},
                                        false, options));
  EXPECT_EQ(*out.data<double>(), 3);
}

TEST(HostReducer, RefusesWhatItCannotHonour) {
  const Array x(DType::kFloat32, {1, kNaN});
  Tensor out;
  EXPECT_TRUE(Fails(function::ReduceWith<int64_t>(WrappingSum(), x, &out, {3}),
                    StatusCode::kInvalidAxis));
  EXPECT_TRUE(
      Fails(function::ReduceWith<int64_t>(WrappingSum(), x, &out, {}, false,
                                          {nullptr, nullptr, true}),
            StatusCode::kInvalidType, "skip_nan"));
  ReduceOptions quantised;
  quantised.quantization = Quantization{};
  EXPECT_TRUE(
      Fails(function::ReduceWith<float>(Mean(), Array(DType::kInt8, Reals{1}),
                                        &out, {}, false, quantised),
            StatusCode::kInvalidArgument, "quantised"));
}

}  // namespace
}  // namespace axisfold::test
