// Counts and fails allocations. It replaces operator new, so it is a program of
// its own.

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <new>

#include "axisfold/accumulator.h"
#include "axisfold/reduce.h"
#include "axisfold/reduce_plan.h"
#include "tests/support/assertions.h"
#include "tests/support/check.h"
#include "tests/support/executors.h"
#include "tests/support/expected.h"
#include "tests/support/random_case.h"

namespace {

constexpr std::align_val_t kUsual{__STDCPP_DEFAULT_NEW_ALIGNMENT__};

std::atomic<int64_t> allocations{0};
std::atomic<int64_t> first_to_fail{INT64_MAX};

void* Allocate(size_t size, std::align_val_t alignment) noexcept {
  void* memory = nullptr;
  if (allocations++ >= first_to_fail) return nullptr;
  const size_t boundary = static_cast<size_t>(std::max(alignment, kUsual));
  return posix_memalign(&memory, boundary, size) == 0 ? memory : nullptr;
}

}  // namespace

// clang-format off
void* operator new(size_t size, std::align_val_t alignment) {
  void* memory = Allocate(size, alignment);
  return memory != nullptr ? memory : throw std::bad_alloc();
}
void* operator new(size_t size, std::align_val_t alignment,
                   const std::nothrow_t&) noexcept {
  return Allocate(size, alignment);
}
void* operator new(size_t size, const std::nothrow_t&) noexcept {
  return Allocate(size, kUsual);
}
void* operator new(size_t size) { return operator new(size, kUsual); }
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t) noexcept { std::free(memory); }
void operator delete(void* memory, std::align_val_t) noexcept { std::free(memory); }
void operator delete(void* memory, size_t, std::align_val_t) noexcept { std::free(memory); }
// clang-format on

namespace axisfold::test {
namespace {

// Lets the first 0, 1, 2, ... allocations succeed, until `attempt` does. Each
// failure must be reported as one, and must leave `unchanged` true.
template <typename Attempt, typename Unchanged>
void FailEachAllocation(const Attempt& attempt, const Unchanged& unchanged) {
  for (int64_t allowed = 0; allowed < 1000; ++allowed) {
    first_to_fail = allocations + allowed;
    const Status status = attempt();
    first_to_fail = INT64_MAX;
    if (status.ok()) return;
    ASSERT_TRUE(Fails(status, StatusCode::kOutOfMemory)) << allowed;
    ASSERT_TRUE(unchanged()) << allowed;
  }
  FAIL() << "it never succeeded";
}

class Allocation : public OpTest {};
INSTANTIATE_FOR_OPS(Allocation, true);

TEST_P(Allocation, NoneInARunOnOneThread) {
  const auto find_fault = [](const Case& c) -> std::string {
    const auto plan = ReducePlan::Create(c.descriptor, c.x.spec(),
                                         c.where ? &c.where->spec() : nullptr);
    if (!plan.ok()) return plan.status().message();
    const ResultSpecs& specs = plan->results();
    const Array first(specs.spec(0));
    const Array second(specs.spec(specs.count - 1));
    Workspace workspace;
    if (InfoOf(c.descriptor.op).form == OpForm::kTopK) {
      EXPECT_OK(workspace.Reserve(plan->workspace_bytes()));
    }
    int64_t count = 0;
    const int64_t before = allocations;
    const Status status = plan->Run(
        {&c.x, c.mask(), &first, specs.count == 2 ? &second : nullptr, &count},
        {&workspace});
    return allocations != before ? "it allocated" : status.message();
  };
  for (const DType dtype : {DType::kFloat32, DType::kFloat16, DType::kInt8}) {
    if (!Accepts(GetParam(), dtype)) continue;
    for (const uint64_t seed : Seeds(12)) {
      ASSERT_TRUE(
          OnEveryEngine(RandomCase(GetParam(), dtype, seed), find_fault));
    }
  }
}

TEST(Allocations, WideColumnsDoWithoutAWorkspace) {
  const Array x(DType::kFloat32, {600, 7001}, Reals(600 * 7001, 1));
  const auto plan = ReducePlan::Create({ReduceOp::kSum, {0}}, x.spec());
  ASSERT_TRUE(plan.ok());
  const Array with(plan->results().spec(0));
  const Array without(plan->results().spec(0));
  Workspace empty;
  EXPECT_OK(plan->Run({&x, nullptr, &with}, {}));
  const int64_t before = allocations;
  const Status status = plan->Run({&x, nullptr, &without}, {&empty});
  EXPECT_EQ(allocations, before);
  EXPECT_OK(status);
  EXPECT_EQ(std::memcmp(with.data(), without.data(), 7001 * sizeof(float)), 0);
}

TEST_P(Allocation, AFailureIsAStatusAndLeavesTheOutputs) {
  Case c = {{GetParam().op, {0}}, {DType::kFloat32, Reals(300'000, 1)}};
  if (GetParam().form == OpForm::kSelect) c.descriptor.axes = {};
  EagerPool pool(3);
  Tensor first;
  Tensor second;
  const Output maybe_second =
      GetParam().num_results() == 2 ? &second : Output();
  FailEachAllocation(
      [&] {
        return function::Reduce(c.descriptor, c.x, &first, maybe_second,
                                nullptr, &pool);
      },
      [&] { return first.shape() == Dims{0} && second.shape() == Dims{0}; });
  EXPECT_EQ(Mismatch(Expect(c), first, second), "");
  FailEachAllocation(
      [&] { return ReducePlan::Create(c.descriptor, c.x.spec()).status(); },
      [] { return true; });
}

TEST(FailedAllocation, LeavesAnAccumulatorAsItWas) {
  const ReduceDescriptor columns{ReduceOp::kSum, {0}};
  const Array x(DType::kFloat32, {2, 2}, {1, 2, 3, 4});
  const auto always = [] { return true; };
  FailEachAllocation([&] { return Accumulator::Create(columns).status(); },
                     always);
  auto sum = Accumulator::Create(columns);
  auto total = Accumulator::Create(columns);
  FailEachAllocation([&] { return sum->Update(x); },
                     [&] { return !sum->results().ok(); });
  FailEachAllocation([&] { return sum->Update(x); }, always);
  FailEachAllocation([&] { return total->Merge(*sum); }, always);
  FailEachAllocation([&] { return total->Serialize().status(); }, always);
  const std::string saved = *total->Serialize();
  FailEachAllocation([&] { return Accumulator::Deserialize(saved).status(); },
                     always);
  Tensor out;
  FailEachAllocation([&] { return total->Finish(&out); }, always);
  EXPECT_EQ(ValuesOf(out), (Reals{8, 12}));
}

}  // namespace
}  // namespace axisfold::test
