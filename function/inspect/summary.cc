// Summarize: the library's own reductions, run one after another on each tile
// while it is in cache.

#include <algorithm>
#include <cmath>

#include "axisfold/accumulator.h"
#include "axisfold/inspect.h"
#include "axisfold/reduce.h"
#include "function/inspect/census.h"
#include "function/inspect/tile_walk.h"
#include "sdk/error.h"

namespace axisfold {
namespace {

using internal::Census;
using internal::Earlier;
using internal::FloatBits;
using internal::TileWalk;

constexpr int64_t kTileBytes = 48 << 10;
static_assert(kTileBytes <= internal::kMaxCensusSize);

struct Range {
  Number min;
  Number max;
};

StatusOr<Range> RangeOf(const TensorView& x) {
  uint64_t bits[2] = {};
  const TensorSpec scalar(x.dtype(), {});
  AXISFOLD_RETURN_IF_ERROR(function::MinMax(
      x, MutableTensorView(bits, scalar), MutableTensorView(bits + 1, scalar)));
  return VisitComputedType(x.dtype(), [&](auto zero) {
    using T = decltype(zero);
    return Range{ToNumber(ReadElement<T>(bits)),
                 ToNumber(ReadElement<T>(bits + 1))};
  });
}

class PartialSummary {
 public:
  struct Scratch {
    std::byte values[kTileBytes];
    std::byte unwidened[kTileBytes / 2];
  };

  explicit PartialSummary(const TileWalk& walk)
      : walk_(&walk),
        dtype_(ComputedAs(walk.dtype(TileWalk::kX))),
        moments_(Accumulator::Create(
            {ReduceOp::kMeanStd, {}, false, DType::kFloat64})) {}

  Status Add(const TileWalk::Tile& tile, Scratch& scratch) {
    const std::byte* data = Read(tile, scratch);
    const Census census = internal::TakeCensus(dtype_, data, tile.size());
    summary_.zero_count += census.zeros;
    summary_.nan_count += census.nans;
    summary_.inf_count += census.infinities;
    const int64_t count = tile.size() - census.nans - census.infinities;
    if (count < tile.size()) {
      internal::VisitFloatBits(dtype_, [&](auto bits) {
        Sift(bits, census, tile, data, scratch.values);
      });
      data = scratch.values;
    }
    if (count == 0) return {};

    const TensorView finite(data, {dtype_, {count}});
    const StatusOr<Range> range = RangeOf(finite);
    if (!range.ok()) return range.status();
    if (!moments_.ok()) return moments_.status();
    Include(*range, count);
    return moments_->Update(finite);
  }

  Status Merge(const PartialSummary& other) {
    const Summary& more = other.summary_;
    summary_.nan_count += more.nan_count;
    summary_.inf_count += more.inf_count;
    summary_.zero_count += more.zero_count;
    summary_.first_nan = Earlier(summary_.first_nan, more.first_nan);
    summary_.first_inf = Earlier(summary_.first_inf, more.first_inf);
    if (more.finite_count == 0) return {};
    Include({more.min, more.max}, more.finite_count);
    return moments_.ok() ? moments_->Merge(*other.moments_) : moments_.status();
  }

  StatusOr<Summary> Finish() {
    if (summary_.finite_count > 0) {
      AXISFOLD_RETURN_IF_ERROR(
          moments_->Finish(MutableTensorView(&summary_.mean, {}),
                           MutableTensorView(&summary_.std, {})));
    }
    return summary_;
  }

 private:
  const std::byte* Read(const TileWalk::Tile& tile, Scratch& scratch) const {
    if (dtype_ == walk_->dtype(TileWalk::kX)) {
      return walk_->Read(TileWalk::kX, tile, scratch.values);
    }
    walk_->ReadAs(dtype_, TileWalk::kX, tile, scratch.unwidened,
                  scratch.values);
    return scratch.values;
  }

  void Include(const Range& range, int64_t count) {
    const bool first = summary_.finite_count == 0;
    summary_.min = first ? range.min : std::min(summary_.min, range.min);
    summary_.max = first ? range.max : std::max(summary_.max, range.max);
    summary_.finite_count += count;
  }

  // Notes where a tile's NaNs and infinities are, and moves the other elements
  // to `kept`, which may be `data`.
  template <typename Bits>
  void Sift(FloatBits<Bits> bits, const Census& census,
            const TileWalk::Tile& tile, const std::byte* data,
            std::byte* kept) {
    const auto is_nan = [&](int64_t i) {
      return bits.Magnitude(data, i) > bits.infinity;
    };
    const auto is_inf = [&](int64_t i) {
      return bits.Magnitude(data, i) == bits.infinity;
    };
    if (census.nans > 0) {
      summary_.first_nan = walk_->FindFirst(tile, summary_.first_nan, is_nan);
    }
    if (census.infinities > 0) {
      summary_.first_inf = walk_->FindFirst(tile, summary_.first_inf, is_inf);
    }
    if (census.nans + census.infinities == tile.size()) return;
    // No branch on the values, which would be unpredictable.
    for (int64_t i = 0, count = 0, size = tile.size(); i < size; ++i) {
      const bool finite = bits.Magnitude(data, i) < bits.infinity;
      WriteElement(ReadElement<Bits>(data, i), kept, count);
      count += finite ? 1 : 0;
    }
  }

  const TileWalk* walk_;
  DType dtype_;
  StatusOr<Accumulator> moments_;
  Summary summary_{NAN, NAN, NAN, NAN};
};

}  // namespace

StatusOr<Summary> Summarize(const TensorView& x, Executor* executor) {
  AXISFOLD_RETURN_IF_ERROR(internal::CheckView(x));
  return CatchOutOfMemory([&]() -> StatusOr<Summary> {
    const TileWalk walk(x, nullptr, kTileBytes / SizeOf(ComputedAs(x.dtype())));
    StatusOr<PartialSummary> whole = walk.Fold<PartialSummary>(executor);
    return whole.ok() ? whole->Finish() : whole.status();
  });
}

}  // namespace axisfold
