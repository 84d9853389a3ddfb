// A thread's floating-point mode: how it rounds, and whether it flushes
// subnormal numbers to zero.

#ifndef AXISFOLD_SDK_FLOAT_MODE_H_
#define AXISFOLD_SDK_FLOAT_MODE_H_

#include <cfenv>
#include <cstdint>

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace axisfold::internal {

class FloatMode {
 public:
  static FloatMode Current() { return FloatMode(Read() & kModeBits); }

  // Whether Flushing has any effect on this CPU.
  static constexpr bool CanFlush() { return kFlushBit != 0; }
  // The same mode, except that a subnormal result becomes zero.
  FloatMode Flushing() const { return FloatMode(bits_ | kFlushBit); }

  // Puts this thread into the mode, and returns the one that it had.
  FloatMode Enter() const {
    const uint64_t state = Read();
    if ((state & kModeBits) != bits_) Write((state & ~kModeBits) | bits_);
    return FloatMode(state & kModeBits);
  }

 private:
#if defined(__x86_64__)
  static constexpr uint64_t kModeBits = 0xFFC0;  // All but the status flags.
  static constexpr uint64_t kFlushBit = 0x8000;
  static uint64_t Read() { return _mm_getcsr(); }
  static void Write(uint64_t state) {
    _mm_setcsr(static_cast<unsigned>(state));
  }
#elif defined(__aarch64__)
  static constexpr uint64_t kModeBits = ~uint64_t{0};
  static constexpr uint64_t kFlushBit = 1 << 24;
  static uint64_t Read() {
    uint64_t state = 0;
    asm volatile("mrs %0, fpcr" : "=r"(state));
    return state;
  }
  static void Write(uint64_t state) {
    asm volatile("msr fpcr, %0" : : "r"(state) : "memory");
  }
#else
  static constexpr uint64_t kModeBits = ~uint64_t{0};
  static constexpr uint64_t kFlushBit = 0;
  static uint64_t Read() { return std::fegetround(); }
  static void Write(uint64_t state) {
    std::fesetround(static_cast<int>(state));
  }
#endif

  explicit FloatMode(uint64_t bits) : bits_(bits) {}

  uint64_t bits_;
};

// Compilers move arithmetic across a change of mode, so the work that is to be
// in this one belongs in a function that is not inlined.
class ScopedFloatMode {
 public:
  explicit ScopedFloatMode(FloatMode mode) : previous_(mode.Enter()) {}
  ScopedFloatMode(const ScopedFloatMode&) = delete;
  ScopedFloatMode& operator=(const ScopedFloatMode&) = delete;
  ~ScopedFloatMode() { previous_.Enter(); }

 private:
  const FloatMode previous_;
};

}  // namespace axisfold::internal

#endif  // AXISFOLD_SDK_FLOAT_MODE_H_
