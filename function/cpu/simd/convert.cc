#include "function/cpu/simd/convert.h"

#include <algorithm>

#include "axisfold/cast.h"
#include "function/cpu/simd/target.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "function/cpu/simd/convert.cc"
#include <hwy/foreach_target.h>

#include "function/cpu/simd/vector_ops-inl.h"

HWY_BEFORE_NAMESPACE();
namespace axisfold::internal::HWY_NAMESPACE {
namespace {

// The pairs that packing and the default result types use. The others are built
// once, for the baseline.
template <typename From, typename To>
constexpr bool IsCommon() {
  if (std::is_same_v<From, To>) return true;
  if (IsWidened(kDTypeOf<From>) || IsWidened(kDTypeOf<To>)) {
    return kDTypeOf<To> == ComputedAs(kDTypeOf<From>);
  }
  if (std::is_same_v<To, double>) return true;
  if (std::is_same_v<To, float>) return kIsFloat<From> || sizeof(From) == 2;
  if (kIsHalf<To>) return std::is_floating_point_v<From>;
  if (std::is_same_v<To, bool>) return true;
  if (kIsFloat<From>) return false;
  if (std::is_same_v<To, int32_t>)
    return std::is_same_v<From, int64_t> || sizeof(From) < 4;
  if (std::is_same_v<To, uint8_t>) return std::is_same_v<From, int64_t>;
  return sizeof(To) == 8 && sizeof(From) < 8 &&
         (std::is_signed_v<To> || std::is_unsigned_v<From>);
}

// As BFloat16's constructor does, but leaves the result in the upper half.
HWY_INLINE Vector<uint32_t> RoundUpperHalves(Vector<float> x) {
  const Tag<uint32_t> d;
  const auto word = hn::BitCast(d, x);
  const auto is_odd = hn::And(hn::ShiftRight<16>(word), hn::Set(d, 1));
  return hn::IfThenElse(hn::RebindMask(d, hn::IsNaN(x)),
                        hn::Or(word, hn::Set(d, 0x400000)),
                        hn::Add(hn::Add(word, hn::Set(d, 0x7FFF)), is_odd));
}

// Converts whole vectors with instructions that compilers do not find by
// themselves. Returns how many elements that was.
template <typename From, typename To>
int64_t ConvertVectors(const std::byte* from, std::byte* to, int64_t count) {
  constexpr bool kFromInt64 = std::is_integral_v<From> && sizeof(From) == 8;
  constexpr bool kNative = AXISFOLD_NATIVE_FLOAT16;
  int64_t done = 0;
  if constexpr (std::is_floating_point_v<To> &&
                (kFromInt64 || std::is_same_v<From, BFloat16> ||
                 (kNative && std::is_same_v<From, Float16>))) {
    const Tag<To> d;
#pragma GCC unroll 2
    for (; done + kLanes<To> <= count; done += kLanes<To>) {
      StoreAt(LoadAs<From>(d, from + done * sizeof(From)), d,
              to + done * sizeof(To));
    }
  } else if constexpr (kNative && std::is_same_v<To, Float16>) {
    const Tag<From> d;
    const hn::Rebind<hwy::float16_t, Tag<From>> halves;
    const hn::Rebind<uint16_t, Tag<From>> bits;
    for (; done + kLanes<From> <= count; done += kLanes<From>) {
      const auto floats = LoadAs<From>(d, from + done * sizeof(From));
      StoreAt(hn::BitCast(bits, hn::DemoteTo(halves, floats)), bits,
              to + done * sizeof(To));
    }
  }
#if HWY_TARGET != HWY_SCALAR
  if constexpr (std::is_same_v<To, BFloat16>) {
    const Tag<uint16_t> d;
    for (; done + kLanes<uint16_t> <= count; done += kLanes<uint16_t>) {
      const auto rounded = [&](int64_t i) HWY_ATTR {
        return hn::BitCast(
            d, RoundUpperHalves(LoadAs<float>(
                   Tag<float>(), from + (done + i) * sizeof(float))));
      };
      StoreAt(hn::ConcatOdd(d, rounded(kLanes<float>), rounded(0)), d,
              to + done * sizeof(To));
    }
  }
#endif
  return done;
}

template <typename From, typename To>
void Convert(const void* from, void* to, int64_t count) {
  const auto* source = static_cast<const std::byte*>(from);
  auto* target = static_cast<std::byte*>(to);
  if constexpr (std::is_same_v<From, To> && !std::is_same_v<To, bool>) {
    CopyBytes(from, to, count * sizeof(To));
  } else if constexpr (std::is_same_v<From, double> && kIsHalf<To>) {
    constexpr int64_t kBatch = 256;
    for (int64_t start = 0; start < count; start += kBatch) {
      const int64_t size = std::min(kBatch, count - start);
      float floats[kBatch];
      Generate<float>(floats, size, [=](int64_t i) HWY_ATTR {
        return RoundToOdd(ReadElement<double>(source, start + i));
      });
      Convert<float, To>(floats, target + start * sizeof(To), size);
    }
  } else {
    const int64_t done = ConvertVectors<From, To>(source, target, count);
    // Compilers vectorise neither structs nor bools.
    using Stored = std::conditional_t<std::is_floating_point_v<To>, To,
                                      hwy::UnsignedFromSize<sizeof(To)>>;
    Generate<Stored>(
        target + done * sizeof(To), count - done, [=](int64_t i) HWY_ATTR {
          const To value = Cast<To>(ReadElement<From>(source, done + i));
          if constexpr (kIsHalf<To>) {
            return value.bits;
          } else {
            return value;
          }
        });
  }
}

// Flattened, or each pair would get a function that only returns a constant.
__attribute__((flatten)) Converter FindCommonConverter(DType from, DType to) {
  return VisitDType(from, [&](auto source) {
    return VisitDType(to, [](auto target) -> Converter {
      using From = decltype(source);
      using To = decltype(target);
      if constexpr (IsCommon<From, To>()) return Convert<From, To>;
      return nullptr;
    });
  });
}

}  // namespace
}  // namespace axisfold::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace axisfold::internal {

HWY_EXPORT(FindCommonConverter);

namespace {

// Cold, so that it is built small rather than fast.
template <typename From, typename To>
__attribute__((cold)) void ConvertPlainly(const void* from, void* to,
                                          int64_t count) {
  for (int64_t i = 0; i < count; ++i) {
    WriteElement(Cast<To>(ReadElement<From>(from, i)), to, i);
  }
}

// Only the second step rounds. The first may round a 64-bit integer too, but
// only one that is far beyond the range of any widened type.
__attribute__((noinline)) void ConvertInTwoSteps(const void* from, void* to,
                                                 int64_t count, DType source,
                                                 DType target) {
  const DType between =
      IsWidened(source) ? ComputedAs(source) : DType::kFloat64;
  const Converter first = FindConverter(source, between);
  const Converter second = FindConverter(between, target);
  constexpr int64_t kBatch = 128;
  for (int64_t start = 0; start < count; start += kBatch) {
    const int64_t size = std::min(kBatch, count - start);
    double buffer[kBatch];
    first(static_cast<const std::byte*>(from) + start * SizeOf(source), buffer,
          size);
    second(buffer, static_cast<std::byte*>(to) + start * SizeOf(target), size);
  }
}

// A widened type has loops to what it is computed as, and from float64. Its
// other pairs go through those.
template <typename From, typename To>
void ConvertRarePair(const void* from, void* to, int64_t count) {
  ConvertInTwoSteps(from, to, count, kDTypeOf<From>, kDTypeOf<To>);
}

}  // namespace

__attribute__((flatten)) Converter FindConverter(DType from, DType to) {
  if (const Converter common =
          AXISFOLD_DISPATCH(FindCommonConverter)(from, to)) {
    return common;
  }
  return VisitDType(from, [&](auto source) {
    return VisitDType(to, [](auto target) -> Converter {
      using From = decltype(source);
      using To = decltype(target);
      if constexpr (IsWidened(kDTypeOf<From>) ||
                    (IsWidened(kDTypeOf<To>) &&
                     !std::is_same_v<From, double>)) {
        return ConvertRarePair<From, To>;
      } else {
        return ConvertPlainly<From, To>;
      }
    });
  });
}

}  // namespace axisfold::internal
#endif  // HWY_ONCE
