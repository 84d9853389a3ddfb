#include "function/cpu/run/select_above.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#include "axisfold/cast.h"
#include "function/cpu/ops/rank.h"
#include "function/cpu/plan/planner.h"
#include "function/cpu/run/fold_walk.h"
#include "function/cpu/run/tile_reader.h"
#include "function/cpu/simd/convert.h"

namespace axisfold::internal {
namespace {

constexpr int64_t kMaxTasks = 64;

template <typename Key>
struct KeyRange {
  Key least;
  Key most;
};

// The keys of the elements above `threshold`, if there can be any. Floats
// compare in their own type, as NumPy's do with a Python float.
template <typename Key>
std::optional<KeyRange<Key>> KeysAbove(double threshold, DType dtype,
                                       const Ranking<Key>& ranking) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  if (std::isnan(threshold)) return std::nullopt;
  if (!IsFloat(dtype)) threshold = std::floor(threshold);
  const double lowest = KindOf(dtype) == DTypeKind::kSigned
                            ? -std::ldexp(1.0, 8 * SizeOf(dtype) - 1)
                            : 0;
  const double bounds[2] = {threshold, kInfinity};
  uint64_t elements[2];
  Key keys[2];
  FindConverter(DType::kFloat64, dtype)(bounds, elements, 2);
  ranking.make_keys(elements, 2, false, keys);
  if (!IsFloat(dtype) && threshold < lowest) {
    return KeyRange<Key>{std::numeric_limits<Key>::min(), keys[1]};
  }
  if (keys[0] == keys[1]) return std::nullopt;
  return KeyRange<Key>{keys[0] + 1, keys[1]};
}

template <typename Key>
class Selector {
 public:
  Selector(const Program& program, const Addresses& addresses,
           const Ranking<Key>& ranking, KeyRange<Key> range)
      : program_(program),
        addresses_(addresses),
        reader_(program, addresses, &scratch_),
        ranking_(ranking),
        range_(range) {}

  // Writes the hits from place `next` on, as far as `capacity`. Returns the
  // place after the last hit.
  int64_t Select(const Share& parts, int64_t next, int64_t capacity) {
    const Spaces& spaces = program_.spaces;
    for (int64_t i = parts.begin; i < parts.end; ++i) {
      const Piece part = spaces.reduced.piece(i);
      const Tile tile = reader_.Read(spaces.kept.piece(0), part);
      ranking_.make_keys(tile.data, tile.length, false, keys_);
      int64_t found =
          ranking_.find_between(keys_, tile.length, range_.least, range_.most,
                                tile.length, positions_);
      if (tile.keep != nullptr) found = DropLeftOut(tile.keep, found);
      if (found > 0 && next < capacity) {
        Write(tile, part.first, std::min(found, capacity - next), next);
      }
      next += found;
    }
    return next;
  }

 private:
  int64_t DropLeftOut(const uint8_t* keep, int64_t found) {
    int64_t kept = 0;
    for (int64_t i = 0; i < found; ++i) {
      positions_[kept] = positions_[i];
      kept += keep[positions_[i]] != 0;
    }
    return kept;
  }

  // Fills result `index` from place `next` on with `value(i)`.
  template <typename Value>
  void Emit(int index, int64_t next, int64_t count, const Value& value) {
    const DType dtype = program_.signature.results.dtypes[index];
    constexpr DType kComputed = kDTypeOf<decltype(value(0))>;
    std::byte* output = addresses_.results[index] + next * SizeOf(dtype);
    std::byte* to = dtype == kComputed ? output : scratch_.staging.data();
    for (int64_t i = 0; i < count; ++i) WriteElement(value(i), to, i);
    if (to != output) FindConverter(kComputed, dtype)(to, output, count);
  }

  void Write(const Tile& tile, int64_t first, int64_t count, int64_t next) {
    VisitDType(program_.x->dtype, [&, data = tile.data](auto zero) {
      Emit(0, next, count, [&](int64_t i) {
        return ReadElement<decltype(zero)>(data, positions_[i]);
      });
    });
    Emit(1, next, count, [&](int64_t i) { return first + positions_[i]; });
  }

  const Program& program_;
  const Addresses& addresses_;
  TileScratch scratch_;
  TileReader reader_;
  const Ranking<Key>& ranking_;
  const KeyRange<Key> range_;
  alignas(64) Key keys_[kMaxRankingElements + kMaxLanes];
  uint16_t positions_[kMaxRankingElements + kMaxLanes];
};

template <typename Key>
int64_t Select(const Program& program, const Addresses& addresses,
               int64_t capacity, Executor* executor) {
  const Ranking<Key> ranking = FindRanking<Key>(program.x->dtype);
  const auto range =
      KeysAbove(program.descriptor->threshold, program.x->dtype, ranking);
  if (!range) return 0;
  const int64_t parts = program.spaces.reduced.num_pieces();
  const auto select = [&](const Share& share, int64_t next, int64_t end) {
    return Selector<Key>(program, addresses, ranking, *range)
        .Select(share, next, end);
  };
  const int64_t tasks = std::min(parts / 8, kMaxTasks);
  if (!IsWorthSharing(program, executor, tasks)) {
    return select({parts, 1, 0}, 0, capacity);
  }

  // Each task must learn where its hits go, so all count before any writes.
  int64_t starts[kMaxTasks + 1] = {};
  executor->ParallelFor(tasks, Task::Of([&](int64_t task) {
                          starts[task + 1] = select({parts, tasks, task}, 0, 0);
                        }));
  for (int64_t task = 0; task < tasks; ++task) starts[task + 1] += starts[task];
  executor->ParallelFor(tasks, Task::Of([&](int64_t task) {
                          const int64_t end =
                              std::min(starts[task + 1], capacity);
                          if (starts[task] < end)
                            select({parts, tasks, task}, starts[task], end);
                        }));
  return starts[tasks];
}

}  // namespace

int64_t RunSelectAbove(const Program& program, const Addresses& addresses,
                       int64_t capacity, Executor* executor) {
  if (!program.has_work()) return 0;
  return SizeOf(program.x->dtype) == 8
             ? Select<int64_t>(program, addresses, capacity, executor)
             : Select<int32_t>(program, addresses, capacity, executor);
}

}  // namespace axisfold::internal
