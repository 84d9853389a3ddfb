#include "bindings/python/signature.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <locale>
#include <new>
#include <optional>
#include <sstream>
#include <tuple>
#include <type_traits>
#include <utility>

#include "bindings/python/arrays.h"

namespace axisfold::python {

struct Parameter {
  const char* name;
  Passing passing;
  std::string default_text;
  bool (*applies)(const OpInfo&);
  void (*read)(PyObject*, Arguments&);
  bool is_array = false;
};

namespace {

// Numbers too large for `Int` saturate, and so stay out of range.
template <typename Int>
Int ReadInt(PyObject* value) {
  if (PyBool_Check(value)) {
    Raise(PyExc_TypeError, "expected an integer, not a bool");
  }
  const Py_ssize_t number = PyNumber_AsSsize_t(value, nullptr);
  if (number == -1 && PyErr_Occurred()) throw nb::python_error();
  return static_cast<Int>(std::clamp<int64_t>(number,
                                              std::numeric_limits<Int>::min(),
                                              std::numeric_limits<Int>::max()));
}

double ReadReal(PyObject* value) {
  const double number = PyFloat_AsDouble(value);
  if (number == -1 && PyErr_Occurred()) throw nb::python_error();
  return number;
}

bool ReadBool(PyObject* value) {
  const int truth = PyObject_IsTrue(value);
  if (truth < 0) throw nb::python_error();
  return truth != 0;
}

template <typename T>
T ReadScalar(PyObject* value) {
  if constexpr (std::is_same_v<T, bool>) {
    return ReadBool(value);
  } else if constexpr (std::is_integral_v<T>) {
    return ReadInt<T>(value);
  } else {
    return ReadReal(value);
  }
}

template <typename T>
std::string Literal(T value) {
  if (std::is_same_v<T, bool>) return value ? "True" : "False";
  std::ostringstream text;
  text.imbue(std::locale::classic());
  text << value;
  return text.str();
}

bool IsSequence(PyObject* value) {
  return PyTuple_Check(value) || PyList_Check(value);
}

void ReadAxes(PyObject* value, Arguments& arguments) {
  // Built in place, since copying costs more than reading the numbers.
  Axes* axes = &arguments.descriptor.axes;
  if (value == Py_None) {
    new (axes) Axes;
  } else if (IsSequence(value)) {
    const nb::object tuple =
        PyTuple_Check(value) ? nb::borrow(value) : Own(PySequence_Tuple(value));
    Dims list;
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(tuple.ptr()); ++i) {
      list.push_back(ReadInt<int64_t>(PyTuple_GET_ITEM(tuple.ptr(), i)));
    }
    new (axes) Axes(Axes::Exactly(list));
  } else {
    new (axes) Axes{ReadInt<int64_t>(value)};
  }
}

std::optional<Quantization> ReadQuantization(PyObject* value) {
  if (value == Py_None) return std::nullopt;
  if (!IsSequence(value) || PySequence_Size(value) != 2) {
    Raise(PyExc_TypeError, "a quantization is (scale, zero_point), not %R",
          value);
  }
  const nb::object pair = Own(PySequence_Tuple(value));
  return Quantization{
      static_cast<float>(ReadReal(PyTuple_GET_ITEM(pair.ptr(), 0))),
      ReadInt<int32_t>(PyTuple_GET_ITEM(pair.ptr(), 1))};
}

std::optional<DType> ReadOptionalDType(PyObject* value) {
  if (value == Py_None) return std::nullopt;
  return ReadDType(value);
}

void ReadIndexDType(PyObject* value, Arguments& arguments) {
  if (value == Py_None) return;
  arguments.descriptor.index_dtype = ReadDType(value);
  arguments.has_index_dtype = true;
}

Backend ReadBackend(PyObject* value) {
  const auto is = [&](const char* name) {
    return PyUnicode_Check(value) &&
           PyUnicode_CompareWithASCIIString(value, name) == 0;
  };
  if (is("auto")) return Backend::kAuto;
  if (is("eigen")) return Backend::kEigen;
  if (is("simd")) return Backend::kSimd;
  Raise(PyExc_ValueError, "backend must be 'auto', 'eigen' or 'simd', not %R",
        value);
}

template <auto kField, auto kRead>
void Set(PyObject* value, Arguments& arguments) {
  arguments.descriptor.*kField = kRead(value);
}

void KeepX(PyObject* value, Arguments& arguments) { arguments.x = value; }

template <nb::handle Arguments::*kField>
void KeepUnlessNone(PyObject* value, Arguments& arguments) {
  if (value != Py_None) arguments.*kField = value;
}

bool Always(const OpInfo&) { return true; }
bool HasIndex(const OpInfo& op) { return op.has_index(); }
bool HasKnownShape(const OpInfo& op) { return op.form != OpForm::kSelect; }
bool Reduces(const OpInfo& op) { return op.form == OpForm::kReduce; }
bool DefaultsToLastAxis(const OpInfo& op) { return op.defaults_to_last_axis(); }
bool DefaultsToAllAxes(const OpInfo& op) {
  return HasKnownShape(op) && !op.defaults_to_last_axis();
}
template <OpTrait kTrait>
bool Has(const OpInfo& op) {
  return op.has(kTrait);
}

template <size_t kRow>
Parameter ScalarParameter() {
  static constexpr auto kInfo = std::get<kRow>(kParameters);
  using T = typename decltype(kInfo)::Type;
  return {kInfo.name, kInfo.passing, Literal(ReduceDescriptor().*kInfo.member),
          [](const OpInfo& op) { return kInfo.ops.has(op.op); },
          Set<kInfo.member, ReadScalar<T>>};
}

template <size_t... kRow>
std::vector<Parameter> ListParameters(std::index_sequence<kRow...>) {
  using D = ReduceDescriptor;
  using P = Passing;
  // clang-format off
  std::vector<Parameter> all = {
      {"x", P::kRequired, "", Always, KeepX, /*is_array=*/true},
      {"axis", P::kPositional, "None", DefaultsToAllAxes, ReadAxes},
      {"axis", P::kPositional, "-1", DefaultsToLastAxis, ReadAxes},
      {"keepdims", P::kKeyword, "False", Reduces, Set<&D::keep_dims, ReadBool>},
      ScalarParameter<kRow>()...,
      {"out_dtype", P::kKeyword, "None", Always,
       Set<&D::out_dtype, ReadOptionalDType>},
      {"index_dtype", P::kKeyword, "None", HasIndex, ReadIndexDType},
      {"out", P::kKeyword, "None", HasKnownShape,
       KeepUnlessNone<&Arguments::out>, /*is_array=*/true},
      {"where", P::kKeyword, "None", Always,
       KeepUnlessNone<&Arguments::where>, /*is_array=*/true},
      {"skip_nan", P::kKeyword, "False", Always, Set<&D::skip_nan, ReadBool>},
      {"quantization", P::kKeyword, "None", Has<kTakesQuantized>,
       Set<&D::quantization, ReadQuantization>},
      {"out_quantization", P::kKeyword, "None", Has<kTakesQuantized>,
       Set<&D::out_quantization, ReadQuantization>},
      {"backend", P::kKeyword, "'auto'", Always, Set<&D::backend, ReadBackend>},
  };
  // clang-format on
  std::stable_sort(all.begin(), all.end(), [](const auto& a, const auto& b) {
    return a.passing < b.passing;
  });
  return all;
}

// In the order of a signature. Never destroyed, as signatures are not.
const std::vector<Parameter>& AllParameters() {
  static const auto* const all = new std::vector<Parameter>(
      ListParameters(std::make_index_sequence<kNumParameters>()));
  return *all;
}

}  // namespace

Signature::Signature(const OpInfo& op, Use use)
    : op_(op), callable_(use == Use::kFunction ? op.name : "Accumulator") {
  for (const Parameter& parameter : AllParameters()) {
    if (!parameter.applies(op)) continue;
    if (parameter.is_array && use == Use::kAccumulator) continue;
    parameters_.push_back(&parameter);
    names_.push_back(Own(PyUnicode_InternFromString(parameter.name)));
    num_required_ += parameter.passing == Passing::kRequired;
    num_positional_ += parameter.passing != Passing::kKeyword;
  }
}

std::string Signature::Text() const {
  std::string text;
  for (size_t i = 0; i < parameters_.size(); ++i) {
    if (i > 0) text += ", ";
    if (i == num_positional_) text += "*, ";
    text += parameters_[i]->name;
    if (i >= num_required_) (text += '=') += parameters_[i]->default_text;
  }
  return text;
}

size_t Signature::Find(PyObject* keyword) const {
  for (size_t i = 0; i < names_.size(); ++i) {
    if (names_[i].is(keyword)) return i;
  }
  for (size_t i = 0; i < names_.size(); ++i) {
    if (names_[i].equal(nb::handle(keyword))) return i;
  }
  Raise(PyExc_TypeError,
        "%s() got an unexpected keyword argument %R: it takes (%s)", callable_,
        keyword, Text().c_str());
}

void Signature::Parse(PyObject* const* positional, size_t num_positional,
                      PyObject* keywords, PyObject* const* keyword_values,
                      Arguments* arguments) const {
  if (num_positional > num_positional_) {
    Raise(PyExc_TypeError,
          "%s() got too many positional arguments: it takes (%s)", callable_,
          Text().c_str());
  }
  arguments->descriptor.op = op_.op;
  if (op_.defaults_to_last_axis()) arguments->descriptor.axes = {-1};
  for (size_t i = 0; i < num_positional; ++i) {
    parameters_[i]->read(positional[i], *arguments);
  }
  uint32_t given = (1U << num_positional) - 1;
  const Py_ssize_t num_keywords = keywords ? PyTuple_GET_SIZE(keywords) : 0;
  for (Py_ssize_t k = 0; k < num_keywords; ++k) {
    const size_t i = Find(PyTuple_GET_ITEM(keywords, k));
    if (i < num_positional) {
      Raise(PyExc_TypeError, "%s() got multiple values for argument '%s'",
            callable_, parameters_[i]->name);
    }
    given |= 1U << i;
    parameters_[i]->read(keyword_values[k], *arguments);
  }
  const size_t first_missing = __builtin_ctz(~given);
  if (first_missing < num_required_) {
    Raise(PyExc_TypeError, "%s() is missing the argument '%s'", callable_,
          parameters_[first_missing]->name);
  }
}

}  // namespace axisfold::python
