// A file of tensors, in whichever format its content shows it to be.

#ifndef AXISFOLD_TOOLS_REDUCE_TOOL_INPUT_TENSOR_FILE_H_
#define AXISFOLD_TOOLS_REDUCE_TOOL_INPUT_TENSOR_FILE_H_

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "axisfold/executor.h"
#include "axisfold/tensor_view.h"
#include "tools/reduce_tool/input/input_file.h"
#include "tools/reduce_tool/notation.h"

namespace axisfold::tool {

struct InputOptions {
  // A member's name, or else a shell pattern. A lone tensor has none to match.
  std::optional<std::string> name;
  std::vector<Subscript> slice;
  // These describe files of no known format. One extent may be -1.
  std::optional<DType> raw_dtype;
  Dims raw_shape = {-1};
};

struct Array {
  TensorView view;
  std::shared_ptr<const void> owner;  // Keeps `view` alive.
};

struct Member {
  std::string name;
  std::function<StatusOr<Array>(Executor&)> decode;
};

class TensorFile {
 public:
  enum class Kind { kRaw, kNpy, kArchive };

  // Lists the members, and decodes none. `options` outlives the result.
  static StatusOr<TensorFile> Open(const std::string& path,
                                   const InputOptions& options);

  const std::string& name() const { return input_.name(); }
  Kind kind() const { return kind_; }
  bool is_archive() const { return kind_ == Kind::kArchive; }

  // Those that the options name. A lone tensor takes the name of its file.
  const std::vector<const Member*>& selected() const { return selected_; }
  // These errors list what there is. `flag` is how the user gives a name.
  Status CheckSomeSelected() const;
  StatusOr<const Member*> OnlySelected(const char* flag = "--name") const;

  // In this machine's byte order, and sliced.
  StatusOr<Array> Load(const Member& member, Executor& executor) const;

  // Says where `member` is, for messages.
  std::string Describe(const Member& member) const;

  Status CheckUnchanged() const { return input_.CheckUnchanged(); }

 private:
  TensorFile(InputFile input, const InputOptions& options)
      : input_(std::move(input)), options_(&options) {}
  Status ListMembers();
  void Select();

  InputFile input_;
  const InputOptions* options_;
  Kind kind_ = Kind::kArchive;
  std::vector<Member> members_;
  std::vector<const Member*> selected_;
};

}  // namespace axisfold::tool

#endif  // AXISFOLD_TOOLS_REDUCE_TOOL_INPUT_TENSOR_FILE_H_
