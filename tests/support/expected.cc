#include "tests/support/expected.h"

#include <algorithm>
#include <cmath>
#include <sstream>

#include "sdk/error.h"
#include "tests/support/reference.h"

namespace axisfold::test {
namespace {

DType ResultType(const Case& c, ResultRule rule) {
  const ReduceDescriptor& d = c.descriptor;
  const DType x = c.x.dtype();
  if (rule == ResultRule::kIndex && InfoOf(d.op).num_results() == 2) {
    return d.index_dtype;
  }
  if (d.out_dtype) return *d.out_dtype;
  if (rule == ResultRule::kIndex) return d.index_dtype;
  if (rule == ResultRule::kTruth) return DType::kBool;
  if (d.quantization) return d.out_quantization ? x : DType::kFloat32;
  if (IsFloat(x)) {
    const bool is_extreme =
        rule == ResultRule::kSame || rule == ResultRule::kMagnitude;
    return SizeOf(x) == 1 && !is_extreme ? DType::kFloat32 : x;
  }
  if (rule == ResultRule::kReal) return DType::kFloat64;
  if (rule == ResultRule::kTotal) {
    return KindOf(x) == DTypeKind::kUnsigned ? DType::kUInt64 : DType::kInt64;
  }
  if (rule == ResultRule::kMagnitude && KindOf(x) == DTypeKind::kSigned) {
    return *FindDType(DTypeKind::kUnsigned, SizeOf(x));
  }
  return x;
}

// The result's shape, with the axes that go kept at extent 1.
Dims FullShape(const Case& c) {
  const OpForm form = InfoOf(c.descriptor.op).form;
  Dims shape = c.x.shape();
  for (int i = 0; i < shape.size(); ++i) {
    if (c.reduces(i) && form == OpForm::kReduce) shape[i] = 1;
    if (c.reduces(i) && form == OpForm::kTopK) shape[i] = c.descriptor.k;
  }
  return shape;
}

// Element j of row i of a dense tensor is at starts[i] + steps[j].
struct Rows {
  Rows(const Case& c, const Dims& shape) {
    Dims kept = shape;
    Dims reduced = shape;
    for (int i = 0; i < shape.size(); ++i)
      (c.reduces(i) ? kept : reduced)[i] = 1;
    const Dims strides = TensorSpec(DType::kInt8, shape).byte_strides;
    starts = Offsets(kept, strides);
    steps = Offsets(reduced, strides);
  }

  std::vector<int64_t> starts;
  std::vector<int64_t> steps;
};

Reals BroadcastMask(const TensorView& where, const Dims& shape) {
  Dims strides;
  for (int i = where.rank() - shape.size(); i < where.rank(); ++i) {
    const bool repeats = i < 0 || where.shape()[i] == 1;
    strides.push_back(repeats ? 0 : where.spec().byte_strides[i]);
  }
  return ValuesOf({where.data(), {where.dtype(), shape, strides}});
}

Real Dequantize(const Quantization& q, Real x) {
  return (x - q.zero_point) * q.scale;
}

// Rounding keeps order, so the ends of the tolerance bound the result.
Interval Convert(const Bounded& exact, DType dtype) {
  const Real low = exact.value - exact.tolerance;
  const Real high = exact.value + exact.tolerance;
  if (dtype == DType::kBool && low < high && low <= 0 && high >= 0) {
    return {0, 1};
  }
  const Interval rounded = {RoundTo(dtype, low), RoundTo(dtype, high)};
  if (!std::isnan(rounded.low) && !std::isnan(rounded.high)) return rounded;
  // A type without an infinity overflows to NaN. Is any number left?
  const bool has_numbers = !std::isnan(RoundTo(
      dtype,
      low < 0 && high > 0 ? 0 : std::min(std::abs(low), std::abs(high))));
  if (!has_numbers) return {kNaN, kNaN};
  return {std::isnan(rounded.low) ? Lowest(dtype) : rounded.low,
          std::isnan(rounded.high) ? Highest(dtype) : rounded.high,
          /*or_nan=*/true};
}

Bounded Requantize(const Quantization& q, const Bounded& exact) {
  if (std::isnan(exact.value)) return {kNaN};
  // The margin lets a tie round before or after the zero point is added.
  return {exact.value / q.scale + q.zero_point,
          exact.tolerance / q.scale + 0x1p-40};
}

}  // namespace

bool Interval::Holds(Real value) const {
  return Same(value, low) || (low <= value && value <= high) ||
         (or_nan && std::isnan(value));
}

Expected Expect(const Case& c) {
  const ReduceDescriptor& d = c.descriptor;
  const OpInfo& op = InfoOf(d.op);
  const Dims full_shape = FullShape(c);
  Expected expected;
  expected.specs.count = op.num_results();
  for (int i = 0; i < full_shape.size(); ++i) {
    if (op.form != OpForm::kReduce || d.keep_dims || !c.reduces(i)) {
      expected.specs.shape.push_back(full_shape[i]);
    }
  }
  for (int r = 0; r < op.num_results(); ++r) {
    expected.specs.dtypes[r] = ResultType(c, op.results[r].rule);
    expected.elements[r].resize(expected.specs.spec(r).num_elements());
  }

  const Reals values = ValuesOf(c.x);
  const Reals mask = c.where ? BroadcastMask(*c.where, c.x.shape()) : Reals();
  const Rows from(c, c.x.shape());
  const Rows to(c, full_shape);
  Row row = {c.x.dtype(),
             c.reduced_extent(),
             {},
             expected.specs.dtypes[0] == DType::kFloat64};
  for (size_t i = 0; i < from.starts.size(); ++i) {
    row.elements.clear();
    for (int64_t j = 0; j < row.extent; ++j) {
      const int64_t at = from.starts[i] + from.steps[j];
      const Real x = values[at];
      if ((c.where && mask[at] == 0) || (d.skip_nan && std::isnan(x))) continue;
      row.elements.push_back(
          {d.quantization ? Dequantize(*d.quantization, x) : x, j});
    }
    const RowResults results = Reference(d, row);
    for (int r = 0; r < op.num_results(); ++r) {
      const std::vector<Bounded>& list =
          r == 0 ? results.first : results.second;
      const ResultRule rule = op.results[r].rule;
      for (size_t j = 0; j < list.size(); ++j) {
        Bounded exact = list[j];
        if (d.quantization && rule == ResultRule::kSame &&
            row.elements.empty()) {
          exact.value = Dequantize(*d.quantization, exact.value);
        }
        if (d.out_quantization && rule != ResultRule::kIndex) {
          exact = Requantize(*d.out_quantization, exact);
        }
        expected.elements[r][to.starts[i] + to.steps[j]] =
            Convert(exact, expected.specs.dtypes[r]);
      }
      if (op.form == OpForm::kSelect) {
        expected.elements[r].resize(list.size());
        expected.specs.shape = {static_cast<int64_t>(list.size())};
      }
    }
  }
  return expected;
}

std::string Mismatch(const std::vector<Interval>& expected,
                     const Reals& actual) {
  for (size_t i = 0; i < actual.size(); ++i) {
    // A short list repeats.
    const Interval& interval = expected[i % expected.size()];
    if (interval.Holds(actual[i])) continue;
    std::ostringstream out;
    out.precision(20);
    out << "element " << i << " is " << actual[i] << ", not " << interval.low;
    if (interval.high > interval.low) out << " to " << interval.high;
    return out.str();
  }
  return {};
}

std::string Mismatch(const Expected& expected, const TensorView& first,
                     const TensorView& second) {
  for (int r = 0; r < expected.specs.count; ++r) {
    const TensorView& actual = r == 0 ? first : second;
    const std::string name = r == 0 ? "first result: " : "second result: ";
    if (actual.dtype() != expected.specs.dtypes[r] ||
        actual.shape() != expected.specs.shape) {
      std::ostringstream out;
      out << name << actual.dtype() << actual.shape() << ", not "
          << expected.specs.dtypes[r] << expected.specs.shape;
      return out.str();
    }
    const std::string wrong = Mismatch(expected.elements[r], ValuesOf(actual));
    if (!wrong.empty()) return name + wrong;
  }
  return {};
}

}  // namespace axisfold::test
