// A comparison as one HTML page, with no script and no outside file.

#ifndef AXISFOLD_TOOLS_REDUCE_TOOL_COMPARE_HTML_PAGE_H_
#define AXISFOLD_TOOLS_REDUCE_TOOL_COMPARE_HTML_PAGE_H_

#include "tools/reduce_tool/compare/overview.h"
#include "tools/reduce_tool/request.h"

namespace axisfold::tool {

// Reads the worst layers again, to draw their errors.
Status WriteHtmlPage(const Request& request, const Overview& overview,
                     const LayerCheck& check, Executor& executor);

}  // namespace axisfold::tool

#endif  // AXISFOLD_TOOLS_REDUCE_TOOL_COMPARE_HTML_PAGE_H_
