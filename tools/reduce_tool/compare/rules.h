// What compare's own flags ask for.

#ifndef AXISFOLD_TOOLS_REDUCE_TOOL_COMPARE_RULES_H_
#define AXISFOLD_TOOLS_REDUCE_TOOL_COMPARE_RULES_H_

#include <optional>
#include <string>

#include "axisfold/inspect.h"

namespace axisfold::tool {

struct ComparisonRules {
  bool has_thresholds() const {
    return thresholds.min_cosine || thresholds.min_sqnr_db;
  }

  // Which tensors are compared.
  std::optional<std::string> map_file;
  bool skip_unpaired = false;

  // What is done to A.
  std::optional<Dims> transposition;
  std::optional<Quantization> quantization;

  // What is measured, and what passes.
  Tolerance tolerance;
  bool tolerance_was_given = false;
  Thresholds thresholds;
  std::optional<Axes> class_axes;
  std::string sort_column;  // Empty for the order of the layers.
};

StatusOr<ComparisonRules> ParseComparisonRules();

}  // namespace axisfold::tool

#endif  // AXISFOLD_TOOLS_REDUCE_TOOL_COMPARE_RULES_H_
