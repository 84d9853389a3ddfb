#include "function/cpu/run/quantization.h"

#include <cmath>

namespace axisfold::internal {

void DequantizeElements(const ReduceDescriptor& descriptor, double* elements,
                        int64_t count) {
  const double zero_point = descriptor.quantization->zero_point;
  // Squares stay whole numbers, which sum exactly.
  const double scale =
      descriptor.op == ReduceOp::kProd ? descriptor.quantization->scale : 1;
  for (int64_t i = 0; i < count; ++i) {
    elements[i] = (elements[i] - zero_point) * scale;
  }
}

void RescaleResults(const Finishing& finishing, double* results) {
  const ReduceDescriptor& descriptor = *finishing.descriptor;
  const ReduceOp op = descriptor.op;
  double scale = descriptor.quantization->scale;
  double zero_point = descriptor.quantization->zero_point;
  if (op == ReduceOp::kProd || op == ReduceOp::kSumSquare) {
    scale = op == ReduceOp::kProd ? 1 : scale * scale;
    zero_point = 0;
  }
  const bool adds = op == ReduceOp::kSum || op == ReduceOp::kMean;
  const auto& requantized = descriptor.out_quantization;
  const double out_scale = requantized ? requantized->scale : 1;
  for (int64_t i = 0; i < finishing.outputs; ++i) {
    const double terms = adds ? static_cast<double>(finishing.count(i)) : 1;
    const double divisor = (op == ReduceOp::kMean ? terms : 1) * out_scale;
    const double value = (results[i] - terms * zero_point) * scale / divisor;
    results[i] =
        requantized ? std::nearbyint(value) + requantized->zero_point : value;
  }
}

}  // namespace axisfold::internal
