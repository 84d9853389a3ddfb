// Names as people type them: in any case, with dashes, underscores or neither.

#ifndef AXISFOLD_TOOLS_REDUCE_TOOL_SPELLING_H_
#define AXISFOLD_TOOLS_REDUCE_TOOL_SPELLING_H_

#include <cctype>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "axisfold/status.h"

namespace axisfold::tool {

// "Log-Sum_Exp" gives "logsumexp".
inline std::string Canonical(std::string_view name) {
  std::string canonical;
  for (const unsigned char c : name) {
    if (c != '-' && c != '_') canonical += static_cast<char>(std::tolower(c));
  }
  return canonical;
}

// Which of `names` was typed. The error calls it a `kind`, and suggests the
// nearest name, or else lists them if they are few.
StatusOr<size_t> Choose(const char* kind, std::string_view typed,
                        const std::vector<std::string>& names);

// The same, in a table whose rows have a `name`.
template <typename Row, size_t kCount>
StatusOr<const Row*> Choose(const char* kind, std::string_view typed,
                            const Row (&table)[kCount]) {
  std::vector<std::string> names;
  for (const Row& row : table) names.emplace_back(row.name);
  const StatusOr<size_t> index = Choose(kind, typed, names);
  if (!index.ok()) return index.status();
  return &table[*index];
}

}  // namespace axisfold::tool

#endif  // AXISFOLD_TOOLS_REDUCE_TOOL_SPELLING_H_
