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

  static StatusOr<InputFile> Open(const std::string& path,
                                  const StreamLimit& limit);

  // For messages.
  const std::string& name() const { return name_; }
  const Bytes& bytes() const { return bytes_; }

  // A mapping shows another process's writes, so results are worth nothing
  // until this has passed.
  Status CheckUnchanged() const;

 private:
  Status ReadStream(const StreamLimit& limit);

  std::string name_;
  internal::File file_;
  struct stat as_opened_ {};
  bool mapped_ = false;
  Bytes bytes_;
};

// Whether writing to `output` would replace what `input` reads.
bool IsSameFile(const std::string& input, const std::string& output);

}  // namespace axisfold::tool

#endif  // AXISFOLD_TOOLS_REDUCE_TOOL_INPUT_INPUT_FILE_H_
