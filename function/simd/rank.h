// The vector steps of topk and select_above. They work on keys: integers that
// order as the elements do, with -0 equal to +0 and every NaN above +inf.

#ifndef AXISFOLD_FUNCTION_SIMD_RANK_H_
#define AXISFOLD_FUNCTION_SIMD_RANK_H_

#include <cstdint>

#include "function/kernel.h"

namespace axisfold::internal {

// Counting ranks takes quadratic time, which wins only on short lists.
inline constexpr int kMaxCountedRanks = 288;
// The same holds for ranking columns, by insertion into a list of k.
inline constexpr int kMaxColumnRanks = 64;

// Key is int64_t for 8-byte elements, and int32_t for the others. Arrays of
// keys and ranks have kMaxLanes spare elements at the end.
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

  // For keys laid out as [length, outputs]: sets `positions`, [k, outputs], to
  // where each output's k largest are, in order. `keep` may be null. Left-out
  // keys must be the least possible, and come last, as position -1.
  void (*rank_columns)(const Key* keys, const uint8_t* keep, int64_t length,
                       int64_t outputs, int64_t k, Key* positions);

  // A key that at least `k` keys reach, and usually not many more.
  Key (*lower_bound)(const Key* keys, int64_t count, int64_t k);
};

template <typename Key>
Ranking<Key> FindRanking(DType dtype);
template <>
Ranking<int32_t> FindRanking(DType dtype);
template <>
Ranking<int64_t> FindRanking(DType dtype);

}  // namespace axisfold::internal

#endif  // AXISFOLD_FUNCTION_SIMD_RANK_H_
