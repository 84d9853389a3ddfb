#include "tests/support/random_values.h"

#include <algorithm>
#include <functional>

#include "tests/support/real.h"

namespace axisfold::test {
namespace {

struct Distribution {
  const char* name;
  std::function<Real(int64_t position)> draw;
};

}  // namespace

std::string FillRandomly(const MutableTensorView& x, Random* random) {
  Random& r = *random;
  const DType dtype = x.dtype();
  const bool is_float = IsFloat(dtype);
  const int64_t count = x.num_elements();
  const Real high = Highest(dtype);
  const Real low = Lowest(dtype);
  // Their squares vanish. Some are subnormal themselves.
  const Real tiny = dtype == DType::kFloat16
                        ? 0x1p-20
                        : std::pow(high, -r.Pick({0.55L, 1.0L}));
  const Real spread = is_float ? r.Pick({1, 1, 10, 100}) : r.Pick({3, 100});
  const Real centre = low < 0 ? 0 : spread;
  const auto whole_range = [&] {
    if (is_float) return high * r.Signed();
    return low + (r.Bits() >> (64 - 8 * SizeOf(dtype)));
  };
  const Real constant = r.OneIn(2) ? whole_range() : spread * r.Signed();
  const int exponents = std::ilogb(high);

  const Distribution distributions[] = {
      {"plain", [&](int64_t) { return centre + spread * r.Signed(); }},
      {"plain", [&](int64_t) { return centre + spread * r.Signed(); }},
      {"negative", [&](int64_t) { return -1 - spread * r.Unit(); }},
      {"ties",
       [&](int64_t) {
         return r.Pick({-1.0, -0.0, 0.0, 1.0, 2.0});
       }},
      {"constant", [&](int64_t) { return constant; }},
      {"zeros", [&](int64_t) { return 0; }},
      {"rising", [&](int64_t i) { return spread * i / count; }},
      {"falling", [&](int64_t i) { return spread * (count - i) / count; }},
      {"whole range", [&](int64_t) { return whole_range(); }},
      {"extremes", [&](int64_t) { return r.OneIn(8) ? low : high; }},
      {"far from zero",
       [&](int64_t) { return std::min(high / 2, 1e5L) + 2 * r.Signed(); }},
      // A few steps apart, in the last bits.
      {"close together",
       [&](int64_t) {
         const Real step = is_float ? std::abs(constant) * 0x1p-52 : 1;
         return constant + step * r.Below(5);
       }},
      // Their products leave the range, and may come back.
      {"huge, then small",
       [&](int64_t i) {
         const Real size = std::pow(high, 0.4L) * (1 + r.Unit() / 64);
         return is_float && 2 * i >= count ? 1 / size : size;
       }},
      // Their products neither overflow nor become zero.
      {"near one or odd",
       [&](int64_t) {
         if (!is_float) return 2 * std::floor(whole_range() / 2) + 1;
         const Real sign = r.OneIn(2) ? 1 : -1;
         return sign * (1 + r.Signed() / 128);
       }},
      {"tiny", [&](int64_t) { return (is_float ? tiny : 1) * r.Signed(); }},
      {"every magnitude",
       [&](int64_t) {
         const int exponent = r.Below(exponents + 1);
         return std::ldexp(r.Signed(),
                           is_float ? 2 * exponent - exponents : exponent);
       }},
  };
  const Distribution& distribution =
      distributions[r.Below(std::size(distributions))];
  std::string name = distribution.name;
  Reals values(count);
  for (int64_t i = 0; i < count; ++i) values[i] = distribution.draw(i);
  if (dtype == DType::kBool) {
    for (Real& value : values) value = std::fmod(std::rint(value), 2);
  }

  for (int round = 0; count > 0 && round < 2 && r.OneIn(2); ++round) {
    const Real needle = is_float ? r.Pick({kNaN, kNaN, kInf, -kInf, high, 0.0L})
                                 : r.Pick({low, high, 0.0L});
    for (int64_t n = r.LogUniform(1, count); n > 0; --n) {
      values[r.Below(count)] = needle;
    }
    name +=
        needle == high ? ", some highest" : ", some " + std::to_string(needle);
  }
  Store(values, x);

  if (dtype == DType::kBool && r.OneIn(2)) {
    for (const int64_t offset : Offsets(x.shape(), x.spec().byte_strides)) {
      uint8_t& byte = static_cast<uint8_t*>(x.data())[offset];
      if (byte != 0) byte = 1 + r.Below(255);
    }
    name += ", true as any byte";
  }
  return name;
}

}  // namespace axisfold::test
