#include "function/api/accumulator_migration.h"

#include <algorithm>
#include <cmath>

#include "function/cpu/ops/wide_states.h"

namespace axisfold::internal {
namespace {

enum class Change { kNone, kSum, kMoments, kProduct };

Change ChangeOf(const Accumulator::State& state) {
  const ReduceOp op = state.descriptor.op;
  const DType dtype = state.sample.dtype;
  if (op == ReduceOp::kProd) {
    return IsFloat(dtype) || state.descriptor.quantization ? Change::kProduct
                                                           : Change::kNone;
  }
  if (dtype != DType::kFloat64) return Change::kNone;
  if (op == ReduceOp::kSum || op == ReduceOp::kMean) return Change::kSum;
  return Takes(op, &ReduceDescriptor::ddof) ? Change::kMoments : Change::kNone;
}

void MigrateSum(const States& state) {
  const auto field = [&](int i) -> double& { return *state.field<double>(i); };
  const double unit = field(kTotalUnit) = UnitForSum(field(kTotalHigh));
  field(kTotalHigh) /= unit;
  field(kTotalLow) /= unit;
}

void MigrateMoments(const States& state) {
  const auto field = [&](int i) -> double& { return *state.field<double>(i); };
  const double unit = field(kMomentUnit) = UnitForSquares(
      field(kScatter) + field(kCount) * field(kMean) * field(kMean));
  for (const int i : {kMean, kMeanLow}) field(i) /= unit;
  for (const int i : {kScatter, kScatterLow}) field(i) = field(i) / unit / unit;
}

void MigrateProduct(const States& state) {
  double& mantissa = *state.field<double>(kMantissa);
  int exponent = 0;
  if (std::isfinite(mantissa)) mantissa = std::frexp(mantissa, &exponent);
  *state.field<int64_t>(kExponent) = exponent;
}

}  // namespace

int FieldsInVersion1(const Accumulator::State& state) {
  return state.schedule->kernel().fields -
         (ChangeOf(state) == Change::kNone ? 0 : 1);
}

void MigrateFromVersion1(const Accumulator::State& state) {
  const Change change = ChangeOf(state);
  for (int64_t i = 0; i < state.problem->num_results; ++i) {
    if (change == Change::kSum) MigrateSum(state.states().From(i));
    if (change == Change::kMoments) MigrateMoments(state.states().From(i));
    if (change == Change::kProduct) MigrateProduct(state.states().From(i));
  }
}

}  // namespace axisfold::internal
