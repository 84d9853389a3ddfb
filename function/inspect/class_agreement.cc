// CompareClasses. With the class axes moved last, rows follow one another in C
// order. Short rows are read several at a time, and long ones in parts.

#include <algorithm>
#include <cmath>
#include <memory>

#include "axisfold/inspect.h"
#include "function/cpu/run/tasks.h"
#include "function/inspect/pair_reader.h"
#include "function/inspect/row_scores.h"
#include "sdk/error.h"
#include "sdk/geometry.h"

namespace axisfold {
namespace {

using internal::kMaxPairs;
using internal::RowScores;
using internal::Softmax;

constexpr int64_t kMinTaskPairs = 1 << 15;
constexpr int64_t kMaxTasks = 256;
// The two exponentials of a pair take as long as reading this much.
constexpr int64_t kBytesPerPair = 64;

// `later` starts at index `offset` of the row.
Softmax Joined(const Softmax& first, const Softmax& later, int64_t offset) {
  const bool later_wins =
      !std::isnan(first.peak) && !(later.peak <= first.peak);
  Softmax whole =
      later_wins ? Softmax{later.peak, later.argmax + offset} : first;
  whole.mass = first.mass * std::exp(first.shift() - whole.shift()) +
               later.mass * std::exp(later.shift() - whole.shift());
  return whole;
}

RowScores Joined(const RowScores& first, const RowScores& later,
                 int64_t offset) {
  RowScores whole{Joined(first.x, later.x, offset),
                  Joined(first.reference, later.reference, offset)};
  for (const RowScores* part : {&first, &later}) {
    const double x_change = part->x.shift() - whole.x.shift();
    const double reference_change =
        part->reference.shift() - whole.reference.shift();
    const double scale = std::exp(reference_change);
    if (scale * part->reference.mass == 0) continue;
    whole.weighted_gap +=
        scale * (part->weighted_gap +
                 part->reference.mass * (reference_change - x_change));
  }
  return whole;
}

struct Totals {
  void Add(const RowScores& row) {
    if (row.x.peak == -HUGE_VAL && row.reference.peak == -HUGE_VAL) return;
    ++rows;
    agreeing += row.x.argmax == row.reference.argmax ? 1 : 0;
    if (!std::isfinite(row.x.peak) || !std::isfinite(row.reference.peak)) {
      kl = NAN;
      return;
    }
    const double mass = row.reference.mass;
    kl += std::max(row.weighted_gap / mass + std::log(row.x.mass / mass), 0.0);
  }

  int64_t rows = 0;
  int64_t agreeing = 0;
  double kl = 0;
};

Totals ScoreRows(const internal::PairReader& reader, int64_t length,
                 int64_t first_row, int64_t end_row,
                 internal::PairScratch& scratch) {
  const auto score = [&](int64_t start, int64_t count) {
    return internal::ScoreRow(scratch.pairs.x + start,
                              scratch.pairs.reference + start, count);
  };
  Totals totals;
  if (length <= kMaxPairs) {
    for (int64_t row = first_row; row < end_row; row += kMaxPairs / length) {
      const int64_t rows = std::min(kMaxPairs / length, end_row - row);
      if (!reader.ReadInOrder(row * length, 1, rows * length, scratch)) {
        continue;
      }
      for (int64_t i = 0; i < rows; ++i) totals.Add(score(i * length, length));
    }
    return totals;
  }
  for (int64_t row = first_row; row < end_row; ++row) {
    RowScores whole;
    for (int64_t done = 0; done < length; done += kMaxPairs) {
      const int64_t count = std::min(length - done, kMaxPairs);
      if (!reader.ReadInOrder(row * length + done, 1, count, scratch)) continue;
      whole = Joined(whole, score(0, count), done);
    }
    totals.Add(whole);
  }
  return totals;
}

// Returns the length of a row.
StatusOr<int64_t> MoveClassAxesLast(const Axes& axes,
                                    internal::PairOperands& operands) {
  const Dims shape = operands.x.shape();
  uint32_t set = UINT32_MAX;
  if (!axes.is_all()) {
    set = 0;
    AXISFOLD_RETURN_IF_ERROR(
        internal::ResolveAxes(axes.list(), shape.size(), &set));
  }
  Dims order;
  int64_t length = 1;
  for (const uint32_t is_class : {0, 1}) {
    for (int axis = 0; axis < shape.size(); ++axis) {
      if ((set >> axis & 1) != is_class) continue;
      order.push_back(axis);
      if (is_class == 1) length *= shape[axis];
    }
  }
  operands.x = *operands.x.Transposed(order);
  operands.reference = *operands.reference.Transposed(order);
  if (operands.where) operands.where = *operands.where->Transposed(order);
  return length;
}

StatusOr<ClassAgreement> Agreement(const internal::PairOperands& operands,
                                   int64_t length, Executor* executor) {
  const int64_t size = operands.x.num_elements();
  if (size == 0) return ClassAgreement{NAN, NAN};
  const int64_t rows = size / length;
  const int64_t tasks =
      std::clamp<int64_t>(size / kMinTaskPairs, 1, std::min(rows, kMaxTasks));

  const internal::PairReader reader(operands, -HUGE_VAL);
  std::vector<std::optional<Totals>> parts(tasks);
  const auto run = [&](int64_t task) {
    const std::unique_ptr<internal::PairScratch> scratch(
        new (std::nothrow) internal::PairScratch);
    if (scratch == nullptr) return;
    const internal::Share share(rows, tasks, task);
    parts[task] = ScoreRows(reader, length, share.begin, share.end, *scratch);
  };
  const int64_t cost =
      std::min(size, INT64_MAX / kBytesPerPair) * kBytesPerPair;
  internal::Tasks({cost, tasks}, executor).ForEach(tasks, run);

  Totals whole;
  for (const std::optional<Totals>& part : parts) {
    if (!part) return OutOfMemory();
    whole.rows += part->rows;
    whole.agreeing += part->agreeing;
    whole.kl += part->kl;
  }
  const auto count = static_cast<double>(whole.rows);
  return ClassAgreement{whole.agreeing / count, whole.kl / count};
}

}  // namespace

StatusOr<ClassAgreement> CompareClasses(const TensorView& x,
                                        const TensorView& reference,
                                        const Axes& axes, Executor* executor,
                                        const CompareOptions& options) {
  auto operands = internal::PairOperands::Check(x, reference, options);
  if (!operands.ok()) return operands.status();
  const StatusOr<int64_t> length = MoveClassAxesLast(axes, *operands);
  if (!length.ok()) return length.status();
  return CatchOutOfMemory(
      [&] { return Agreement(*operands, *length, executor); });
}

}  // namespace axisfold
