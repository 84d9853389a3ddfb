// Translates the C interface's arguments. The C++ library decides every rule.

#include "axisfold/c_api.h"

#include <algorithm>
#include <cstddef>
#include <cstdio>
#include <cstring>
#include <iterator>
#include <new>
#include <optional>
#include <tuple>
#include <utility>

#include "axisfold/reduce_plan.h"
#include "axisfold/thread_pool.h"
#include "bindings/dlpack_view.h"
#include "sdk/error.h"

struct axisfold_plan {
  axisfold::ReducePlan plan;
};

namespace axisfold {
namespace {

using bindings::FromDLPack;
using bindings::ToDLPack;

constexpr bool Equal(StatusCode a, axisfold_status b) {
  return static_cast<int>(a) == b;
}
static_assert(Equal(StatusCode::kInvalidArgument, AXISFOLD_INVALID_ARGUMENT) &&
              Equal(StatusCode::kInvalidAxis, AXISFOLD_INVALID_AXIS) &&
              Equal(StatusCode::kInvalidType, AXISFOLD_INVALID_TYPE) &&
              Equal(StatusCode::kUnsupported, AXISFOLD_UNSUPPORTED) &&
              Equal(StatusCode::kOutOfMemory, AXISFOLD_OUT_OF_MEMORY));

thread_local char last_error[512];

axisfold_status Report(const Status& status) {
  if (status.ok()) return AXISFOLD_OK;
  std::snprintf(last_error, sizeof(last_error), "%s", status.message());
  return static_cast<axisfold_status>(status.code());
}

std::optional<Quantization> Read(const axisfold_quantization* quantization) {
  if (quantization == nullptr) return std::nullopt;
  return Quantization{quantization->scale, quantization->zero_point};
}

// Each row of kParameters, as a field in C and one in C++.
constexpr std::tuple kParameterFields = {
    std::pair(&axisfold_descriptor::ddof, &ReduceDescriptor::ddof),
    std::pair(&axisfold_descriptor::p, &ReduceDescriptor::p),
    std::pair(&axisfold_descriptor::eps, &ReduceDescriptor::eps),
    std::pair(&axisfold_descriptor::k, &ReduceDescriptor::k),
    std::pair(&axisfold_descriptor::largest, &ReduceDescriptor::largest),
    std::pair(&axisfold_descriptor::threshold, &ReduceDescriptor::threshold),
};
static_assert(std::tuple_size_v<decltype(kParameterFields)> == kNumParameters);

template <typename Visitor>
void ForEachParameterField(const Visitor& visit) {
  std::apply([&](auto... field) { (visit(field.first, field.second), ...); },
             kParameterFields);
}

axisfold_descriptor Defaults() {
  const ReduceDescriptor defaults;
  axisfold_descriptor descriptor{};
  descriptor.index_dtype = ToDLPack(defaults.index_dtype);
  ForEachParameterField(
      [&](auto in_c, auto in_cpp) { descriptor.*in_c = defaults.*in_cpp; });
  return descriptor;
}

// Padding at the end would be read as the next field to be added. Name the
// last field here.
static_assert(sizeof(axisfold_descriptor) ==
              offsetof(axisfold_descriptor, threshold) +
                  sizeof(axisfold_descriptor::threshold));

// Gives the fields that an older host does not have their defaults.
Status Complete(const axisfold_descriptor* hosts, axisfold_descriptor* whole) {
  if (hosts == nullptr) return InvalidArgument("the descriptor is null");
  if (hosts->size < offsetof(axisfold_descriptor, axes)) {
    return InvalidArgument(
        "the descriptor did not come from axisfold_describe");
  }
  if (hosts->size > sizeof(*whole)) {
    return Error(StatusCode::kUnsupported, "the descriptor has ", hosts->size,
                 " bytes, and this library knows ", sizeof(*whole),
                 ": the host was compiled for a later version");
  }
  *whole = Defaults();
  std::memcpy(whole, hosts, hosts->size);
  return {};
}

Status Read(const axisfold_descriptor* hosts, ReduceDescriptor* to) {
  axisfold_descriptor from;
  AXISFOLD_RETURN_IF_ERROR(Complete(hosts, &from));
  const char* const name = from.op == nullptr ? "" : from.op;
  const std::optional<ReduceOp> op = FindOp(name);
  if (!op) return InvalidArgument("unknown op '", name, "'");
  to->op = *op;

  if (from.num_axes == AXISFOLD_NO_AXES) {
    to->axes = Axes::None();
  } else if (from.num_axes < 0 || from.num_axes > kMaxRank) {
    return Error(StatusCode::kInvalidAxis, "there cannot be ", from.num_axes,
                 " axes");
  } else if (from.num_axes > 0) {
    if (from.axes == nullptr) return InvalidArgument("the axes are null");
    to->axes = Axes::Exactly(Dims(from.axes, from.axes + from.num_axes));
  }

  if (from.out_dtype.bits != 0) {
    AXISFOLD_RETURN_IF_ERROR(
        FromDLPack(from.out_dtype, &to->out_dtype.emplace()));
  }
  to->keep_dims = from.keep_dims != 0;
  to->skip_nan = from.skip_nan != 0;
  to->quantization = Read(from.quantization);
  to->out_quantization = Read(from.out_quantization);
  ForEachParameterField(
      [&](auto in_c, auto in_cpp) { to->*in_cpp = from.*in_c; });
  return FromDLPack(from.index_dtype, &to->index_dtype);
}

// A call's tensors, by role.
class Tensors {
 public:
  Status Read(const axisfold_argument* arguments, int count) {
    if (count < 0)
      return InvalidArgument("there cannot be ", count, " tensors");
    if (count > 0 && arguments == nullptr) {
      return InvalidArgument("the arguments are null");
    }
    for (int i = 0; i < count; ++i) {
      const auto [role, tensor] = arguments[i];
      if (tensor == nullptr) continue;
      if (role < 0 || role >= kNumRoles) {
        return Error(StatusCode::kUnsupported, "this library has no role ",
                     role);
      }
      if (present_[role]) {
        return InvalidArgument("role ", role, " is given twice");
      }
      present_[role] = true;
      AXISFOLD_RETURN_IF_ERROR(FromDLPack(*tensor, &views_[role]));
    }
    return {};
  }

  // Null for a role that was not given.
  const MutableTensorView* view(axisfold_role role) const {
    return present_[role] ? &views_[role] : nullptr;
  }
  const TensorSpec* spec(axisfold_role role) const {
    return present_[role] ? &views_[role].spec() : nullptr;
  }

 private:
  static constexpr int kNumRoles = AXISFOLD_SECOND + 1;

  bool present_[kNumRoles] = {};
  bindings::InPlaceView views_[kNumRoles];
};

class HostExecutor final : public Executor {
 public:
  explicit HostExecutor(const axisfold_executor* host) : host_(host) {}

  void ParallelFor(int64_t count, Task task) override {
    host_->parallel_for(host_->host, count, task.function, task.state);
  }

 private:
  const axisfold_executor* host_;
};

void ParallelForOnPool(void* pool, int64_t count, axisfold_task task,
                       const void* state) {
  static_cast<ThreadPool*>(pool)->ParallelFor(count, {task, state});
}

struct Pool : axisfold_executor {
  explicit Pool(int num_threads)
      : axisfold_executor{ParallelForOnPool, &threads}, threads(num_threads) {}

  ThreadPool threads;
};

Status Create(const axisfold_descriptor* from,
              const axisfold_argument* arguments, int num_arguments,
              axisfold_plan** result) {
  if (result == nullptr) return InvalidArgument("the plan's address is null");
  *result = nullptr;
  ReduceDescriptor descriptor;
  AXISFOLD_RETURN_IF_ERROR(Read(from, &descriptor));
  Tensors tensors;
  AXISFOLD_RETURN_IF_ERROR(tensors.Read(arguments, num_arguments));
  const TensorSpec* x = tensors.spec(AXISFOLD_X);
  if (x == nullptr) return InvalidArgument("the input is null");
  StatusOr<ReducePlan> plan =
      ReducePlan::Create(descriptor, *x, tensors.spec(AXISFOLD_WHERE));
  if (!plan.ok()) return plan.status();
  *result = new (std::nothrow) axisfold_plan{*std::move(plan)};
  return *result == nullptr ? OutOfMemory() : Status();
}

Status DescribeResult(const axisfold_plan* plan, int index, DLTensor* result,
                      int64_t* bytes) {
  if (plan == nullptr) return InvalidArgument("the plan is null");
  if (result == nullptr) return InvalidArgument("the result is null");
  const ResultSpecs& specs = plan->plan.results();
  if (index < 0 || index >= specs.count) {
    return InvalidArgument(NameOf(plan->plan.descriptor().op),
                           " has no result ", index);
  }
  *result = {nullptr,
             {kDLCPU, 0},
             specs.shape.size(),
             ToDLPack(specs.dtypes[index]),
             const_cast<int64_t*>(specs.shape.data()),
             /*strides=*/nullptr,
             /*byte_offset=*/0};
  if (bytes != nullptr) *bytes = specs.spec(index).dense_bytes();
  return {};
}

Status Run(const axisfold_plan* plan, const axisfold_argument* arguments,
           int num_arguments, int64_t* count,
           const axisfold_executor* executor) {
  if (plan == nullptr) return InvalidArgument("the plan is null");
  Tensors tensors;
  AXISFOLD_RETURN_IF_ERROR(tensors.Read(arguments, num_arguments));

  HostExecutor host(executor);
  RunContext context;
  if (executor != nullptr) {
    if (executor->parallel_for == nullptr) {
      return InvalidArgument("the executor's parallel_for is null");
    }
    // Our own pool knows better which jobs are worth sharing.
    context.executor = &host;
    if (executor->parallel_for == ParallelForOnPool) {
      context.executor = static_cast<ThreadPool*>(executor->host);
    }
  }
  return plan->plan.Run(
      {tensors.view(AXISFOLD_X), tensors.view(AXISFOLD_WHERE),
       tensors.view(AXISFOLD_FIRST), tensors.view(AXISFOLD_SECOND), count},
      context);
}

}  // namespace
}  // namespace axisfold

const char* axisfold_last_error() { return axisfold::last_error; }

const char* axisfold_op_name(int index) {
  return index >= 0 && index < axisfold::kNumOps ? axisfold::kOps[index].name
                                                 : nullptr;
}

void axisfold_descriptor_init(axisfold_descriptor* descriptor, size_t size,
                              const char* op) {
  if (descriptor == nullptr) return;
  axisfold_descriptor whole = axisfold::Defaults();
  whole.size = size;
  whole.op = op;
  std::memset(descriptor, 0, size);
  std::memcpy(descriptor, &whole, std::min(size, sizeof(whole)));
}

axisfold_status axisfold_plan_create_with(const axisfold_descriptor* descriptor,
                                          const axisfold_argument* arguments,
                                          int num_arguments,
                                          axisfold_plan** plan) {
  return axisfold::Report(
      axisfold::Create(descriptor, arguments, num_arguments, plan));
}

axisfold_status axisfold_plan_create(const axisfold_descriptor* descriptor,
                                     const DLTensor* x, const DLTensor* where,
                                     axisfold_plan** plan) {
  const axisfold_argument arguments[] = {{AXISFOLD_X, x},
                                         {AXISFOLD_WHERE, where}};
  return axisfold_plan_create_with(descriptor, arguments, std::size(arguments),
                                   plan);
}

void axisfold_plan_destroy(axisfold_plan* plan) { delete plan; }

int axisfold_plan_num_results(const axisfold_plan* plan) {
  return plan == nullptr ? 0 : plan->plan.results().count;
}

axisfold_status axisfold_plan_result(const axisfold_plan* plan, int index,
                                     DLTensor* result, int64_t* bytes) {
  return axisfold::Report(axisfold::DescribeResult(plan, index, result, bytes));
}

axisfold_executor* axisfold_thread_pool_create(int num_threads) {
  return new (std::nothrow) axisfold::Pool(num_threads);
}

void axisfold_thread_pool_destroy(axisfold_executor* pool) {
  delete static_cast<axisfold::Pool*>(pool);
}

axisfold_status axisfold_plan_run_with(const axisfold_plan* plan,
                                       const axisfold_argument* arguments,
                                       int num_arguments, int64_t* count,
                                       const axisfold_executor* executor) {
  return axisfold::Report(
      axisfold::Run(plan, arguments, num_arguments, count, executor));
}

axisfold_status axisfold_plan_run(const axisfold_plan* plan,
                                  const axisfold_operands* operands,
                                  const axisfold_executor* executor) {
  if (operands == nullptr) {
    return axisfold::Report(axisfold::InvalidArgument("the operands are null"));
  }
  const axisfold_argument arguments[] = {{AXISFOLD_X, operands->x},
                                         {AXISFOLD_WHERE, operands->where},
                                         {AXISFOLD_FIRST, operands->first},
                                         {AXISFOLD_SECOND, operands->second}};
  return axisfold_plan_run_with(plan, arguments, std::size(arguments),
                                operands->count, executor);
}
