// Which targets are built, and how a call finds the active one's code. Include
// this before any Highway header.

#ifndef AXISFOLD_FUNCTION_CPU_SIMD_TARGET_H_
#define AXISFOLD_FUNCTION_CPU_SIMD_TARGET_H_

#include <cstddef>
#include <cstdint>

// On x86-64: AVX-512, AVX2, and whatever every CPU has. The targets in between
// would cost build time and size, and serve few CPUs. Elsewhere, what the
// compiler may assume, such as NEON. Reducers hold vectors in structs, which
// rules out SVE.
#if defined(__x86_64__)
#define HWY_DISABLED_TARGETS ((HWY_AVX3 - 1) | HWY_SSE4 | HWY_SSSE3)
#else
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#define HWY_COMPILE_ONLY_STATIC
#endif

#include <hwy/targets.h>

// Or Highway marks NEON code "+crypto", which not every Arm CPU has, and which
// g++ cannot inline into the implicit constructor of a struct of vectors.
#if !defined(__x86_64__)
#undef HWY_HAVE_RUNTIME_DISPATCH
#define HWY_HAVE_RUNTIME_DISPATCH 0
#endif

namespace axisfold::internal {

// Other targets have general kernels only. Better targets have lower bits.
constexpr bool IsTuned(int64_t target) {
  return target < HWY_EMU128 && (!HWY_ARCH_X86 || target <= HWY_AVX2);
}

// The active target's place in the tables that HWY_EXPORT makes. We keep our
// own choice, because Highway's is shared with the host.
size_t DispatchIndex();

#define AXISFOLD_DISPATCH(function) \
  (*HWY_DISPATCH_TABLE(function)[::axisfold::internal::DispatchIndex()])

}  // namespace axisfold::internal

#endif  // AXISFOLD_FUNCTION_CPU_SIMD_TARGET_H_
