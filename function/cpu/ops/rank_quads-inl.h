// topk for a small k along rows that fit the L1 cache, such as class scores.

// Highway's guard: included once for each target.
#if defined(AXISFOLD_FUNCTION_CPU_OPS_RANK_QUADS_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef AXISFOLD_FUNCTION_CPU_OPS_RANK_QUADS_INL_H_
#undef AXISFOLD_FUNCTION_CPU_OPS_RANK_QUADS_INL_H_
#else
#define AXISFOLD_FUNCTION_CPU_OPS_RANK_QUADS_INL_H_
#endif

#include "function/cpu/loops/reducer-inl.h"
#include "function/cpu/ops/keys-inl.h"
#include "function/cpu/ops/rank.h"
#include "function/cpu/simd/read_ahead.h"
#include "sdk/geometry.h"

HWY_BEFORE_NAMESPACE();
namespace axisfold::internal::HWY_NAMESPACE {

// Each lane's best key among four vectors of elements.
template <typename T, typename Key>
HWY_INLINE Vector<Key> BestOfFour(const std::byte* from, bool reversed) {
  constexpr int64_t kBytes = kLanes<Key> * sizeof(T);
  const Tag<Key> d;
  if constexpr (std::is_floating_point_v<T>) {
    // A NaN is the largest, so only the winner needs a key.
    if (!reversed) {
      const auto x = [&](int i) HWY_ATTR {
        return InRegister(LoadAs<T>(Tag<T>(), from + i * kBytes));
      };
      const auto two = ExtremeOrNan<true>(x(0), x(1));
      return KeysOfFloats<T>(
          hn::BitCast(d, ExtremeOrNan<true>(two, x(2), x(3))));
    }
  }
  const auto keys = [&](int i) HWY_ATTR {
    return LoadKeys<T>(d, from + i * kBytes, reversed);
  };
  return hn::Max(hn::Max(keys(0), keys(1)), hn::Max(keys(2), keys(3)));
}

// The same steps as for any row, but on the best of each quad of vectors. Only
// the quads that reach the bound are read again.
template <typename T, typename Key>
class QuadRanker {
 public:
  static bool Takes(int64_t length) { return length <= kMaxQuads * kQuad; }

  // Each step waits long for the one before, so several rows take it in turn.
  static AXISFOLD_LOOP bool RankRows(const Tile& tile, int64_t k, bool reversed,
                                     uint16_t* winners) {
    const QuadRanker ranker(tile.length, reversed);

    for (int64_t first = 0; first < tile.outputs; first += kRows) {
      Row rows[kRows];
      const int64_t count = std::min(kRows, tile.outputs - first);
      const auto each = [&](const auto& step) HWY_ATTR {
#pragma GCC unroll 1
        for (int64_t i = 0; i < count; ++i) step(rows[i], first + i);
      };
      each([&](Row& row, int64_t i)
               HWY_ATTR { ranker.FindPeaks(tile.line(i), &row); });
      each([&](Row& row, int64_t)
               HWY_ATTR { row.floor = KthLargest(row.piles, kPiles, k); });
      each([&](Row& row, int64_t) HWY_ATTR { ranker.FlagQuads(&row); });
      bool fit = true;
      each([&](Row& row, int64_t i) HWY_ATTR {
        ranker.Collect(tile.line(i), &row);
        // Too few means that the caller changed the row meanwhile.
        fit &= k <= row.found && row.found <= kMaxFound;
      });
      if (!fit) return false;
      each([&](Row& row, int64_t)
               HWY_ATTR { CountRanks(row.keys, row.found, row.ranks); });
      each([&](Row& row, int64_t i) HWY_ATTR {
        for (int64_t j = 0; j < row.found; ++j)
          winners[i * k + std::min<int64_t>(row.ranks[j], k)] =
              row.positions[j];
      });
    }
    return true;
  }

 private:
  static constexpr Tag<Key> d{};
  static constexpr int64_t kRows = 4;
  static constexpr int64_t kQuad = 4 * kLanes<Key>;
  static constexpr int64_t kMaxQuads = 64;
  static constexpr int64_t kPiles = 2 * kMaxQuadRanks;
  static constexpr int64_t kMaxFound = 32;

  struct Row {
    Vector<Key> peaks[kMaxQuads];
    HWY_ALIGN Key piles[kPiles];
    Key keys[kMaxFound + kQuad];
    Key ranks[kMaxFound];
    uint16_t positions[kMaxFound + kQuad];
    Key floor;
    uint64_t flags;  // Of the quads that reach it.
    int64_t found;
  };

  QuadRanker(int64_t length, bool reversed)
      : whole_(length / kQuad),
        quads_(CeilDiv(length, kQuad)),
        last_(length - kQuad),
        reversed_(reversed) {}

  // A last quad that overlaps is dealt to no pile, lest an element count twice.
  HWY_INLINE void FindPeaks(const std::byte* line, Row* row) const {
    Unroll<kPiles / kLanes<Key>>([&](int pile) HWY_ATTR {
      auto best = hn::Set(d, std::numeric_limits<Key>::min());
      for (int64_t i = pile; i < whole_; i += kPiles / kLanes<Key>) {
        const std::byte* quad = line + i * kQuad * sizeof(T);
        PrefetchBytes(quad, kLead, kQuad * sizeof(T));
        row->peaks[i] = BestOfFour<T, Key>(quad, reversed_);
        best = InRegister(hn::Max(best, row->peaks[i]));
      }
      hn::Store(best, d, row->piles + pile * kLanes<Key>);
    });
    row->peaks[quads_ - 1] =
        BestOfFour<T, Key>(line + last_ * sizeof(T), reversed_);
  }

  HWY_INLINE void FlagQuads(Row* row) const {
    const auto floor = hn::Set(d, row->floor);
    uint64_t flags = 0;
    for (int64_t i = quads_ - 1; i >= 0; --i)
      flags += flags + !hn::AllTrue(d, hn::Lt(row->peaks[i], floor));
    row->flags = flags;
  }

  // Stops once it has too many.
  HWY_INLINE void Collect(const std::byte* line, Row* row) const {
    const auto floor = hn::Set(d, row->floor);
    int64_t found = 0;
    for (uint64_t flags = row->flags; flags != 0 && found <= kMaxFound;
         flags &= flags - 1) {
      const int64_t first = __builtin_ctzll(flags) * kQuad;
      const int64_t start = std::min(first, last_);
      HWY_ALIGN Key keys[kQuad];
      const uint64_t misses = MaskBitsOf<kQuad>(d, [&](int64_t i) HWY_ATTR {
        const auto some =
            LoadKeys<T>(d, line + (start + i) * sizeof(T), reversed_);
        hn::Store(some, d, keys + i);
        return hn::Lt(some, floor);
      });
      const uint64_t unseen =
          ~uint64_t{0} >> (64 - kQuad) & ~uint64_t{0} << (first - start);
      for (uint64_t hits = unseen & ~misses; hits != 0; hits &= hits - 1) {
        const int at = __builtin_ctzll(hits);
        row->keys[found] = keys[at];
        row->positions[found] = start + at;
        found = Opaque(found + 1);
      }
    }
    row->found = found;
  }

  int64_t whole_;
  int64_t quads_;
  int64_t last_;  // Where the last quad begins.
  bool reversed_;
};

}  // namespace axisfold::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // AXISFOLD_FUNCTION_CPU_OPS_RANK_QUADS_INL_H_
