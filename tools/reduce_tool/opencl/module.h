// --backend=opencl lives in a module, so that the tool neither needs OpenCL nor
// pays for loading it until it is asked.

#ifndef AXISFOLD_TOOLS_REDUCE_TOOL_OPENCL_MODULE_H_
#define AXISFOLD_TOOLS_REDUCE_TOOL_OPENCL_MODULE_H_

#include "axisfold/export.h"
#include "axisfold/reduce_descriptor.h"
#include "axisfold/tensor.h"

namespace axisfold::tool {

struct OpenClCall {
  const ReduceDescriptor& descriptor;
  const TensorView& x;
  const TensorView* where;
  Tensor* first;
  Tensor* second;
};

// Loads the module, and runs the call on the default device.
Status ReduceWithOpenCl(const OpenClCall& call);

// The module's one entry point.
extern "C" AXISFOLD_API void axisfold_run_opencl_call(const OpenClCall* call,
                                                      Status* status);

}  // namespace axisfold::tool

#endif  // AXISFOLD_TOOLS_REDUCE_TOOL_OPENCL_MODULE_H_
