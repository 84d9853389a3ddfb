// The extension module axisfold._core, and its process-wide settings.

#include "bindings/python/module.h"

#include <memory>

#include "axisfold/simd_target.h"
#include "bindings/python/arrays.h"
#include "bindings/python/threads.h"

namespace axisfold::python {
namespace {

void SetNumThreads(int n) {
  if (n < 0) Raise(PyExc_ValueError, "the thread count %d is negative", n);
  Pool() = std::make_shared<ThreadPool>(n);
}

nb::list SimdTargets() {
  nb::list names;
  for (int i = 0; i < NumSimdTargets(); ++i) names.append(SimdTargetName(i));
  return names;
}

void UseSimdTarget(const char* name) {
  Check(SetSimdTarget(name));
  ForgetPlans();
}

void DefineSettings(nb::module_& module) {
  module.def("set_num_threads", SetNumThreads, nb::arg("n"),
             "Use at most n threads per call; 0 means the available cores.");
  module.def(
      "get_num_threads", [] { return Pool()->num_threads(); },
      "Return the most threads that a call uses.");
  module.def("simd_targets", SimdTargets,
             "Return the instruction sets that can run here, best first.");
  module.def("get_simd_target", ActiveSimdTarget,
             "Return the instruction set in use.");
  module.def("set_simd_target", UseSimdTarget, nb::arg("name"),
             "Use one of simd_targets() from now on.");
}

}  // namespace
}  // namespace axisfold::python

NB_MODULE(_core, module) {
  // Accumulators that a daemon thread holds at exit are not leaks.
  nanobind::set_leak_warnings(false);
  axisfold::python::ImportNumPy();
  axisfold::python::MakeForksWaitForCalls();
  axisfold::python::DefineFunctions(module);
  axisfold::python::DefineAccumulator(module);
  axisfold::python::DefineInspection(module);
  axisfold::python::DefineSettings(module);
  module.attr("__version__") = AXISFOLD_VERSION;
}
