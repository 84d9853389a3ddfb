#include "function/opencl/recipe.h"

#include <algorithm>
#include <cmath>

#include "function/problem/problem.h"
#include "sdk/error.h"
#include "sdk/geometry.h"

namespace axisfold::opencl {
namespace {

using internal::CeilDiv;

static_assert(kMaxRuns == kMaxRank);

// Positions are 32-bit on the device, where 64-bit division is very slow.
constexpr int64_t kMaxPositions = INT32_MAX;
constexpr int64_t kGroupsPerUnit = 16;
constexpr int64_t kMaxSplits = 256;
// A split should give each work item a few batches.
constexpr int64_t kMinBatchesPerItem = 4;

// One of kernels/reducers.cl.
struct Reducer {
  const char* name;
  int partial_bytes;
};
constexpr Reducer kRange = {"RANGE", 12};
constexpr Reducer kBest = {"BEST", 12};
constexpr Reducer kSum = {"SUM", 24};
constexpr Reducer kProduct = {"PRODUCT", 40};
constexpr Reducer kMoments = {"MOMENTS", 48};

struct DeviceOp {
  ReduceOp op;
  Reducer reducer;
  Quantity results[2];
  bool seeks_smallest = false;
};

constexpr DeviceOp kDeviceOps[] = {
    {ReduceOp::kMax, kRange, {kLargest}},
    {ReduceOp::kMin, kRange, {kSmallest}},
    {ReduceOp::kMinMax, kRange, {kSmallest, kLargest}},
    {ReduceOp::kAll, kRange, {kEveryIsTrue}},
    {ReduceOp::kAny, kRange, {kSomeIsTrue}},
    {ReduceOp::kArgMax, kBest, {kPosition}},
    {ReduceOp::kArgMin, kBest, {kPosition}, true},
    {ReduceOp::kMaxWithIndex, kBest, {kLargest, kPosition}},
    {ReduceOp::kMinWithIndex, kBest, {kSmallest, kPosition}, true},
    {ReduceOp::kSum, kSum, {kTotal}},
    {ReduceOp::kMean, kSum, {kAverage}},
    {ReduceOp::kSumSquare, kSum, {kTotalOfSquares}},
    {ReduceOp::kProd, kProduct, {kTotal}},
    {ReduceOp::kVar, kMoments, {kVariance}},
    {ReduceOp::kStd, kMoments, {kDeviation}},
    {ReduceOp::kMeanStd, kMoments, {kAverage, kDeviation}},
};

// What kernels/elements.cl asks for.
struct DeviceType {
  DType dtype;
  const char* defines;
};

constexpr DeviceType kDeviceTypes[] = {
    {DType::kFloat32, "-DFLOAT32 -DSTORED=uint"},
    {DType::kFloat16, "-DFLOAT16 -DSTORED=ushort"},
    {DType::kInt32,
     "-DINTEGER -DSTORED=int -DLOWEST=INT_MIN -DHIGHEST=INT_MAX"},
    {DType::kInt8, "-DINTEGER -DSTORED=char -DLOWEST=-128 -DHIGHEST=127"},
    {DType::kUInt8, "-DINTEGER -DSTORED=uchar -DLOWEST=0 -DHIGHEST=255"},
    {DType::kBool, "-DBOOL -DSTORED=uchar -DLOWEST=0 -DHIGHEST=1"},
};

template <typename Row, size_t kRows, typename Key>
const Row* Find(const Row (&table)[kRows], Key Row::*column, Key key) {
  for (const Row& row : table) {
    if (row.*column == key) return &row;
  }
  return nullptr;
}

Exact ToExact(double value) {
  int exponent = 0;
  const double fraction = std::frexp(value, &exponent);
  return {std::llround(std::ldexp(fraction, 53)), exponent - 53};
}

Result ResultFor(Quantity quantity, DType dtype) {
  constexpr Encoding kByKind[] = {kAsBool, kAsSigned, kAsUnsigned, kAsFloat};
  const int digits = dtype == DType::kFloat16    ? 11
                     : dtype == DType::kBFloat16 ? 8
                     : dtype == DType::kFloat32  ? 24
                                                 : 53;
  return {quantity, kByKind[static_cast<int>(KindOf(dtype))], SizeOf(dtype),
          digits};
}

IndexSpace ToIndexSpace(const internal::Space& space, int64_t size) {
  IndexSpace copy = {size, space.rank(), {}};
  for (int i = 0; i < space.rank(); ++i) {
    const internal::Axis& axis = space.axis(i);
    copy.runs[i] = {axis.extent, axis.stride[internal::kX],
                    axis.stride[internal::kWhere], axis.stride[internal::kOut]};
  }
  return copy;
}

void CopyParameters(const ReduceDescriptor& descriptor, Config* config) {
  config->skip_nan = descriptor.skip_nan;
  if (Takes(descriptor.op, &ReduceDescriptor::ddof)) {
    // Infinity has no exact form, and anything beyond the count acts alike.
    config->ddof = ToExact(std::clamp(descriptor.ddof, -1e300, 1e300));
  }
  if (const auto& in = descriptor.quantization) {
    config->quantized = 1;
    config->scale = ToExact(in->scale);
    config->zero_point = in->zero_point;
  }
  if (const auto& out = descriptor.out_quantization) {
    config->requantized = 1;
    config->out_scale = ToExact(out->scale);
    config->out_zero_point = out->zero_point;
  }
}

Status CopySpaces(const internal::Problem& problem, Recipe* recipe) {
  if (std::max(problem.num_results, problem.extent) > kMaxPositions) {
    return Error(StatusCode::kUnsupported, "the OpenCL back end takes at most ",
                 kMaxPositions, " results, and as many elements for each");
  }
  if (!problem.has_work()) return {};
  recipe->origin = problem.origin;
  Config& config = recipe->config;
  config.out_origin = problem.origin[internal::kOut];
  config.kept = ToIndexSpace(problem.kept, problem.num_results);
  config.reduced = ToIndexSpace(problem.reduced, problem.extent);
  config.along_is_nearer =
      problem.reduced.axis(0).spacing() < problem.kept.axis(0).spacing();
  return {};
}

// The least power of two that covers `count`, up to `limit`.
int64_t Cover(int64_t count, int64_t limit) {
  int64_t power = 1;
  while (power < count && power < limit) power *= 2;
  return power;
}

}  // namespace

StatusOr<Recipe> MakeRecipe(const ReduceDescriptor& descriptor,
                            const TensorSpec& x, const TensorSpec* where) {
  ReduceDescriptor on_any_backend = descriptor;
  on_any_backend.backend = Backend::kAuto;
  internal::Problem problem(on_any_backend, x, where);
  AXISFOLD_RETURN_IF_ERROR(Pose(&problem));
  const ResultSpecs& results = problem.results;
  const DeviceOp* op = Find(kDeviceOps, &DeviceOp::op, descriptor.op);
  const DeviceType* type = Find(kDeviceTypes, &DeviceType::dtype, x.dtype);
  if (op == nullptr || type == nullptr) {
    return Error(StatusCode::kUnsupported, "the OpenCL back end does not have ",
                 op == nullptr ? NameOf(descriptor.op) : NameOf(x.dtype));
  }
  if (IsWidened(results.dtypes[0])) {
    return Error(StatusCode::kUnsupported, "the OpenCL back end does not have ",
                 results.dtypes[0], " results");
  }

  Recipe recipe;
  recipe.results = results;
  recipe.partial_bytes = op->reducer.partial_bytes;
  recipe.defines = std::string(type->defines) + " -D" + op->reducer.name +
                   " -DPARTIAL_BYTES=" + std::to_string(recipe.partial_bytes);
  Config& config = recipe.config;
  config.mask_size = where != nullptr ? SizeOf(where->dtype) : 0;
  config.seeks_smallest = op->seeks_smallest;
  for (int i = 0; i < results.count; ++i) {
    config.results[i] = ResultFor(op->results[i], results.dtypes[i]);
  }
  CopyParameters(descriptor, &config);
  AXISFOLD_RETURN_IF_ERROR(CopySpaces(problem, &recipe));
  return recipe;
}

void DivideWork(int64_t group_size, int64_t compute_units, Config* config) {
  const int64_t outputs = std::max<int64_t>(config->kept.size, 1);
  const int64_t length = config->reduced.size;
  config->along =
      config->along_is_nearer != 0
          ? Cover(length / (kBatch * kMinBatchesPerItem), group_size)
          : 1;
  // Items for which there is no output help with the others.
  config->across = Cover(outputs, group_size / config->along);
  config->along = group_size / config->across;

  const int64_t groups = CeilDiv(outputs, config->across);
  const int64_t round = config->along * kBatch;
  const int64_t wanted =
      std::min({kMaxSplits, kGroupsPerUnit * compute_units / groups,
                length / (round * kMinBatchesPerItem)});
  config->splits = std::max<int64_t>(wanted, 1);
  config->split_length =
      internal::RoundUp(CeilDiv(length, config->splits), round);
}

}  // namespace axisfold::opencl
