// What a Device holds: the host's queue, its limits and the cache of programs.

#ifndef AXISFOLD_FUNCTION_OPENCL_DEVICE_H_
#define AXISFOLD_FUNCTION_OPENCL_DEVICE_H_

#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_TARGET_OPENCL_VERSION 120
#include <CL/opencl.hpp>

#include <map>
#include <mutex>
#include <string>

#include "axisfold/opencl.h"

namespace axisfold::opencl {

// Turns the code that OpenCL's `call` returned into a Status.
Status Check(cl_int code, const char* call);

class Device::Impl {
 public:
  Status Open(cl_command_queue host_queue, const DeviceOptions& options);

  // Builds the kernels' source once for each set of `defines`.
  StatusOr<cl::Program> Program(const std::string& defines);
  int programs_built();

  // With `contents`, a read-only copy of them. No bytes give a null buffer.
  StatusOr<cl::Buffer> Allocate(int64_t bytes,
                                const void* contents = nullptr) const;

  // Orders what comes before against what comes after, in any kind of queue.
  Status Fence() const;

  cl::CommandQueue queue;
  cl::Context context;
  cl::Device device;
  std::string name;
  int64_t max_work_group_size = 0;
  int64_t local_bytes = 0;
  int64_t max_buffer_bytes = 0;
  int64_t compute_units = 0;

 private:
  bool in_order_ = true;
  std::mutex mutex_;
  std::map<std::string, cl::Program> programs_;
};

}  // namespace axisfold::opencl

#endif  // AXISFOLD_FUNCTION_OPENCL_DEVICE_H_
