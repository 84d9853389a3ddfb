// Results must not depend on who computes them.

#include <sys/wait.h>
#include <unistd.h>

#include <thread>
#include <vector>

#include "axisfold/reduce.h"
#include "axisfold/reduce_plan.h"
#include "sdk/float_mode.h"
#include "tests/support/assertions.h"
#include "tests/support/check.h"
#include "tests/support/executors.h"
#include "tests/support/random_case.h"

namespace axisfold::test {
namespace {

using internal::FloatMode;
using internal::ScopedFloatMode;

class Threads : public OpTest {};
INSTANTIATE_FOR_OPS(Threads, true);

TEST_P(Threads, SameBitsAtAnyCount) {
  EagerPool two(2);
  EagerPool three(3);
  EagerPool eight(8);
  for (const DType dtype : {DType::kFloat32, DType::kFloat64, DType::kUInt8}) {
    if (!Accepts(GetParam(), dtype)) continue;
    for (const uint64_t seed : Seeds(dtype == DType::kFloat32 ? 3 : 1)) {
      ASSERT_TRUE(
          MatchesReference(RandomCase(GetParam(), dtype, seed, Size::kLarge),
                           {&two, &three, &eight}));
    }
  }
}

TEST_P(Threads, OnePlanRunsOnManyAtOnce) {
  const Case c = RandomCase(GetParam(), DType::kFloat32, 0, Size::kLarge);
  const auto plan = ReducePlan::Create(c.descriptor, c.x.spec(),
                                       c.where ? &c.where->spec() : nullptr);
  ASSERT_OK(plan.status());
  const ResultSpecs& specs = plan->results();
  const auto run = [&](Executor* executor) {
    const Results results = {
        {}, Array(specs.spec(0)), Array(specs.spec(specs.count - 1))};
    int64_t count = 0;
    EXPECT_OK(plan->Run({&c.x, c.mask(), &results.first,
                         specs.count == 2 ? &results.second : nullptr, &count},
                        {nullptr, executor}));
    return results.bytes();
  };
  const std::string alone = run(nullptr);
  EagerPool shared(3);
  std::thread callers[4];
  for (std::thread& caller : callers) {
    caller = std::thread([&] {
      EXPECT_TRUE(run(&shared) == alone);
      EXPECT_TRUE(run(nullptr) == alone);
    });
  }
  for (std::thread& caller : callers) caller.join();
}

Case LongSum() {
  return {{ReduceOp::kSum}, {DType::kFloat32, Reals(1 << 20, 0.1)}};
}

TEST(Splitting, OneLongRowIsShared) {
  Backwards executor;
  ASSERT_OK(RunCase(LongSum(), &executor).status);
  EXPECT_GT(executor.tasks(), 1);
}

// As an executor that steals work does, while it waits for its own tasks.
class Interrupting : public Backwards {
 public:
  void ParallelFor(int64_t count, Task task) override {
    Backwards::ParallelFor(count, task);
    const std::vector<float> ones(1 << 20, 1);
    Backwards inner;
    Tensor sum;
    ASSERT_OK(
        function::Sum({ones.data(), {1 << 20}}, &sum, {}, false, {&inner}));
    EXPECT_EQ(*sum.data<float>(), 1 << 20);
  }
};

TEST(Splitting, SurvivesAnotherReductionOnTheSameThread) {
  const std::vector<float> twos(1 << 20, 2);
  Interrupting executor;
  Tensor sum;
  ASSERT_OK(
      function::Sum({twos.data(), {1 << 20}}, &sum, {}, false, {&executor}));
  EXPECT_GT(executor.tasks(), 1);
  EXPECT_EQ(*sum.data<float>(), 2 << 20);
}

// Sums 2^20 of the least subnormal numbers, in the calling thread's mode.
Reals SumSubnormals(Executor* executor) {
  const std::vector<uint32_t> bits(1 << 20, 1);
  Tensor sums;
  EXPECT_OK(function::Sum({bits.data(), {DType::kFloat32, {1024, 1024}}}, &sums,
                          {1}, false, {executor}));
  return ValuesOf({sums.data(), {DType::kUInt32, {1024}}});
}

// Runs the tasks on a new thread that has a mode of its own.
class OwnMode : public Backwards {
 public:
  explicit OwnMode(FloatMode mode) : mode_(mode) {}

  void ParallelFor(int64_t count, Task task) override {
    std::thread([&] {
      const ScopedFloatMode scope(mode_);
      Backwards::ParallelFor(count, task);
      // The worker has its own mode back.
      EXPECT_EQ(SumSubnormals(nullptr), expected_);
    }).join();
  }

 private:
  const FloatMode mode_;
  const Reals expected_ = [&] {
    const ScopedFloatMode scope(mode_);
    return SumSubnormals(nullptr);
  }();
};

TEST(Splitting, WorkersTakeOnTheCallersFloatingPointMode) {
  const FloatMode usual = FloatMode::Current();
  OwnMode flushing_workers(usual.Flushing());
  OwnMode usual_workers(usual);
  EXPECT_EQ(SumSubnormals(&flushing_workers), Reals(1024, 1024));
  EXPECT_GT(flushing_workers.tasks(), 1);
  const ScopedFloatMode scope(usual.Flushing());
  EXPECT_EQ(SumSubnormals(&usual_workers),
            Reals(1024, FloatMode::CanFlush() ? 0 : 1024));
}

// Changes the input after each round of tasks.
class Meddling : public Backwards {
 public:
  explicit Meddling(std::vector<float>* x) : x_(*x) {}

  void ParallelFor(int64_t count, Task task) override {
    Backwards::ParallelFor(count, task);
    for (size_t i = 0; i < x_.size(); i += 2) x_[i] = 0;
  }

 private:
  std::vector<float>& x_;
};

TEST(Splitting, SelectAboveLeavesNoGapsIfItsInputChanges) {
  std::vector<float> x(1 << 17, 1);
  Meddling executor(&x);
  Tensor values;
  Tensor indices;
  ASSERT_OK(function::SelectAbove({x.data(), {1 << 17}}, &values, &indices, 0,
                                  {&executor}));
  Reals odd(1 << 16);
  for (size_t i = 0; i < odd.size(); ++i) odd[i] = 2 * i + 1;
  EXPECT_EQ(ValuesOf(indices), odd);
}

TEST(Fork, ChildReducesWithTheParentsPool) {
  const Case c = LongSum();
  EagerPool pool(3);
  const std::string before = RunCase(c, &pool).bytes();
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit(RunCase(c, &pool).bytes() == before ? 0 : 1);
  }
  int status = -1;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
  EXPECT_EQ(RunCase(c, &pool).bytes(), before);
}

}  // namespace
}  // namespace axisfold::test
