#include "function/cpu/ops/rank.h"

#include <limits>

#include "function/cpu/simd/target.h"
#include "sdk/geometry.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "function/cpu/ops/rank.cc"
#include <hwy/foreach_target.h>

#include "function/cpu/ops/rank_quads-inl.h"

HWY_BEFORE_NAMESPACE();
namespace axisfold::internal::HWY_NAMESPACE {
namespace {

template <typename T, typename Key>
HWY_INLINE void StoreKeys(const std::byte* from, int64_t count, bool reversed,
                          Key* keys) {
  const auto store = [&](auto d, int64_t i) HWY_ATTR {
    hn::StoreU(LoadKeys<T>(d, from + i * sizeof(T), reversed), d, keys + i);
  };
  if (count < kLanes<Key>) {
    for (int64_t i = 0; i < count; ++i) store(hn::CappedTag<Key, 1>(), i);
    return;
  }
  const int64_t last = count - kLanes<Key>;
#pragma GCC unroll 4
  for (int64_t i = 0; i < last; i += kLanes<Key>) store(Tag<Key>(), i);
  store(Tag<Key>(), last);
}

template <typename T, typename Key>
void MakeKeys(const void* elements, int64_t count, bool reversed, Key* keys) {
  StoreKeys<T>(static_cast<const std::byte*>(elements), count, reversed, keys);
}

// Keys are searched in groups that give one word of flags.
template <typename Key>
constexpr int64_t kGroup = std::min<int64_t>(8 * kLanes<Key>, 64);

// Bit i tells if group i has a key of at least `floor`.
template <typename Key>
HWY_INLINE uint64_t FlagGroups(const Key* keys, int64_t groups,
                               Vector<Key> floor) {
  const Tag<Key> d;
  uint64_t flags = 0;
  for (int64_t group = groups - 1; group >= 0; --group) {
    const Key* first = keys + group * kGroup<Key>;
    auto peak = hn::LoadU(d, first);
    // Few CPUs have a 64-bit Max.
    auto below = hn::Lt(peak, floor);
#pragma GCC unroll 16
    for (int64_t i = kLanes<Key>; i < kGroup<Key>; i += kLanes<Key>) {
      peak = hn::Max(peak, hn::LoadU(d, first + i));
      below = hn::And(below, hn::Lt(hn::LoadU(d, first + i), floor));
    }
    flags +=
        flags + !hn::AllTrue(d, sizeof(Key) == 8 ? below : hn::Lt(peak, floor));
  }
  return flags;
}

// Most groups hold nothing, and which do is hard to predict. So they are
// flagged first, without a branch.
template <typename Key>
int64_t FindBetween(const Key* keys, int64_t count, Key least, Key most,
                    int64_t enough, uint16_t* positions) {
  constexpr int64_t kStretch = 16 * kGroup<Key>;
  const Tag<Key> d;
  const auto floor = hn::Set(d, least);
  int64_t found = 0;
  for (int64_t done = 0; done < count && found <= enough; done += kStretch) {
    const int64_t groups =
        CeilDiv(std::min(kStretch, count - done), kGroup<Key>);
    for (uint64_t flags = FlagGroups(keys + done, groups, floor);
         flags != 0 && found <= enough; flags &= flags - 1) {
      const int64_t start = done + __builtin_ctzll(flags) * kGroup<Key>;
      const uint64_t misses =
          MaskBitsOf<kGroup<Key>>(d, [&](int64_t i) HWY_ATTR {
            const auto some = hn::LoadU(d, keys + start + i);
            return hn::Or(hn::Lt(some, floor), hn::Gt(some, hn::Set(d, most)));
          });
      const int64_t size = std::min(count - start, kGroup<Key>);
      uint64_t hits = ~misses & ~uint64_t{0} >> (64 - size);
      // Four at a time, whatever is left, since the count is hard to predict.
      uint16_t* next = positions + found;
      found += __builtin_popcountll(hits);
      do {
        Unroll<4>([&](int) HWY_ATTR {
          *next++ = start + __builtin_ctzll(hits | uint64_t{1} << 63);
          hits &= hits - 1;
        });
      } while (hits != 0);
    }
  }
  return found;
}

template <typename Key>
void LeaveOut(const uint8_t* HWY_RESTRICT included, int64_t count,
              Key* HWY_RESTRICT keys) {
  for (int64_t i = 0; i < count; ++i) {
    const Key key = keys[i];
    keys[i] = included[i] != 0 ? key : std::numeric_limits<Key>::min();
  }
}

template <typename Key, bool kMasked>
AXISFOLD_LOOP void InsertColumns(const Tile tile, int64_t first,
                                 const ColumnLists<Key> lists) {
  const Tag<Key> d;
  for (int64_t column = 0; column < tile.outputs; column += kLanes<Key>) {
    const auto in_tile = hn::FirstN(d, tile.outputs - column);
    Pair<Vector<Key>> list[kMaxColumnRanks + 1];
    const auto for_each_rank = [&](int64_t seen, const auto& body) HWY_ATTR {
      for (int64_t rank = 0; rank < std::min(seen, lists.k); ++rank) {
        body(list[rank], rank * lists.pitch + column);
      }
    };
    for_each_rank(first, [&](auto& entry, int64_t at) HWY_ATTR {
      entry = {hn::LoadU(d, lists.keys + at),
               hn::LoadU(d, lists.positions + at)};
    });
    const auto choose = [](auto mask, Pair<Vector<Key>> yes,
                           Pair<Vector<Key>> no) HWY_ATTR {
      return Pair<Vector<Key>>{hn::IfThenElse(mask, yes.first, no.first),
                               hn::IfThenElse(mask, yes.second, no.second)};
    };
    for (int64_t i = 0; i < tile.length; ++i) {
      const int64_t at = i * tile.outputs + column;
      Pair<Vector<Key>> fresh{LoadAs<Key>(d, tile.data + at * sizeof(Key)),
                              hn::Set(d, static_cast<Key>(first + i))};
      if constexpr (kMasked) {
        const auto flags = LoadAs<uint8_t>(
            Tag<hwy::MakeUnsigned<Key>>(),
            reinterpret_cast<const std::byte*>(tile.included + at));
        fresh.second = hn::Or(
            fresh.second,
            hn::VecFromMask(d, hn::Eq(hn::BitCast(d, flags), hn::Zero(d))));
      }
      const auto passes = [&](Pair<Vector<Key>> above) HWY_ATTR {
        const auto greater = hn::Gt(fresh.first, above.first);
        return kMasked ? hn::Or(greater, hn::Lt(above.second, hn::Zero(d)))
                       : greater;
      };
      int64_t rank = std::min(first + i, lists.k);
      // Late in a column, few keys get in, and so the branch is predictable.
      if (first + i > 2 * kLanes<Key> * lists.k &&
          hn::AllFalse(d, hn::And(in_tile, passes(list[rank - 1]))))
        continue;
      // From the end of the list, each key that it exceeds moves down a place.
      auto lower = fresh;
      for (; rank > 0; --rank) {
        const auto above = list[rank - 1];
        const auto moves = passes(above);
        list[rank] = choose(moves, above, lower);
        lower = choose(moves, fresh, above);
      }
      list[0] = lower;
    }
    for_each_rank(first + tile.length,
                  [&](const auto& entry, int64_t at) HWY_ATTR {
                    hn::StoreU(entry.first, d, lists.keys + at);
                    hn::StoreU(entry.second, d, lists.positions + at);
                  });
  }
}

template <typename Key>
void RankColumns(const Tile& keys, int64_t first,
                 const ColumnLists<Key>& lists) {
  keys.included ? InsertColumns<Key, true>(keys, first, lists)
                : InsertColumns<Key, false>(keys, first, lists);
}

// Deals the keys into a few more than 2k groups. The k-th largest of the
// groups' maxima is the bound. Dealing keeps it tight for sorted keys too.
template <typename Key>
Key LowerBound(const Key* keys, int64_t count, int64_t k) {
  const Tag<Key> d;
  const int64_t groups = RoundUp(2 * k + 2, kLanes<Key>);
  if (k < 1 || groups > kMaxCountedRanks || count < groups) {
    return std::numeric_limits<Key>::min();
  }
  HWY_ALIGN Key maxima[kMaxCountedRanks];
  const auto bottom = hn::Set(d, std::numeric_limits<Key>::min());
  for (int64_t group = 0; group < groups; group += kLanes<Key>) {
    auto peak = hn::LoadU(d, keys + group);
    int64_t i = group + groups;
    const auto load = [&](int ahead) HWY_ATTR {
      return hn::LoadU(d, keys + i + ahead * groups);
    };
    for (; i + 3 * groups + kLanes<Key> <= count; i += 4 * groups) {
      peak = hn::Max(
          peak, hn::Max(hn::Max(load(0), load(1)), hn::Max(load(2), load(3))));
    }
    for (; i + kLanes<Key> <= count; i += groups) peak = hn::Max(peak, load(0));
    if (i < count) {
      peak = hn::Max(peak, hn::IfThenElse(hn::FirstN(d, count - i),
                                          hn::LoadU(d, keys + i), bottom));
    }
    hn::StoreU(peak, d, maxima + group);
  }
  return KthLargest(maxima, groups, k);
}

template <typename Key>
Ranking<Key> ChooseRanking(DType dtype) {
  Ranking<Key> ranking{nullptr,       FindBetween<Key>, CountRanks<Key>,
                       LeaveOut<Key>, RankColumns<Key>, LowerBound<Key>};
  VisitComputedType(dtype, [&](auto zero) {
    if constexpr ((sizeof(zero) == 8) == (sizeof(Key) == 8)) {
      ranking.make_keys = MakeKeys<decltype(zero), Key>;
    }
  });
  return ranking;
}

RowRanker ChooseQuadRanker(DType dtype, int64_t length) {
  return VisitComputedType(dtype, [&](auto zero) -> RowRanker {
    // It is for class scores, and gives up on ties, which integers often have.
    if constexpr (kIsFloat<decltype(zero)> && sizeof(zero) < 8 &&
                  !kIsGeneralTarget) {
      using Ranker = QuadRanker<decltype(zero), int32_t>;
      if (Ranker::Takes(length)) return Ranker::RankRows;
    }
    return nullptr;
  });
}

Ranking<int32_t> NarrowRanking(DType dtype) {
  return ChooseRanking<int32_t>(dtype);
}
Ranking<int64_t> WideRanking(DType dtype) {
  return ChooseRanking<int64_t>(dtype);
}

}  // namespace
}  // namespace axisfold::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace axisfold::internal {

HWY_EXPORT(NarrowRanking);
HWY_EXPORT(WideRanking);
HWY_EXPORT(ChooseQuadRanker);

RowRanker FindQuadRanker(DType dtype, int64_t length) {
  return AXISFOLD_DISPATCH(ChooseQuadRanker)(dtype, length);
}

template <>
Ranking<int32_t> FindRanking(DType dtype) {
  return AXISFOLD_DISPATCH(NarrowRanking)(dtype);
}

template <>
Ranking<int64_t> FindRanking(DType dtype) {
  return AXISFOLD_DISPATCH(WideRanking)(dtype);
}

}  // namespace axisfold::internal
#endif  // HWY_ONCE
