// The table of a comparison: its columns in each format, and sorting by them.

#ifndef AXISFOLD_TOOLS_REDUCE_TOOL_COMPARE_COLUMNS_H_
#define AXISFOLD_TOOLS_REDUCE_TOOL_COMPARE_COLUMNS_H_

#include <string>
#include <string_view>
#include <vector>

#include "tools/reduce_tool/compare/layer_check.h"
#include "tools/reduce_tool/output/report.h"

namespace axisfold::tool {

// The name of a column that --sort can take.
StatusOr<std::string> ChooseSortColumn(std::string_view typed);

// Stable. Layers without that figure come last.
void SortWorstFirst(std::string_view column,
                    std::vector<const LayerResult*>& layers);

// Text that is not `wide`, and HTML, have the telling columns first, and few
// digits.
Report Tabulate(const std::vector<LayerResult>& layers,
                const ComparisonRules& rules, Format format, bool wide);

}  // namespace axisfold::tool

#endif  // AXISFOLD_TOOLS_REDUCE_TOOL_COMPARE_COLUMNS_H_
