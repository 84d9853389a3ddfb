// Files that close themselves, and one that appears whole or not at all.

#ifndef AXISFOLD_SDK_FILE_H_
#define AXISFOLD_SDK_FILE_H_

#include <cstdio>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "axisfold/status.h"

namespace axisfold::internal {

struct FileCloser {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, FileCloser>;

// "<action> <path>: <what errno says>".
Status SystemError(const char* action, const std::string& path);

// A failure stays in the stream's error flag, for whoever flushes it.
inline void Write(std::FILE* file, std::string_view bytes) {
  if (!bytes.empty()) std::fwrite(bytes.data(), 1, bytes.size(), file);
}

// Writes out what is buffered, and reports any failure since `file` was opened.
Status Flush(std::FILE* file, const std::string& path);

// Has `fill` write a new file, which takes the place of `path` only once it is
// complete. It keeps the old owner and permissions, and follows links. A
// device, a pipe or a descriptor such as /dev/fd/1 is not replaced, but written
// through.
Status ReplaceFile(const std::string& path,
                   const std::function<Status(std::FILE*)>& fill);

}  // namespace axisfold::internal

#endif  // AXISFOLD_SDK_FILE_H_
