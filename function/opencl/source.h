#ifndef AXISFOLD_FUNCTION_OPENCL_SOURCE_H_
#define AXISFOLD_FUNCTION_OPENCL_SOURCE_H_

namespace axisfold::opencl {

// The files in kernels/, one after the other. The build embeds them.
extern const char kKernelSource[];

}  // namespace axisfold::opencl

#endif  // AXISFOLD_FUNCTION_OPENCL_SOURCE_H_
