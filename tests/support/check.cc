#include "tests/support/check.h"

#include <unistd.h>

#include <cfenv>
#include <csignal>

#include "axisfold/reduce.h"
#include "axisfold/simd_target.h"
#include "tests/support/assertions.h"
#include "tests/support/expected.h"

namespace axisfold::test {
namespace {

// While it lives, a crash prints the text before it takes its usual course.
class LastWords {
 public:
  explicit LastWords(const std::string& text) {
    text_ = "\ncrashed in " + text + "\n";
    struct sigaction action = {};
    action.sa_handler = [](int /*signal*/) {
      [[maybe_unused]] const auto written =
          write(STDERR_FILENO, text_.data(), text_.size());
      sigaction(SIGSEGV, &usual_, nullptr);
    };
    sigaction(SIGSEGV, &action, &usual_);
  }
  ~LastWords() { sigaction(SIGSEGV, &usual_, nullptr); }

 private:
  inline static std::string text_;
  inline static struct sigaction usual_;
};

Array Copy(const Tensor& list) {
  return {list.dtype(), list.shape(), ValuesOf(list)};
}

Results SelectInto(const Case& c, Executor* executor) {
  Tensor values;
  Tensor indices;
  const Status status = function::Reduce(c.descriptor, c.x, &values, &indices,
                                         c.mask(), executor);
  return {status, Copy(values), Copy(indices)};
}

}  // namespace

Results RunCase(const Case& c, Executor* executor) {
  const StatusOr<ResultSpecs> specs = InferResults(
      c.descriptor, c.x.spec(), c.where ? &c.where->spec() : nullptr);
  if (!specs.ok()) return {specs.status()};
  if (InfoOf(c.descriptor.op).form == OpForm::kSelect) {
    return SelectInto(c, executor);
  }
  const bool two = specs->count == 2;
  const bool odd = reinterpret_cast<uintptr_t>(c.x.data()) % 2 != 0;
  const Placement place = odd ? Placement::kUnaligned : Placement::kBeforeGuard;
  const Array first(specs->spec(0), place);
  Results results = {{}, first, two ? Array(specs->spec(1), place) : first};
  results.status = function::Reduce(c.descriptor, c.x, first,
                                    two ? Output(results.second) : Output(),
                                    c.mask(), executor);
  return results;
}

testing::AssertionResult OnEveryEngine(
    Case c, const std::function<std::string(const Case&)>& find_fault) {
  const std::string description = Describe(c);
  const bool has_eigen = InfoOf(c.descriptor.op).has(kHasFunctor);
  // Worst target first, which leaves the best one active.
  for (int i = NumSimdTargets() - (has_eigen ? 0 : 1); i >= 0; --i) {
    const bool eigen = i == NumSimdTargets();
    const char* target = SimdTargetName(eigen ? 0 : i);
    c.descriptor.backend = eigen ? Backend::kEigen : Backend::kSimd;
    const std::string title = description + " on " + (eigen ? "Eigen" : target);
    const LastWords last_words(title);
    const Status status = SetSimdTarget(target);
    std::feclearexcept(FE_ALL_EXCEPT);
    const std::string fault = status.ok() ? find_fault(c) : status.message();
    if (!fault.empty()) {
      EXPECT_OK(SetSimdTarget(SimdTargetName(0)));
      return testing::AssertionFailure() << "\n"
                                         << title << "\n"
                                         << fault << "\n";
    }
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult MatchesReference(
    const Case& c, const std::vector<Executor*>& executors) {
  const Expected expected = Expect(c);
  return OnEveryEngine(c, [&](const Case& on_engine) -> std::string {
    // Kernels skip work if no overflow or underflow is on record, which must
    // change no bit. OnEveryEngine has cleared the record.
    const Results alone = RunCase(on_engine);
    std::feraiseexcept(FE_UNDERFLOW);
    if (!alone.status.ok()) return alone.status.message();
    const std::string bytes = alone.bytes();
    for (size_t i = 0; i < executors.size(); ++i) {
      if (RunCase(on_engine, executors[i]).bytes() != bytes) {
        return "other bits with executor " + std::to_string(i);
      }
    }
    return Mismatch(expected, alone.first, alone.second);
  });
}

}  // namespace axisfold::test
