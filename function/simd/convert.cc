#include "function/simd/convert.h"

#include "axisfold/cast.h"
#include "function/simd/target.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "function/simd/convert.cc"
#include <hwy/foreach_target.h>

#include "function/simd/vector_ops-inl.h"

HWY_BEFORE_NAMESPACE();
namespace axisfold::internal::HWY_NAMESPACE {
namespace {

// The pairs that packing and the default result types use. The other hundred
// are built once, for the baseline.
template <typename From, typename To>
constexpr bool IsCommon() {
  if (std::is_same_v<From, To>) return false;
  if (std::is_same_v<To, double>) return true;
  if (std::is_same_v<To, float>) return kIsFloat<From> || sizeof(From) == 2;
  if (kIsHalf<To>) return std::is_floating_point_v<From>;
  if (kIsFloat<From>) return false;
  if (std::is_same_v<From, int64_t> && std::is_same_v<To, int32_t>) return true;
  if (std::is_same_v<To, uint8_t>) {
    return std::is_same_v<From, int64_t> || std::is_same_v<From, bool>;
  }
  if (std::is_same_v<To, bool>) return sizeof(From) >= 4;
  return sizeof(To) == 8 && sizeof(From) < 8 &&
         (std::is_signed_v<To> || std::is_unsigned_v<From>);
}

template <typename From, typename To>
void Convert(const void* from, void* to, int64_t count) {
  const auto* source = static_cast<const std::byte*>(from);
  auto* target = static_cast<std::byte*>(to);
#if AXISFOLD_NATIVE_FLOAT16
  // Compilers do not find these instructions by themselves.
  constexpr bool kWidens = std::is_same_v<From, Float16>;
  if constexpr (kWidens ||
                (std::is_same_v<From, float> && std::is_same_v<To, Float16>)) {
    using Lane = std::conditional_t<kWidens, To, From>;
    const Tag<Lane> d;
    for (; count >= kLanes<Lane>; count -= kLanes<Lane>) {
      if constexpr (kWidens) {
        StoreAt(LoadAs<From>(d, source), d, target);
      } else {
        const hn::Rebind<hwy::float16_t, Tag<Lane>> halves;
        const hn::Rebind<uint16_t, Tag<Lane>> bits;
        StoreAt(
            hn::BitCast(bits, hn::DemoteTo(halves, LoadAs<From>(d, source))),
            bits, target);
      }
      source += kLanes<Lane> * sizeof(From);
      target += kLanes<Lane> * sizeof(To);
    }
  }
#endif
  if constexpr (kIsHalf<To>) {
    Generate<uint16_t>(target, count, [=](int64_t i) HWY_ATTR {
      return Cast<To>(ReadElement<From>(source, i)).bits;
    });
  } else {
    using Stored = std::conditional_t<std::is_same_v<To, bool>, uint8_t, To>;
    Generate<Stored>(target, count, [=](int64_t i) HWY_ATTR {
      return Cast<To>(ReadElement<From>(source, i));
    });
  }
}

Converter FindCommonConverter(DType from, DType to) {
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

}  // namespace

Converter FindConverter(DType from, DType to) {
  if (const Converter common =
          AXISFOLD_DISPATCH(FindCommonConverter)(from, to)) {
    return common;
  }
  return VisitDType(from, [&](auto source) {
    return VisitDType(to, [](auto target) -> Converter {
      return ConvertPlainly<decltype(source), decltype(target)>;
    });
  });
}

}  // namespace axisfold::internal
#endif  // HWY_ONCE
