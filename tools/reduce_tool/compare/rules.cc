#include "tools/reduce_tool/compare/rules.h"

#include <cmath>

#include "tools/reduce_tool/compare/columns.h"
#include "tools/reduce_tool/errors.h"
#include "tools/reduce_tool/flags.h"
#include "tools/reduce_tool/notation.h"

namespace axisfold::tool {
namespace {

StatusOr<Dims> ParsePermutation(const std::string& text) {
  AXISFOLD_ASSIGN_OR_RETURN(Dims order, ParseTuple(text));
  const TensorView any(nullptr,
                       {DType::kBool, std::vector<int>(order.size(), 1)});
  AXISFOLD_RETURN_IF_ERROR(any.Transposed(order).status());
  return order;
}

}  // namespace

StatusOr<ComparisonRules> ParseComparisonRules() {
  ComparisonRules rules;
  if (WasGiven("map")) rules.map_file = FLAGS_map;
  rules.skip_unpaired = FLAGS_skip_unpaired;
  if (WasGiven("transpose")) {
    AXISFOLD_ASSIGN_OR_RETURN(
        rules.transposition,
        About("--transpose", ParsePermutation(FLAGS_transpose)));
  }
  AXISFOLD_RETURN_IF_ERROR(CheckNeeds("zero_point", "scale"));
  const auto scale = Cast<float>(FLAGS_scale);
  if (!(scale > 0) || std::isinf(scale)) {
    return InvalidArgument("--scale must be positive and finite, not ", scale);
  }
  if (WasGiven("scale")) rules.quantization = {scale, FLAGS_zero_point};

  if (!(FLAGS_atol >= 0 && FLAGS_rtol >= 0)) {
    return InvalidArgument("--atol and --rtol must be 0 or more");
  }
  rules.tolerance = {FLAGS_atol, FLAGS_rtol, WasGiven("rtol") ? FLAGS_rtol : 0};
  rules.tolerance_was_given = WasGiven("atol") || WasGiven("rtol");
  if (WasGiven("min_cosine")) rules.thresholds.min_cosine = FLAGS_min_cosine;
  if (WasGiven("min_sqnr")) rules.thresholds.min_sqnr_db = FLAGS_min_sqnr;
  AXISFOLD_RETURN_IF_ERROR(rules.thresholds.Validate());
  if (WasGiven("axes")) {
    AXISFOLD_ASSIGN_OR_RETURN(rules.class_axes,
                              About("--axes", ParseAxes(FLAGS_axes)));
  }
  if (!WasGiven("sort")) return rules;
  AXISFOLD_ASSIGN_OR_RETURN(rules.sort_column,
                            About("--sort", ChooseSortColumn(FLAGS_sort)));
  if (rules.sort_column == "top1" || rules.sort_column == "kl") {
    AXISFOLD_RETURN_IF_ERROR(CheckNeeds("sort", "axes"));
  }
  return rules;
}

}  // namespace axisfold::tool
