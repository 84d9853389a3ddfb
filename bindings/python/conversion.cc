#include "bindings/python/conversion.h"

#include "axisfold/dims.h"
#include "bindings/python/numpy_api.h"

namespace axisfold::python {
namespace {

// The first two tests only save time.
bool IsScalar(PyObject* item) {
  return PyFloat_CheckExact(item) || PyLong_CheckExact(item) ||
         PyArray_IsAnyScalar(item);
}

bool IsListOrTuple(PyObject* item) {
  return PyList_CheckExact(item) || PyTuple_CheckExact(item);
}

bool OffersAnArray(nb::handle object) {
  return PyObject_CheckBuffer(object.ptr()) ||
         nb::hasattr(object, "__array__") ||
         nb::hasattr(object, "__array_interface__") ||
         nb::hasattr(object, "__array_struct__");
}

// As NumPy sees it: an object without a length is one element.
bool IsSequence(nb::handle object) {
  if (!PySequence_Check(object.ptr())) return false;
  if (PySequence_Size(object.ptr()) >= 0) return true;
  PyErr_Clear();
  return false;
}

nb::object Screened(nb::handle object, int depth);

nb::object ScreenedItems(nb::handle sequence, int depth) {
  if (depth == kMaxRank) {
    Raise(PyExc_ValueError, "the sequences are nested more than %d deep",
          kMaxRank);
  }
  nb::object items = Own(PySequence_Fast(sequence.ptr(), "not a sequence"));
  const PyTypeObject* scalar_type = nullptr;  // Most lists hold a single type.
  for (Py_ssize_t i = 0; i < PySequence_Fast_GET_SIZE(items.ptr()); ++i) {
    PyObject* const item = PySequence_Fast_GET_ITEM(items.ptr(), i);
    if (Py_TYPE(item) == scalar_type) continue;
    if (!IsListOrTuple(item) && IsScalar(item)) {
      scalar_type = Py_TYPE(item);
      continue;
    }
    nb::object screened = Screened(nb::borrow(item), depth + 1);
    if (screened.is(item)) continue;
    // The caller's list stays as it is.
    if (items.is(sequence)) items = Own(PySequence_List(items.ptr()));
    if (PyList_SetItem(items.ptr(), i, screened.release().ptr()) < 0) {
      throw nb::python_error();
    }
  }
  return items;
}

// NumPy drops the mask of whatever it finds inside a sequence. So each object
// that offers an array is replaced by that array beforehand, and checked. It is
// asked only once, as that may read a file.
nb::object Screened(nb::handle object, int depth) {
  PyObject* const raw = object.ptr();
  if (IsListOrTuple(raw)) return ScreenedItems(object, depth);
  if (PyArray_CheckExact(raw) || IsScalar(raw)) return nb::borrow(object);
  if (OffersAnArray(object)) {
    nb::object array = Own(PyArray_FROM_O(WithSignResolved(object).ptr()));
    RefuseMaskedArray(array);
    return array;
  }
  return IsSequence(object) ? ScreenedItems(object, depth) : nb::borrow(object);
}

}  // namespace

void RefuseMaskedArray(nb::handle array) {
  if (!PyArray_CheckExact(array.ptr()) && nb::hasattr(array, "_mask")) {
    Raise(PyExc_TypeError,
          "masked arrays are not supported: pass x.data with where=~x.mask");
  }
}

nb::object WithSignResolved(nb::handle tensor) {
  const nb::object is_neg = nb::getattr(tensor, "is_neg", nb::handle());
  if (is_neg && is_neg().is(Py_True)) return tensor.attr("resolve_neg")();
  return nb::borrow(tensor);
}

nb::object ConvertToArray(nb::handle object) {
  return Own(PyArray_CheckFromAny(Screened(object, 0).ptr(), nullptr, 0, 0,
                                  NPY_ARRAY_NOTSWAPPED, nullptr));
}

}  // namespace axisfold::python
