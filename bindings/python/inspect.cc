// axisfold.summarize and axisfold.compare. Each gives a dictionary with the
// keys of reduce_tool's JSON.

#include "axisfold/inspect.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/variant.h>

#include <optional>

#include "bindings/python/arrays.h"
#include "bindings/python/module.h"
#include "bindings/python/signature.h"
#include "bindings/python/threads.h"
#include "sdk/error.h"

namespace axisfold::python {
namespace {

nb::tuple AsTuple(const Dims& dims) {
  nb::list items;
  for (const int64_t value : dims) items.append(value);
  return nb::tuple(items);
}

// A tuple of indices, or None.
nb::object Position(int64_t position, const Dims& shape) {
  if (position < 0) return nb::none();
  return AsTuple(Unravel(position, shape));
}

nb::dict SummarizeArray(nb::handle array) {
  const Input input(array);
  const TensorView& x = *input.view();
  const Summary found = ValueOrRaise(
      WithoutGil([&](Executor* executor) { return Summarize(x, executor); }));
  nb::dict figures;
  figures["dtype"] = NameOf(x.dtype());
  figures["shape"] = AsTuple(x.shape());
  figures["min"] = found.min;
  figures["max"] = found.max;
  figures["mean"] = found.mean;
  figures["std"] = found.std;
  figures["nan"] = found.nan_count;
  figures["inf"] = found.inf_count;
  figures["zeros"] = found.zero_count;
  figures["first_nan"] = Position(found.first_nan, x.shape());
  figures["first_inf"] = Position(found.first_inf, x.shape());
  return figures;
}

// These two mean what they mean to any op.
ReduceDescriptor ReadAxisAndQuantization(nb::handle axis,
                                         nb::handle quantization) {
  PyObject* const values[] = {axis.ptr(), quantization.ptr()};
  Arguments arguments;
  Signature(InfoOf(ReduceOp::kSum), Signature::Use::kAccumulator)
      .Parse(nullptr, 0, nb::make_tuple("axis", "quantization").ptr(), values,
             &arguments);
  return arguments.descriptor;
}

TensorView InShapeOf(const TensorView& reference, const TensorView& x) {
  if (const auto matched = MatchShape(x, reference.shape())) return *matched;
  Check(x.spec().Validate());
  Check(reference.spec().Validate());
  if (const auto order = FindTransposition(x.shape(), reference.shape())) {
    Raise(InvalidArgument("shape ", x.shape(),
                          " is a permutation of the reference's ",
                          reference.shape(), "; try x.transpose", *order));
  }
  return x;  // For Compare to refuse.
}

nb::dict Figures(const Comparison& found, const Thresholds& thresholds,
                 const Dims& shape) {
  nb::dict figures;
  figures["result"] = Matches(found, thresholds) ? "match" : "differs";
  figures["cosine"] = found.cosine;
  figures["sqnr_db"] = found.sqnr_db;
  figures["mismatches"] = found.mismatch_count;
  figures["nonfinite"] = found.nonfinite_mismatch_count;
  figures["first_mismatch"] = Position(found.first_mismatch, shape);
  figures["max_abs"] = found.absolute.value;
  figures["max_abs_at"] = Position(found.absolute.position, shape);
  figures["max_rel"] = found.relative.value;
  figures["max_rel_at"] = Position(found.relative.position, shape);
  figures["rmse"] = found.rmse;
  figures["mean_abs"] = found.mean_absolute;
  figures["p99_abs"] = found.p99_absolute;
  figures["compared"] = found.finite_count;
  figures["huge"] = found.huge_count;
  figures["top1"] = nb::none();
  figures["kl"] = nb::none();
  return figures;
}

nb::dict CompareArrays(nb::handle array, nb::handle reference_array,
                       double atol, std::optional<double> rtol,
                       std::optional<double> min_cosine,
                       std::optional<double> min_sqnr, nb::handle axis,
                       nb::handle where, nb::handle quantization) {
  const Thresholds thresholds{min_cosine, min_sqnr};
  Check(thresholds.Validate());
  const Tolerance tolerance{atol, rtol.value_or(Tolerance().rtol),
                            rtol.value_or(0)};
  const ReduceDescriptor read = ReadAxisAndQuantization(axis, quantization);
  const Input input(array);
  const Input reference_input(reference_array);
  const Input mask(where.is_none() ? nb::handle() : where);
  const TensorView& reference = *reference_input.view();
  const TensorView x = InShapeOf(reference, *input.view());
  const CompareOptions options{mask.view(), read.quantization};

  const Comparison found = ValueOrRaise(WithoutGil([&](Executor* executor) {
    return Compare(x, reference, tolerance, executor, options);
  }));
  nb::dict figures = Figures(found, thresholds, reference.shape());
  if (axis.is_none()) return figures;
  const ClassAgreement classes =
      ValueOrRaise(WithoutGil([&](Executor* executor) {
        return CompareClasses(x, reference, read.axes, executor, options);
      }));
  figures["top1"] = classes.top1;
  figures["kl"] = classes.kl;
  return figures;
}

}  // namespace

void DefineInspection(nb::module_& module) {
  using namespace nb::literals;  // NOLINT(google-build-using-namespace)
  module.def("summarize", SummarizeArray, "x"_a.none(),
             "Return the range, mean and std of the finite elements, and count "
             "and find the NaNs, infinities and zeros.");
  module.def("compare", CompareArrays, "x"_a.none(), "reference"_a.none(),
             nb::kw_only(), "atol"_a = Tolerance().atol, "rtol"_a = nb::none(),
             "min_cosine"_a = nb::none(), "min_sqnr"_a = nb::none(),
             "axis"_a = nb::none(), "where"_a = nb::none(),
             "quantization"_a = nb::none(),
             "Return how far x is from the reference, and whether it matches. "
             "With an axis of logits, also the top-1 agreement and the KL "
             "divergence.");
}

}  // namespace axisfold::python
