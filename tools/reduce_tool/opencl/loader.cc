#include <dlfcn.h>

#include "sdk/error.h"
#include "tools/reduce_tool/opencl/module.h"

namespace axisfold::tool {

Status ReduceWithOpenCl([[maybe_unused]] const OpenClCall& call) {
#ifdef AXISFOLD_BIN_TO_LIB
  // As built, or as installed. It stays loaded: drivers leave threads running.
  void* module = dlopen("$ORIGIN/reduce_tool_opencl.so", RTLD_NOW);
  if (module == nullptr) {
    module = dlopen("$ORIGIN/" AXISFOLD_BIN_TO_LIB "/reduce_tool_opencl.so",
                    RTLD_NOW);
  }
  void* entry =
      module != nullptr ? dlsym(module, "axisfold_run_opencl_call") : nullptr;
  if (entry == nullptr) {
    return Error(StatusCode::kUnsupported,
                 "cannot load the OpenCL back end: ", dlerror());
  }
  Status status;
  reinterpret_cast<decltype(&axisfold_run_opencl_call)>(entry)(&call, &status);
  return status;
#else
  return Error(StatusCode::kUnsupported,
               "this build has no OpenCL back end; configure it with "
               "-DAXISFOLD_BUILD_OPENCL=ON");
#endif
}

}  // namespace axisfold::tool
