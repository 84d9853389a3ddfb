#include "function/simd/mask.h"

#include <cmath>

#include "function/simd/target.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "function/simd/mask.cc"
#include <hwy/foreach_target.h>

#include "function/simd/sums-inl.h"

HWY_BEFORE_NAMESPACE();
namespace axisfold::internal::HWY_NAMESPACE {
namespace {

template <typename T>
void ClearWhereNan(const T* HWY_RESTRICT values, int64_t count,
                   uint8_t* HWY_RESTRICT keep) {
  for (int64_t i = 0; i < count; ++i) {
    bool is_nan = false;
    if constexpr (kIsHalf<T>) {
      is_nan = (values[i].bits & 0x7FFF) > T::kInfinityBits;
    } else {
      is_nan = std::isnan(values[i]);
    }
    keep[i] &= is_nan ? 0 : 0xFF;
  }
}

void ClearNans(DType dtype, const void* values, int64_t count, uint8_t* keep) {
  VisitDType(dtype, [&](auto zero) {
    using T = decltype(zero);
    if constexpr (kIsFloat<T>) {
      ClearWhereNan(static_cast<const T*>(values), count, keep);
    }
  });
}

// Runs on into the slack after the tile.
template <typename Bits>
void FillAs(const Tile tile, Bits fill) {
  const Tag<Bits> d;
  auto* values = const_cast<std::byte*>(tile.data);
  const auto* keep = reinterpret_cast<const std::byte*>(tile.keep);
  for (int64_t i = 0; i < tile.outputs * tile.length; i += kLanes<Bits>) {
    Vector<Bits> flags;
    if constexpr (sizeof(Bits) == 8) {
      flags = hn::PromoteTo(
          d, LoadAs<uint8_t>(hn::Rebind<uint32_t, Tag<Bits>>(), keep + i));
    } else {
      flags = LoadAs<uint8_t>(d, keep + i);
    }
    std::byte* at = values + i * sizeof(Bits);
    StoreAt(hn::IfThenElse(hn::Eq(flags, hn::Zero(d)), hn::Set(d, fill),
                           LoadAs<Bits>(d, at)),
            d, at);
  }
}

void Fill(const Tile& tile, int size, uint64_t fill) {
  if (size == 1) return FillAs<uint8_t>(tile, fill);
  if (size == 2) return FillAs<uint16_t>(tile, fill);
  if (size == 4) return FillAs<uint32_t>(tile, fill);
  FillAs<uint64_t>(tile, fill);
}

void Count(const Tile& tile, int64_t* counts) {
  SumBytes<bool>({reinterpret_cast<const std::byte*>(tile.keep), tile.width(),
                  tile.outputs, tile.length, tile.layout},
                 counts);
}

}  // namespace
}  // namespace axisfold::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace axisfold::internal {

HWY_EXPORT(ClearNans);
HWY_EXPORT(Fill);
HWY_EXPORT(Count);

void LeaveOutNans(DType dtype, const void* values, int64_t count,
                  uint8_t* keep) {
  AXISFOLD_DISPATCH(ClearNans)(dtype, values, count, keep);
}

void FillLeftOut(const Tile& tile, int size, uint64_t fill) {
  AXISFOLD_DISPATCH(Fill)(tile, size, fill);
}

void CountKept(const Tile& tile, int64_t* counts) {
  AXISFOLD_DISPATCH(Count)(tile, counts);
}

}  // namespace axisfold::internal
#endif  // HWY_ONCE
