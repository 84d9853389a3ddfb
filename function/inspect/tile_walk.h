// Cuts a tensor, or two of one shape, into tiles that fit the cache, so that
// several questions about a tile cost one read of memory. Tiles follow memory,
// not C order, and know the position of each of their elements.

#ifndef AXISFOLD_FUNCTION_INSPECT_TILE_WALK_H_
#define AXISFOLD_FUNCTION_INSPECT_TILE_WALK_H_

#include <cstddef>
#include <cstdint>
#include <new>
#include <utility>
#include <vector>

#include "axisfold/buffer.h"
#include "axisfold/executor.h"
#include "axisfold/tensor_view.h"
#include "function/cpu/run/box.h"
#include "function/cpu/run/fold_walk.h"
#include "function/problem/space.h"

namespace axisfold::internal {

// Checks the spec, and that there is memory behind it.
Status CheckView(const TensorView& view);

// Of two positions, either of which may be -1 for none.
inline int64_t Earlier(int64_t a, int64_t b) {
  return static_cast<uint64_t>(a) < static_cast<uint64_t>(b) ? a : b;
}

class TileWalk {
 public:
  enum Operand { kX, kReference };

  struct Tile {
    int64_t size() const { return block.size * part.size; }

    Piece block;
    Piece part;
  };

  // The views have been checked, and outlive the walk. `reference` may be null.
  TileWalk(const TensorView& x, const TensorView* reference,
           int64_t max_tile_size);

  DType dtype(Operand operand) const { return views_[operand]->dtype(); }

  // A tile's elements, dense and at any alignment: where they lie, or else
  // gathered into `buffer`.
  const std::byte* Read(Operand operand, const Tile& tile,
                        std::byte* buffer) const;

  // The same, converted into `values`.
  void ReadAs(DType dtype, Operand operand, const Tile& tile, std::byte* buffer,
              void* values) const;

  // The lowest position of an element of the tile for which is_wanted(i) holds,
  // or `found` if that is earlier.
  template <typename Predicate>
  int64_t FindFirst(const Tile& tile, int64_t found,
                    const Predicate& is_wanted) const;

  // Makes a Partial(*this, arguments...) for each run of tiles, has it
  // Add(tile, scratch) each, and then has the first Merge the others in order.
  // The runs depend on the shape alone, so that threads change no bit.
  template <typename Partial, typename... Arguments>
  StatusOr<Partial> Fold(Executor* executor,
                         const Arguments&... arguments) const;

 private:
  Tile TileAt(int64_t index) const;
  int64_t OffsetOf(const Tile& tile, int64_t Offsets::*field) const;
  // From the strides in `field` to a dense buffer of `size`-byte elements.
  Box BoxOf(const Tile& tile, int64_t Offsets::*field, int64_t size) const;

  const TensorView* views_[2];
  Spaces spaces_;
  int64_t num_tiles_ = 0;
  int64_t num_tasks_ = 1;
  int64_t bytes_ = 0;
};

template <typename Predicate>
int64_t TileWalk::FindFirst(const Tile& tile, int64_t found,
                            const Predicate& is_wanted) const {
  const Box box = BoxOf(tile, &Offsets::out, 1);
  const Loop line = box.rank() > 0 ? box.loop(0) : Loop{1, 0, 0};
  for (int64_t first = 0; first < tile.size(); first += line.extent) {
    int64_t start = OffsetOf(tile, &Offsets::out);
    for (int i = 1; i < box.rank(); ++i) {
      const Loop& loop = box.loop(i);
      start += first / loop.target_stride % loop.extent * loop.source_stride;
    }
    // Positions rise along this search, so it ends at the first hit.
    for (int64_t step = 0; step < line.extent; ++step) {
      const int64_t i = line.source_stride < 0 ? line.extent - 1 - step : step;
      const int64_t position = start + i * line.source_stride;
      if (Earlier(position, found) == found) break;
      if (is_wanted(first + i)) found = position;
    }
  }
  return found;
}

template <typename Partial, typename... Arguments>
StatusOr<Partial> TileWalk::Fold(Executor* executor,
                                 const Arguments&... arguments) const {
  std::vector<Status> statuses(num_tasks_);
  std::vector<Partial> partials;
  partials.reserve(num_tasks_);
  for (int64_t i = 0; i < num_tasks_; ++i) {
    partials.emplace_back(*this, arguments...);
  }

  // Too large for a stack that may be the host's.
  using Scratch = typename Partial::Scratch;
  const auto run = [&](int64_t task) {
    Buffer scratch;
    Status status = scratch.Reserve(sizeof(Scratch));
    const Share share(num_tiles_, num_tasks_, task);
    for (int64_t i = share.begin; i < share.end && status.ok(); ++i) {
      status = partials[task].Add(TileAt(i), *new (scratch.data()) Scratch);
    }
    statuses[task] = status;
  };
  if (num_tasks_ > 1 && executor != nullptr &&
      executor->IsWorthSharing(bytes_)) {
    executor->ParallelFor(num_tasks_, Task::Of(run));
  } else {
    for (int64_t task = 0; task < num_tasks_; ++task) run(task);
  }

  for (int64_t task = 0; task < num_tasks_; ++task) {
    AXISFOLD_RETURN_IF_ERROR(statuses[task]);
    if (task > 0) AXISFOLD_RETURN_IF_ERROR(partials[0].Merge(partials[task]));
  }
  return std::move(partials[0]);
}

}  // namespace axisfold::internal

#endif  // AXISFOLD_FUNCTION_INSPECT_TILE_WALK_H_
