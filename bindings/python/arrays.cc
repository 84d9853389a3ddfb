#include "bindings/python/arrays.h"

#include <nanobind/ndarray.h>

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "bindings/dlpack_view.h"
#include "bindings/python/conversion.h"

#define AXISFOLD_OWNS_NUMPY_API
#include "bindings/python/numpy_api.h"

namespace axisfold::python {
namespace {

using bindings::InPlaceView;

PyArrayObject* AsArray(nb::handle array) {
  return reinterpret_cast<PyArrayObject*>(array.ptr());
}
PyArray_Descr* AsDescr(nb::handle descr) {
  return reinterpret_cast<PyArray_Descr*>(descr.ptr());
}

bool IsFromMlDtypes(DType dtype) {
  return FindDType(KindOf(dtype), SizeOf(dtype)) != dtype;
}

// A borrowed reference. ml_dtypes is imported only when its types are met.
PyArray_Descr* DescrOf(DType dtype) {
  static std::array<nb::handle, kNumDTypes> descrs;
  nb::handle& descr = descrs[static_cast<int>(dtype)];
  if (!descr.is_valid()) {
    if (IsFromMlDtypes(dtype)) nb::module_::import_("ml_dtypes");
    descr =
        nb::module_::import_("numpy").attr("dtype")(NameOf(dtype)).release();
  }
  return AsDescr(descr);
}

std::optional<DTypeKind> KindOf(const PyArray_Descr* descr) {
  if (PyDataType_ISFLOAT(descr)) return DTypeKind::kFloat;
  if (PyDataType_ISSIGNED(descr)) return DTypeKind::kSigned;
  if (PyDataType_ISUNSIGNED(descr)) return DTypeKind::kUnsigned;
  if (PyDataType_ISBOOL(descr)) return DTypeKind::kBool;
  return std::nullopt;
}

[[noreturn]] void RefuseType(PyArray_Descr* descr) {
  std::string known;
  for (const DTypeInfo& type : kDTypes) {
    known.append(known.empty() ? "" : ", ").append(type.name);
  }
  Raise(PyExc_TypeError, "unsupported type %S: expected one of %s", descr,
        known.c_str());
}

DType DTypeFrom(PyArray_Descr* descr) {
  if (const std::optional<DTypeKind> kind = KindOf(descr)) {
    const auto size = static_cast<int>(PyDataType_ELSIZE(descr));
    if (const auto dtype = FindDType(*kind, size)) return *dtype;
  } else {
    for (const DTypeInfo& type : kDTypes) {
      if (IsFromMlDtypes(type.dtype) &&
          descr->typeobj == DescrOf(type.dtype)->typeobj) {
        return type.dtype;
      }
    }
  }
  RefuseType(descr);
}

void Describe(PyArrayObject* array, DType dtype, InPlaceView* view) {
  view->Reset(PyArray_DATA(array), dtype);
  for (int i = 0; i < PyArray_NDIM(array); ++i) {
    view->AddAxis(PyArray_DIM(array, i), PyArray_STRIDE(array, i));
  }
}

void Describe(PyArrayObject* array, InPlaceView* view) {
  Describe(array, DTypeFrom(PyArray_DESCR(array)), view);
}

// A Python object that keeps `value` alive.
template <typename T>
nb::object Holding(T value) {
  auto held = std::make_unique<T>(std::move(value));
  nb::capsule owner(held.get(),
                    [](void* p) noexcept { delete static_cast<T*>(p); });
  static_cast<void>(held.release());
  return owner;
}

// Dense. With null `data`, NumPy allocates it.
nb::object NewArray(DType dtype, const Dims& shape, void* data) {
  npy_intp extents[kMaxRank];
  for (int i = 0; i < shape.size(); ++i) extents[i] = shape[i];
  PyArray_Descr* descr = DescrOf(dtype);
  Py_INCREF(descr);  // NumPy takes this reference.
  return Own(PyArray_NewFromDescr(&PyArray_Type, descr, shape.size(), extents,
                                  nullptr, data, data ? NPY_ARRAY_CARRAY : 0,
                                  nullptr));
}

// Returns what keeps the memory alive, or null if `tensor` exports none.
nb::object ImportDLPack(nb::handle tensor, InPlaceView* view) {
  nb::ndarray<nb::ro> imported;
  if (!nb::hasattr(tensor, "__dlpack__") ||
      !nb::try_cast(WithSignResolved(tensor), imported, /*convert=*/false)) {
    return {};
  }
  const nb::dlpack::dtype type = imported.dtype();
  const DLTensor description{
      const_cast<void*>(imported.data()),
      {static_cast<DLDeviceType>(imported.device_type()), imported.device_id()},
      static_cast<int>(imported.ndim()),
      {type.code, type.bits, type.lanes},
      const_cast<int64_t*>(imported.shape_ptr()),
      const_cast<int64_t*>(imported.stride_ptr()),
      /*byte_offset=*/0};
  Check(bindings::FromDLPack(description, view));
  return Holding(std::move(imported));
}

}  // namespace

void ImportNumPy() {
  if (PyArray_ImportNumPyAPI() < 0) throw nb::python_error();
}

DType ReadDType(nb::handle dtype) {
  if (nb::isinstance<nb::str>(dtype)) {
    const char* name = nb::borrow<nb::str>(dtype).c_str();
    if (name == nullptr) throw nb::python_error();
    if (const std::optional<DType> known = FindDType(name)) return *known;
  }
  PyArray_Descr* descr = nullptr;
  PyArray_DescrConverter(dtype.ptr(), &descr);
  return DTypeFrom(AsDescr(Own(reinterpret_cast<PyObject*>(descr))));
}

Input::Input(nb::handle argument) {
  if (!argument.is_valid()) return;
  if (PyArray_Check(argument.ptr())) {
    if (!PyArray_CheckExact(argument.ptr())) RefuseMaskedArray(argument);
    if (PyArray_ISNOTSWAPPED(AsArray(argument))) owner_ = nb::borrow(argument);
  } else {
    owner_ = ImportDLPack(argument, &view_);
    if (owner_) return;
  }
  if (!owner_) owner_ = ConvertToArray(argument);
  Describe(AsArray(owner_), &view_);
}

nb::object ToArray(Tensor tensor) {
  nb::object array = NewArray(tensor.dtype(), tensor.shape(), tensor.data());
  if (tensor.data() != nullptr &&
      PyArray_SetBaseObject(AsArray(array),
                            Holding(std::move(tensor)).release().ptr()) < 0) {
    throw nb::python_error();
  }
  return array;
}

void Results::Adopt(nb::handle out, int count) {
  const bool is_tuple = PyTuple_Check(out.ptr());
  if ((is_tuple ? PyTuple_GET_SIZE(out.ptr()) : 1) != count) {
    Raise(PyExc_TypeError, "out must be %s",
          count == 1 ? "one array" : "a tuple of two arrays");
  }
  for (count_ = 0; count_ < count; ++count_) {
    const nb::handle array =
        is_tuple ? PyTuple_GET_ITEM(out.ptr(), count_) : out;
    if (!PyArray_Check(array.ptr())) {
      Raise(PyExc_TypeError, "out must be a NumPy array, not %s",
            Py_TYPE(array.ptr())->tp_name);
    }
    RefuseMaskedArray(array);
    if (PyArray_FailUnlessWriteable(AsArray(array), "out") < 0) {
      throw nb::python_error();
    }
    if (!PyArray_ISNOTSWAPPED(AsArray(array))) {
      Raise(PyExc_ValueError, "out must be in this machine's byte order");
    }
    arrays_[count_] = nb::borrow(array);
    Describe(AsArray(array), &views_[count_]);
  }
}

void Results::Allocate(const ResultSpecs& specs) {
  for (count_ = 0; count_ < specs.count; ++count_) {
    const DType dtype = specs.dtypes[count_];
    if (specs.shape.empty()) {
      views_[count_].Reset(&scalars_[count_], dtype);
      continue;
    }
    arrays_[count_] = NewArray(dtype, specs.shape, nullptr);
    Describe(AsArray(arrays_[count_]), dtype, &views_[count_]);
  }
}

nb::object Results::Release(int i) {
  if (arrays_[i]) return std::move(arrays_[i]);
  return Own(PyArray_Scalar(&scalars_[i], DescrOf(views_[i].dtype()), nullptr));
}

nb::object Results::Release() {
  if (count_ == 1) return Release(0);
  return Own(PyTuple_Pack(2, Release(0).ptr(), Release(1).ptr()));
}

}  // namespace axisfold::python
