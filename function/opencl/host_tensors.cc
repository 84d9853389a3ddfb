// opencl::Reduce: the way there and back for tensors in the host's memory.

#include "function/opencl/device.h"
#include "sdk/error.h"
#include "sdk/geometry.h"

namespace axisfold::opencl {
namespace {

struct Resident {
  Location location() const { return {buffer(), byte_offset}; }

  cl::Buffer buffer;
  int64_t byte_offset = 0;
};

// Copies the bytes that the view spans, so that its strides still apply.
Status Upload(const Device& device, const TensorView& view, Resident* copy) {
  const internal::Footprint bytes = internal::FootprintOf(view.spec());
  if (bytes.end == 0) return {};
  if (view.data() == nullptr) return InvalidArgument("a tensor's data is null");
  const auto buffer = device.impl().Allocate(
      bytes.end - bytes.begin,
      static_cast<const char*>(view.data()) + bytes.begin);
  AXISFOLD_RETURN_IF_ERROR(buffer.status());
  *copy = {*buffer, -bytes.begin};
  return {};
}

}  // namespace

Status Reduce(const Device& device, const ReduceDescriptor& descriptor,
              const TensorView& x, Tensor* first, Tensor* second,
              const TensorView* where) {
  const StatusOr<Plan> plan =
      Plan::Create(device, descriptor, x.spec(),
                   where != nullptr ? &where->spec() : nullptr);
  AXISFOLD_RETURN_IF_ERROR(plan.status());
  const ResultSpecs& specs = plan->results();
  if (first == nullptr || first == second ||
      (second != nullptr) != (specs.count == 2)) {
    return InvalidArgument(
        NameOf(descriptor.op), " needs ",
        specs.count == 1 ? "one output" : "two different outputs");
  }

  Resident input;
  Resident mask;
  AXISFOLD_RETURN_IF_ERROR(Upload(device, x, &input));
  if (where != nullptr) AXISFOLD_RETURN_IF_ERROR(Upload(device, *where, &mask));
  cl::Buffer outputs[2];
  Tensor results[2];
  for (int i = 0; i < specs.count; ++i) {
    const auto buffer = device.impl().Allocate(specs.spec(i).dense_bytes());
    AXISFOLD_RETURN_IF_ERROR(buffer.status());
    outputs[i] = *buffer;
    AXISFOLD_RETURN_IF_ERROR(results[i].Resize(specs.dtypes[i], specs.shape));
  }
  AXISFOLD_RETURN_IF_ERROR(plan->Run(input.location(), {outputs[0]()},
                                     {outputs[1]()}, mask.location()));
  for (int i = 0; i < specs.count && outputs[i]() != nullptr; ++i) {
    AXISFOLD_RETURN_IF_ERROR(
        Check(device.impl().queue.enqueueReadBuffer(
                  outputs[i], /*blocking=*/CL_TRUE, 0,
                  results[i].spec().dense_bytes(), results[i].data()),
              "clEnqueueReadBuffer"));
  }
  *first = std::move(results[0]);
  if (second != nullptr) *second = std::move(results[1]);
  return {};
}

}  // namespace axisfold::opencl
