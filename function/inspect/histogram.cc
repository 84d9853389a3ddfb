// ComputeHistogram. The edges decide an element's bin; arithmetic only guesses.

#include <algorithm>
#include <cmath>

#include "axisfold/inspect.h"
#include "function/inspect/tile_walk.h"
#include "sdk/error.h"

namespace axisfold {
namespace {

using internal::TileWalk;

constexpr int64_t kTileSize = 2048;

// As np.linspace, but a range that would overflow is halved on the way.
std::vector<double> Edges(double low, double high, int bins) {
  const double scale = std::isinf(high - low) ? 2 : 1;
  const double step = (high / scale - low / scale) / bins;
  std::vector<double> edges(bins + 1, high);
  for (int i = 0; i < bins; ++i) {
    edges[i] = std::min((i * step + low / scale) * scale, high);
  }
  return edges;
}

struct PartialCounts {
  struct Scratch {
    double values[kTileSize];
    std::byte gathered[sizeof(values)];
  };

  PartialCounts(const TileWalk& walk, const std::vector<double>& edges)
      : walk(&walk), edges(edges.data()), counts(edges.size() - 1) {}

  Status Add(const TileWalk::Tile& tile, Scratch& scratch) {
    walk->ReadAs(DType::kFloat64, TileWalk::kX, tile, scratch.gathered,
                 scratch.values);
    const auto bins = static_cast<int64_t>(counts.size());
    const double low = edges[0];
    const double high = edges[bins];
    const double bins_per_unit = bins / (high - low);
    for (int64_t i = 0, size = tile.size(); i < size; ++i) {
      const double value = scratch.values[i];
      if (!(value >= low && value <= high)) continue;
      const double guess = (value - low) * bins_per_unit;
      int64_t bin = guess < bins ? static_cast<int64_t>(guess) : bins - 1;
      if (value < edges[bin] || value >= edges[bin + 1]) {
        bin = std::upper_bound(edges, edges + bins, value) - edges - 1;
      }
      ++counts[bin];
    }
    return {};
  }

  Status Merge(const PartialCounts& other) {
    for (size_t i = 0; i < counts.size(); ++i) counts[i] += other.counts[i];
    return {};
  }

  const TileWalk* walk;
  const double* edges;
  std::vector<int64_t> counts;
};

}  // namespace

StatusOr<Histogram> ComputeHistogram(const TensorView& x, double low,
                                     double high, int bins,
                                     Executor* executor) {
  AXISFOLD_RETURN_IF_ERROR(internal::CheckView(x));
  if (bins < 1 || bins > kMaxHistogramBins) {
    return InvalidArgument("a histogram has from 1 to ", kMaxHistogramBins,
                           " bins, not ", bins);
  }
  if (!std::isfinite(low) || !std::isfinite(high) || low > high) {
    return InvalidArgument("a histogram cannot run from ", low, " to ", high);
  }
  return CatchOutOfMemory([&]() -> StatusOr<Histogram> {
    const double margin = low == high ? 0.5 : 0;
    std::vector<double> edges = Edges(low - margin, high + margin, bins);
    const TileWalk walk(x, nullptr, kTileSize);
    StatusOr<PartialCounts> whole = walk.Fold<PartialCounts>(executor, edges);
    if (!whole.ok()) return whole.status();
    return Histogram{std::move(edges), std::move(whole->counts)};
  });
}

}  // namespace axisfold
