// Compare. Tiles are widened to double, which holds every element exactly but
// for large 64-bit integers; those are subtracted as integers.

#include <algorithm>
#include <cmath>
#include <limits>

#include "axisfold/inspect.h"
#include "function/inspect/pair_errors.h"
#include "function/inspect/tile_walk.h"
#include "sdk/error.h"
#include "sdk/geometry.h"

namespace axisfold {
namespace {

using internal::Earlier;
using internal::kMaxPairs;
using internal::PairErrors;
using internal::Pairs;
using internal::PairSums;
using internal::TileWalk;

// Its exponent has room for the square of any double, on x86-64 and Arm Linux.
using Wide = long double;

constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

template <typename Real>
void AddSums(const PairSums<Real>& more, PairSums<Wide>& sums) {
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
    AddSums<Wide>({(a - b) * (a - b), a * a, b * b, a * b}, sums);
  }
}

void TakeLarger(const LargestError& other, LargestError& largest) {
  if (other.value > largest.value) largest = other;
  if (other.value < largest.value) return;
  largest.position = Earlier(largest.position, other.position);
}

class PartialComparison {
 public:
  struct Scratch {
    Pairs pairs;
    uint64_t integers[2][kMaxPairs];
    std::byte gathered[kMaxPairs * sizeof(double)];
  };

  PartialComparison(const TileWalk& walk, const Tolerance& tolerance)
      : walk_(&walk), tolerance_(tolerance) {
    const DType a = walk.dtype(TileWalk::kX);
    const DType b = walk.dtype(TileWalk::kReference);
    const bool integers = !IsFloat(a) && !IsFloat(b);
    if (integers) tolerance_.rtol = tolerance.integer_rtol;
    wide_integers_ = integers && std::max(SizeOf(a), SizeOf(b)) == 8;
    has_float64_ = a == DType::kFloat64 || b == DType::kFloat64;
  }

  Status Add(const TileWalk::Tile& tile, Scratch& scratch) {
    Pairs& pairs = scratch.pairs;
    walk_->ReadAs(DType::kFloat64, TileWalk::kX, tile, scratch.gathered,
                  pairs.x);
    walk_->ReadAs(DType::kFloat64, TileWalk::kReference, tile, scratch.gathered,
                  pairs.reference);
    if (wide_integers_) SubtractIntegers(tile, scratch);
    // Pairs of NaN match, and count for nothing.
    const int64_t padded = internal::RoundUp(tile.size(), internal::kPairLanes);
    for (int64_t i = tile.size(); i < padded; ++i) {
      pairs.x[i] = pairs.reference[i] = pairs.absolute[i] = kNaN;
    }
    const PairErrors errors =
        MeasurePairs(pairs, padded, wide_integers_, tolerance_);

    finite_count_ += errors.finite_count;
    found_.mismatch_count += errors.mismatch_count;
    found_.nonfinite_mismatch_count += errors.nonfinite_mismatch_count;
    if (errors.mismatch_count > 0) {
      found_.first_mismatch =
          Find(tile, pairs.mismatch, 1, found_.first_mismatch);
    }
    Track(tile, pairs.absolute, errors.max_absolute, found_.absolute);
    Track(tile, pairs.relative, errors.max_relative, found_.relative);
    if (has_float64_ && LeftDoubleRange(errors)) {
      AddWideSums(pairs, tile.size(), sums_);
    } else {
      AddSums(errors.sums, sums_);
    }
    return {};
  }

  Status Merge(const PartialComparison& other) {
    const Comparison& more = other.found_;
    finite_count_ += other.finite_count_;
    found_.mismatch_count += more.mismatch_count;
    found_.nonfinite_mismatch_count += more.nonfinite_mismatch_count;
    found_.first_mismatch = Earlier(found_.first_mismatch, more.first_mismatch);
    TakeLarger(more.absolute, found_.absolute);
    TakeLarger(more.relative, found_.relative);
    AddSums(other.sums_, sums_);
    return {};
  }

  Comparison Finish() {
    found_.rmse = std::sqrt(sums_.error_squares / finite_count_);
    const Wide lengths =
        std::sqrt(sums_.x_squares) * std::sqrt(sums_.reference_squares);
    found_.cosine = std::clamp<double>(sums_.products / lengths, -1, 1);
    return found_;
  }

 private:
  int64_t Find(const TileWalk::Tile& tile, const double* values, double wanted,
               int64_t found) const {
    return walk_->FindFirst(tile, found,
                            [&](int64_t i) { return values[i] == wanted; });
  }

  void Track(const TileWalk::Tile& tile, const double* errors, double tile_max,
             LargestError& largest) const {
    if (tile_max == 0 || tile_max < largest.value) return;
    const int64_t rival = tile_max == largest.value ? largest.position : -1;
    largest = {tile_max, Find(tile, errors, tile_max, rival)};
  }

  void SubtractIntegers(const TileWalk::Tile& tile, Scratch& scratch) const {
    for (const auto operand : {TileWalk::kX, TileWalk::kReference}) {
      const bool is_signed =
          KindOf(walk_->dtype(operand)) == DTypeKind::kSigned;
      walk_->ReadAs(is_signed ? DType::kInt64 : DType::kUInt64, operand, tile,
                    scratch.gathered, scratch.integers[operand]);
    }
    Pairs& pairs = scratch.pairs;
    for (int64_t i = 0; i < tile.size(); ++i) {
      // A small difference is exact modulo 2^64. A large one does not cancel.
      const double rough = pairs.x[i] - pairs.reference[i];
      const auto wrapped =
          static_cast<int64_t>(scratch.integers[0][i] - scratch.integers[1][i]);
      pairs.absolute[i] =
          std::abs(std::abs(rough) < 0x1p62 ? Cast<double>(wrapped) : rough);
    }
  }

  const TileWalk* walk_;
  Tolerance tolerance_;
  bool wide_integers_;
  bool has_float64_;
  Comparison found_;
  int64_t finite_count_ = 0;
  PairSums<Wide> sums_;
};

}  // namespace

StatusOr<Comparison> Compare(const TensorView& x, const TensorView& reference,
                             const Tolerance& tolerance, Executor* executor) {
  AXISFOLD_RETURN_IF_ERROR(internal::CheckView(x));
  AXISFOLD_RETURN_IF_ERROR(internal::CheckView(reference));
  if (x.shape() != reference.shape()) {
    return InvalidArgument("cannot compare shape ", x.shape(), " with ",
                           reference.shape());
  }
  if (!(tolerance.atol >= 0 && tolerance.rtol >= 0 &&
        tolerance.integer_rtol >= 0)) {
    return InvalidArgument("atol and rtol must be 0 or more");
  }
  return CatchOutOfMemory([&]() -> StatusOr<Comparison> {
    const TileWalk walk(x, &reference, kMaxPairs);
    auto whole = walk.Fold<PartialComparison>(executor, tolerance);
    if (!whole.ok()) return whole.status();
    return whole->Finish();
  });
}

}  // namespace axisfold
