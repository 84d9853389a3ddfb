// Loads that turn records into vectors, a record to each lane.

// Highway's guard: included once for each target.
#if defined(AXISFOLD_FUNCTION_CPU_SIMD_LOAD_FIELDS_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef AXISFOLD_FUNCTION_CPU_SIMD_LOAD_FIELDS_INL_H_
#undef AXISFOLD_FUNCTION_CPU_SIMD_LOAD_FIELDS_INL_H_
#else
#define AXISFOLD_FUNCTION_CPU_SIMD_LOAD_FIELDS_INL_H_
#endif

#include <array>

#include "function/cpu/simd/vector_ops-inl.h"

HWY_BEFORE_NAMESPACE();
namespace axisfold::internal::HWY_NAMESPACE {

#if HWY_TARGET != HWY_SCALAR

template <typename V, int kCount>
struct Fields {
  V values[kCount];
};

// A vector whose 16-byte blocks come from places `stride` apart.
template <typename D>
HWY_INLINE hn::Vec<D> LoadBlocks([[maybe_unused]] D d, const std::byte* from,
                                 [[maybe_unused]] int64_t stride) {
  constexpr int64_t kBlocks = hn::MaxLanes(D()) * sizeof(hn::TFromD<D>) / 16;
  if constexpr (kBlocks == 1) {
    return LoadAs<hn::TFromD<D>>(d, from);
  } else {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
    // Highway's Combine takes twice the instructions.
    const auto block = [&](int i) HWY_ATTR {
      return _mm_loadu_si128(
          reinterpret_cast<const __m128i*>(from + i * stride));
    };
    if constexpr (kBlocks == 2) {
      return {_mm256_set_m128i(block(1), block(0))};
    } else {
#if AXISFOLD_AVX512
      __m512i blocks = _mm512_castsi128_si512(block(0));
      blocks = _mm512_inserti32x4(blocks, block(1), 1);
      blocks = _mm512_inserti32x4(blocks, block(2), 2);
      return {_mm512_inserti32x4(blocks, block(3), 3)};
#endif
    }
#else
    static_assert(kBlocks == 1, "no other target has wider vectors");
#endif
  }
}

// In three blocks of records of three, each place holds each field once. So two
// blends gather a field, and one shuffle sorts it.
template <int kField, typename V>
HWY_INLINE V PickFieldOfThree(const V (&blocks)[3]) {
  constexpr int kSize = sizeof(hn::TFromV<V>);
  constexpr int kPerBlock = 16 / kSize;
  alignas(16) static constexpr auto kTables = [] {
    std::array<std::array<uint8_t, 16>, 3>
        tables{};  // The order, and two masks.
    for (int byte = 0; byte < 16; ++byte) {
      const int element = byte / kSize * 3 + kField;
      const int source = element % kPerBlock * kSize + byte % kSize;
      tables[0][byte] = source;
      if (element >= kPerBlock) tables[element / kPerBlock][source] = 0xFF;
    }
    return tables;
  }();
  const hn::Repartition<uint8_t, hn::DFromV<V>> d;
  const auto table = [&](int i) HWY_ATTR {
    return hn::LoadDup128(d, kTables[i].data());
  };
  auto field = hn::BitCast(d, blocks[0]);
#pragma GCC unroll 16
  for (int i = 1; i < 3; ++i) {
    field = hn::IfThenElse(hn::MaskFromVec(table(i)), hn::BitCast(d, blocks[i]),
                           field);
  }
  return hn::BitCast(hn::DFromV<V>(), hn::TableLookupBytes(field, table(0)));
}

// Gathers a field from whole vectors of records, for AVX-512.
template <int kField, int kCount, typename V>
HWY_INLINE V PermuteField(const V (&records)[kCount]) {
  V field = records[0];
#if AXISFOLD_AVX512
  using T = hn::TFromV<V>;
  // Each step takes what one more vector has, and keeps what the others gave.
  alignas(64) static constexpr auto kSteps = [] {
    std::array<std::array<T, kLanes<T>>, kCount> steps{};
    for (int step = 1; step < kCount; ++step) {
      for (int lane = 0; lane < kLanes<T>; ++lane) {
        const int element = lane * kCount + kField;
        steps[step][lane] = step == 1 ? element
                            : element / kLanes<T> == step
                                ? kLanes<T> + element % kLanes<T>
                                : lane;
      }
    }
    return steps;
  }();
#pragma GCC unroll 16
  for (int step = 1; step < kCount; ++step) {
    field = LookUpInTwo(field, records[step],
                        hn::Load(Tag<T>(), kSteps[step].data()));
  }
#endif
  return field;
}

// Loads a vector's worth of dense records of kCount elements, a field to a
// vector.
template <int kCount, typename D>
HWY_INLINE Fields<hn::Vec<D>, kCount> LoadFields(D d, const std::byte* from) {
  const auto* records = reinterpret_cast<const hn::TFromD<D>*>(from);
  Fields<hn::Vec<D>, kCount> fields;
  auto* v = fields.values;
  constexpr int kBytes = hn::MaxLanes(D()) * sizeof(*records);
  if constexpr (AXISFOLD_AVX512 && kCount < 4 && kBytes == 64 &&
                sizeof(*records) > 1) {
    hn::Vec<D> whole[kCount];
#pragma GCC unroll 16
    for (int i = 0; i < kCount; ++i)
      whole[i] = InRegister(LoadAs<hn::TFromD<D>>(d, from + i * kBytes));
    v[0] = PermuteField<0>(whole);
    v[1] = PermuteField<1>(whole);
    if constexpr (kCount == 3) v[2] = PermuteField<2>(whole);
  } else if constexpr (kCount == 2 && sizeof(*records) == 4 && kBytes > 16) {
    // Loading by blocks spares the shuffles between them, which are slow.
    const auto pairs =
        Regroup<0>(LoadBlocks(d, from, 32), LoadBlocks(d, from + 16, 32));
    const auto sorted = Regroup<0>(pairs.first, pairs.second);
    fields = {{sorted.first, sorted.second}};
  } else if constexpr (kCount == 2) {
    hn::LoadInterleaved2(d, records, v[0], v[1]);
  } else if constexpr (kCount == 3 && HWY_ARCH_X86 && HWY_TARGET < HWY_EMU128 &&
                       sizeof(*records) < 4 && kBytes >= 16) {
    const hn::Vec<D> blocks[3] = {LoadBlocks(d, from, 48),
                                  LoadBlocks(d, from + 16, 48),
                                  LoadBlocks(d, from + 32, 48)};
    fields = {{PickFieldOfThree<0>(blocks), PickFieldOfThree<1>(blocks),
               PickFieldOfThree<2>(blocks)}};
  } else if constexpr (kCount == 3) {
    hn::LoadInterleaved3(d, records, v[0], v[1], v[2]);
  } else {
    hn::LoadInterleaved4(d, records, v[0], v[1], v[2], v[3]);
  }
  return fields;
}

// The same for 16 bytes of each of records that lie `stride` apart.
template <typename D, int kSide = 16 / sizeof(hn::TFromD<D>)>
HWY_INLINE Fields<hn::Vec<D>, kSide> LoadTransposed(D d, const std::byte* from,
                                                    int64_t stride) {
  using T = hn::TFromD<D>;
  Fields<hn::Vec<D>, kSide> fields;
  auto* v = fields.values;
  if constexpr (hn::MaxLanes(D()) < kSide) {
#pragma GCC unroll 16
    for (int i = 0; i < kSide; ++i) {
      T lanes[hn::MaxLanes(D())];
      for (size_t lane = 0; lane < hn::MaxLanes(D()); ++lane) {
        lanes[lane] = ReadElement<T>(from + lane * stride, i);
      }
      v[i] = hn::LoadU(d, lanes);
    }
  } else {
    // Each block of the vectors transposes a square of its own.
#pragma GCC unroll 16
    for (int i = 0; i < kSide; ++i) {
      from = Opaque(i == 0 ? from : from + stride);
      v[i] = LoadBlocks(d, from, kSide * stride);
    }
#pragma GCC unroll 16
    for (int round = 1; round < kSide; round *= 2) {
      hn::Vec<D> mixed[kSide];
#pragma GCC unroll 16
      for (int i = 0; i < kSide / 2; ++i) {
        mixed[2 * i] = hn::InterleaveLower(d, v[i], v[i + kSide / 2]);
        mixed[2 * i + 1] = hn::InterleaveUpper(d, v[i], v[i + kSide / 2]);
      }
#pragma GCC unroll 16
      for (int i = 0; i < kSide; ++i) v[i] = mixed[i];
    }
  }
  return fields;
}

#endif  // HWY_TARGET != HWY_SCALAR

}  // namespace axisfold::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // AXISFOLD_FUNCTION_CPU_SIMD_LOAD_FIELDS_INL_H_
