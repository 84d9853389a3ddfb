#ifndef AXISFOLD_FUNCTION_CPU_SIMD_TUNED_TARGET_H_
#define AXISFOLD_FUNCTION_CPU_SIMD_TUNED_TARGET_H_

namespace axisfold::internal {

// Whether the active SIMD target has tuned kernels, or general ones only.
bool IsTunedTargetActive();

}  // namespace axisfold::internal

#endif  // AXISFOLD_FUNCTION_CPU_SIMD_TUNED_TARGET_H_
