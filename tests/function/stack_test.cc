// A host's threads may have small stacks: musl gives them 128 KB.

#include <pthread.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <functional>

#include "axisfold/accumulator.h"
#include "axisfold/inspect.h"
#include "axisfold/reduce.h"
#include "tests/support/assertions.h"
#include "tests/support/check.h"
#include "tests/support/executors.h"
#include "tests/support/random_case.h"

namespace axisfold::test {
namespace {

constexpr int64_t kMostStackBytes = 96 << 10;
constexpr char kPaint = 0x5A;

// Painted memory, which a forked child shares, with a thread's stack at its
// top.
class PaintedStack {
 public:
  static constexpr int64_t kBytes = 512 << 10;

  PaintedStack()
      : bottom_(static_cast<char*>(mmap(nullptr, kBytes, PROT_READ | PROT_WRITE,
                                        MAP_SHARED | MAP_ANONYMOUS, -1, 0))) {
    std::memset(bottom_, kPaint, kBytes);
  }
  ~PaintedStack() { munmap(bottom_, kBytes); }

  // The lowest byte that has been written.
  char* lowest() const {
    return std::find_if(bottom_, bottom_ + kBytes,
                        [](char c) { return c != kPaint; });
  }

  // `body` is told where its own frames begin.
  void Run(std::function<void(char* top)> body) const {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, bottom_, kBytes);
    pthread_t thread;
    const auto start = [](void* erased) -> void* {
      (*static_cast<decltype(body)*>(erased))(
          static_cast<char*>(__builtin_frame_address(0)));
      return nullptr;
    };
    ASSERT_EQ(pthread_create(&thread, &attributes, start, &body), 0);
    pthread_join(thread, nullptr);
    pthread_attr_destroy(&attributes);
  }

 private:
  char* const bottom_;
};

int64_t StackBytesOf(const std::function<void()>& call) {
  const PaintedStack stack;
  char* begin = nullptr;
  stack.Run([&](char* top) {
    begin = top;
    call();
  });
  return begin - stack.lowest();
}

class Stack : public OpTest {
 protected:
  void SetUp() override {
#ifndef NDEBUG
    GTEST_SKIP() << "the limit is for optimised builds";
#endif
  }
};
INSTANTIATE_FOR_OPS(Stack, true);

TEST_P(Stack, ACallTakesAtMost96KB) {
  const auto find_fault = [](const Case& c) -> std::string {
    Backwards backwards;
    Tensor results[2];
    auto accumulator = Accumulator::Create(c.descriptor);
    const Output second =
        InfoOf(c.descriptor.op).num_results() == 2 ? &results[1] : Output();
    const int64_t bytes = StackBytesOf([&] {
      for (Executor* executor :
           std::initializer_list<Executor*>{nullptr, &backwards}) {
        EXPECT_OK(function::Reduce(c.descriptor, c.x, results, second, c.mask(),
                                   executor));
        if (!accumulator.ok()) continue;
        EXPECT_OK(accumulator->Update(c.x, c.mask(), executor));
        EXPECT_OK(accumulator->Finish(results, second));
      }
    });
    return bytes <= kMostStackBytes ? "" : std::to_string(bytes) + " bytes";
  };
  for (const DTypeInfo& type : kDTypes) {
    if (!Accepts(GetParam(), type.dtype)) continue;
    for (const uint64_t seed : Seeds(IsFloat(type.dtype) ? 30 : 6)) {
      ASSERT_TRUE(
          OnEveryEngine(RandomCase(GetParam(), type.dtype, seed), find_fault));
    }
  }
}

#ifdef NDEBUG
TEST(Stacks, InspectingTakesAtMost96KB) {
  const Array x(DType::kFloat64, Reals(100'000, 1e300));
  EXPECT_LE(StackBytesOf([&] {
              EXPECT_OK(Summarize(x).status());
              EXPECT_OK(Compare(x, x).status());
            }),
            kMostStackBytes);
}
#endif

// A call with too little stack must stop at the guard page, and not write to
// whatever lies beyond it.
TEST(Fork, ChildWithTooLittleStackStopsAtTheGuardPage) {
  const PaintedStack stack;
  const Array x(DType::kFloat16, {4, 8}, Reals(32, 1));
  const int64_t page = sysconf(_SC_PAGESIZE);
  const auto guard_below = [&](char* top) {
    char* wanted = top - (16 << 10);
    return wanted - reinterpret_cast<uintptr_t>(wanted) % page - page;
  };
  char* guard = nullptr;
  stack.Run([&](char* top) { guard = guard_below(top); });
  const pid_t child = fork();
  if (child == 0) {
    signal(SIGSEGV, SIG_DFL);
    stack.Run([&](char*) {
    // Compilers for Arm take a guard to be 64 KB.
#if defined(__aarch64__)
      mprotect(guard + page - (64 << 10), 64 << 10, PROT_NONE);
#else
      mprotect(guard, page, PROT_NONE);
#endif
      Tensor out;
      function::Softmax(x, &out).ok();
    });
    _exit(0);
  }
  int status = 0;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_TRUE(WIFSIGNALED(status));
  EXPECT_GE(stack.lowest(), guard + page);
}

}  // namespace
}  // namespace axisfold::test
