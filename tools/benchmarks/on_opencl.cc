// The OpenCL back end, from enqueueing to completion. The input is on the
// device already, and the results stay there.

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <memory>

#include "axisfold/opencl.h"
#include "tools/benchmarks/contenders.h"

namespace axisfold::bench {

Status OnOpenCl(Problem& problem, ThreadPool* /*pool*/,
                benchmark::State& state) {
  // Never destroyed: a driver may be gone by the time that statics are.
  static const auto& device = *new StatusOr(opencl::Device::Default());
  if (!device.ok()) return {StatusCode::kIoError, device.status().message()};
  const auto plan =
      opencl::Plan::Create(*device, problem.descriptor, problem.x.spec());
  AXISFOLD_RETURN_IF_ERROR(plan.status());

  cl_context context = nullptr;
  clGetCommandQueueInfo(device->queue(), CL_QUEUE_CONTEXT, sizeof(cl_context),
                        &context, nullptr);
  const auto copy = [&](Tensor& tensor) {
    return std::unique_ptr<_cl_mem, decltype(&clReleaseMemObject)>(
        clCreateBuffer(context, CL_MEM_COPY_HOST_PTR,
                       tensor.spec().dense_bytes(), tensor.data(), nullptr),
        clReleaseMemObject);
  };
  const auto x = copy(problem.whole);
  const auto first = copy(problem.results[0]);
  const auto second = copy(problem.results[1]);  // Null if it is empty.
  const int64_t offset = static_cast<const char*>(problem.x.data()) -
                         static_cast<const char*>(problem.whole.data());
  return Time(state, [&] {
    Status status = plan->Run({x.get(), offset}, {first.get()}, {second.get()});
    clFinish(device->queue());
    return status;
  });
}

}  // namespace axisfold::bench
