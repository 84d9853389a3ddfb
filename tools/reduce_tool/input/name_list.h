// The files of --map and --order: lines of names, from an editor, a spreadsheet
// or `ls`.

#ifndef AXISFOLD_TOOLS_REDUCE_TOOL_INPUT_NAME_LIST_H_
#define AXISFOLD_TOOLS_REDUCE_TOOL_INPUT_NAME_LIST_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "axisfold/status.h"

namespace axisfold::tool {

struct NameLine {
  int64_t number;
  std::string text;
  std::vector<std::string> fields;  // At least one, and none is empty.
};

// UTF-8, or UTF-16 with a BOM. Leaves out blank lines and # comments. A line's
// fields are split at tabs, else commas, semicolons, bars or spaces, and may be
// quoted as in CSV.
StatusOr<std::vector<NameLine>> ParseNameList(std::string_view file);
StatusOr<std::vector<NameLine>> ReadNameList(const std::string& path);

// Without ".npy", ".bin" and the like.
std::string_view WithoutExtension(std::string_view file_name);

// Finds a tensor by its name, or by the name or path of its file.
class NameIndex {
 public:
  // Returns false if the name is taken. It must outlive the index.
  bool Add(std::string_view name, size_t place) {
    return places_.emplace(name, place).second;
  }
  std::optional<size_t> FindExactly(std::string_view name) const;
  std::optional<size_t> Find(std::string_view typed) const;

 private:
  std::unordered_map<std::string_view, size_t> places_;
};

}  // namespace axisfold::tool

#endif  // AXISFOLD_TOOLS_REDUCE_TOOL_INPUT_NAME_LIST_H_
