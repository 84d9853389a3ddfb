// NumPy's C API. Its table of functions is shared by the module's sources, and
// lives in the one that defines AXISFOLD_OWNS_NUMPY_API.

#ifndef AXISFOLD_BINDINGS_PYTHON_NUMPY_API_H_
#define AXISFOLD_BINDINGS_PYTHON_NUMPY_API_H_

#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#define PY_ARRAY_UNIQUE_SYMBOL axisfold_numpy_api
#ifndef AXISFOLD_OWNS_NUMPY_API
#define NO_IMPORT_ARRAY
#endif
#include <numpy/arrayobject.h>

#endif  // AXISFOLD_BINDINGS_PYTHON_NUMPY_API_H_
