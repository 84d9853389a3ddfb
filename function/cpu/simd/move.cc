#include "function/cpu/simd/move.h"

#include <cstring>

#include "function/cpu/simd/read_ahead.h"
#include "function/cpu/simd/target.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "function/cpu/simd/move.cc"
#include <hwy/foreach_target.h>

#include "function/cpu/simd/load_fields-inl.h"

HWY_BEFORE_NAMESPACE();
namespace axisfold::internal::HWY_NAMESPACE {
namespace {

template <typename Body>
HWY_INLINE void Repeat(const Stepping loop, const std::byte* source,
                       std::byte* target, const Body& body) {
  for (int64_t i = 0; i < loop.extent; ++i) {
    body(source + i * loop.source_stride, target + i * loop.target_stride);
  }
}

// Any strides, an element at a time.
template <typename T>
HWY_NOINLINE void MoveElements(const Move& move, const std::byte* source,
                               std::byte* target) {
  const Stepping inner = move.inner;
  Repeat(move.outer, source, target,
         [&](const std::byte* from, std::byte* to) HWY_ATTR {
#pragma GCC unroll 4
           for (int64_t i = 0; i < inner.extent; ++i) {
             std::memcpy(to + i * inner.target_stride,
                         from + i * inner.source_stride, sizeof(T));
           }
         });
}

constexpr int64_t kWidestChunk = std::max<int64_t>(kLanes<uint8_t>, 32);

// Dense lines of at least kChunk bytes. The last chunk overlaps the one before.
template <int64_t kChunk>
void MoveLines(const Move& move, const std::byte* source, std::byte* target) {
  const int64_t last = move.inner.extent * move.size - kChunk;
  const int64_t lead =
      LeadWhileCopying(last + kChunk, move.outer.source_stride);
  const auto copy = [&](const std::byte* from, std::byte* to) HWY_ATTR {
    if constexpr (kChunk == kWidestChunk) Prefetch(from, lead);
    const hn::CappedTag<uint8_t, kChunk> d;
    if constexpr (hn::MaxLanes(d) == kChunk) {
      StoreAt(LoadAs<uint8_t>(d, from), d, to);
    } else {
      std::memcpy(to, from, kChunk);
    }
  };
  Repeat(move.outer, source, target,
         [&](const std::byte* from, std::byte* to) HWY_ATTR {
           if (last > 0) copy(from, to);
           for (int64_t i = kChunk; kChunk == kWidestChunk && i < last;
                i += kChunk) {
             copy(from + i, to + i);
           }
           copy(from + last, to + last);
         });
}

// The same for lines that repeat one byte, as those of a broadcast mask do.
template <typename Chunk>
void FillShortLines(const Move& move, const std::byte* source,
                    std::byte* target) {
  const int64_t last = move.inner.extent - sizeof(Chunk);
  Repeat(move.outer, source, target,
         [&](const std::byte* from, std::byte* to) HWY_ATTR {
           const auto chunk = static_cast<Chunk>(ReadElement<uint8_t>(from) *
                                                 uint64_t{0x0101010101010101});
           for (int64_t i = 0; i < last; i += sizeof(Chunk))
             WriteElement(chunk, to + i);
           WriteElement(chunk, to + last);
         });
}

// Lines that are dense in the target, and whose source steps by kStep elements.
template <typename T, int kStep>
void GatherLines(const Move& move, const std::byte* source, std::byte* target) {
  const int64_t count = move.inner.extent;
  Repeat(move.outer, source, target,
         [&](const std::byte* from, std::byte* to) HWY_ATTR {
           Generate<T>(to, count, [=](int64_t i) HWY_ATTR {
             return ReadElement<T>(from, i * kStep);
           });
         });
}

#if HWY_TARGET != HWY_SCALAR

// Calls `body` at every `step` of `count`; the last call overlaps the one
// before.
template <typename Body>
HWY_INLINE void InSteps(int64_t count, int64_t step, const Body& body) {
  const int64_t last = std::max<int64_t>(count - step, 0);
  for (int64_t i = 0; i < count; i += step) body(std::min(i, last));
}

// In what follows, the inner loop steps over `records` in the source, and the
// outer loop over their adjacent fields. Each field becomes a dense line.
//
// A vector load may reach past a record's fields. This moves the last records
// singly if that would pass the source's end, and returns how many are left.
template <typename T>
int64_t MoveRecordsNearEnd(const Move& move, int64_t reach, int64_t step,
                           const std::byte* source, std::byte* target) {
  const int64_t stride = move.inner.source_stride;
  int64_t safe = move.inner.extent;
  while (safe > 0 && move.source_end - source < (safe - 1) * stride + reach)
    --safe;
  if (safe == move.inner.extent) return safe;
  if (safe < step) safe = 0;
  Move rest = move;
  rest.inner.extent -= safe;
  MoveElements<T>(rest, source + safe * stride, target + safe * sizeof(T));
  return safe;
}

// Then Highway's interleaved loads and stores need aligned elements.
constexpr bool kInterleavesByElement = HWY_TARGET >= HWY_EMU128;

// Records that are kWays elements apart.
template <typename T, int kWays>
void Deinterleave(const Move& move, const std::byte* source,
                  std::byte* target) {
  const Tag<T> d;
  const Stepping fields = move.outer;
  const int64_t records =
      MoveRecordsNearEnd<T>(move, kWays * sizeof(T), kLanes<T>, source, target);
  InSteps(records, kLanes<T>, [&](int64_t i) HWY_ATTR {
    const std::byte* from = source + i * kWays * sizeof(T);
    PrefetchBytes(from, kLead, kWays * kLanes<T> * sizeof(T));
    T aligned[kWays * kLanes<T>];
    if constexpr (kInterleavesByElement) {
      std::memcpy(aligned, from, sizeof(aligned));
      from = reinterpret_cast<const std::byte*>(aligned);
    }
    const auto v = LoadFields<kWays>(d, from);
#pragma GCC unroll 16
    for (int field = 0; field < kWays; ++field) {
      if (field >= fields.extent) break;
      StoreAt(v.values[field], d,
              target + field * fields.target_stride + i * sizeof(T));
    }
  });
}

// Every kWays-th element of each line: records of which one field is wanted.
template <typename T, int kWays>
void Subsample(const Move& move, const std::byte* source, std::byte* target) {
  const Move line{move.inner, {1, 0, 0}, move.size, move.source_end};
  Repeat(move.outer, source, target,
         [&](const std::byte* from, std::byte* to)
             HWY_ATTR { Deinterleave<T, kWays>(line, from, to); });
}

// kWays long records, into a dense target.
template <typename T, int kWays>
void Interleave(const Move& move, const std::byte* source, std::byte* target) {
  const Tag<T> d;
  const int64_t stride = move.inner.source_stride;
  InSteps(move.outer.extent, kLanes<T>, [&](int64_t i) HWY_ATTR {
    const auto v = [&](int record) HWY_ATTR {
      return LoadAs<T>(d, source + record * stride + i * sizeof(T));
    };
    std::byte* place = target + i * kWays * sizeof(T);
    T aligned[kWays * kLanes<T>];
    T* to = kInterleavesByElement ? aligned : reinterpret_cast<T*>(place);
    if constexpr (kWays == 2) hn::StoreInterleaved2(v(0), v(1), d, to);
    if constexpr (kWays == 3) hn::StoreInterleaved3(v(0), v(1), v(2), d, to);
    if constexpr (kWays == 4)
      hn::StoreInterleaved4(v(0), v(1), v(2), v(3), d, to);
    if constexpr (kInterleavesByElement) {
      std::memcpy(place, aligned, sizeof(aligned));
    }
  });
}

template <typename D>
void Transpose(const Move& move, const std::byte* source, std::byte* target) {
  using T = hn::TFromD<D>;
  constexpr int64_t kSide = 16 / sizeof(T);
  constexpr int64_t kRecords = hn::MaxLanes(D());
  const D d;
  const Stepping fields = move.outer;
  const int64_t stride = move.inner.source_stride;
  const int64_t records =
      fields.extent >= kSide
          ? move.inner.extent
          : MoveRecordsNearEnd<T>(move, 16, kRecords, source, target);
  InSteps(records, kRecords, [&](int64_t record) HWY_ATTR {
    InSteps(fields.extent, kSide, [&](int64_t field) HWY_ATTR {
      const std::byte* from = source + record * stride + field * sizeof(T);
      const auto square = LoadTransposed(d, from, stride);
      std::byte* to =
          target + field * fields.target_stride + record * sizeof(T);
#pragma GCC unroll 16
      for (int64_t i = 0; i < kSide; ++i) {
        if (i < fields.extent)
          StoreAt(square.values[i], d, to + i * fields.target_stride);
      }
    });
  });
}

// For a move whose inner loop is dense in the target alone. May return null.
template <typename T>
Mover ChooseShuffle(const Move& move) {
  constexpr int64_t kSize = sizeof(T);
  const auto& [inner, outer, size, source_end] = move;
  const int64_t ways =
      inner.source_stride % kSize == 0 ? inner.source_stride / kSize : 0;
  const bool transposes = outer.source_stride == kSize;
  if (ways >= 2 && ways <= 4 && inner.extent >= kLanes<T>) {
    constexpr Mover kSplits[] = {Deinterleave<T, 2>, Deinterleave<T, 3>,
                                 Deinterleave<T, 4>};
    constexpr Mover kSamples[] = {Subsample<T, 2>, Subsample<T, 3>,
                                  Subsample<T, 4>};
    return (transposes && outer.extent <= ways ? kSplits : kSamples)[ways - 2];
  }
  if (!transposes) return nullptr;
  if (inner.extent >= 2 && inner.extent <= 4 && outer.extent >= kLanes<T> &&
      outer.target_stride == inner.extent * kSize) {
    constexpr Mover kJoins[] = {Interleave<T, 2>, Interleave<T, 3>,
                                Interleave<T, 4>};
    return kJoins[inner.extent - 2];
  }
  if (outer.extent * kSize < 16 && inner.source_stride < 0) return nullptr;
  if (inner.extent >= kLanes<T>) return Transpose<Tag<T>>;
  if (inner.extent * kSize >= 16) return Transpose<hn::Full128<T>>;
  return nullptr;
}

#else

template <typename T>
Mover ChooseShuffle(const Move&) {
  return nullptr;
}

#endif  // HWY_TARGET != HWY_SCALAR

template <typename T>
Mover ChooseForType(const Move& move) {
  constexpr int64_t kSize = sizeof(T);
  const Stepping& inner = move.inner;
  if (inner.target_stride != kSize) return MoveElements<T>;
  if (inner.source_stride == kSize) {
    constexpr Mover kByChunk[] = {
        MoveLines<1>,  MoveLines<2>,  MoveLines<4>,           MoveLines<8>,
        MoveLines<16>, MoveLines<32>, MoveLines<kWidestChunk>};
    return kByChunk[std::min(63 - __builtin_clzll(inner.extent * kSize), 6)];
  }
  if (inner.source_stride == 0) {
    if (kSize > 1 || inner.extent < 4 || inner.extent >= 64)
      return GatherLines<T, 0>;
    return inner.extent < 8 ? FillShortLines<uint32_t>
                            : FillShortLines<uint64_t>;
  }
  if (inner.source_stride == -kSize) return GatherLines<T, -1>;
  const Mover shuffle = ChooseShuffle<T>(move);
  return shuffle != nullptr ? shuffle : MoveElements<T>;
}

Mover ChooseMover(const Move& move) {
  if (move.size == 1) return ChooseForType<uint8_t>(move);
  if (move.size == 2) return ChooseForType<uint16_t>(move);
  if (move.size == 4) return ChooseForType<uint32_t>(move);
  return ChooseForType<uint64_t>(move);
}

}  // namespace
}  // namespace axisfold::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace axisfold::internal {

HWY_EXPORT(ChooseMover);

Mover FindMover(const Move& move) {
  return AXISFOLD_DISPATCH(ChooseMover)(move);
}

}  // namespace axisfold::internal
#endif  // HWY_ONCE
