// Which instruction set the tuned kernels use. The best one that the CPU has is
// chosen at run time; tests and benchmarks may choose another.

#ifndef AXISFOLD_SIMD_TARGET_H_
#define AXISFOLD_SIMD_TARGET_H_

#include <string_view>

#include "axisfold/export.h"
#include "axisfold/status.h"

namespace axisfold {

// The targets that are built in and that this CPU can run, best first, by
// names such as "AVX2" and "NEON".
AXISFOLD_API int NumSimdTargets();
AXISFOLD_API const char* SimdTargetName(int index);

AXISFOLD_API const char* ActiveSimdTarget();

// Applies to plans made from now on, in the whole process. It does not affect
// the host's own use of Highway.
AXISFOLD_API Status SetSimdTarget(std::string_view name);

}  // namespace axisfold

#endif  // AXISFOLD_SIMD_TARGET_H_
