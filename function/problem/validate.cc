#include "function/problem/validate.h"

#include <cmath>
#include <limits>

#include "sdk/error.h"
#include "sdk/geometry.h"

namespace axisfold::internal {
namespace {

constexpr bool RowsFollowTheEnums() {
  for (int i = 0; i < kNumOps; ++i) {
    if (static_cast<int>(kOps[i].op) != i) return false;
  }
  for (int i = 0; i < kNumDTypes; ++i) {
    if (static_cast<int>(kDTypes[i].dtype) != i) return false;
  }
  return true;
}
static_assert(RowsFollowTheEnums());

bool IsByteInteger(DType dtype) {
  return dtype == DType::kInt8 || dtype == DType::kUInt8;
}

DType ValueType(const OpInfo& op, const ReduceDescriptor& descriptor,
                DType input) {
  if (descriptor.out_dtype) return *descriptor.out_dtype;
  if (descriptor.out_quantization) return input;
  if (descriptor.quantization) return DType::kFloat32;
  return ApplyRule(op.results[0].rule, input);
}

Status CheckParameters(const OpInfo& op, const ReduceDescriptor& descriptor) {
  if (!IsValid(descriptor.op)) {
    return InvalidArgument("unknown op ", static_cast<int>(descriptor.op));
  }
  if (descriptor.out_dtype && !IsValid(*descriptor.out_dtype)) {
    return Error(StatusCode::kInvalidType, "out_dtype is an unknown type");
  }
  if (descriptor.backend == Backend::kEigen && !op.has(kHasFunctor)) {
    return Error(StatusCode::kUnsupported, "the eigen back end has no ",
                 op.name);
  }
  if (descriptor.quantization && !op.has(kTakesQuantized)) {
    return InvalidArgument(op.name, " does not take quantised input");
  }
  if (descriptor.out_quantization && !descriptor.quantization) {
    return InvalidArgument("only quantised input can be requantised");
  }
  Status status;
  ForEachParameter([&](const auto& parameter) {
    if (!parameter.allows || !parameter.ops.has(descriptor.op)) return;
    const auto value = descriptor.*parameter.member;
    if (status.ok() && !parameter.allows(value)) {
      status = InvalidArgument(parameter.name, " must be ", parameter.allowed,
                               ", not ", value);
    }
  });
  return status;
}

Status CheckMask(const TensorSpec& where, const TensorSpec& x) {
  AXISFOLD_RETURN_IF_ERROR(where.Validate());
  if (IsFloat(where.dtype)) {
    return Error(StatusCode::kInvalidType,
                 "the mask must be bool or an integer type, not ", where.dtype);
  }
  const int missing = x.rank() - where.rank();
  bool broadcasts = missing >= 0;
  for (int i = 0; broadcasts && i < where.rank(); ++i) {
    broadcasts = where.shape[i] == 1 || where.shape[i] == x.shape[missing + i];
  }
  if (broadcasts) return {};
  return InvalidArgument("a mask of shape ", where.shape,
                         " does not broadcast to shape ", x.shape);
}

Status CheckQuantization(const Quantization& quantization, DType dtype) {
  if (!IsByteInteger(dtype)) {
    return Error(StatusCode::kInvalidType,
                 "a quantised tensor must be int8 or uint8, not ", dtype);
  }
  if (!(quantization.scale > 0) || std::isinf(quantization.scale)) {
    return InvalidArgument("the scale must be positive and finite, not ",
                           quantization.scale);
  }
  const int lowest = dtype == DType::kInt8 ? -128 : 0;
  if (quantization.zero_point < lowest ||
      quantization.zero_point > lowest + 255) {
    return InvalidArgument("zero point ", quantization.zero_point,
                           " is outside the range of ", dtype);
  }
  return {};
}

Status CheckIndexType(DType dtype, int64_t extent, bool masked) {
  if (dtype == DType::kInt64) return {};
  if (dtype != DType::kInt32 && dtype != DType::kUInt8) {
    return Error(StatusCode::kInvalidType,
                 "the index type must be int64, int32 or uint8, not ", dtype);
  }
  if (extent > int64_t{1} << (dtype == DType::kUInt8 ? 8 : 31)) {
    return InvalidArgument("index type ", dtype, " is too narrow for ", extent,
                           " elements");
  }
  if (dtype == DType::kUInt8 && masked) {
    return InvalidArgument(
        "index type uint8 cannot hold the -1 that where and skip_nan may give");
  }
  return {};
}

Status CheckForm(const OpInfo& op, const ReduceDescriptor& descriptor,
                 const TensorSpec& x, uint32_t axes, int64_t extent) {
  if (op.form == OpForm::kSelect && axes + 1 != 1U << x.rank()) {
    return Error(StatusCode::kInvalidAxis, op.name,
                 " runs over all axes, not over ", descriptor.axes.list());
  }
  if (op.form != OpForm::kTopK) return {};
  if (__builtin_popcount(axes) != 1) {
    return Error(StatusCode::kInvalidAxis, op.name, " takes one axis, not ",
                 __builtin_popcount(axes));
  }
  if (descriptor.k < 0 || descriptor.k > extent) {
    return InvalidArgument("k = ", descriptor.k, " is not between 0 and ",
                           extent, ", the extent of the axis");
  }
  return {};
}

}  // namespace

Status CheckParameters(const ReduceDescriptor& descriptor) {
  return CheckParameters(RowFor(descriptor), descriptor);
}

__attribute__((flatten)) Status Validate(Problem* problem) {
  const OpInfo& op = problem->op;
  const ReduceDescriptor& descriptor = problem->descriptor;
  const TensorSpec& x = *problem->inputs[kX].spec;
  const TensorSpec* where = problem->inputs[kWhere].spec;
  AXISFOLD_RETURN_IF_ERROR(CheckParameters(op, descriptor));
  AXISFOLD_RETURN_IF_ERROR(x.Validate());
  if (where != nullptr) AXISFOLD_RETURN_IF_ERROR(CheckMask(*where, x));
  if (op.results[0].rule == ResultRule::kFloatOnly && !IsFloat(x.dtype)) {
    return Error(StatusCode::kInvalidType, op.name, " needs floats, not ",
                 x.dtype);
  }

  uint32_t axes = (1U << x.rank()) - 1;
  if (!descriptor.axes.is_all()) {
    AXISFOLD_RETURN_IF_ERROR(
        ResolveAxes(descriptor.axes.list(), x.rank(), &axes));
  }
  ResultSpecs& results = problem->results;
  int64_t extent = 1;
  for (int i = 0; i < x.rank(); ++i) {
    const bool reduced = (axes >> i & 1) != 0;
    if (reduced) extent *= x.shape[i];
    if (!reduced || op.form == OpForm::kMap) {
      results.shape.push_back(x.shape[i]);
    } else if (op.form == OpForm::kTopK) {
      results.shape.push_back(descriptor.k);
    } else if (op.form == OpForm::kReduce && descriptor.keep_dims) {
      results.shape.push_back(1);
    }
  }
  if (op.form == OpForm::kSelect) results.shape.push_back(extent);
  if (extent == 0 && op.has(kNeedsElement) && !problem->is_batch()) {
    return InvalidArgument(op.name, " of no elements is undefined: a reduced ",
                           "axis of shape ", x.shape, " is empty");
  }
  AXISFOLD_RETURN_IF_ERROR(CheckForm(op, descriptor, x, axes, extent));
  problem->reduced_axes = axes;
  problem->extent = extent;

  const bool index_only = op.results[0].rule == ResultRule::kIndex;
  results.count = op.num_results();
  results.dtypes[0] = results.dtypes[1] = ValueType(op, descriptor, x.dtype);
  if (op.has_index()) {
    DType& index = results.dtypes[results.count - 1];
    index = index_only ? descriptor.out_dtype.value_or(descriptor.index_dtype)
                       : descriptor.index_dtype;
    AXISFOLD_RETURN_IF_ERROR(
        CheckIndexType(index, extent, where != nullptr || descriptor.skip_nan));
  }
  if (descriptor.quantization) {
    AXISFOLD_RETURN_IF_ERROR(
        CheckQuantization(*descriptor.quantization, x.dtype));
  }
  if (descriptor.out_quantization && !index_only) {
    AXISFOLD_RETURN_IF_ERROR(
        CheckQuantization(*descriptor.out_quantization, results.dtypes[0]));
  }
  problem->num_results = results.num_elements();
  // Results may be eight times as wide as the input.
  if (problem->num_results > std::numeric_limits<int64_t>::max() / 32) {
    return InvalidArgument("a result of shape ", results.shape,
                           " is too large for 64-bit sizes");
  }
  return {};
}

}  // namespace axisfold::internal
