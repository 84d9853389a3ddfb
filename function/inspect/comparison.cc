// Compare. One pass over the tiles gives every figure, as a rule. It is
// repeated if it finds fill values, or if a sample misled it about the
// percentile.

#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>

#include "axisfold/inspect.h"
#include "function/inspect/error_rank.h"
#include "function/inspect/huge_values.h"
#include "function/inspect/pair_reader.h"
#include "sdk/error.h"
#include "sdk/geometry.h"

namespace axisfold {
namespace {

using internal::Bracket;
using internal::Earlier;
using internal::ErrorTally;
using internal::kMaxPairs;
using internal::PairErrors;
using internal::PairOperands;
using internal::Pairs;
using internal::PairScratch;
using internal::PairSums;
using internal::TileWalk;

// Its exponent has room for the square of any double, on x86-64 and Arm Linux.
using Wide = long double;

constexpr double kPercentile = 0.99;
constexpr int64_t kMaxSampleSize = 1 << 16;

template <typename Real>
void AddSums(const PairSums<Real>& more, PairSums<Wide>& sums) {
  sums.errors += more.errors;
  sums.error_squares += more.error_squares;
  sums.x_squares += more.x_squares;
  sums.reference_squares += more.reference_squares;
  sums.products += more.products;
}

// Whether squares of float64 elements may have overflowed or vanished.
bool LeftDoubleRange(const PairErrors& errors) {
  const auto unsafe = [](double sum) {
    return sum < 1e-280 || std::isinf(sum);
  };
  return unsafe(errors.sums.x_squares) ||
         unsafe(errors.sums.reference_squares) ||
         (errors.max_absolute > 0 && unsafe(errors.sums.error_squares));
}

void AddWideSums(const Pairs& pairs, int64_t count, PairSums<Wide>& sums) {
  for (int64_t i = 0; i < count; ++i) {
    const Wide a = pairs.x[i];
    const Wide b = pairs.reference[i];
    AddSums<Wide>({std::abs(a - b), (a - b) * (a - b), a * a, b * b, a * b},
                  sums);
  }
}

void TakeLarger(const LargestError& other, LargestError& largest) {
  if (other.value > largest.value) largest = other;
  if (other.value < largest.value) return;
  largest.position = Earlier(largest.position, other.position);
}

// Whole vectors. Pairs of NaN match, and count for nothing.
int64_t Pad(Pairs& pairs, int64_t count) {
  const int64_t padded = internal::RoundUp(count, internal::kPairLanes);
  for (int64_t i = count; i < padded; ++i) {
    pairs.x[i] = pairs.reference[i] = pairs.absolute[i] = NAN;
  }
  return padded;
}

// What a pass is asked.
struct Question {
  const internal::PairReader& reader;
  Tolerance tolerance;
  bool has_float64;
  Bracket bracket = {};
  std::optional<double> huge_from = std::nullopt;
};

// What a pass finds in some of the tiles.
class Findings {
 public:
  using Scratch = PairScratch;

  Findings(const TileWalk& walk, const Question& question)
      : tally(question.bracket), walk_(&walk), question_(&question) {}

  Status Add(const TileWalk::Tile& tile, Scratch& scratch) {
    const Question& question = *question_;
    if (!question.reader.ReadTile(*walk_, tile, scratch)) return {};
    Pairs& pairs = scratch.pairs;
    const int64_t count = Pad(pairs, tile.size());
    if (question.huge_from) {
      LeaveOutHugePairs(*question.huge_from, pairs, count);
    }
    const PairErrors errors = MeasurePairs(
        pairs, count, question.reader.subtracts(), question.tolerance);

    found.finite_count += errors.finite_count;
    found.mismatch_count += errors.mismatch_count;
    found.nonfinite_mismatch_count += errors.nonfinite_mismatch_count;
    if (errors.mismatch_count > 0) {
      found.first_mismatch =
          Find(tile, pairs.mismatch, 1, found.first_mismatch);
    }
    Track(tile, pairs.absolute, errors.max_absolute, found.absolute);
    Track(tile, pairs.relative, errors.max_relative, found.relative);
    if (question.has_float64 && LeftDoubleRange(errors)) {
      AddWideSums(pairs, count, sums);
    } else {
      AddSums(errors.sums, sums);
    }
    magnitudes.Add(pairs, count, errors.max_magnitude);
    if (errors.max_absolute == 0 || errors.max_absolute < tally.low()) {
      return {};
    }
    double* const selected = pairs.relative;  // Which has served its purpose.
    return CatchOutOfMemory([&] {
      tally.Add(selected, SelectErrors(pairs, count, tally.low(), selected));
      return Status();
    });
  }

  Status Merge(const Findings& other) {
    const Comparison& more = other.found;
    found.finite_count += more.finite_count;
    found.mismatch_count += more.mismatch_count;
    found.nonfinite_mismatch_count += more.nonfinite_mismatch_count;
    found.first_mismatch = Earlier(found.first_mismatch, more.first_mismatch);
    TakeLarger(more.absolute, found.absolute);
    TakeLarger(more.relative, found.relative);
    AddSums(other.sums, sums);
    magnitudes.Merge(other.magnitudes);
    tally.Merge(other.tally);
    return {};
  }

  Comparison found;  // The counts and the largest errors.
  PairSums<Wide> sums;
  internal::MagnitudeSurvey magnitudes;
  ErrorTally tally;

 private:
  int64_t Find(const TileWalk::Tile& tile, const double* values, double wanted,
               int64_t rival) const {
    return walk_->FindFirst(tile, rival,
                            [&](int64_t i) { return values[i] == wanted; });
  }

  void Track(const TileWalk::Tile& tile, const double* errors, double tile_max,
             LargestError& largest) const {
    if (tile_max == 0 || tile_max < largest.value) return;
    const int64_t rival = tile_max == largest.value ? largest.position : -1;
    largest = {tile_max, Find(tile, errors, tile_max, rival)};
  }

  const TileWalk* walk_;
  const Question* question_;
};

Bracket BracketPercentile(const internal::PairReader& reader, int64_t size) {
  if (size <= kMaxPairs) return {};
  // This many balance the cost of the sample and that of ranking what it lets
  // in.
  const int64_t wanted =
      std::min<int64_t>(std::pow(size, 2.0 / 3) / 2, kMaxSampleSize);
  // A step that shares no factor with an extent visits all of its indices.
  int64_t step = size / wanted;
  while (std::gcd(step, size) > 1) ++step;
  const std::unique_ptr<PairScratch> scratch(new PairScratch);
  const Pairs& pairs = scratch->pairs;
  std::vector<double> sample;
  sample.reserve(wanted);
  for (int64_t done = 0; done < size / step; done += kMaxPairs) {
    const int64_t count = std::min(size / step - done, kMaxPairs);
    if (!reader.ReadInOrder(done * step, step, count, *scratch)) continue;
    for (int64_t i = 0; i < count; ++i) {
      const double error = std::abs(pairs.x[i] - pairs.reference[i]);
      if (std::isfinite(error)) sample.push_back(error);
    }
  }
  return Bracket::Around(1 - kPercentile, sample);
}

StatusOr<double> FindPercentile(ErrorTally& tally, int64_t count,
                                const ErrorTally::Pass& pass) {
  if (count == 0) return NAN;
  const double place = kPercentile * (count - 1);
  const double fraction = place - std::floor(place);
  const int64_t rank = count - 1 - static_cast<int64_t>(place);
  StatusOr<double> lower = tally.Find(rank, pass);
  if (!lower.ok() || fraction == 0) return lower;
  StatusOr<double> upper = tally.Find(rank - 1, pass);
  if (!upper.ok() || *upper == *lower) return upper;
  return *lower + fraction * (*upper - *lower);
}

void SetSimilarity(const PairSums<Wide>& sums, Comparison& found) {
  const Wide lengths =
      std::sqrt(sums.x_squares) * std::sqrt(sums.reference_squares);
  found.cosine = std::clamp<double>(sums.products / lengths, -1, 1);
  const bool exact = sums.error_squares == 0 && found.finite_count > 0;
  found.sqnr_db =
      exact ? HUGE_VAL
            : 10 * std::log10(sums.reference_squares / sums.error_squares);
}

StatusOr<Comparison> CompareChecked(const PairOperands& operands,
                                    Tolerance tolerance, Executor* executor) {
  if (operands.are_integers()) tolerance.rtol = tolerance.integer_rtol;
  const bool has_float64 = operands.x.dtype() == DType::kFloat64 ||
                           operands.reference.dtype() == DType::kFloat64;
  const internal::PairReader reader(operands, NAN);
  const TileWalk walk(operands.x, &operands.reference, kMaxPairs);
  Question question{reader, tolerance, has_float64,
                    BracketPercentile(reader, operands.x.num_elements())};
  StatusOr<Findings> all = walk.Fold<Findings>(executor, question);
  if (!all.ok()) return all.status();

  Comparison found = all->found;
  found.rmse = std::sqrt(all->sums.error_squares / found.finite_count);
  found.mean_absolute = all->sums.errors / found.finite_count;
  SetSimilarity(all->sums, found);

  const auto tally_again = [&](const Bracket& bracket) -> StatusOr<ErrorTally> {
    question.bracket = bracket;
    StatusOr<Findings> again = walk.Fold<Findings>(executor, question);
    if (!again.ok()) return again.status();
    return std::move(again->tally);
  };
  const StatusOr<double> percentile =
      FindPercentile(all->tally, found.finite_count, tally_again);
  if (!percentile.ok()) return percentile.status();
  found.p99_absolute = *percentile;

  question.huge_from = all->magnitudes.FindCutoff();
  if (!question.huge_from || found.absolute.value == 0) return found;
  const StatusOr<Findings> rest = walk.Fold<Findings>(executor, question);
  if (!rest.ok()) return rest.status();
  if (rest->sums.error_squares > 0) {
    SetSimilarity(rest->sums, found);
    found.huge_count = found.finite_count - rest->found.finite_count;
  }
  return found;
}

}  // namespace

StatusOr<Comparison> Compare(const TensorView& x, const TensorView& reference,
                             const Tolerance& tolerance, Executor* executor,
                             const CompareOptions& options) {
  const auto operands = PairOperands::Check(x, reference, options);
  if (!operands.ok()) return operands.status();
  if (!(tolerance.atol >= 0 && tolerance.rtol >= 0 &&
        tolerance.integer_rtol >= 0)) {
    return InvalidArgument("atol and rtol must be 0 or more");
  }
  return CatchOutOfMemory(
      [&] { return CompareChecked(*operands, tolerance, executor); });
}

}  // namespace axisfold
