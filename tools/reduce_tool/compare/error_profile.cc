#include "tools/reduce_tool/compare/error_profile.h"

#include <algorithm>
#include <cmath>

#include "sdk/geometry.h"

namespace axisfold::tool {
namespace {

using internal::CeilDiv;

constexpr int kBins = 61;  // Odd, so that zero is the middle of one.
// No finer than the page shows it, so that a lone error cannot vanish.
constexpr int64_t kMaxHeight = 128;
constexpr int64_t kMaxWidth = 256;
constexpr int64_t kChunk = 1 << 14;

ErrorProfile EmptyProfile(const Dims& shape, double largest) {
  const int64_t size = shape.product();
  ErrorProfile profile;
  profile.largest = largest;
  profile.counts.resize(kBins);
  profile.columns = 1;
  for (const int64_t extent : shape) {
    profile.columns = extent > 1 ? extent : profile.columns;
  }
  profile.is_folded = profile.columns == size && size > kMaxWidth;
  if (profile.is_folded) {
    profile.columns =
        CeilDiv(size, std::min(CeilDiv(size, kMaxWidth), kMaxHeight));
  }
  profile.rows = CeilDiv(size, profile.columns);
  profile.height = std::min(profile.rows, kMaxHeight);
  profile.width = std::min(profile.columns, kMaxWidth);
  profile.cells.assign(profile.height * profile.width, NAN);
  return profile;
}

// The one of `parts` equal parts that holds this share, from 0 to 1.
int64_t PartAt(double share, int64_t parts) {
  return share > 0
             ? static_cast<int64_t>(std::min<double>(share * parts, parts - 1))
             : 0;
}

void Add(double error, int64_t row, int64_t column, ErrorProfile& profile) {
  if (std::isfinite(error)) {
    ++profile.counts[PartAt(
        error == 0 ? 0.5 : error / profile.largest / 2 + 0.5, kBins)];
  }
  double& cell =
      profile.cells[PartAt((row + 0.5) / profile.rows, profile.height) *
                        profile.width +
                    PartAt((column + 0.5) / profile.columns, profile.width)];
  if (!(cell >= std::abs(error))) cell = std::abs(error);
}

}  // namespace

StatusOr<ErrorProfile> ProfileErrors(const Operands& operands, double largest) {
  const TensorView& reference = operands.b.view;
  const int64_t size = reference.num_elements();
  ErrorProfile profile = EmptyProfile(reference.shape(), largest);
  std::vector<double> errors;
  int64_t row = 0;
  int64_t column = 0;
  for (int64_t first = 0; first < size; first += kChunk) {
    errors.resize(std::min(size - first, kChunk));
    AXISFOLD_RETURN_IF_ERROR(ComputeErrors(operands.a.view, reference, first,
                                           errors.size(), errors.data(),
                                           operands.options()));
    for (const double error : errors) {
      if (!std::isnan(error)) Add(error, row, column, profile);
      if (++column < profile.columns) continue;
      column = 0;
      ++row;
    }
  }
  return profile;
}

}  // namespace axisfold::tool
