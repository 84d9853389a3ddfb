// An input as the commands see it: the members that the flags select, by name.

#ifndef AXISFOLD_TOOLS_REDUCE_TOOL_INPUT_TENSOR_FILE_H_
#define AXISFOLD_TOOLS_REDUCE_TOOL_INPUT_TENSOR_FILE_H_

#include <optional>
#include <string>
#include <vector>

#include "axisfold/executor.h"
#include "tools/reduce_tool/input/sources.h"
#include "tools/reduce_tool/notation.h"

namespace axisfold::tool {

struct InputOptions : SourceOptions {
  // A member's name, or else a shell pattern. A lone tensor has none to match.
  std::optional<std::string> name;
  const char* name_flag = "name";  // The flag that gives it.
  std::vector<Subscript> slice;
};

class TensorFile {
 public:
  // Lists the members, and decodes none. `options` outlives the result.
  static StatusOr<TensorFile> Open(const std::string& path,
                                   const InputOptions& options);

  const std::string& name() const { return name_; }
  bool is_archive() const { return contents_.is_archive; }
  bool is_folder() const { return contents_.is_folder; }
  bool is_sliced() const { return !options_->slice.empty(); }
  // A lone tensor takes the name of its file.
  const std::vector<Member>& members() const { return contents_.members; }
  // Completes "Layers are ordered ...".
  const std::string& order() const { return contents_.order; }

  // Those that the options name.
  const std::vector<const Member*>& selected() const { return selected_; }
  // These errors list what there is.
  Status CheckSomeSelected() const;
  StatusOr<const Member*> OnlySelected() const;

  // Whole, and perhaps opaque.
  StatusOr<Array> Decode(const Member& member, Executor& executor) const;
  // Refuses what is opaque, and takes the slice.
  StatusOr<TensorView> Sliced(const Member& member, const Array& array) const;
  // Both steps.
  StatusOr<Array> Load(const Member& member, Executor& executor) const;

  // Says where `member` is, for messages.
  std::string Describe(const Member& member) const;

 private:
  explicit TensorFile(const InputOptions& options) : options_(&options) {}
  void Select();

  const InputOptions* options_;
  std::string name_;
  Contents contents_;
  std::vector<const Member*> selected_;
};

}  // namespace axisfold::tool

#endif  // AXISFOLD_TOOLS_REDUCE_TOOL_INPUT_TENSOR_FILE_H_
