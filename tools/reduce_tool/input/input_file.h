// The bytes of a path, whether it is a file, a pipe or "-" for standard input.

#ifndef AXISFOLD_TOOLS_REDUCE_TOOL_INPUT_INPUT_FILE_H_
#define AXISFOLD_TOOLS_REDUCE_TOOL_INPUT_INPUT_FILE_H_

#include <sys/stat.h>

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "tools/reduce_tool/input/mapping.h"

namespace axisfold::tool {

class InputFile {
 public:
  // Sees the first chunk of a stream, and may refuse it or say how many bytes
  // are worth reading, so that an endless one does not fill the disk.
  using StreamLimit = std::function<StatusOr<int64_t>(std::string_view head)>;

  // No descriptor stays open, so there is no limit to how many there can be. A
  // file of up to `copy_limit` bytes is copied, and a larger one is mapped.
  static StatusOr<InputFile> Open(const std::string& path,
                                  const StreamLimit& limit,
                                  int64_t copy_limit = 0);

  // For messages.
  const std::string& name() const { return name_; }
  const Bytes& bytes() const { return bytes_; }

  // Whether the file is still as it was when it was opened.
  Status CheckUnchanged() const;

 private:
  Status ReadStream(std::FILE* stream, const StreamLimit& limit);

  std::string name_;
  bool is_stdin_ = false;
  struct stat as_opened_ {};
  bool is_regular_ = false;
  Bytes bytes_;
};

// For messages.
inline std::string NameOfInput(const std::string& path) {
  return path == "-" ? "standard input" : path;
}

int64_t ModifiedNs(const struct stat& info);

// Whether writing to `output` would replace what `input` reads.
bool IsSameFile(const std::string& input, const std::string& output);

}  // namespace axisfold::tool

#endif  // AXISFOLD_TOOLS_REDUCE_TOOL_INPUT_INPUT_FILE_H_
