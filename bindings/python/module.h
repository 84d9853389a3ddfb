// The parts of the extension module.

#ifndef AXISFOLD_BINDINGS_PYTHON_MODULE_H_
#define AXISFOLD_BINDINGS_PYTHON_MODULE_H_

#include "bindings/python/errors.h"

namespace axisfold::python {

// A function for each row of kOps, and the dictionary OPS.
void DefineFunctions(nb::module_& module);
// Makes the functions plan afresh, as they must for a new SIMD target.
void ForgetPlans();

void DefineAccumulator(nb::module_& module);

// summarize and compare.
void DefineInspection(nb::module_& module);

}  // namespace axisfold::python

#endif  // AXISFOLD_BINDINGS_PYTHON_MODULE_H_
