#include "function/opencl/device.h"

#include <algorithm>
#include <vector>

#include "function/opencl/source.h"
#include "sdk/error.h"

namespace axisfold::opencl {
namespace {

StatusOr<cl::Device> FindDevice() {
  std::vector<cl::Platform> platforms;
  cl::Platform::get(&platforms);  // With no driver it fails, and lists none.
  for (const cl_device_type type : {cl_device_type{CL_DEVICE_TYPE_GPU},
                                    cl_device_type{CL_DEVICE_TYPE_ALL}}) {
    for (const cl::Platform& platform : platforms) {
      std::vector<cl::Device> devices;
      platform.getDevices(type, &devices);
      if (!devices.empty()) return devices[0];
    }
  }
  return Error(StatusCode::kUnsupported,
               "there is no OpenCL device: is a driver installed?");
}

}  // namespace

Status Check(cl_int code, const char* call) {
  if (code == CL_SUCCESS) return {};
  const bool memory =
      code == CL_OUT_OF_HOST_MEMORY || code == CL_MEM_OBJECT_ALLOCATION_FAILURE;
  return Error(memory ? StatusCode::kOutOfMemory : StatusCode::kIoError, call,
               " failed with OpenCL error ", code,
               memory ? ": out of memory" : "");
}

Status Device::Impl::Open(cl_command_queue host_queue,
                          const DeviceOptions& options) {
  if (host_queue == nullptr) return InvalidArgument("the OpenCL queue is null");
  if (options.max_work_group_size < 1) {
    return InvalidArgument("max_work_group_size must be positive, not ",
                           options.max_work_group_size);
  }
  queue = cl::CommandQueue(host_queue, /*retainObject=*/true);
  AXISFOLD_RETURN_IF_ERROR(Check(queue.getInfo(CL_QUEUE_CONTEXT, &context),
                                 "clGetCommandQueueInfo"));
  device = queue.getInfo<CL_QUEUE_DEVICE>();
  std::vector<size_t> item_sizes;
  AXISFOLD_RETURN_IF_ERROR(
      Check(device.getInfo(CL_DEVICE_MAX_WORK_ITEM_SIZES, &item_sizes),
            "clGetDeviceInfo"));
  name = device.getInfo<CL_DEVICE_NAME>();
  if (device.getInfo<CL_DEVICE_ENDIAN_LITTLE>() == CL_FALSE) {
    return Error(StatusCode::kUnsupported, name, " is big-endian");
  }
  in_order_ = (queue.getInfo<CL_QUEUE_PROPERTIES>() &
               CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0;
  max_work_group_size = std::min<size_t>(
      {device.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>(), item_sizes[0],
       static_cast<size_t>(options.max_work_group_size)});
  local_bytes = device.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>();
  max_buffer_bytes = device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>();
  compute_units = device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>();
  return {};
}

StatusOr<cl::Program> Device::Impl::Program(const std::string& defines) {
  const std::lock_guard<std::mutex> lock(mutex_);
  const auto cached = programs_.find(defines);
  if (cached != programs_.end()) return cached->second;

  cl_int code = CL_SUCCESS;
  const cl::Program program(context, kKernelSource, /*build=*/false, &code);
  AXISFOLD_RETURN_IF_ERROR(Check(code, "clCreateProgramWithSource"));
  // Some drivers print their warnings.
  code = program.build({device}, ("-cl-std=CL1.2 -w " + defines).c_str());
  if (code == CL_BUILD_PROGRAM_FAILURE) {
    std::string log = program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device);
    std::replace(log.begin(), log.end(), '\n', ' ');
    return Error(StatusCode::kIoError, name,
                 " cannot build the kernels: ", log);
  }
  AXISFOLD_RETURN_IF_ERROR(Check(code, "clBuildProgram"));
  return programs_[defines] = program;
}

int Device::Impl::programs_built() {
  const std::lock_guard<std::mutex> lock(mutex_);
  return static_cast<int>(programs_.size());
}

StatusOr<cl::Buffer> Device::Impl::Allocate(int64_t bytes,
                                            const void* contents) const {
  if (bytes == 0) return cl::Buffer();
  if (bytes > max_buffer_bytes) {
    return Error(StatusCode::kOutOfMemory, "a buffer of ", bytes,
                 " bytes is above the limit of ", max_buffer_bytes, " on ",
                 name);
  }
  cl_int code = CL_SUCCESS;
  cl::Buffer buffer(context,
                    contents != nullptr
                        ? CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR
                        : CL_MEM_READ_WRITE,
                    bytes, const_cast<void*>(contents), &code);
  AXISFOLD_RETURN_IF_ERROR(Check(code, "clCreateBuffer"));
  return buffer;
}

Status Device::Impl::Fence() const {
  if (in_order_) return {};
  return Check(queue.enqueueBarrierWithWaitList(),
               "clEnqueueBarrierWithWaitList");
}

StatusOr<Device> Device::Create(cl_command_queue queue,
                                const DeviceOptions& options) {
  return CatchOutOfMemory([&]() -> StatusOr<Device> {
    auto impl = std::make_shared<Impl>();
    AXISFOLD_RETURN_IF_ERROR(impl->Open(queue, options));
    return Device(std::move(impl));
  });
}

StatusOr<Device> Device::Default(const DeviceOptions& options) {
  return CatchOutOfMemory([&]() -> StatusOr<Device> {
    const StatusOr<cl::Device> device = FindDevice();
    if (!device.ok()) return device.status();
    cl_int code = CL_SUCCESS;
    const cl::Context context(*device, nullptr, nullptr, nullptr, &code);
    AXISFOLD_RETURN_IF_ERROR(Check(code, "clCreateContext"));
    const cl::CommandQueue queue(context, *device, 0, &code);
    AXISFOLD_RETURN_IF_ERROR(Check(code, "clCreateCommandQueue"));
    return Create(queue(), options);
  });
}

cl_command_queue Device::queue() const { return impl_->queue(); }
const char* Device::name() const { return impl_->name.c_str(); }
int Device::programs_built() const { return impl_->programs_built(); }

}  // namespace axisfold::opencl
