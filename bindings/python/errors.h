// Turns failures into the exceptions that NumPy would raise.

#ifndef AXISFOLD_BINDINGS_PYTHON_ERRORS_H_
#define AXISFOLD_BINDINGS_PYTHON_ERRORS_H_

#include <nanobind/nanobind.h>

#include <utility>

#include "axisfold/status.h"

namespace axisfold::python {

namespace nb = nanobind;

// The format is PyErr_Format's.
template <typename... Values>
[[noreturn]] void Raise(nb::handle type, const char* format, Values... values) {
  PyErr_Format(type.ptr(), format, values...);
  throw nb::python_error();
}

[[noreturn]] inline void Raise(const Status& error) {
  nb::object type = nb::borrow(PyExc_ValueError);
  if (error.code() == StatusCode::kInvalidAxis) {
    type = nb::module_::import_("numpy.exceptions").attr("AxisError");
  } else if (error.code() == StatusCode::kInvalidType) {
    type = nb::borrow(PyExc_TypeError);
  } else if (error.code() == StatusCode::kOutOfMemory) {
    type = nb::borrow(PyExc_MemoryError);
  }
  Raise(type, "%s", error.message());
}

inline void Check(const Status& status) {
  if (!status.ok()) Raise(status);
}

template <typename T>
T ValueOrRaise(StatusOr<T> result) {
  if (!result.ok()) Raise(result.status());
  return *std::move(result);
}

// Owns what a call to Python's C API returned, or raises what it raised.
inline nb::object Own(PyObject* result) {
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

}  // namespace axisfold::python

#endif  // AXISFOLD_BINDINGS_PYTHON_ERRORS_H_
