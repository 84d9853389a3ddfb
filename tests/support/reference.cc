#include "tests/support/reference.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <functional>

namespace axisfold::test {
namespace {

// The contract's table of accuracy.
struct Bounds {
  Real sum;
  Real other;
};

Bounds BoundsOf(DType dtype) {
  return IsFloat(dtype) && dtype != DType::kFloat64 ? Bounds{0x1p-20, 0x1p-19}
                                                    : Bounds{0x1p-46, 0x1p-40};
}

Real SmallestNormal(DType dtype) {
  return IsFloat(dtype) && dtype != DType::kFloat64 ? FLT_MIN : DBL_MIN;
}

Bounded Within(const Row& row, Real value, Real tolerance) {
  if (!std::isfinite(value)) return {value};
  // What the result's type can hold must not vanish.
  return {value,
          tolerance +
              (row.has_float64_result ? DBL_MIN : SmallestNormal(row.dtype))};
}

Bounded Relative(const Row& row, Real value, Real factor = 1) {
  return Within(row, value,
                std::abs(value) * factor * BoundsOf(row.dtype).other);
}

Real Identity(Real x) { return x; }
Real Abs(Real x) { return std::abs(x); }
Real Square(Real x) { return x * x; }

// Compensated, so that its own error is far below every bound.
template <typename Term>
Real Total(const Row& row, const Term& term) {
  Real sum = 0;
  Real lost = 0;
  for (const Element& element : row.elements) {
    const Real x = term(element.value);
    const Real next = sum + x;
    if (std::isnan(next)) return next;
    if (std::isfinite(next)) {
      lost += Abs(sum) >= Abs(x) ? (sum - next) + x : (x - next) + sum;
    }
    sum = next;
  }
  return sum + lost;
}

Bounded Sum(const Row& row, Real (*term)(Real), Real divisor = 1) {
  const Real magnitude = Total(row, [&](Real x) { return Abs(term(x)); });
  return Within(row, Total(row, term) / divisor,
                BoundsOf(row.dtype).sum * magnitude / divisor);
}

Bounded Mean(const Row& row) { return Sum(row, Identity, row.elements.size()); }

template <typename Step>
Bounded Modulo64(const Row& row, uint64_t total, const Step& step) {
  for (const Element& element : row.elements) {
    const auto magnitude = static_cast<uint64_t>(Abs(element.value));
    total = step(total, element.value < 0 ? -magnitude : magnitude);
  }
  if (KindOf(row.dtype) == DTypeKind::kUnsigned) return {Real{1} * total};
  return {Real{1} * static_cast<int64_t>(total)};
}

// NaN wins either way, and the first of equals.
Element Extreme(const Row& row, bool largest) {
  const Real identity = largest ? Lowest(row.dtype) : Highest(row.dtype);
  Element best = {IsFloat(row.dtype) ? kNaN : identity, -1};
  for (const Element& element : row.elements) {
    if (std::isnan(element.value)) return element;
    if (best.index < 0 ||
        (largest ? element.value > best.value : element.value < best.value)) {
      best = element;
    }
  }
  return best;
}

// With an exponent of its own, so that nothing overflows or vanishes midway.
Bounded FloatProduct(const Row& row) {
  Real mantissa = 1;
  int64_t exponent = 0;
  for (const Element& element : row.elements) {
    int shift = 0;
    mantissa *= element.value;
    if (std::isfinite(mantissa)) mantissa = std::frexp(mantissa, &shift);
    exponent += shift;
  }
  // That is past float64's range, and within a Real's.
  const Real product =
      std::ldexp(mantissa, std::clamp<int64_t>(exponent, -4000, 4000));
  return Within(row, product, Abs(product) * row.elements.size() * 0x1p-52);
}

Bounded Variance(const Row& row, double ddof, bool root) {
  const Real count = row.elements.size();
  if (count == 0) return {kNaN};
  const Real first = row.elements[0].value;
  const Real shift = Total(row, [&](Real x) { return x - first; }) / count;
  const Real squares =
      Total(row, [&](Real x) { return Square(x - first - shift); });
  const Real variance = squares / std::max<Real>(count - ddof, 0);
  return Relative(row, root ? std::sqrt(variance) : variance);
}

RowResults WithIndices(const std::vector<Element>& elements) {
  RowResults results;
  for (const Element& element : elements) {
    results.first.push_back({element.value});
    results.second.push_back({Real{1} * element.index});
  }
  return results;
}

Bounded AbsMax(Row row) {
  if (row.elements.empty()) return {IsFloat(row.dtype) ? kNaN : 0};
  for (Element& element : row.elements) element.value = Abs(element.value);
  return {Extreme(row, true).value};
}

RowResults TopK(Row row, int64_t k, bool largest) {
  const auto above = [](Real a, Real b) {
    return a > b || (std::isnan(a) && !std::isnan(b));
  };
  std::stable_sort(row.elements.begin(), row.elements.end(),
                   [&](const Element& a, const Element& b) {
                     return largest ? above(a.value, b.value)
                                    : above(b.value, a.value);
                   });
  row.elements.resize(k, Extreme({row.dtype, 0, {}}, largest));
  return WithIndices(row.elements);
}

RowResults SelectAbove(const Row& row, Real threshold) {
  if (IsFloat(row.dtype)) threshold = RoundTo(ComputedAs(row.dtype), threshold);
  std::vector<Element> selected;
  for (const Element& element : row.elements) {
    if (element.value > threshold) selected.push_back(element);
  }
  return WithIndices(selected);
}

// A left-out element gives `left_out`, whatever the others hold.
template <typename Function>
RowResults Map(const Row& row, Real left_out, const Function& function) {
  std::vector<Bounded> mapped(row.extent, {left_out});
  for (const Element& element : row.elements) {
    mapped[element.index] = function(element.value);
  }
  return {mapped};
}

// Double is enough for an exponential, and long double's is very slow.
Real Exp(Real x) { return std::exp(static_cast<double>(x)); }

RowResults Exponentials(ReduceOp op, const Row& row) {
  const Real max = row.elements.empty() ? -kInf : Extreme(row, true).value;
  const Real sum = std::isfinite(max)
                       ? Total(row, [&](Real x) { return Exp(x - max); })
                       : kNaN;
  const Real log_sum = std::log(sum);
  const auto logarithm = [&](Real value) {
    return Within(row, value,
                  BoundsOf(row.dtype).other * std::max<Real>(1, Abs(value)));
  };
  if (op == ReduceOp::kLogSumExp) {
    return {{logarithm(std::isfinite(max) ? max + log_sum : max)}};
  }
  return Map(row, op == ReduceOp::kLogSoftmax ? -kInf : 0,
             [&](Real x) -> Bounded {
               if (!std::isfinite(max)) return {kNaN};
               if (op == ReduceOp::kLogSoftmax)
                 return logarithm(x - max - log_sum);
               if (x == -kInf) return {0};
               return Relative(row, Exp(x - max) / sum, 1 + (max - x));
             });
}

RowResults Normalize(const Row& row, int p, Real eps) {
  const Real norm = p == 1 ? Total(row, Abs) : std::sqrt(Total(row, Square));
  return Map(row, 0, [&](Real x) {
    return Relative(row, norm == 0 ? 0 : x / std::max(norm, eps));
  });
}

}  // namespace

RowResults Reference(const ReduceDescriptor& d, const Row& row) {
  const bool wraps = !IsFloat(row.dtype) && !d.quantization;
  const auto non_zero = [](Real x) { return x != 0 ? 1 : 0; };
  switch (d.op) {
    case ReduceOp::kMax:
    case ReduceOp::kMin:
      return {{{Extreme(row, d.op == ReduceOp::kMax).value}}};
    case ReduceOp::kArgMax:
    case ReduceOp::kArgMin:
      return {WithIndices({Extreme(row, d.op == ReduceOp::kArgMax)}).second};
    case ReduceOp::kMaxWithIndex:
    case ReduceOp::kMinWithIndex:
      return WithIndices({Extreme(row, d.op == ReduceOp::kMaxWithIndex)});
    case ReduceOp::kMinMax:
      return {{{Extreme(row, false).value}}, {{Extreme(row, true).value}}};
    case ReduceOp::kAbsMax:
      return {{AbsMax(row)}};
    case ReduceOp::kSum:
      return {{wraps ? Modulo64(row, 0, std::plus()) : Sum(row, Identity)}};
    case ReduceOp::kSumSquare:
      return {{wraps
                   ? Modulo64(row, 0, [](auto s, auto x) { return s + x * x; })
                   : Sum(row, Square)}};
    case ReduceOp::kProd:
      return {
          {wraps ? Modulo64(row, 1, std::multiplies()) : FloatProduct(row)}};
    case ReduceOp::kMean:
      return {{Mean(row)}};
    case ReduceOp::kAll:
      return {{{Total(row, non_zero) == row.elements.size() ? 1.0 : 0.0}}};
    case ReduceOp::kAny:
      return {{{Total(row, non_zero) > 0 ? 1.0 : 0.0}}};
    case ReduceOp::kL1Norm:
      return {{Sum(row, Abs)}};
    case ReduceOp::kL2Norm:
      return {{Relative(row, std::sqrt(Total(row, Square)))}};
    case ReduceOp::kNormalize:
      return Normalize(row, d.p, d.eps);
    case ReduceOp::kVar:
    case ReduceOp::kStd:
      return {{Variance(row, d.ddof, d.op == ReduceOp::kStd)}};
    case ReduceOp::kMeanStd:
      return {{Mean(row)}, {Variance(row, d.ddof, true)}};
    case ReduceOp::kLogSumExp:
    case ReduceOp::kSoftmax:
    case ReduceOp::kLogSoftmax:
      return Exponentials(d.op, row);
    case ReduceOp::kTopK:
      return TopK(row, d.k, d.largest);
    case ReduceOp::kSelectAbove:
      return SelectAbove(row, d.threshold);
  }
  return {};
}

}  // namespace axisfold::test
