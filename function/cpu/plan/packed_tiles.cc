// Tiles that are copied to a buffer first, which suits any input.

#include <algorithm>
#include <cstdlib>

#include "function/cpu/plan/tiler.h"

namespace axisfold::internal {
namespace {

class PackedTiler : public Tiler {
 public:
  using Tiler::Tiler;

  void Plan() {
    schedule_.packing =
        problem_.leaves_out() ? Packing::kMasked : Packing::kCopied;
    cut_.layout = ChooseLayout();
    const bool rows = cut_.layout == Layout::kRows;
    const int64_t capacity = Capacity();
    const int64_t lanes = loops_.lanes;
    const int64_t longest = rows ? loops_.max_row_length
                                 : std::min<int64_t>(loops_.max_column_length,
                                                     Shift(capacity, lanes));

    int64_t length = std::min(parts_.size(), longest);
    if (length * blocks_.size() > capacity) {
      // A map op gains more from one pass than it loses by narrow tiles.
      const int64_t columns_length =
          maps_ ? 8 * tuning::kPackedLines : tuning::kPackedLines;
      const int64_t least = rows ? 16 * loops_.min_row_length : columns_length;
      length =
          std::min({length, std::max(NearbyLength(capacity), least), capacity});
    }
    if (maps_ && rows &&
        std::abs(blocks_.axis(0).stride[kOut]) <
            std::abs(parts_.axis(0).stride[kOut])) {
      // Transposing the results takes several rows, even if that cuts them.
      length = std::min(
          length, capacity / std::min(blocks_.size(), tuning::kPackedLines));
    }
    parts_.Cut(length);
    // A map op's lines are padded to whole vectors.
    const int64_t per_output =
        std::max(parts_.max_piece_size(), rows && maps_ ? lanes : 1);
    int64_t outputs = MaxOutputs();
    // The walk may need a total's states and a split's in one buffer.
    if (parts_.num_pieces() > 1) {
      outputs = std::min(
          outputs, MaxOutputsFor(2 * StateBytes()) / kMaxLanes * kMaxLanes);
    }
    if (outputs * per_output > capacity) outputs = capacity / per_output;
    if (!TryCutForTransposing(outputs, 1)) blocks_.Cut(outputs);
    if (parts_.num_pieces() > 1) {
      parts_.Cut(std::min(longest, capacity / blocks_.max_piece_size()));
    }
  }

 private:
  // The layout that memory has already, if that gives whole vectors.
  Layout ChooseLayout() const {
    const auto choose = [](bool rows) {
      return rows ? Layout::kRows : Layout::kColumns;
    };
    const Axis& row = parts_.axis(0);
    // Lines of a few bytes still copy faster than they transpose.
    const bool long_rows = row.extent >= loops_.min_row_length ||
                           (row.stride[kX] == SizeOf(problem_.dtype()) &&
                            row.extent * row.stride[kX] >= 8 &&
                            parts_.size() >= 8 * loops_.min_row_length);
    const bool wide_columns = blocks_.axis(0).extent >= loops_.lanes;
    const bool enough_for_rows = parts_.size() >= loops_.min_row_length;
    const bool enough_for_columns = blocks_.size() >= loops_.lanes;
    if (enough_for_rows != enough_for_columns) return choose(enough_for_rows);
    if (long_rows != wide_columns) return choose(long_rows);
    return choose(parts_.axis(0).spacing() <= blocks_.axis(0).spacing());
  }

  // How many reduced positions lie among the `capacity` nearest in memory.
  int64_t NearbyLength(int64_t capacity) const {
    int64_t length = 1;
    int64_t room = capacity;
    for (int k = 0, r = 0; r < parts_.rank() && room > 1;) {
      if (k < blocks_.rank() &&
          blocks_.axis(k).spacing() < parts_.axis(r).spacing()) {
        room /= blocks_.axis(k++).extent;
      } else {
        const int64_t taken = std::min(room, parts_.axis(r++).extent);
        length *= taken;
        room /= taken;
      }
    }
    return length;
  }

  int64_t Capacity() const {
    int64_t widest = std::max<int64_t>(size_, SizeOf(problem_.dtype()));
    if (maps_) {
      widest = std::max<int64_t>(widest, SizeOf(problem_.results.dtypes[0]));
    }
    const int64_t capacity = Shift(kTileBytes, widest);
    if (!problem_.leaves_out()) return capacity;
    const int64_t mask_size =
        problem_.has(kWhere) ? SizeOf(problem_.dtype(kWhere)) : 1;
    return std::min(
        {capacity, kMaxMaskedElements, Shift(kTileBytes, mask_size)});
  }
};

}  // namespace

void CutPackedTiles(const Problem& problem, Schedule* schedule, Cut* cut) {
  PackedTiler(problem, schedule, cut).Plan();
}

}  // namespace axisfold::internal
