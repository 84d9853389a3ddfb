// The charts of the HTML report, as markup that the page's style sheet colours.

#ifndef AXISFOLD_TOOLS_REDUCE_TOOL_COMPARE_HTML_CHARTS_H_
#define AXISFOLD_TOOLS_REDUCE_TOOL_COMPARE_HTML_CHARTS_H_

#include <string>

#include "tools/reduce_tool/compare/error_profile.h"
#include "tools/reduce_tool/compare/overview.h"

namespace axisfold::tool {

std::string SqnrChart(const Overview& overview, const Thresholds& thresholds);
std::string ErrorHistogram(const ErrorProfile& profile);
StatusOr<std::string> HeatMap(const ErrorProfile& profile);

}  // namespace axisfold::tool

#endif  // AXISFOLD_TOOLS_REDUCE_TOOL_COMPARE_HTML_CHARTS_H_
