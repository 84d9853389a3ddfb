#include "tools/reduce_tool/opencl/module.h"

#include "axisfold/opencl.h"

namespace axisfold::tool {

void axisfold_run_opencl_call(const OpenClCall* call, Status* status) {
  const StatusOr<opencl::Device> device = opencl::Device::Default();
  *status = device.ok() ? opencl::Reduce(*device, call->descriptor, call->x,
                                         call->first, call->second, call->where)
                        : device.status();
}

}  // namespace axisfold::tool
