// Reductions of tensors that are in OpenCL buffers. Link axisfold::opencl.
// docs/opencl.md lists the ops and types.
//
//   auto device = opencl::Device::Create(queue);
//   auto plan = opencl::Plan::Create(*device, {ReduceOp::kArgMax, {1}}, spec);
//   Status status = plan->Run({logits}, {labels});  // Two cl_mem.

#ifndef AXISFOLD_OPENCL_H_
#define AXISFOLD_OPENCL_H_

#include <cstdint>
#include <memory>
#include <utility>

#include "axisfold/export.h"
#include "axisfold/reduce_descriptor.h"
#include "axisfold/status.h"
#include "axisfold/tensor.h"

// As in CL/cl.h, which is left to the host so that it chooses the version.
// NOLINTBEGIN(bugprone-reserved-identifier)
using cl_command_queue = struct _cl_command_queue*;
using cl_mem = struct _cl_mem*;
// NOLINTEND(bugprone-reserved-identifier)

namespace axisfold::opencl {

struct DeviceOptions {
  // The device's and the kernels' own limits apply as well.
  int max_work_group_size = 256;
};

// A command queue, and the programs that have been built for its device. Copies
// share both, and any thread may use them.
class AXISFOLD_API Device {
 public:
  // Retains the host's queue, and works in its context.
  static StatusOr<Device> Create(cl_command_queue queue,
                                 const DeviceOptions& options = {});
  // With a queue of its own, on the first GPU or else the first device.
  static StatusOr<Device> Default(const DeviceOptions& options = {});

  cl_command_queue queue() const;
  const char* name() const;
  int programs_built() const;

  class Impl;
  Impl& impl() const { return *impl_; }

 private:
  explicit Device(std::shared_ptr<Impl> impl) : impl_(std::move(impl)) {}

  std::shared_ptr<Impl> impl_;
};

// Where the element lies whose indices are all zero.
struct Location {
  cl_mem buffer = nullptr;
  int64_t byte_offset = 0;
};

// Cheap to copy; any number of threads may run one at once.
class AXISFOLD_API Plan {
 public:
  // Builds a program if the device has none for this kind of op and type. What
  // the back end lacks is kUnsupported. The descriptor's `backend` is ignored.
  static StatusOr<Plan> Create(const Device& device,
                               const ReduceDescriptor& descriptor,
                               const TensorSpec& x,
                               const TensorSpec* where = nullptr);

  const ResultSpecs& results() const;

  // Enqueues the work, after what is in the queue and before what comes next,
  // and returns without waiting. The inputs have the planned strides. Outputs
  // are dense, aligned to their elements, and overlap nothing.
  Status Run(Location x, Location first, Location second = {},
             Location where = {}) const;

 private:
  class Impl;
  explicit Plan(std::shared_ptr<Impl> impl) : impl_(std::move(impl)) {}

  std::shared_ptr<Impl> impl_;
};

// For tensors in the host's memory: uploads, runs, waits and downloads.
// `second` is for ops with two results. A failed call leaves both as they were.
AXISFOLD_API Status Reduce(const Device& device,
                           const ReduceDescriptor& descriptor,
                           const TensorView& x, Tensor* first,
                           Tensor* second = nullptr,
                           const TensorView* where = nullptr);

}  // namespace axisfold::opencl

#endif  // AXISFOLD_OPENCL_H_
