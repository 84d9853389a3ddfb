// libzip on a stream of ours. Opening by path would not do: an input may be a
// mapping, and an output must not have a name until it is complete.

#ifndef AXISFOLD_TOOLS_REDUCE_TOOL_ZIP_STREAM_H_
#define AXISFOLD_TOOLS_REDUCE_TOOL_ZIP_STREAM_H_

#include <zip.h>

#include <cstdint>
#include <cstdio>
#include <memory>

#include "axisfold/status.h"

namespace axisfold::tool {

class ZipStream {
 public:
  // `file` holds `size` bytes, can seek, and outlives the result. An empty one
  // becomes a new archive.
  static StatusOr<std::unique_ptr<ZipStream>> Open(std::FILE* file,
                                                   int64_t size);
  ZipStream(const ZipStream&) = delete;
  ZipStream& operator=(const ZipStream&) = delete;
  ~ZipStream();

  zip_t* archive() const { return archive_; }

  // Writes the members that were added, and closes the archive.
  Status Commit();

 private:
  ZipStream(std::FILE* file, int64_t size);
  zip_int64_t Serve(zip_source_cmd_t command, void* data, zip_uint64_t length);

  std::FILE* const file_;
  const int64_t size_;
  zip_error_t error_;
  zip_t* archive_ = nullptr;
};

}  // namespace axisfold::tool

#endif  // AXISFOLD_TOOLS_REDUCE_TOOL_ZIP_STREAM_H_
