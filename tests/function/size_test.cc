// Tensors too large for CI; tests/extended.sh runs this. The inputs are
// untouched zero pages with a few marks, so they take little memory.

#include <sys/mman.h>

#include <algorithm>
#include <ctime>

#include "axisfold/reduce.h"
#include "axisfold/reduce_plan.h"
#include "axisfold/thread_pool.h"
#include "tests/support/assertions.h"
#include "tests/support/check.h"

namespace axisfold::test {
namespace {

constexpr DType kByte = DType::kUInt8;
constexpr int64_t kFar = (int64_t{1} << 32) + 77;
constexpr int64_t kLong = kFar + 1000;

class Beyond32Bits : public testing::Test {
 protected:
  static constexpr int64_t kBytes = 3 * kLong;

  void SetUp() override {
    void* pages = mmap(nullptr, kBytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    ASSERT_NE(pages, MAP_FAILED);
    madvise(pages, kBytes, MADV_HUGEPAGE);
    bytes = static_cast<uint8_t*>(pages);
  }
  void TearDown() override { munmap(bytes, kBytes); }

  // The last result of `x` must see a 9 at index kFar, and otherwise zeros.
  void ExpectFindsTheMark(const TensorView& x, const Axes& axes) {
    ASSERT_OK(function::MaxWithIndex(x, &a, &b, axes, false, options));
    EXPECT_EQ(ValuesOf(a).back(), 9);
    EXPECT_EQ(ValuesOf(b).back(), kFar);
    ASSERT_OK(function::Mean(x, &a, axes, false, options));
    const int64_t count = x.num_elements() / a.num_elements();
    EXPECT_NEAR(ValuesOf(a).back() * count, 9, 1e-12);
  }

  uint8_t* bytes = nullptr;
  ThreadPool pool;
  const ReduceOptions options{&pool};
  Tensor a;
  Tensor b;
};

TEST_F(Beyond32Bits, LongRow) {
  bytes[kFar] = 9;
  const TensorView x(bytes, {kLong});
  ExpectFindsTheMark(x, {0});
  ASSERT_OK(function::TopK(x, &a, &b, 2, 0, true, options));
  EXPECT_EQ(ValuesOf(b), (Reals{kFar, 0}));
  ASSERT_OK(function::SelectAbove(x, &a, &b, 0, options));
  EXPECT_EQ(ValuesOf(b), Reals{kFar});
}

TEST_F(Beyond32Bits, FewColumns) {
  bytes[3 * kFar + 2] = 9;
  ExpectFindsTheMark({bytes, {kLong, 3}}, {0});
}

// The lines overlap, or they would span 137 GB.
TEST_F(Beyond32Bits, WideColumns) {
  bytes[2 * kFar + 31] = 9;
  ExpectFindsTheMark({bytes, {kByte, {kLong, 32}, {2, 1}}}, {0});
}

TEST_F(Beyond32Bits, NestedRows) {
  bytes[(kFar / 1000 * 2 + 1) * 1000 + kFar % 1000] = 9;
  ExpectFindsTheMark({bytes, {kLong / 1000, 2, 1000}}, {0, 2});
}

TEST_F(Beyond32Bits, PackedRow) {
  bytes[2 * (kLong - 1 - kFar)] = 9;
  ExpectFindsTheMark({bytes + 2 * (kLong - 1), {kByte, {kLong}, {-2}}}, {0});
}

TEST_F(Beyond32Bits, ShortRows) {
  bytes[2 * kFar + 1] = 9;
  ASSERT_OK(function::Max({bytes, {kLong, 2}}, &b, {1}, false, options));
  const Tensor maxima = std::move(b);
  ExpectFindsTheMark(maxima, {0});
}

class Growth : public OpTest {};
INSTANTIATE_FOR_OPS(Growth, true);

// Both sizes are beyond any cache. Quadratic time would show as a ratio of 100.
TEST_P(Growth, TimeIsLinearAndScratchIsBounded) {
  constexpr int64_t kRows = 10'000;
  constexpr int64_t kColumns = 1000;
  Tensor whole = *Tensor::Create(DType::kFloat32, {10 * kRows, kColumns});
  auto* elements = whole.data<float>();
  for (int64_t i = 0; i < whole.num_elements(); ++i)
    elements[i] = 1 + (i % 997 - 498) * 1e-6F;
  for (const int axis : {0, 1}) {
    ReduceDescriptor descriptor{GetParam().op, {axis}};
    if (GetParam().form == OpForm::kSelect) descriptor.axes = {};
    descriptor.k = 5;
    descriptor.threshold = 2;
    double ticks[2] = {1e9, 1e9};
    Tensor first;
    Tensor second;
    for (int round = 0; round < 4; ++round) {
      const TensorView x =
          *whole.view().Sliced(0, {0, round % 2 == 0 ? 10 * kRows : kRows});
      const std::clock_t start = std::clock();
      ASSERT_OK(
          function::Reduce(descriptor, x, &first,
                           GetParam().num_results() == 2 ? &second : Output()));
      ticks[round % 2] =
          std::min<double>(ticks[round % 2], std::clock() - start);
      EXPECT_LT(ReducePlan::Create(descriptor, x.spec())->workspace_bytes(),
                16 << 20);
    }
    EXPECT_LT(ticks[0], 30 * ticks[1]) << "axis " << axis;
  }
}

}  // namespace
}  // namespace axisfold::test
