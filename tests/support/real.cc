#include "tests/support/real.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "axisfold/cast.h"

namespace axisfold::test {
namespace {

struct SmallFloat {
  DType dtype;
  int fraction_bits;
  int min_exponent;
  Real highest;
  Real overflow = kInf;
};

constexpr SmallFloat kSmallFloats[] = {
    {DType::kFloat16, 10, -14, 65'504},
    {DType::kBFloat16, 7, -126, 0x1.FEp127},
    {DType::kFloat8E4M3Fn, 3, -6, 448, kNaN},
    {DType::kFloat8E5M2, 2, -14, 57'344},
};

const SmallFloat& FormatOf(DType dtype) {
  for (const SmallFloat& format : kSmallFloats) {
    if (format.dtype == dtype) return format;
  }
  std::abort();
}

Real RoundToSmall(const SmallFloat& format, Real value) {
  if (value == 0 || std::isnan(value)) return value;
  if (std::isinf(value)) return value * format.overflow;
  const int exponent = std::max(std::ilogb(value), format.min_exponent);
  const Real spacing = std::ldexp(1.0L, exponent - format.fraction_bits);
  const Real rounded = std::rint(value / spacing) * spacing;
  return std::abs(rounded) > format.highest ? value * format.overflow : rounded;
}

}  // namespace

Real Highest(DType dtype) {
  return VisitDType(dtype, [&](auto zero) -> Real {
    if constexpr (kIsSmallFloat<decltype(zero)>) {
      return FormatOf(dtype).highest;
    } else {
      return std::numeric_limits<decltype(zero)>::max();
    }
  });
}

Real Lowest(DType dtype) {
  if (IsFloat(dtype)) return -Highest(dtype);
  return KindOf(dtype) == DTypeKind::kSigned ? -Highest(dtype) - 1 : 0;
}

Real RoundTo(DType dtype, Real value) {
  if (dtype == DType::kBool) return value != 0 ? 1 : 0;
  if (dtype == DType::kFloat64) return static_cast<double>(value);
  if (dtype == DType::kFloat32) return static_cast<float>(value);
  if (IsFloat(dtype)) return RoundToSmall(FormatOf(dtype), value);
  if (std::isnan(value)) return 0;
  return std::clamp(std::rint(value), Lowest(dtype), Highest(dtype));
}

std::vector<int64_t> Offsets(const Dims& shape, const Dims& strides) {
  std::vector<int64_t> offsets = {0};
  for (int axis = shape.size() - 1; axis >= 0; --axis) {
    const size_t inner = offsets.size();
    offsets.resize(inner * shape[axis]);
    for (size_t i = inner; i < offsets.size(); ++i) {
      offsets[i] = offsets[i - inner] + strides[axis];
    }
  }
  return offsets;
}

Reals ValuesOf(const TensorView& x) {
  Reals values;
  values.reserve(x.num_elements());
  VisitDType(x.dtype(), [&](auto zero) {
    using T = decltype(zero);
    using Plain = std::conditional_t<kIsSmallFloat<T>, float, T>;
    for (const int64_t offset : Offsets(x.shape(), x.spec().byte_strides)) {
      values.push_back(static_cast<Plain>(
          ReadElement<T>(static_cast<const char*>(x.data()) + offset)));
    }
  });
  return values;
}

void Store(const Reals& values, const MutableTensorView& x) {
  VisitDType(x.dtype(), [&](auto zero) {
    using T = decltype(zero);
    using Plain = std::conditional_t<kIsSmallFloat<T>, float, T>;
    size_t i = 0;
    for (const int64_t offset : Offsets(x.shape(), x.spec().byte_strides)) {
      const auto plain = static_cast<Plain>(RoundTo(x.dtype(), values.at(i++)));
      WriteElement(T{plain}, static_cast<char*>(x.data()) + offset);
    }
  });
}

}  // namespace axisfold::test
