#include "function/cpu/run/select_above.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>
#include <numeric>
#include <optional>

#include "axisfold/cast.h"
#include "function/cpu/ops/rank.h"
#include "function/cpu/run/tasks.h"
#include "function/cpu/run/tile_reader.h"
#include "function/cpu/simd/convert.h"

namespace axisfold::internal {
namespace {

// Lists that grow start with room for this many, and grow by this factor at
// the most.
constexpr int64_t kFirstCapacity = 256;
constexpr int64_t kMaxGrowth = 16;

template <typename Key>
struct KeyRange {
  Key least;
  Key most;
};

// The keys of the elements above `threshold`, if there can be any. Floats
// compare in the tiles' type, as NumPy's do with a Python float.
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
  Selector(const Job& job, const Ranking<Key>& ranking, KeyRange<Key> range)
      : job_(job), ranking_(ranking), range_(range) {}

  // Returns how many hits a part has, and keeps them for Write.
  int64_t Find(int64_t index) {
    const Piece part = job_.schedule.parts.piece(index);
    const Tile tile =
        ReadTile(job_, {job_.schedule.blocks.whole(), part}, &scratch_);
    elements_ = tile.data;
    first_ = part.first;
    ranking_.make_keys(tile.data, tile.length, false, keys_);
    const int64_t found = ranking_.find_between(
        keys_, tile.length, range_.least, range_.most, tile.length, positions_);
    return tile.included != nullptr ? DropLeftOut(tile.included, found) : found;
  }

  // Writes the part's first `count` hits, if any, from place `next` on.
  void Write(const Selection& selection, int64_t next, int64_t count) {
    if (count <= 0) return;
    VisitComputedType(job_.problem.dtype(), [&, data = elements_](auto zero) {
      Emit(selection, 0, next, count, [&](int64_t i) {
        return ReadElement<decltype(zero)>(data, positions_[i]);
      });
    });
    Emit(selection, 1, next, count,
         [&, first = first_](int64_t i) { return first + positions_[i]; });
  }

 private:
  int64_t DropLeftOut(const uint8_t* included, int64_t found) {
    int64_t left = 0;
    for (int64_t i = 0; i < found; ++i) {
      positions_[left] = positions_[i];
      left += included[positions_[i]] != 0;
    }
    return left;
  }

  // Fills result `index` from place `next` on with `value(i)`.
  template <typename Value>
  void Emit(const Selection& selection, int index, int64_t next, int64_t count,
            const Value& value) {
    const DType dtype = job_.problem.results.dtypes[index];
    constexpr DType kComputed = kDTypeOf<decltype(value(0))>;
    std::byte* output = selection.lists[index] + next * SizeOf(dtype);
    std::byte* to = dtype == kComputed ? output : scratch_.staging;
    for (int64_t i = 0; i < count; ++i) WriteElement(value(i), to, i);
    if (to != output) FindConverter(kComputed, dtype)(to, output, count);
  }

  const Job& job_;
  ScratchOnStack scratch_;
  const Ranking<Key>& ranking_;
  const KeyRange<Key> range_;
  const std::byte* elements_ = nullptr;
  int64_t first_ = 0;
  alignas(64) Key keys_[kMaxRankingElements + kMaxLanes];
  uint16_t positions_[kMaxRankingElements + kMaxLanes];
};

// Room for the hits of all parts, if the rest are like those so far.
int64_t LikelyCapacity(const Job& job, int64_t hits, int64_t parts_read) {
  const double growth = 1.125 * job.schedule.parts.num_pieces() / parts_read;
  const double wanted = hits * std::clamp<double>(growth, 1.5, kMaxGrowth);
  return std::min(std::max(static_cast<int64_t>(wanted), kFirstCapacity),
                  job.problem.extent);
}

template <typename Key>
__attribute__((noinline)) StatusOr<int64_t> SelectAlone(
    const Job& job, const Ranking<Key>& ranking, KeyRange<Key> range,
    Selection* selection) {
  Selector<Key> selector(job, ranking, range);
  int64_t next = 0;
  for (int64_t i = 0; i < job.schedule.parts.num_pieces(); ++i) {
    const int64_t found = selector.Find(i);
    if (next + found > selection->capacity) {
      AXISFOLD_RETURN_IF_ERROR(
          selection->Reserve(LikelyCapacity(job, next + found, i + 1), next));
    }
    selector.Write(*selection, next,
                   std::min(found, selection->capacity - next));
    next += found;
  }
  return next;
}

template <typename Key>
StatusOr<int64_t> Select(const Job& job, Selection* selection,
                         Executor* executor) {
  const DType dtype = job.schedule.choice.tile_dtype;
  const Ranking<Key> ranking = FindRanking<Key>(dtype);
  const auto range =
      KeysAbove(job.problem.descriptor.threshold, dtype, ranking);
  if (!range) return 0;
  const Tasks tasks(job.schedule.sharing, executor);
  if (!tasks.are_shared()) return SelectAlone(job, ranking, *range, selection);

  // Writes from place `next` up to `end`, and returns the place after the hits.
  const auto scan = [&](const Share& parts, int64_t next, int64_t end) {
    Selector<Key> selector(job, ranking, *range);
    for (int64_t i = parts.begin; i < parts.end; ++i) {
      const int64_t found = selector.Find(i);
      selector.Write(*selection, next, std::min(found, end - next));
      next += found;
    }
    return next;
  };
  // Each task must learn where its hits go, so all count before any writes.
  const int64_t parts = job.schedule.parts.num_pieces();
  int64_t starts[kMaxSelectingTasks + 1] = {};
  tasks.ForEach(tasks.count(), [&](int64_t task) {
    starts[task + 1] = scan({parts, tasks.count(), task}, 0, 0);
  });
  std::partial_sum(starts, starts + tasks.count() + 1, starts);
  const int64_t total = starts[tasks.count()];
  AXISFOLD_RETURN_IF_ERROR(selection->Reserve(total, 0));
  std::atomic<bool> changed{false};
  tasks.ForEach(tasks.count(), [&](int64_t task) {
    const int64_t end = std::min(starts[task + 1], selection->capacity);
    if (starts[task] < end && scan({parts, tasks.count(), task}, starts[task],
                                   end) != starts[task + 1]) {
      changed = true;
    }
  });
  // Another thread wrote to x between the two scans. One scan leaves no gaps.
  return changed ? SelectAlone(job, ranking, *range, selection) : total;
}

}  // namespace

StatusOr<int64_t> RunSelectAbove(const Job& job, Selection* selection,
                                 Executor* executor) {
  if (!job.problem.has_work()) return 0;
  return SizeOf(job.schedule.choice.tile_dtype) == 8
             ? Select<int64_t>(job, selection, executor)
             : Select<int32_t>(job, selection, executor);
}

}  // namespace axisfold::internal
