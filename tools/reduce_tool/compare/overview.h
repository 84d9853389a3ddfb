// What a comparison of many layers comes to, and where to look first.

#ifndef AXISFOLD_TOOLS_REDUCE_TOOL_COMPARE_OVERVIEW_H_
#define AXISFOLD_TOOLS_REDUCE_TOOL_COMPARE_OVERVIEW_H_

#include <cstdint>
#include <string>
#include <vector>

#include "tools/reduce_tool/compare/layer_check.h"

namespace axisfold::tool {

// It points into the layers, which are in their order.
struct Overview {
  Overview(const std::vector<LayerResult>& layers, std::string order,
           int64_t num_skipped);

  // Printable, with the verdict last.
  std::vector<std::string> Sentences() const;

  const std::vector<LayerResult>& layers;
  std::string order;
  int64_t num_skipped;  // Unpaired, and not among the layers.
  const LayerResult* first_failure = nullptr;
  // Where the SQNR falls furthest below that of the layers just before, and the
  // lowest of those. That one is null if no layer before had any error.
  const LayerResult* after_drop = nullptr;
  const LayerResult* before_drop = nullptr;
};

}  // namespace axisfold::tool

#endif  // AXISFOLD_TOOLS_REDUCE_TOOL_COMPARE_OVERVIEW_H_
