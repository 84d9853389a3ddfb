// The vector steps of topk and select_above. They work on keys: integers that
// order as the elements do, with -0 equal to +0 and every NaN above +inf.

#ifndef AXISFOLD_FUNCTION_CPU_OPS_RANK_H_
#define AXISFOLD_FUNCTION_CPU_OPS_RANK_H_

#include <cstdint>

#include "axisfold/dtype.h"
#include "function/cpu/tile.h"

namespace axisfold::internal {

// Counting ranks takes quadratic time, which wins only on short lists.
inline constexpr int kMaxCountedRanks = 288;
// The same holds for ranking columns, by insertion into a list of k.
inline constexpr int kMaxColumnRanks = 64;

// And for ranking rows by quads.
inline constexpr int kMaxQuadRanks = 8;

// The most keys in a tile: few enough to rank in cache.
inline constexpr int64_t kMaxRankingElements = 2048;
// Rows at least this long get their keys one row at a time, if they need any.
// So a tile may have this many of them, whatever their length.
inline constexpr int64_t kMinRowRankedAlone = 128;
inline constexpr int64_t kMaxRowsRankedAlone =
    kMaxRankingElements / kMinRowRankedAlone;

struct Candidate {
  // Better first.
  friend bool operator<(const Candidate& a, const Candidate& b) {
    return a.key != b.key ? a.key > b.key : a.index < b.index;
  }

  int64_t key;
  int64_t index;
};

// Each output's k largest keys in order, and where they are, as [k, pitch].
// Left-out keys come last, at position -1.
template <typename Key>
struct ColumnLists {
  Key* keys;
  Key* positions;
  int64_t k;
  int64_t pitch;  // A multiple of kColumnListUnit.
};
inline constexpr int64_t kColumnListUnit = kMaxLanes / 4;

// Key is int64_t for 8-byte elements, and int32_t for the others. Arrays of
// keys, ranks and positions have kMaxLanes spare elements at the end.
template <typename Key>
struct Ranking {
  // With `reversed`, the smallest element gets the largest key.
  void (*make_keys)(const void* elements, int64_t count, bool reversed,
                    Key* keys);

  // Lists where the keys from `least` to `most` are, and returns how many.
  // It may stop once it has more than `enough`.
  int64_t (*find_between)(const Key* keys, int64_t count, Key least, Key most,
                          int64_t enough, uint16_t* positions);

  // For each key, how many come before it when sorted: larger first, and
  // stable.
  void (*count_ranks)(const Key* keys, int64_t count, Key* ranks);

  // Gives the least possible key to each element that is left out.
  void (*leave_out)(const uint8_t* included, int64_t count, Key* keys);

  // Takes the keys of a packed column tile into its outputs' lists. The tile's
  // first line has position `first`, and the lists have seen all before it.
  void (*rank_columns)(const Tile& keys, int64_t first,
                       const ColumnLists<Key>& lists);

  // A key that at least `k` keys reach, and usually not many more.
  Key (*lower_bound)(const Key* keys, int64_t count, int64_t k);
};

template <typename Key>
Ranking<Key> FindRanking(DType dtype);
template <>
Ranking<int32_t> FindRanking(DType dtype);
template <>
Ranking<int64_t> FindRanking(DType dtype);

// Lists the positions of each row's k winners as [rows, k], and may write one
// more. It gives up, and returns false, on rows that have many ties.
using RowRanker = bool (*)(const Tile& elements, int64_t k, bool reversed,
                           uint16_t* winners);

// For Loop::kRankQuads, on rows of at least kMinRowRankedAlone elements. Null
// if the target has none for this type and length.
RowRanker FindQuadRanker(DType dtype, int64_t length);

}  // namespace axisfold::internal

#endif  // AXISFOLD_FUNCTION_CPU_OPS_RANK_H_
