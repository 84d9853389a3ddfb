#include "sdk/float_flags.h"

#include <cfenv>
#include <cstdint>

namespace axisfold::internal {
namespace {

bool AreFlagsRaised() {
#if defined(__aarch64__)
  // Flushing an operand to zero has a flag of its own, which C cannot name.
  uint64_t status = 0;
  asm volatile("mrs %0, fpsr" : "=r"(status));
  if ((status & 0x80) != 0) return true;
#endif
  return std::fetestexcept(FE_OVERFLOW | FE_UNDERFLOW) != 0;
}

bool RaisesFlagsWhenSquared(double value) {
  std::fenv_t environment;
  std::feholdexcept(&environment);
  volatile double number = value;
  number = number * number;
  const bool raised = AreFlagsRaised();
  std::fesetenv(&environment);
  return raised;
}

}  // namespace

bool MayHaveLeftRange() {
  // Some emulators keep no record.
  static const bool has_record =
      RaisesFlagsWhenSquared(1e300) && RaisesFlagsWhenSquared(1e-300);
  return !has_record || AreFlagsRaised();
}

}  // namespace axisfold::internal
