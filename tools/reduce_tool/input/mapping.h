// Everything that the tool reduces is one range of memory. What is not a file
// that can be mapped as it stands is spooled to one first, so that no input
// needs allocated memory of its own size.

#ifndef AXISFOLD_TOOLS_REDUCE_TOOL_INPUT_MAPPING_H_
#define AXISFOLD_TOOLS_REDUCE_TOOL_INPUT_MAPPING_H_

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "axisfold/status.h"
#include "sdk/file.h"

namespace axisfold::tool {

// The pieces in which data is copied, decoded and checked.
inline constexpr int64_t kChunkBytes = 1 << 20;

struct Bytes {
  Bytes From(size_t offset, size_t length = std::string_view::npos) const {
    return {view.substr(offset, length), owner};
  }

  std::string_view view;
  std::shared_ptr<const void> owner;  // Keeps `view` alive.
};

// Reading a mapped file past its end raises SIGBUS. From this call on, that
// ends the process with a line that names the file.
void ExitIfMappedFileShrinks(int exit_code);

StatusOr<Bytes> MapFile(std::FILE* file, int64_t size, const std::string& name);

// Reads into memory that is used again once it is released. For a run of small
// files, that is faster than mapping each and unmapping it.
StatusOr<Bytes> CopyFile(std::FILE* file, int64_t size,
                         const std::string& name);

// An unlinked file under $TMPDIR.
struct TemporaryFile {
  static StatusOr<TemporaryFile> Create();

  // What has been written, which is not nothing.
  StatusOr<Bytes> Map() const;

  internal::File stream;
  std::string description;
};

// Collects bytes: a few in memory, and more in a TemporaryFile.
class Spool {
 public:
  int64_t size() const { return size_; }

  Status Append(std::string_view bytes);
  StatusOr<Bytes> Finish() &&;

 private:
  std::string memory_;
  TemporaryFile file_;
  int64_t size_ = 0;
};

}  // namespace axisfold::tool

#endif  // AXISFOLD_TOOLS_REDUCE_TOOL_INPUT_MAPPING_H_
