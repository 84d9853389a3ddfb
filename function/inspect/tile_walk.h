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
#include "function/cpu/run/job.h"
#include "function/cpu/run/tasks.h"
#include "function/cpu/run/tile_reader.h"

namespace axisfold::internal {

// Checks the spec, and that there is memory behind it.
Status CheckView(const TensorView& view);

// Of two positions, either of which may be -1 for none.
inline int64_t Earlier(int64_t a, int64_t b) {
  return static_cast<uint64_t>(a) < static_cast<uint64_t>(b) ? a : b;
}

class TileWalk {
 public:
  static constexpr Operand kX = internal::kX;
  static constexpr Operand kReference = kY;

  struct Tile {
    Place place() const { return {block, part}; }
    int64_t size() const { return place().size(); }

    Piece block;
    Piece part;
  };

  // The views have been checked, and outlive the walk. `reference` may be null.
  TileWalk(const TensorView& x, const TensorView* reference,
           int64_t max_tile_size);

  DType dtype(Operand operand) const { return scan_.dtype(operand); }

  // A tile's elements, dense and at any alignment: where they lie, or else
  // gathered into `buffer`.
  const std::byte* Read(Operand operand, const Tile& tile,
                        std::byte* buffer) const;

  // The same, converted into `values`.
  void ReadAs(DType dtype, Operand operand, const Tile& tile, std::byte* buffer,
              void* values) const;

  // Calls visit(first, position, step, count) for each line of the tile: its
  // element first + i is at position + i * step.
  template <typename Visit>
  void ForEachLine(const Tile& tile, const Visit& visit) const;

  // The lowest position of an element of the tile for which is_wanted(i) holds,
  // or `found` if that is earlier.
  template <typename Predicate>
  int64_t FindFirst(const Tile& tile, int64_t found,
                    const Predicate& is_wanted) const;

  // Makes a Partial(*this, arguments...) for each share of the tiles, has it
  // Add(tile, scratch) each, and then has the first Merge the others in order.
  // The shares depend on the shape alone, so that threads change no bit.
  template <typename Partial, typename... Arguments>
  StatusOr<Partial> Fold(Executor* executor,
                         const Arguments&... arguments) const;

 private:
  int64_t num_tiles() const;
  Tile TileAt(int64_t index) const;

  const Scan scan_;
  const Schedule schedule_;
  Job job_;
};

template <typename Visit>
void TileWalk::ForEachLine(const Tile& tile, const Visit& visit) const {
  const Box box = TileBox(job_, tile.place(), kOut, 1, 1, tile.block.size);
  const Stepping line = box.rank() > 0 ? box.side(0) : Stepping{1, 1, 1};
  for (int64_t first = 0; first < tile.size(); first += line.extent) {
    int64_t start = job_.OffsetOf(kOut, tile.place());
    for (int i = 1; i < box.rank(); ++i) {
      const Stepping& side = box.side(i);
      start += first / side.target_stride % side.extent * side.source_stride;
    }
    visit(first, start, line.source_stride, line.extent);
  }
}

template <typename Predicate>
int64_t TileWalk::FindFirst(const Tile& tile, int64_t found,
                            const Predicate& is_wanted) const {
  ForEachLine(tile,
              [&](int64_t first, int64_t start, int64_t step, int64_t count) {
                // Positions rise along this search, so it ends at the first
                // hit.
                for (int64_t done = 0; done < count; ++done) {
                  const int64_t i = step < 0 ? count - 1 - done : done;
                  const int64_t position = start + i * step;
                  if (Earlier(position, found) == found) break;
                  if (is_wanted(first + i)) found = position;
                }
              });
  return found;
}

template <typename Partial, typename... Arguments>
StatusOr<Partial> TileWalk::Fold(Executor* executor,
                                 const Arguments&... arguments) const {
  const int64_t num_tasks = schedule_.sharing.tasks;
  std::vector<Status> statuses(num_tasks);
  std::vector<Partial> partials;
  partials.reserve(num_tasks);
  for (int64_t i = 0; i < num_tasks; ++i) {
    partials.emplace_back(*this, arguments...);
  }

  // Too large for a stack that may be the host's.
  using Scratch = typename Partial::Scratch;
  const auto run = [&](int64_t task) {
    Buffer scratch;
    Status status = scratch.Reserve(sizeof(Scratch));
    const Share share(num_tiles(), num_tasks, task);
    for (int64_t i = share.begin; i < share.end && status.ok(); ++i) {
      status = partials[task].Add(TileAt(i), *new (scratch.data()) Scratch);
    }
    statuses[task] = status;
  };
  Tasks(schedule_.sharing, executor).ForEach(num_tasks, run);

  for (int64_t task = 0; task < num_tasks; ++task) {
    AXISFOLD_RETURN_IF_ERROR(statuses[task]);
    if (task > 0) AXISFOLD_RETURN_IF_ERROR(partials[0].Merge(partials[task]));
  }
  return std::move(partials[0]);
}

}  // namespace axisfold::internal

#endif  // AXISFOLD_FUNCTION_INSPECT_TILE_WALK_H_
