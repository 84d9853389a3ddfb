// Which tensor of A is compared with which of B, and in what order.

#ifndef AXISFOLD_TOOLS_REDUCE_TOOL_COMPARE_PAIRING_H_
#define AXISFOLD_TOOLS_REDUCE_TOOL_COMPARE_PAIRING_H_

#include <optional>
#include <string>
#include <vector>

#include "tools/reduce_tool/compare/rules.h"
#include "tools/reduce_tool/input/tensor_file.h"

namespace axisfold::tool {

struct Pair {
  bool is_whole() const { return a != nullptr && b != nullptr; }

  // One of the two may be missing.
  const Member* a = nullptr;
  const Member* b = nullptr;
  const std::string* name = nullptr;
};

struct Pairing {
  std::vector<Pair> pairs;
  std::string order;        // Completes "Layers are ordered ...".
  int64_t num_skipped = 0;  // Unpaired, and so not among the pairs.
};

// Unless `order` says otherwise: in A's order, and then what only B has.
StatusOr<Pairing> PairUp(const TensorFile& a, const TensorFile& b,
                         const ComparisonRules& rules,
                         const std::optional<std::string>& order);

}  // namespace axisfold::tool

#endif  // AXISFOLD_TOOLS_REDUCE_TOOL_COMPARE_PAIRING_H_
