// How much a loop may add up in one lane before its total moves to a wider
// type. The error bounds in docs/numerics.md rest on these.
//
// A sum's depth is the longest chain of additions that any of its elements goes
// through. Each addition rounds by at most half a unit in the last place.

#ifndef AXISFOLD_FUNCTION_CPU_LOOPS_DEPTH_LIMITS_H_
#define AXISFOLD_FUNCTION_CPU_LOOPS_DEPTH_LIMITS_H_

#include <cstdint>

namespace axisfold::internal {

// float32 sums must be within 2^-20, which is 16 roundings of 2^-24. A square
// takes one, and the result another.
inline constexpr int kMaxLaneDepth = 16 - 2;
// float64 sums must be within 2^-46, which is 128 roundings of 2^-53. Tiles are
// merged with compensation, so only a tile's own depth counts.
inline constexpr int kMaxFloat64TileDepth = 128 - 2;

constexpr int TreeDepth(int64_t leaves) {
  return leaves <= 1 ? 0 : 1 + TreeDepth((leaves + 1) / 2);
}

// Rows. A burst is so many vectors that are added as a tree, without a branch,
// which it takes to keep up with a cache.
inline constexpr int64_t kBurstVectors = 8;

// The bursts form a chain. It joins a second one, of the head and the single
// vectors that make no whole burst.
constexpr int SpanDepth(int64_t bursts) {
  const int64_t chain = TreeDepth(kBurstVectors) + bursts - 1;
  return static_cast<int>(chain > kBurstVectors - 1 ? chain
                                                    : kBurstVectors - 1) +
         1;
}

// A long row is read in spans of this many vectors, and at the end a part of
// one more.
inline constexpr int64_t kSpanVectors = 11 * kBurstVectors;
static_assert(SpanDepth(kSpanVectors / kBurstVectors) <= kMaxLaneDepth);

// A short row is one span, whose up to 16 lanes are then added as a tree. With
// all 8 bursts it has no single vectors, which saves it an addition.
inline constexpr int64_t kShortRowVectors = 8 * kBurstVectors;
static_assert(SpanDepth(kShortRowVectors / kBurstVectors - 1) + TreeDepth(16) <=
              kMaxLaneDepth);

// Records are added in pairs, after a head of up to four.
inline constexpr int kMaxSummedRecord = 24;
static_assert(3 + (kMaxSummedRecord - 4) / 2 <= kMaxLaneDepth);

// Columns. A sweep adds its lines as a tree, and sweeps form a chain. The lines
// left over count as one sweep, but take `extra` more additions than one.
constexpr int64_t MaxSweeps(int sweep_depth, int extra) {
  return kMaxLaneDepth - sweep_depth - extra + 1;
}
inline constexpr int64_t kMaxSweepsOfFour = MaxSweeps(TreeDepth(4), 0);
inline constexpr int64_t kMaxSweepsOfEight = MaxSweeps(TreeDepth(8), 1);
// A general kernel takes the up to 7 lines left over one by one.
inline constexpr int64_t kMaxGeneralSweeps = MaxSweeps(TreeDepth(8), 6);
// A band's 8 lines are a chain.
inline constexpr int64_t kMaxBandSweeps = MaxSweeps(7, 0);
// 16-bit lanes hold the sum of this many sweeps of eight bytes.
inline constexpr int64_t kMaxByteSweeps = 16;
static_assert(kMaxByteSweeps * 8 * 255 <= INT16_MAX);

// A sum this long is never widened, whatever its loop.
inline constexpr int64_t kMaxUnwidenedSum = 4 * kMaxSweepsOfFour;

// Tiles of float64: spans in a row, and lines in a column.
inline constexpr int kMaxFloat64Spans = 56;
inline constexpr int kMaxFloat64Lines = 72 * 4;
static_assert(kMaxLaneDepth + kMaxFloat64Spans + TreeDepth(8) <=
              kMaxFloat64TileDepth);
static_assert(kMaxFloat64Lines / 4 + 8 <= kMaxFloat64TileDepth);

// Tiles of moments round at most 64 times, and may then lose 5 bits by
// cancelling, of the 13 that the bound of 2^-40 leaves.
inline constexpr int kMaxMomentSpans = 32;
inline constexpr int kMaxMomentLines = 32 * 8;
inline constexpr double kMaxCancellation = 32;
static_assert(kMaxLaneDepth + kMaxMomentSpans + TreeDepth(8) <= 64);
static_assert(kMaxMomentLines / 8 + 10 <= 64);
static_assert(3 * 64 * kMaxCancellation <= 1 << 13);
// A float32 result has 2^-19 to meet, and so far more to spare.
inline constexpr double kMaxNarrowCancellation = 0x1p20;

// int32 lanes hold this many squares of bytes, or 16-bit elements.
inline constexpr int kMaxInt32Terms = 1 << 15;
static_assert(int64_t{kMaxInt32Terms} * UINT16_MAX <= INT32_MAX);

}  // namespace axisfold::internal

#endif  // AXISFOLD_FUNCTION_CPU_LOOPS_DEPTH_LIMITS_H_
