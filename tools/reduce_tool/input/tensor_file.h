// A file of tensors, in whichever format its content shows it to be.

#ifndef AXISFOLD_TOOLS_REDUCE_TOOL_INPUT_TENSOR_FILE_H_
#define AXISFOLD_TOOLS_REDUCE_TOOL_INPUT_TENSOR_FILE_H_

#include <optional>
#include <string>
#include <vector>

#include "axisfold/executor.h"
#include "tools/reduce_tool/input/formats.h"
#include "tools/reduce_tool/input/input_file.h"
#include "tools/reduce_tool/notation.h"

namespace axisfold::tool {

struct InputOptions {
  // A member's name, or else a shell pattern. A lone tensor has none to match.
  std::optional<std::string> name;
  const char* name_flag = "name";  // The flag that gives it.
  std::vector<Subscript> slice;
  RawOptions raw;
};

class TensorFile {
 public:
  // Lists the members, and decodes none. `options` outlives the result.
  static StatusOr<TensorFile> Open(const std::string& path,
                                   const InputOptions& options);

  const std::string& name() const { return input_.name(); }
  bool is_archive() const { return contents_.is_archive; }

  // Those that the options name. A lone tensor takes the name of its file.
  const std::vector<const Member*>& selected() const { return selected_; }
  // These errors list what there is.
  Status CheckSomeSelected() const;
  StatusOr<const Member*> OnlySelected() const;

  // In this machine's byte order, and sliced.
  StatusOr<Array> Load(const Member& member, Executor& executor) const;

  // Says where `member` is, for messages.
  std::string Describe(const Member& member) const;

  Status CheckUnchanged() const { return input_.CheckUnchanged(); }

 private:
  TensorFile(InputFile input, const InputOptions& options)
      : input_(std::move(input)), options_(&options) {}
  void Select();

  InputFile input_;
  const InputOptions* options_;
  Contents contents_;
  std::vector<const Member*> selected_;
};

}  // namespace axisfold::tool

#endif  // AXISFOLD_TOOLS_REDUCE_TOOL_INPUT_TENSOR_FILE_H_
