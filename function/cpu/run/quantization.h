// Quantised input. Kernels see plain integers; the scale and the zero point are
// applied here, in float64, so that a requantised result is rounded once.

#ifndef AXISFOLD_FUNCTION_CPU_RUN_QUANTIZATION_H_
#define AXISFOLD_FUNCTION_CPU_RUN_QUANTIZATION_H_

#include <cstdint>

#include "axisfold/reduce_descriptor.h"
#include "function/cpu/kernel.h"

namespace axisfold::internal {

// For prod and sum_square, whose zero point cannot be taken off afterwards.
void DequantizeElements(const ReduceDescriptor& descriptor, double* elements,
                        int64_t count);

// Turns the kernel's results into real ones, or into requantised whole numbers
// that only need saturating.
void RescaleResults(const Finishing& finishing, double* results);

}  // namespace axisfold::internal

#endif  // AXISFOLD_FUNCTION_CPU_RUN_QUANTIZATION_H_
