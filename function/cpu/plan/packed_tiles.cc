// Tiles that are copied to a buffer first, which suits any input.

#include <algorithm>
#include <cstdlib>

#include "function/cpu/plan/tiler.h"

namespace axisfold::internal {
namespace {

// Enough lines that merging a column tile's states costs little beside packing.
constexpr int64_t kPackedLines = 16;

class PackedTiler : public Tiler {
 public:
  using Tiler::Tiler;

  void Plan() {
    program_.packed = true;
    program_.layout = ChooseLayout();
    const bool rows = program_.layout == Layout::kRows;
    const int64_t capacity = Capacity();
    const int64_t lanes = kernel_.lanes;
    const int64_t longest =
        rows ? kernel_.max_row_length
             : std::min(kernel_.max_column_length, Shift(capacity, lanes));

    int64_t length = std::min(reduced_.size(), longest);
    if (length * kept_.size() > capacity) {
      // A map op gains more from one pass than it loses by narrow tiles.
      const int64_t columns_length = maps_ ? 8 * kPackedLines : kPackedLines;
      const int64_t least = rows ? 16 * kernel_.min_row_length : columns_length;
      length =
          std::min({length, std::max(NearbyLength(capacity), least), capacity});
    }
    if (maps_ && rows &&
        std::abs(kept_.run(0).stride.out) <
            std::abs(reduced_.run(0).stride.out)) {
      // Transposing the results takes several rows, even if that cuts them.
      length =
          std::min(length, capacity / std::min(kept_.size(), kPackedLines));
    }
    reduced_.Cut(length);
    // A map op's lines are padded to whole vectors.
    const int64_t per_output =
        std::max(reduced_.max_piece_size(), rows && maps_ ? lanes : 1);
    int64_t outputs = MaxOutputs();
    if (outputs * per_output > capacity) outputs = capacity / per_output;
    if (!TryCutForTransposing(outputs, 1)) kept_.Cut(outputs);
    if (reduced_.num_pieces() > 1) {
      reduced_.Cut(std::min(longest, capacity / kept_.max_piece_size()));
    }
  }

 private:
  // The layout that memory has already, if that gives whole vectors.
  Layout ChooseLayout() const {
    const auto choose = [](bool rows) {
      return rows ? Layout::kRows : Layout::kColumns;
    };
    const Run& row = reduced_.run(0);
    // Lines of a few bytes still copy faster than they transpose.
    const bool long_rows = row.extent >= kernel_.min_row_length ||
                           (row.stride.x == SizeOf(program_.x->dtype) &&
                            row.extent * row.stride.x >= 8 &&
                            reduced_.size() >= 8 * kernel_.min_row_length);
    const bool wide_columns = kept_.run(0).extent >= kernel_.lanes;
    const bool enough_for_rows = reduced_.size() >= kernel_.min_row_length;
    const bool enough_for_columns = kept_.size() >= kernel_.lanes;
    if (enough_for_rows != enough_for_columns) return choose(enough_for_rows);
    if (long_rows != wide_columns) return choose(long_rows);
    return choose(Spacing(reduced_.run(0)) <= Spacing(kept_.run(0)));
  }

  // How many reduced positions lie among the `capacity` nearest in memory.
  int64_t NearbyLength(int64_t capacity) const {
    int64_t length = 1;
    int64_t room = capacity;
    for (int k = 0, r = 0; r < reduced_.rank() && room > 1;) {
      if (k < kept_.rank() &&
          Spacing(kept_.run(k)) < Spacing(reduced_.run(r))) {
        room /= kept_.run(k++).extent;
      } else {
        const int64_t taken = std::min(room, reduced_.run(r++).extent);
        length *= taken;
        room /= taken;
      }
    }
    return length;
  }

  int64_t Capacity() const {
    int64_t widest = std::max<int64_t>(size_, SizeOf(program_.x->dtype));
    if (maps_) {
      widest = std::max<int64_t>(widest,
                                 SizeOf(program_.signature.results.dtypes[0]));
    }
    const int64_t capacity = Shift(kTileBytes, widest);
    if (!program_.masked) return capacity;
    const int64_t mask_size =
        program_.where ? SizeOf(program_.where->dtype) : 1;
    return std::min(
        {capacity, kMaxMaskedElements, Shift(kTileBytes, mask_size)});
  }
};

}  // namespace

void PlanPackedTiles(Program* program) { PackedTiler(program).Plan(); }

}  // namespace axisfold::internal
